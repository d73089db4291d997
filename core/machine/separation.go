package machine

import (
	"cmp"
	"slices"

	"github.com/langkern/langkern/core/plugin"
)

// Confusion says how a label's examples fared while they were held out.
type Confusion struct {
	Label, Examples, Right int
	// Rival is the label that most of the others got.
	Rival int
}

// Recall returns the share that were right.
func (c Confusion) Recall() float64 { return float64(c.Right) / float64(c.Examples) }

// Confusions has an entry for each label, worst first, or none if the fit was not cross-validated on classes.
func (f *Fit) Confusions() (out []Confusion) {
	if f.scheme.Type != plugin.Classification || f.heldOut == nil {
		return nil
	}
	for label := range f.scheme.Classes {
		c, got := Confusion{Label: label}, make([]int, f.scheme.Classes)
		for i, e := range f.Examples {
			if e.Label == label {
				got[f.scheme.label(f.heldOut[i])]++
				c.Examples++
			}
		}
		c.Right, got[label] = got[label], -1
		c.Rival = slices.Index(got, slices.Max(got))
		out = append(out, c)
	}
	slices.SortStableFunc(out, func(a, b Confusion) int { return cmp.Compare(a.Recall(), b.Recall()) })
	return out
}
