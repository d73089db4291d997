package runner

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/langkern/langkern/core/internal/identity"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/internal/checksum"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/dataset"
)

// inputs reads each of a sweep's files once. So every run gets the content that its ID was made from, even if the
// user edits a file while the sweep is running.
type inputs struct {
	// known has what has been worked out so far, as functions that return it.
	known sync.Map
	// supplies, if set, stand in for all files.
	supplies *Supplies

	mu sync.Mutex
	// copies has the path of a copy of each pool's file, by the file's own path.
	copies map[string]string
}

func newInputs() *inputs {
	return &inputs{copies: map[string]string{}}
}

// memoOrError returns what compute gave when it was first called with that key.
func memoOrError[T any](in *inputs, key any, compute func() (T, error)) (T, error) {
	stored, _ := in.known.LoadOrStore(key, sync.OnceValues(compute))
	return stored.(func() (T, error))()
}

// memo is [memoOrError] for work that cannot fail.
func memo[T any](in *inputs, key any, compute func() T) T {
	stored, _ := in.known.LoadOrStore(key, sync.OnceValue(compute))
	return stored.(func() T)()
}

// data returns a source's rows. It calls read only if no other variant has read them in the same way.
func (in *inputs) data(source spec.Source, task spec.Task, read func() (*dataset.Data, error)) (*dataset.Data, error) {
	if in.supplies != nil {
		data := in.supplies.Data[source.Key]
		if data == nil {
			return nil, fmt.Errorf("the data of %s did not come with the spec", source.Key)
		}
		return data, nil
	}
	// The type of task and the spelling of its labels decide how the label column is read.
	spellings := []string{string(task.Type)}
	for _, label := range task.Labels {
		spellings = append(spellings, label.Name, label.Value)
	}
	key := fmt.Sprintf("data %s %s %q", source.Key, sourceKey(*source.Source), spellings)
	return memoOrError(in, key, read)
}

// sourceKey is the same for two sources that read the same rows in the same way.
func sourceKey(source dataset.Source) []byte {
	key, _ := json.Marshal(source) // Strings and numbers always encode.
	return key
}

// firstTextsOf returns the data with only the first text of each row.
func (in *inputs) firstTextsOf(data *dataset.Data) *dataset.Data {
	type firstTextsKey struct{ data *dataset.Data }
	return memo(in, firstTextsKey{data}, func() *dataset.Data {
		firsts := &dataset.Data{}
		for _, item := range data.Items {
			firsts.Items = append(firsts.Items, contract.Item{Text: item.Text})
		}
		return firsts
	})
}

// digest identifies data by its rows, as they were read.
func (in *inputs) digest(data *dataset.Data) string {
	type digestKey struct{ data *dataset.Data }
	return memo(in, digestKey{data}, func() string {
		return identity.Rows(data.Items, data.Values)
	})
}

// checksum returns the checksum that a file had when it was first asked for. For anything but a file that can be
// read, it returns the path itself, since an option may look like a path and be none.
func (in *inputs) checksum(path string) string {
	return memo(in, "checksum "+path, func() string {
		if !isRegularFile(path) {
			return path
		}
		sum, err := checksum.File(in.copyOf(path))
		if err != nil {
			return path
		}
		return sum
	})
}

func isRegularFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// checkUnchanged fails if a file that a plugin reads for itself has changed since the runs' IDs were made from it.
func (in *inputs) checkUnchanged(s spec.Spec) error {
	for _, path := range Files(s) {
		if in.copyOf(path) != path {
			continue // The plugin reads a copy.
		}
		now, err := checksum.File(path)
		if err == nil && now != in.checksum(path) {
			return fmt.Errorf("%s has changed since this command began; run the command again", path)
		}
	}
	return nil
}

// byContent returns an option as it counts in a run's ID, with each file's checksum in place of its path.
// It leaves out the keys that say only where a plugin is, how long it may take and what it costs.
func (in *inputs) byContent(option any) any {
	return in.withChecksums(option, func(key string, _ any) (any, bool) {
		return nil, key == "command" || key == "limits" || key == "price"
	})
}

// memberOverride may give a member of an option's object a replacement. A replacement of nil leaves the member out.
type memberOverride func(key string, value any) (replacement any, ok bool)

// withChecksums returns a copy of an option in which each absolute path of a file is the file's checksum.
func (in *inputs) withChecksums(option any, override memberOverride) any {
	switch value := option.(type) {
	case map[string]any:
		members := map[string]any{}
		for key, member := range value {
			replacement, ok := override(key, member)
			if !ok {
				members[key] = in.withChecksums(member, override)
			} else if replacement != nil {
				members[key] = replacement
			}
		}
		return members
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = in.withChecksums(item, override)
		}
		return items
	case string:
		if filepath.IsAbs(value) {
			return in.checksum(value)
		}
	}
	return option
}
