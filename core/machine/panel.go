package machine

import (
	"context"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
)

// Panel is several fits of one space that judge the same new points. They share most of their support
// vectors, so each kernel value is computed once for all.
type Panel struct {
	fits []*Fit
	// machines are each fit's, with rows that index its lens's support.
	machines [][]Expansion
	lenses   []Lens
	support  [][]plugin.Point
}

// Panel returns fits for use on new points.
func (s *Space) Panel(fits ...*Fit) *Panel {
	p := &Panel{fits: fits, lenses: s.lenses, support: make([][]plugin.Point, len(s.lenses))}
	columns := map[[2]int]int{}
	for _, f := range fits {
		c := s.Classifier(f)
		for _, m := range c.machines {
			for j, row := range m.Rows {
				e := c.support[row]
				key := [2]int{f.Kernel, e.id}
				if _, seen := columns[key]; !seen {
					columns[key], p.support[f.Kernel] = len(p.support[f.Kernel]), append(p.support[f.Kernel], e.Point.Point)
				}
				m.Rows[j] = columns[key]
			}
		}
		p.machines = append(p.machines, c.machines)
	}
	return p
}

// Classify returns each fit's verdict on each point.
func (p *Panel) Classify(ctx context.Context, points []plugin.Point) ([][]Verdict, error) {
	out, sights := make([][]Verdict, len(p.fits)), make([][]sight, len(p.lenses))
	for k, f := range p.fits {
		if out[k] = make([]Verdict, len(points)); sights[f.Kernel] == nil {
			var err error
			if sights[f.Kernel], err = p.lenses[f.Kernel].see(ctx, plugin.Block{Rows: points, Columns: p.support[f.Kernel]}); err != nil {
				return nil, err
			}
		}
	}
	numeric.Parallel(len(points), func(i int) {
		for k, f := range p.fits {
			out[k][i] = f.scheme.verdict(decide(p.machines[k], sights[f.Kernel][i]), f.sigmoid)
		}
	})
	return out, nil
}
