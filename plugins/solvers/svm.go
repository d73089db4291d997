package solvers

// The three support vector machines differ only in how they pose a dual.

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/langkern/langkern/core/plugin"
)

type stopping struct {
	Tolerance     float64 `json:"tolerance" jsonschema:"exclusiveMinimum=0" jsonschema_description:"Stop when no pair of points violates optimality by more"`
	MaxIterations int     `json:"max_iterations" jsonschema:"minimum=0" jsonschema_description:"Stop after this many updates, and say so; 0 means 100 for each point, and at least two million"`
}

// startOf returns a guess at the weights, which the caller may change.
func startOf(p plugin.Problem, before *series) []float64 {
	start := make([]float64, len(p.Rows))
	if copy(start, p.Start); before.solution != nil {
		copy(start, before.solution.Weights)
	}
	return start
}

// svm solves Eq. 2 in w = α·y.
type svm struct{ stopping }

func (svm) Traits() plugin.Traits { return plugin.Traits{Sparse: true, Features: true} }

func (o svm) solve(ctx context.Context, s *store, p plugin.Problem, before *series) (plugin.Solution, error) {
	d := newDual(p.Rows, p.Targets, startOf(p, before))
	for i, y := range p.Targets {
		if math.Abs(y) != 1 {
			return plugin.Solution{}, fmt.Errorf("target %v is neither +1 nor -1", y)
		}
		d.low[i], d.high[i] = min(0, y*p.Bounds[i]), max(0, y*p.Bounds[i])
	}
	if !slices.Contains(p.Targets, 1) || !slices.Contains(p.Targets, -1) {
		return plugin.Solution{}, errors.New("an SVM needs points of both classes")
	}
	out := d.solve(ctx, s, before, o.stopping, 0)

	// At small C every weight may be on a bound, and then a whole interval of biases is optimal. Its
	// middle depends on two extreme points, so we take the value in it that comes nearest to putting
	// the boundary half-way between the classes' means.
	var positive, negative mean
	for i, g := range d.g {
		if p.Targets[i] > 0 {
			positive.add(g)
		} else {
			negative.add(g)
		}
	}
	least, most := d.biases()
	out.Bias = min(max((positive.value+negative.value)/2, least), most)
	return out, nil
}

// svr maximises Σ wᵢyᵢ − ε·Σ|wᵢ| − ½ wᵀKw. Each weight is split into a positive and a negative part.
type svr struct {
	stopping
	Epsilon float64 `json:"epsilon" jsonschema:"minimum=0" jsonschema_description:"Errors up to this size cost nothing"`
}

func (svr) Traits() plugin.Traits {
	return plugin.Traits{Tasks: []plugin.TaskType{plugin.Regression}, Features: true}
}

func (o svr) solve(ctx context.Context, s *store, p plugin.Problem, before *series) (plugin.Solution, error) {
	n := len(p.Rows)
	d := newDual(slices.Repeat(p.Rows, 2), make([]float64, 2*n), slices.Repeat(startOf(p, before), 2))
	for i, y := range p.Targets {
		d.p[i], d.high[i] = y-o.Epsilon, p.Bounds[i]
		d.p[n+i], d.low[n+i] = y+o.Epsilon, -p.Bounds[i]
	}
	out := d.solve(ctx, s, before, o.stopping, 0)
	out.Weights = make([]float64, n)
	for i := range n {
		out.Weights[i] = d.w[i] + d.w[n+i]
	}
	return out, nil
}

// oneClass minimises ½ wᵀKw with 0 ≤ w ≤ 1 and Σw = ν·n, on LIBSVM's scale. C plays no part.
type oneClass struct {
	stopping
	Nu float64 `json:"nu" jsonschema:"exclusiveMinimum=0,maximum=1" jsonschema_description:"At most this share of the examples falls outside, and at least this share has weight"`
}

func (oneClass) Traits() plugin.Traits {
	return plugin.Traits{Tasks: []plugin.TaskType{plugin.OneClass}, Features: true}
}

func (o oneClass) solve(ctx context.Context, s *store, p plugin.Problem, before *series) (plugin.Solution, error) {
	d := newDual(p.Rows, make([]float64, len(p.Rows)), startOf(p, before))
	for i := range d.high {
		d.high[i] = 1
	}
	return d.solve(ctx, s, before, o.stopping, o.Nu*float64(len(p.Rows))), nil
}
