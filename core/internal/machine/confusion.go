package machine

import (
	"cmp"
	"slices"

	"github.com/langkern/langkern/internal/contract"
)

// Confusion summarises one label's row of the cross-validated confusion matrix.
type Confusion struct {
	Label int
	// Examples counts the label's examples. Correct counts those that were classified correctly while held out.
	Examples, Correct int
	// MistakenFor is the other label that was predicted most often for them.
	MistakenFor int
}

// Recall returns the fraction of the label's examples that were classified correctly.
func (c Confusion) Recall() float64 { return float64(c.Correct) / float64(c.Examples) }

// Confusions returns an entry for each label, with the lowest recall first. It returns nil unless the fit is a
// classifier that has been cross-validated.
func (f *Fit) Confusions() []Confusion {
	if f.scheme.Type != contract.Classification || f.heldOutDecisions == nil {
		return nil
	}
	confusions := make([]Confusion, f.scheme.Classes)
	for label := range confusions {
		confusions[label] = f.confusionOf(label)
	}
	slices.SortStableFunc(confusions, func(a, b Confusion) int { return cmp.Compare(a.Recall(), b.Recall()) })
	return confusions
}

func (f *Fit) confusionOf(label int) Confusion {
	c := Confusion{Label: label}
	predicted := make([]int, f.scheme.Classes)
	for i, e := range f.Examples {
		if e.Label == label {
			predicted[f.scheme.predictLabel(f.heldOutDecisions[i])]++
			c.Examples++
		}
	}
	c.Correct = predicted[label]
	predicted[label] = -1 // This leaves the label itself out of the maximum.
	c.MistakenFor = slices.Index(predicted, slices.Max(predicted))
	return c
}
