package machine

// This file chooses the kernel and C by a grid search with stratified k-fold cross-validation.

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/random"
)

// Search says how C is chosen. Either C0 lists values of C₀ to try, where C = C₀/n for n examples, or C is fixed.
type Search struct {
	C0    []float64 `json:"c0,omitempty" jsonschema:"minItems=1,maxItems=100"`
	C     float64   `json:"c,omitempty" jsonschema:"exclusiveMinimum=0"`
	Folds int       `json:"folds" jsonschema:"minimum=2,maximum=100"`
}

// c returns C for n examples.
func (s Search) c(c0 float64, n int) float64 {
	if s.C > 0 {
		return s.C
	}
	return c0 / float64(n)
}

// grid returns the values of C₀ in rising order. If C is fixed, it has the single value 0.
func (s Search) grid() []float64 {
	if s.C != 0 {
		return []float64{0}
	}
	return slices.Compact(slices.Sorted(slices.Values(s.C0)))
}

// scoreTolerance is the difference below which two cross-validated scores are a tie.
const scoreTolerance = 1e-12

// search sets f's kernel, C and sigmoid. If there is nothing to choose, it still cross-validates, because
// calibration needs held-out decision values. If it cannot cross-validate, it takes the middle of the grid.
func (l *Learner) search(ctx context.Context, f *Fit) error {
	settings := l.settings
	cv := crossValidation{
		settings: settings,
		examples: f.Examples,
		grid:     settings.Search.grid(),
	}
	cv.foldOf, cv.folds = assignFolds(f.Examples, settings)

	f.C0 = cv.grid[(len(cv.grid)-1)/2]
	f.HeldOut = math.NaN()
	f.heldOutDecisions = nil

	canScore := cv.folds >= 2 && settings.Type != contract.OneClass // One class has no wrong answers to count.
	hasChoice := len(cv.grid)*len(l.solvers) > 1
	if canScore && (hasChoice || !settings.Uncalibrated) {
		if err := cv.chooseBest(ctx, l.solvers, f); err != nil {
			return err
		}
	}

	f.C = settings.Search.c(f.C0, len(f.Examples))
	f.sigmoid = settings.calibrate(f.Examples, f.heldOutDecisions)
	return nil
}

// crossValidation is one search's examples, folds and grid.
type crossValidation struct {
	settings Settings
	examples []Example
	// grid has the values of C₀, in rising order.
	grid []float64
	// foldOf has each example's fold, which is from 0 to folds-1.
	foldOf []int
	folds  int
}

// chooseBest gives f the kernel and C₀ with the best score. A tie goes to the earlier kernel and the smaller C₀.
func (cv crossValidation) chooseBest(ctx context.Context, solvers []*sharedSolver, f *Fit) error {
	for kernel, solver := range solvers {
		if solver == nil {
			continue
		}
		decisions, err := cv.heldOutDecisions(ctx, solver)
		if err != nil {
			return err
		}
		for g, c0 := range cv.grid {
			if g > 0 && slices.EqualFunc(decisions[g], decisions[g-1], slices.Equal) {
				continue // The margin is already hard, so a larger C changed nothing.
			}
			score := cv.settings.score(cv.examples, decisions[g])
			if f.heldOutDecisions == nil || score > f.HeldOut+scoreTolerance {
				f.Kernel = kernel
				f.C0 = c0
				f.HeldOut = score
				f.heldOutDecisions = decisions[g]
			}
		}
	}
	return nil
}

// heldOutDecisions returns each example's decision values under the fit that left its fold out, like
// scikit-learn's cross_val_predict. The result is indexed by C₀, then by example, and then by problem.
//
// There is one series for each fold and binary problem. Its number is fold × (number of problems) + problem.
func (cv crossValidation) heldOutDecisions(ctx context.Context, solver *sharedSolver) ([][][]float64, error) {
	binaries := cv.settings.binaryProblems()
	perFold := len(binaries)
	members := make([][]int, cv.folds)
	for i, fold := range cv.foldOf {
		members[fold] = append(members[fold], i)
	}
	decisions := make([][][]float64, len(cv.grid))
	for g := range decisions {
		decisions[g] = newMatrix(len(cv.examples), perFold)
	}

	series := func(number int) []contract.Problem {
		fold := number / perFold
		return cv.series(binaries[number%perFold], fold, len(cv.examples)-len(members[fold]))
	}
	rowOf := gramRows(cv.examples, solver.kernelIndex)
	evaluate := func(batch solvedBatch) error {
		expansions, err := batch.denseExpansions(cv.examples, solver.kernelIndex)
		if err != nil {
			return err
		}
		// A batch may begin or end in the middle of a fold's series.
		for fold := batch.first / perFold; fold*perFold < batch.end; fold++ {
			first := max(batch.first, fold*perFold)
			end := min(batch.end, (fold+1)*perFold)
			for _, i := range members[fold] {
				if err := ctx.Err(); err != nil {
					return err
				}
				x := rowOf(i)
				for number := first; number < end; number++ {
					problem := number - fold*perFold
					for g, expansion := range expansions[number-batch.first] {
						decisions[g][i][problem] = expansion.decision(x)
					}
				}
			}
		}
		return nil
	}
	err := solver.solveInBatches(ctx, cv.examples, cv.folds*perFold, series, evaluate)
	return decisions, err
}

