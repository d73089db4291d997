package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// fold is the form in which headers and labels are compared.
func fold(text string) string {
	return cases.Fold().String(norm.NFC.String(strings.Join(strings.Fields(text), " ")))
}

// Labels recognises a task's labels in data, by name or by value.
type Labels struct {
	index  map[string]int
	listed []string
}

// labelKey also makes 1.0 equal to 1.
func labelKey(spelling string) string {
	key := fold(spelling)
	if whole, zeros, ok := strings.Cut(key, "."); ok && strings.Trim(zeros, "0") == "" {
		if _, err := strconv.Atoi(whole); err == nil {
			return whole
		}
	}
	return key
}

// NewLabels takes each label's name, and its value or "". No two labels may share a spelling.
func NewLabels(names, values []string) (*Labels, error) {
	l := &Labels{index: map[string]int{}}
	for i, name := range names {
		l.listed = append(l.listed, name)
		if values[i] != "" {
			l.listed[i] += " (" + values[i] + ")"
		}
		for _, spelling := range []string{name, cmp.Or(values[i], name)} {
			if other, taken := l.index[labelKey(spelling)]; taken && other != i {
				return nil, fmt.Errorf("%q would mean both label %d and label %d", spelling, other+1, i+1)
			}
			l.index[labelKey(spelling)] = i
		}
	}
	return l, nil
}

// Index returns the label that a spelling means. alias, if not empty, is tried next.
func (l *Labels) Index(spelling, alias string) (int, error) {
	if labelKey(spelling) == "" {
		return 0, errors.New("the label is empty")
	}
	for _, s := range []string{spelling, alias} {
		if i, ok := l.index[labelKey(s)]; ok {
			return i, nil
		}
	}
	return 0, fmt.Errorf("unknown label %.60q; the task has %s. If the data spells a label another way, give that as its value", spelling, strings.Join(l.listed, ", "))
}
