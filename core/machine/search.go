package machine

import (
	"context"
	"math"
	"slices"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/random"
)

// Search says how C is chosen. It has either C0 or C.
type Search struct {
	C0    []float64 `json:"c0,omitempty" jsonschema:"minItems=1,maxItems=100"`
	C     float64   `json:"c,omitempty" jsonschema:"exclusiveMinimum=0"`
	Folds int       `json:"folds" jsonschema:"minimum=2,maximum=100"`
}

// cost returns C for n examples.
func (s Search) cost(c0 float64, n int) float64 {
	if s.C > 0 {
		return s.C
	}
	return c0 / float64(n)
}

// search sets f's C and sigmoid. With a fixed C the folds serve calibration alone.
func (l *Learner) search(ctx context.Context, f *Fit) error {
	search, grid := l.settings.Search, []float64{0}
	if search.C == 0 {
		grid = slices.Compact(slices.Sorted(slices.Values(search.C0)))
	}
	f.C0, f.HeldOut, f.slope = grid[(len(grid)-1)/2], math.NaN(), fixedSlope

	if fold, count := folds(f.Examples, l.settings); count > 1 {
		decisions, err := l.heldOut(ctx, f.Examples, fold, count, grid)
		if err != nil {
			return err
		}
		best := 0
		for i := range grid {
			// Ties go to the smaller C₀.
			if score := l.accuracy(f.Examples, decisions[i]); i == 0 || score > f.HeldOut+1e-12 {
				best, f.HeldOut = i, score
			}
		}
		f.C0, f.slope = grid[best], calibrate(f.Examples, decisions[best])
	}
	f.C = search.cost(f.C0, len(f.Examples))
	return nil
}

// heldOut returns, for each C₀, each example's decision value under the fit that left its fold out.
func (l *Learner) heldOut(ctx context.Context, examples []Example, fold []int, count int, grid []float64) ([][]float64, error) {
	var problems []plugin.Problem
	for k := range count {
		var rows []int
		for i := range examples {
			if fold[i] != k {
				rows = append(rows, i)
			}
		}
		for i, c0 := range grid {
			p := l.problem(examples, rows, l.settings.Search.cost(c0, len(rows)))
			p.Follows = i > 0
			problems = append(problems, p)
		}
	}
	solutions, err := l.solver.Solve(ctx, problems)
	if err != nil {
		return nil, err
	}
	decisions := make([][]float64, len(grid))
	for g := range grid {
		decisions[g] = make([]float64, len(examples))
		for i, e := range examples {
			at := fold[i]*len(grid) + g
			decisions[g][i] = decide(solutions[at], func(j int) float64 { return between(e.Point, examples[problems[at].Rows[j]].Point) })
		}
	}
	return decisions, nil
}

// accuracy counts each example by its class's weight.
func (l *Learner) accuracy(examples []Example, decisions []float64) float64 {
	right, size := make([]float64, l.settings.Classes), make([]float64, l.settings.Classes)
	for i, e := range examples {
		if size[e.Label]++; verdict(decisions[i], 1).Label == e.Label {
			right[e.Label]++
		}
	}
	var score float64
	for class := range right {
		if l.settings.Balanced {
			score += right[class] / size[class] / float64(len(size))
		} else {
			score += right[class] / float64(len(examples))
		}
	}
	return score
}

// folds assigns each example a fold. Folds are stratified and seeded, and keep a text with its
// edits. There are no more of them than the smallest class has unedited texts.
func folds(examples []Example, settings Settings) (fold []int, count int) {
	roots, seen := make([][]*Point, settings.Classes), map[*Point]bool{}
	for _, e := range examples {
		if !seen[e.Root()] {
			seen[e.Root()], roots[e.Label] = true, append(roots[e.Label], e.Root())
		}
	}
	count = settings.Search.Folds
	for _, class := range roots {
		count = min(count, len(class))
	}
	if count < 2 {
		return nil, count
	}
	of := map[*Point]int{}
	for label, class := range roots {
		for _, i := range random.New(settings.Seed, "folds", label).Perm(len(class)) {
			next := len(of) % count
			of[class[i]] = next
		}
	}
	fold = make([]int, len(examples))
	for i, e := range examples {
		fold[i] = of[e.Root()]
	}
	return fold, count
}