// series returns a binary problem at each C₀, with one fold left out. The other folds have trainSize examples.
func (cv crossValidation) series(binary binaryProblem, fold, trainSize int) []contract.Problem {
	unit := cv.settings.unitProblem(binary, cv.examples, func(i int) bool { return cv.foldOf[i] != fold })
	problems := make([]contract.Problem, len(cv.grid))
	for g, c0 := range cv.grid {
		problems[g] = withC(unit, cv.settings.Search.c(c0, trainSize))
		problems[g].Follows = g > 0
	}
	return problems
}

// denseExpansions returns the solutions of a batch whose series are equally long, in the form that is quickest to
// evaluate. The result is indexed by series, counted from the batch's first, and then by place in the series.
func (b solvedBatch) denseExpansions(examples []Example, kernel int) ([][]Expansion, error) {
	expansions := make([]Expansion, len(b.solutions))
	for i, solution := range b.solutions {
		expansion, err := newExpansion(b.problems[i], solution, examples, kernel)
		if err != nil {
			return nil, err
		}
		expansions[i] = expansion.dense(len(examples))
	}
	seriesLength := len(b.problems) / (b.end - b.first)
	return slices.Collect(slices.Chunk(expansions, seriesLength)), nil
}

// newMatrix returns rows of zeros that share one allocation.
func newMatrix(rows, columns int) [][]float64 {
	return slices.Collect(slices.Chunk(make([]float64, rows*columns), columns))
}

// score returns the accuracy of some decision values, or their R² in a regression. Each example counts with its
// class's weight.
func (s Settings) score(examples []Example, decisions [][]float64) float64 {
	sizes := classSizes(examples, s.Classes)
	weights := make([]float64, len(examples))
	for i, e := range examples {
		switch {
		case s.Balanced:
			weights[i] = 1 / float64(sizes[e.Label])
		case s.ClassWeights != nil:
			weights[i] = s.ClassWeights[e.Label]
		default:
			weights[i] = 1
		}
	}
	if s.Type == contract.Regression {
		return s.rSquared(examples, decisions, weights)
	}
	return s.accuracy(examples, decisions, weights)
}

func (s Scheme) accuracy(examples []Example, decisions [][]float64, weights []float64) float64 {
	correct := make([]float64, len(examples))
	for i, e := range examples {
		if s.predictLabel(decisions[i]) == e.Label {
			correct[i] = 1
		}
	}
	return stat.Mean(correct, weights)
}

// rSquared returns 0 if all the targets are equal, since R² is then undefined.
func (s Scheme) rSquared(examples []Example, decisions [][]float64, weights []float64) float64 {
	predicted := make([]float64, len(examples))
	targets := make([]float64, len(examples))
	for i, e := range examples {
		predicted[i] = decisions[i][0]
		targets[i] = s.regressionTarget(e)
	}
	if slices.Min(targets) == slices.Max(targets) {
		return 0
	}
	return stat.RSquaredFrom(predicted, targets, weights)
}

// assignFolds returns each example's fold, and the number of folds.
//
// The folds are stratified. A text and its edits form a group that stays in one fold, since an edit would
// otherwise be scored by a fit that has nearly the same text. There are no more folds than the smallest class has
// groups. If that makes fewer than two, foldOf is nil.
func assignFolds(examples []Example, settings Settings) (foldOf []int, folds int) {
	rootsByClass := make([][]*Point, settings.Classes)
	seen := map[*Point]bool{}
	for _, e := range examples {
		if root := e.Root(); !seen[root] {
			seen[root] = true
			rootsByClass[e.Label] = append(rootsByClass[e.Label], root)
		}
	}
	folds = settings.Search.Folds
	for _, roots := range rootsByClass {
		folds = min(folds, len(roots))
	}
	if folds < 2 {
		return nil, folds
	}

	// Each class's groups are shuffled, and then dealt to the folds in turn.
	foldOfRoot := map[*Point]int{}
	next := 0
	for label, roots := range rootsByClass {
		for _, i := range random.New(settings.Seed, "folds", label).Perm(len(roots)) {
			foldOfRoot[roots[i]] = next
			next = (next + 1) % folds
		}
	}
	foldOf = make([]int, len(examples))
	for i, e := range examples {
		foldOf[i] = foldOfRoot[e.Root()]
	}
	return foldOf, folds
}
