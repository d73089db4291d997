package conformance

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/linalg"
)

type solver interface {
	contract.Solver
	Traits() contract.SolverTraits
}

// solverChecks opens new instances for each check, because a solver holds points.
type solverChecks struct {
	open   Opener
	traits contract.SolverTraits
}

func solverPromises(ctx context.Context, open Opener) ([]promise, error) {
	opened, err := openAs[solver](ctx, open, nil)
	if err != nil {
		return nil, err
	}
	c := solverChecks{open: open, traits: opened.Traits()}
	exact := c.traits.Landmarks == 0
	return []promise{
		{"it fits an easy problem, and says why it stopped", true, c.easyProblem},
		{"neither a start nor the batch changes the solution", true, c.independentSolutions},
		{"points that it was told to drop leave no trace", true, c.droppedPoints},
		{"features give what their Gram matrix gives", c.traits.Features && exact, c.features},
		{"it is less sure far from the examples", c.traits.Variance && exact, c.variance},
	}, nil
}

// oneClass reports whether the solver takes only problems whose targets are all +1.
func (c solverChecks) oneClass() bool {
	return !c.traits.Serves(contract.Classification) && !c.traits.Serves(contract.Regression)
}

// problem asks for the two groups of training points to be told apart, or to be covered as one class.
func (c solverChecks) problem() contract.Problem {
	problem := contract.Problem{
		Rows:    []int{0, 1, 2, 3, 4, 5},
		Targets: []float64{-1, -1, -1, 1, 1, 1},
		Bounds:  slices.Repeat([]float64{10}, trainingPoints),
	}
	if c.oneClass() {
		problem.Targets = slices.Repeat([]float64{1}, trainingPoints)
	}
	return problem
}

// openWith opens a new instance that holds the training points of a line.
func (c solverChecks) openWith(ctx context.Context, points line) (solver, error) {
	s, err := openAs[solver](ctx, c.open, nil)
	if err != nil {
		return nil, err
	}
	if err := c.extend(ctx, s, points, 0); err != nil {
		return nil, err
	}
	return s, nil
}

// extend makes a solver hold the training points of a line, of which it already has the first keep. For a solver that
// wants landmarks, the training points are the landmarks too.
func (c solverChecks) extend(ctx context.Context, s solver, points line, keep int) error {
	var triangle [][]float64
	for i := keep; i < trainingPoints; i++ {
		triangle = append(triangle, points.row(i, i+1))
	}
	if err := s.Extend(ctx, keep, triangle); err != nil {
		return err
	}
	if c.traits.Landmarks <= 0 {
		return nil
	}

	withLandmarks := make([][]float32, trainingPoints)
	for i := range withLandmarks {
		withLandmarks[i] = linalg.ToFloat32(points.row(i, trainingPoints))
	}
	return addFeatures(ctx, s, withLandmarks)
}

// addFeatures replaces a solver's rows of features, with one call for each row.
func addFeatures(ctx context.Context, s solver, rows [][]float32) error {
	featureSolver, err := as[contract.FeatureSolver](s)
	if err != nil {
		return err
	}
	for i := range rows {
		if err := featureSolver.ExtendFeatures(ctx, i, rows[i:i+1]); err != nil {
			return err
		}
	}
	return nil
}

// solveLast solves a batch of problems, and returns the solution of the last.
func solveLast(ctx context.Context, s solver, problems ...contract.Problem) (contract.Solution, error) {
	solutions, err := s.Solve(ctx, problems)
	if err != nil {
		return contract.Solution{}, err
	}
	return solutions[len(problems)-1], nil
}

// plainSolution solves the problem on a new instance that has seen nothing else.
func (c solverChecks) plainSolution(ctx context.Context) (contract.Solution, error) {
	s, err := c.openWith(ctx, twoGroups)
	if err != nil {
		return contract.Solution{}, err
	}
	return solveLast(ctx, s, c.problem())
}

func (c solverChecks) easyProblem(ctx context.Context) error {
	solution, err := c.plainSolution(ctx)
	if err != nil {
		return err
	}
	if solution.Stop == "" {
		return errors.New("it gave no reason")
	}

	far := twoGroups.decision(solution, farPoint)
	for i, y := range c.problem().Targets {
		f := twoGroups.decision(solution, i)
		// The comparisons are negated so that NaN fails them.
		if c.oneClass() && !(f > far) {
			return errors.New("f is no larger on an example than far from all")
		}
		if !c.oneClass() && !(y*f > 0) {
			return fmt.Errorf("f is %v where the target is %v", f, y)
		}
	}
	return nil
}

func (c solverChecks) independentSolutions(ctx context.Context) error {
	s, err := c.openWith(ctx, twoGroups)
	if err != nil {
		return err
	}
	want, err := solveLast(ctx, s, c.problem())
	if err != nil {
		return err
	}

	withStart := c.problem()
	withStart.Start = []float64{-3, 0, 50, 1, 1, -1}
	got, err := solveLast(ctx, s, withStart)
	if err != nil {
		return err
	}
	if err := twoGroups.sameDecisions(want, got, "from another start"); err != nil {
		return err
	}

	first := c.problem()
	first.Bounds = slices.Repeat([]float64{0.1}, trainingPoints)
	second := c.problem()
	second.Follows = true
	got, err = solveLast(ctx, s, first, second)
	if err != nil {
		return err
	}
	return twoGroups.sameDecisions(want, got, "after another problem")
}

func (c solverChecks) droppedPoints(ctx context.Context) error {
	s, err := c.openWith(ctx, otherSecondGroup)
	if err != nil {
		return err
	}
	const firstGroup = 3
	if err := c.extend(ctx, s, twoGroups, firstGroup); err != nil {
		return err
	}

	want, err := c.plainSolution(ctx)
	if err != nil {
		return err
	}
	got, err := solveLast(ctx, s, c.problem())
	if err != nil {
		return err
	}
	return twoGroups.sameDecisions(want, got, "after dropping points")
}

func (c solverChecks) features(ctx context.Context) error {
	s, err := openAs[solver](ctx, c.open, nil)
	if err != nil {
		return err
	}
	if err := addFeatures(ctx, s, twoGroups.features()); err != nil {
		return err
	}
	got, err := solveLast(ctx, s, c.problem())
	if err != nil {
		return err
	}
	got.Primal = nil // These would multiply features, and the comparison is through kernel values.

	want, err := c.plainSolution(ctx)
	if err != nil {
		return err
	}
	return twoGroups.sameDecisions(want, got, "on features")
}

func (c solverChecks) variance(ctx context.Context) error {
	s, err := c.openWith(ctx, twoGroups)
	if err != nil {
		return err
	}
	varianceSolver, err := as[contract.VarianceSolver](s)
	if err != nil {
		return err
	}

	// A query has a point's kernel values with the training points, and then with itself, which is 1.
	query := func(point int) []float64 { return append(twoGroups.row(point, trainingPoints), 1) }
	variances, err := varianceSolver.Variance(ctx, c.problem(), [][]float64{query(1), query(farPoint)})
	if err != nil {
		return err
	}
	onExample, farAway := variances[0], variances[1]
	if grows := onExample >= 0 && onExample < farAway; !grows {
		return fmt.Errorf("the variance is %v on an example, and %v far away", onExample, farAway)
	}
	return nil
}
