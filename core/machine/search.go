package machine

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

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

// search sets f's kernel, C and sigmoid. With nothing to choose, the folds serve calibration alone.
// Ties go to the earlier kernel and the smaller C₀.
func (l *Learner) search(ctx context.Context, f *Fit) error {
	s, grid := l.settings, []float64{0}
	if s.Search.C == 0 {
		grid = slices.Compact(slices.Sorted(slices.Values(s.Search.C0)))
	}
	f.C0, f.HeldOut, f.heldOut = grid[(len(grid)-1)/2], math.NaN(), nil

	fold, count := folds(f.Examples, s)
	// One class has no wrong examples to score a choice on.
	needless := s.Type == plugin.OneClass || (s.Uncalibrated && len(grid)*len(l.solvers) == 1)
	for k, solver := range l.solvers {
		if solver == nil || count < 2 || needless {
			continue
		}
		decisions, err := l.heldOut(ctx, k, f.Examples, fold, count, grid)
		if err != nil {
			return err
		}
		for i, c0 := range grid {
			if i > 0 && slices.EqualFunc(decisions[i], decisions[i-1], slices.Equal) {
				continue // the margin is already hard
			}
			if score := s.score(f.Examples, decisions[i]); f.heldOut == nil || score > f.HeldOut+1e-12 {
				f.Kernel, f.C0, f.HeldOut, f.heldOut = k, c0, score, decisions[i]
			}
		}
	}
	f.C, f.sigmoid = s.Search.cost(f.C0, len(f.Examples)), s.calibrate(f.Examples, f.heldOut)
	return nil
}

// heldOut returns, for each C₀, each example's decision values under the fit that left its fold out.
// All of that is one batch, in which each problem follows the one with the next smaller C.
func (l *Learner) heldOut(ctx context.Context, k int, examples []Example, fold []int, count int, grid []float64) ([][][]float64, error) {
	contests := l.settings.contests()
	var problems []plugin.Problem
	for out := range count {
		size := len(slices.DeleteFunc(slices.Clone(fold), func(f int) bool { return f == out }))
		for _, c := range contests {
			posed := l.settings.pose(c, examples, func(i int) bool { return fold[i] != out })
			for i, c0 := range grid {
				posed.Follows = i > 0
				problems = append(problems, posed.at(l.settings.Search.cost(c0, size)))
			}
		}
	}
	solutions, err := l.solve(ctx, k, examples, problems)
	machines := make([]Expansion, len(solutions))
	for i := 0; i < len(solutions) && err == nil; i++ {
		machines[i], err = expand(problems[i], solutions[i], examples, k)
		machines[i] = machines[i].spread(len(examples))
	}
	if err != nil {
		return nil, err
	}
	decisions, sight := make([][][]float64, len(grid)), sightsAmong(examples, k)
	values := make([]float64, len(grid)*len(examples)*len(contests))
	for i := range examples {
		x, own := sight(i), machines[fold[i]*len(contests)*len(grid):]
		for g := range grid {
			for c := range contests {
				values[c] = own[c*len(grid)+g].at(x)
			}
			decisions[g], values = append(decisions[g], values[:len(contests):len(contests)]), values[len(contests):]
		}
	}
	return decisions, nil
}

// score is accuracy, with each example counted by its class's weight; or in a regression, R².
func (s Settings) score(examples []Example, decisions [][]float64) float64 {
	sizes := make([]float64, s.Classes)
	for _, e := range examples {
		sizes[e.Label]++
	}
	weights, got, want := make([]float64, len(examples)), make([]float64, len(examples)), make([]float64, len(examples))
	for i, e := range examples {
		if weights[i] = 1; s.Balanced {
			weights[i] /= sizes[e.Label]
		} else if s.ClassWeights != nil {
			weights[i] = s.ClassWeights[e.Label]
		}
		if s.Type == plugin.Regression {
			got[i], want[i] = decisions[i][0], s.target(e)
		} else if s.label(decisions[i]) == e.Label {
			got[i] = 1
		}
	}
	if s.Type != plugin.Regression {
		return stat.Mean(got, weights)
	}
	if slices.Min(want) == slices.Max(want) {
		return 0
	}
	return stat.RSquaredFrom(got, want, weights)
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
