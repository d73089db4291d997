// Package identity says what makes two runs the same, and what makes two scores comparable.
//
// A [Record] lists all that decides a run's result. Each entry is written by name, and none is taken
// from the layout of a Go type, so code can be rearranged and options added without changing a run's ID.
// Read identity.go first. spec.go has the entries that come from a spec.
package identity

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/langkern/langkern/internal/contract"
)

const (
	// Version is the version of the record's layout. It is part of every run's ID.
	Version = 2
	// Method is the version of the core's own mathematics: the seeds, the chains, the search and the
	// scores. Raise it with any change that gives an old spec another result.
	Method = 1
	// TeacherMethod is the same for the stage that learns from rows and a judge. Only runs with that stage record it.
	TeacherMethod = 2
)

// Record has a short text for each thing that decides a result. Most keys are those of a spec.
type Record map[string]string

// These keys say what a score means: the rows that it is of, their number, and its metric.
const (
	RowsKey     = "task.eval"
	RowCountKey = "task.eval.rows"
	MetricKey   = "task.metric"
)

// maxValueBytes bounds a value that is kept as text, for messages to show. A longer one is replaced by its checksum.
const maxValueBytes = 80

// Set records a value, which must be made of strings, numbers, booleans, lists and maps.
func (r Record) Set(key string, value any) {
	text, isText := value.(string)
	if !isText {
		data, err := json.Marshal(value)
		if err != nil {
			panic(fmt.Sprintf("the identity of %s: %v", key, err))
		}
		text = string(data)
	}
	if len(text) > maxValueBytes {
		sum := sha256.Sum256([]byte(text))
		text = shortSum(sum[:])
	}
	r[key] = text
}

func shortSum(sum []byte) string { return "sha256:" + hex.EncodeToString(sum[:12]) }

// RunID returns the ID, of 12 hexadecimal digits, of the run that has this record and a seed.
// Each key and value is hashed after its length, so that no two records give the same bytes.
func (r Record) RunID(seed uint64) string {
	sum := sha256.New()
	_, _ = fmt.Fprintf(sum, "langkern run, version %d, seed %d\n", Version, seed)
	for _, key := range slices.Sorted(maps.Keys(r)) {
		_, _ = fmt.Fprintf(sum, "%d:%s=%d:%s\n", len(key), key, len(r[key]), r[key])
	}
	return hex.EncodeToString(sum.Sum(nil)[:6])
}

// Rows returns a checksum of data as it was read: the texts in order, with their answers if they have any.
func Rows(items []contract.Item, answers []float64) string {
	sum := sha256.New()
	for i, item := range items {
		_, _ = fmt.Fprintf(sum, "%d:%s%d:%s", len(item.Text), item.Text, len(item.Text2), item.Text2)
		if i < len(answers) {
			_, _ = fmt.Fprintf(sum, "=%x\n", answers[i])
		}
	}
	return shortSum(sum.Sum(nil))
}

// Difference is an entry that differs between two records. A value is empty if its record lacks the key.
type Difference struct {
	Key    string `json:"key"`
	Before string `json:"before"`
	After  string `json:"after"`
}

// NotSet is what people are shown for a value that a record lacks.
const NotSet = "not set"

// String returns "KEY (BEFORE, then AFTER)".
func (d Difference) String() string {
	return fmt.Sprintf("%s (%s, then %s)", d.Key, cmp.Or(d.Before, NotSet), cmp.Or(d.After, NotSet))
}

// Differences lists the entries that differ between two records, in the order of their keys.
func Differences(before, after Record) []Difference {
	all := Record{}
	maps.Copy(all, before)
	maps.Copy(all, after)
	var found []Difference
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if before[key] != after[key] {
			found = append(found, Difference{Key: key, Before: before[key], After: after[key]})
		}
	}
	return found
}

// CheckSameRows returns an error unless two results were scored on the same rows with the same
// answers. Anything else may differ, since that is what a comparison is for. An entry that either
// record lacks cannot be checked.
func CheckSameRows(before, after Record) error {
	var found []string
	for _, key := range []string{RowCountKey, RowsKey} {
		if before[key] != "" && after[key] != "" && before[key] != after[key] {
			found = append(found, Difference{Key: key, Before: before[key], After: after[key]}.String())
		}
	}
	if len(found) == 0 {
		return nil
	}
	return fmt.Errorf("it was scored on other rows, or their labels differ: %s", strings.Join(found, "; "))
}
