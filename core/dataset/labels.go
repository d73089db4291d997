package dataset

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
)

// Fold returns the form in which headers and labels are compared.
func Fold(text string) string {
	return cases.Fold().String(norm.NFC.String(strings.Join(strings.Fields(text), " ")))
}

// Labels recognises a task's labels in data, by name or by value.
type Labels struct {
	index  map[string]int
	listed []string
	// levels are those of a regression.
	levels []float64
}

// labelKey also makes 1.0 equal to 1.
func labelKey(spelling string) string {
	key := Fold(spelling)
	if whole, zeros, ok := strings.Cut(key, "."); ok && strings.Trim(zeros, "0") == "" {
		if _, err := strconv.Atoi(whole); err == nil {
			return whole
		}
	}
	return key
}

// NewLevels takes the levels of a regression, whose data has any number as its label.
func NewLevels(levels []float64) *Labels { return &Labels{levels: levels} }

// NewLabels takes each label's name, and its value or "". No two labels may share a spelling. If
// there is only one, every other spelling means a row outside it.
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

func (l *Labels) has(spelling string) bool {
	_, found := l.index[labelKey(spelling)]
	return found
}

// Read returns the label and the value, as in [Data], that a spelling means. alias, if not empty,
// is tried next.
func (l *Labels) Read(spelling, alias string) (label int, value float64, err error) {
	if l.levels != nil {
		if value, err = strconv.ParseFloat(strings.TrimSpace(spelling), 64); err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
			return 0, 0, fmt.Errorf("the label %.60q is not a number such as 3.5", spelling)
		}
		return numeric.Nearest(l.levels, value), value, nil
	}
	label, ok := l.index[labelKey(spelling)]
	if !ok {
		label, ok = l.index[labelKey(alias)]
	}
	switch {
	case len(l.listed) == 1 && ok:
		return 0, 1, nil
	case len(l.listed) == 1:
		return plugin.Outside, 0, nil
	case ok:
		return label, float64(label), nil
	}
	return 0, 0, fmt.Errorf("unknown label %.60q; the task has %.400s. If the data spells a label another way, give that as its value", spelling, strings.Join(l.listed, ", "))
}

// Label reads the label of a row, which is the last of the columns that were asked for. labelled is false
// for a row that has none: its cell is empty, or is -1 where that is no class.
func (t *Table) Label(r Row, labels *Labels) (label int, value float64, labelled bool, err error) {
	spelling := r.Wanted[len(r.Wanted)-1]
	if name := t.labelNames[spelling]; labels.has(name) {
		if byValue, known := labels.index[labelKey(spelling)]; known && byValue != labels.index[labelKey(name)] {
			t.count("rows that got the label which the file names, and not the one with that value in the spec",
				r.Place)
		}
		spelling = name
	}
	if spelling == "" || (labelKey(spelling) == "-1" && len(labels.listed) > 1 && !labels.has(spelling)) {
		return 0, 0, false, nil
	}
	label, value, err = labels.Read(spelling, t.layout.aliases[spelling])
	if name := t.labelNames[spelling]; err != nil && name != "" {
		err = fmt.Errorf("the file says that %s is %q: %w", spelling, name, err)
	}
	return label, value, true, err
}
