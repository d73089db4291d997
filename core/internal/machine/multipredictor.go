package machine

import (
	"context"

	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/linalg"
)

// MultiPredictor predicts for the same new points with several fits of one [GramCache]. The fits share most of
// their support vectors, so it computes each kernel value once for all of them.
type MultiPredictor struct {
	fits    []*Fit
	kernels []FittedKernel
	// support has, for each kernel, the support vectors of all the fits that use it.
	support [][]contract.Point
	// expansions has each fit's expansions. Their rows index the support of the fit's kernel.
	expansions [][]Expansion
}

// MultiPredictor returns some fits in the form that predicts for new points.
func (g *GramCache) MultiPredictor(fits ...*Fit) *MultiPredictor {
	p := &MultiPredictor{fits: fits, kernels: g.kernels, support: make([][]contract.Point, len(g.kernels))}
	type kernelAndPoint struct{ kernel, id int }
	sharedRow := map[kernelAndPoint]int{}
	for _, f := range fits {
		c := g.Classifier(f)
		for _, expansion := range c.expansions {
			for j, row := range expansion.Rows {
				point := c.support[row].Point
				key := kernelAndPoint{f.Kernel, point.id}
				if _, seen := sharedRow[key]; !seen {
					sharedRow[key] = len(p.support[f.Kernel])
					p.support[f.Kernel] = append(p.support[f.Kernel], point.Point)
				}
				expansion.Rows[j] = sharedRow[key]
			}
		}
		p.expansions = append(p.expansions, c.expansions)
	}
	return p
}

// Classify returns the predictions, indexed by fit and then by point.
func (p *MultiPredictor) Classify(ctx context.Context, points []contract.Point) ([][]Prediction, error) {
	rowsByKernel := make([][]kernelRow, len(p.kernels))
	for _, f := range p.fits {
		if rowsByKernel[f.Kernel] != nil {
			continue
		}
		rows, err := p.kernels[f.Kernel].evaluate(ctx, contract.Block{Rows: points, Columns: p.support[f.Kernel]})
		if err != nil {
			return nil, err
		}
		rowsByKernel[f.Kernel] = rows
	}

	predictions := make([][]Prediction, len(p.fits))
	for k := range predictions {
		predictions[k] = make([]Prediction, len(points))
	}
	linalg.Parallel(len(points), func(i int) {
		for k, f := range p.fits {
			decisions := decisionValues(p.expansions[k], rowsByKernel[f.Kernel][i])
			predictions[k][i] = f.scheme.predict(decisions, f.sigmoid)
		}
	})
	return predictions, nil
}
