package dataset

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/linalg"
)

// Labels recognises a task's labels in data, by name or by value.
type Labels struct {
	// index maps the [labelKey] of each name and value to its label.
	index map[string]int
	// descriptions has each label as messages show it, such as "negative (0)".
	descriptions []string
	// levels has the labels' values in a regression, and is otherwise nil.
	levels []float64
}

// labelKey returns the form in which labels are compared. It is [fold], and also makes 1.0 equal to 1.
func labelKey(spelling string) string {
	key := fold(spelling)
	if whole, zeros, ok := strings.Cut(key, "."); ok && strings.Trim(zeros, "0") == "" {
		if _, err := strconv.Atoi(whole); err == nil {
			return whole
		}
	}
	return key
}

// NewLevels returns the labels of a regression, whose data may have any number as a label.
func NewLevels(levels []float64) *Labels { return &Labels{levels: levels} }

// NewLabels takes each label's name, and its value or "". No two labels may share a spelling.
// If there is only one label, every other spelling means a row outside that class.
func NewLabels(names, values []string) (*Labels, error) {
	l := &Labels{index: map[string]int{}}
	for i, name := range names {
		description := name
		spellings := []string{name}
		if values[i] != "" {
			description += " (" + values[i] + ")"
			spellings = append(spellings, values[i])
		}
		l.descriptions = append(l.descriptions, description)
		for _, spelling := range spellings {
			if other, taken := l.find(spelling); taken && other != i {
				return nil, fmt.Errorf("%q would mean both label %d and label %d", spelling, other+1, i+1)
			}
			l.index[labelKey(spelling)] = i
		}
	}
	return l, nil
}

func (l *Labels) find(spelling string) (label int, found bool) {
	label, found = l.index[labelKey(spelling)]
	return label, found
}

// meansUnlabelled reports whether a spelling stands for no label. GLUE's test sets write -1 for that. In a
// regression or a one-class task -1 may be an answer, except in a ClassLabel column, whose classes count from 0.
func (l *Labels) meansUnlabelled(spelling string, isClassLabel bool) bool {
	if spelling == "" {
		return true
	}
	if (len(l.descriptions) < 2 && !isClassLabel) || labelKey(spelling) != "-1" {
		return false
	}
	_, isClass := l.find(spelling)
	return !isClass
}

// parse returns the label and the value, as in [Data], that a spelling means. If it is unknown, alias is tried next.
func (l *Labels) parse(spelling, alias string) (label int, value float64, err error) {
	if l.levels != nil {
		value, ok := parseFinite(strings.TrimSpace(spelling), 64)
		if !ok {
			return 0, 0, fmt.Errorf("the label %.60q is not a number such as 3.5", spelling)
		}
		return linalg.Nearest(l.levels, value), value, nil
	}

	label, found := l.find(spelling)
	if !found {
		label, found = l.find(alias)
	}
	oneClass := len(l.descriptions) == 1
	switch {
	case oneClass && found:
		return 0, 1, nil
	case oneClass:
		return contract.Outside, 0, nil
	case found:
		return label, float64(label), nil
	}
	const advice = "If the data spells a label another way, give that as its value"
	known := strings.Join(l.descriptions, ", ")
	return 0, 0, fmt.Errorf("unknown label %.60q; the task has %.400s. %s", spelling, known, advice)
}

// parseFinite is like [strconv.ParseFloat], but also refuses NaN and infinity.
func parseFinite(text string, bits int) (x float64, ok bool) {
	x, err := strconv.ParseFloat(text, bits)
	return x, err == nil && !math.IsNaN(x) && !math.IsInf(x, 0)
}

// Label reads a row's label, which is the last of the wanted columns, and returns it as in [Data].
// labelled is false for a row that has none: its cell is empty, or is -1 where that is not a class.
func (t *Table) Label(r Row, labels *Labels) (label int, value float64, labelled bool, err error) {
	spelling := r.labelText()

	// If the file says what its numbers mean, that comes before the values in the spec.
	name := t.labelNames[spelling]
	if byName, found := labels.find(name); found && !t.specUsesNumbers(name, labels) {
		if byValue, found := labels.find(spelling); found && byValue != byName {
			const text = "rows that got the label which the file names, and not the one with that value in the spec"
			t.noteRow(text, r.Place)
		}
		spelling = name
	}
	if labels.meansUnlabelled(spelling, t.namesItsLabels()) {
		return 0, 0, false, nil
	}

	label, value, err = labels.parse(spelling, t.labelAliases[spelling])
	if err != nil && name != "" {
		err = fmt.Errorf("the file says that %s is %q: %w", spelling, name, err)
	}
	return label, value, true, err
}

// namesItsLabels reports whether the label column is a Hugging Face ClassLabel.
func (t *Table) namesItsLabels() bool { return len(t.labelNames) > 0 }

// specUsesNumbers reports whether a name from the file matches a value in the spec only by chance. That happens when
// ratings named 1 to 5 are stored as 0 to 4, and the spec has the values 0 to 4.
func (t *Table) specUsesNumbers(name string, labels *Labels) bool {
	if _, err := strconv.Atoi(name); err != nil {
		return false
	}
	knowsAllNames := true
	for number, name := range t.labelNames {
		if _, found := labels.find(number); !found {
			return false
		}
		if _, found := labels.find(name); !found {
			knowsAllNames = false
		}
	}
	return !knowsAllNames
}
