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
// Each fold and contest is a series of problems, in which each follows the one with the next smaller C.
func (l *Learner) heldOut(
	ctx context.Context, k int, examples []Example, fold []int, count int, grid []float64,
) ([][][]float64, error) {
	contests := l.settings.contests()
	members := make([][]int, count)
	for i, out := range fold {
		members[out] = append(members[out], i)
	}
	series := func(s int) []plugin.Problem {
		out := s / len(contests)
		posed := l.settings.pose(contests[s%len(contests)], examples, func(i int) bool { return fold[i] != out })
		problems := make([]plugin.Problem, len(grid))
		for g, c0 := range grid {
			posed.Follows = g > 0
			problems[g] = posed.at(l.settings.Search.cost(c0, len(examples)-len(members[out])))
		}
		return problems
	}

	decisions := make([][][]float64, len(grid))
	for g := range grid {
		decisions[g] = slices.Collect(slices.Chunk(make([]float64, len(examples)*len(contests)), len(contests)))
	}
	sight := sightsAmong(examples, k)
	evaluate := func(b solvedBatch) error {
		machines, err := b.expansions(examples, k)
		if err != nil {
			return err
		}
		// A batch may begin or end in the middle of a fold's series.
		end := b.first + len(machines)/len(grid)
		for out := b.first / len(contests); out*len(contests) < end; out++ {
			for _, i := range members[out] {
				if err := ctx.Err(); err != nil {
					return err
				}
				x := sight(i)
				for s := max(b.first, out*len(contests)); s < min(end, (out+1)*len(contests)); s++ {
					for g := range grid {
						decisions[g][i][s-out*len(contests)] = machines[(s-b.first)*len(grid)+g].at(x)
					}
				}
			}
		}
		return nil
	}
	return decisions, l.solveInBatches(ctx, k, examples, count*len(contests), series, evaluate)
}

// expansions returns the batch's solutions in the form that is quickest to evaluate.
func (b solvedBatch) expansions(examples []Example, k int) ([]Expansion, error) {
	machines := make([]Expansion, len(b.solutions))
	for i, solution := range b.solutions {
		m, err := expand(b.problems[i], solution, examples, k)
		if err != nil {
			return nil, err
		}
		machines[i] = m.spread(len(examples))
	}
	return machines, nil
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
