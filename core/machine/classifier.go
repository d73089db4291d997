package machine

import (
	"context"

	"github.com/langkern/langkern/core/plugin"
)

// Classifier is a fit reduced to its support vectors. It needs a kernel, but no solver or space.
type Classifier struct {
	kernel   plugin.Kernel
	support  []plugin.Point
	solution plugin.Solution
	slope    float64
}

// Classifier returns the fit for use on new points.
func (f *Fit) Classifier(kernel plugin.Kernel) *Classifier {
	c := &Classifier{kernel: kernel, solution: plugin.Solution{Bias: f.solution.Bias}, slope: f.slope}
	for i, e := range f.Examples {
		if f.Alpha(i) > 0 {
			c.support, c.solution.Weights = append(c.support, e.Point.Point), append(c.solution.Weights, f.solution.Weights[i])
		}
	}
	return c
}

// Classify judges points. It asks the kernel for all of them at once.
func (c *Classifier) Classify(ctx context.Context, points []plugin.Point) ([]Verdict, error) {
	rows, err := c.kernel.Gram(ctx, plugin.Block{Rows: points, Columns: c.support})
	out := make([]Verdict, len(rows))
	for i, row := range rows {
		out[i] = verdict(decide(c.solution, func(j int) float64 { return row[j] }), c.slope)
	}
	return out, err
}
