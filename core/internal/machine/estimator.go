package machine

import (
	"context"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/internal/contract"
)

// Design says what a kernel machine is made of.
type Design struct {
	// Opener opens the kernels and the solvers.
	Opener component.Opener
	// Kernels are those that the search chooses from. Usually there is one.
	Kernels  []component.Choice
	Solver   component.Choice
	Settings Settings
}

// Estimator is a [Design] whose kernels have been fitted to some first points. It makes learners and classifiers.
type Estimator struct {
	Design
	// Gram holds the kernel values of all points.
	Gram *GramCache
	// SolverInstance tells what the solver can do. It never holds points, since each learner opens its own.
	SolverInstance component.Solver
}

// NewEstimator fits the kernels to the points. It also returns the points as they are in the Gram cache.
func NewEstimator(ctx context.Context, design Design, points []contract.Point) (*Estimator, []*Point, error) {
	solver, err := design.Opener.OpenSolver(ctx, design.Solver)
	if err != nil {
		return nil, nil, err
	}
	kernels := make([]FittedKernel, len(design.Kernels))
	for i, choice := range design.Kernels {
		kernel, err := design.Opener.OpenKernel(ctx, choice)
		if err != nil {
			return nil, nil, err
		}
		kernels[i], err = FitKernel(ctx, kernel, solver.Traits(), points, design.Settings.Seed)
		if err != nil {
			return nil, nil, err
		}
	}

	e := &Estimator{Design: design, Gram: NewGramCache(kernels...), SolverInstance: solver}
	cached, err := e.Gram.Add(ctx, points)
	return e, cached, err
}

// Learn opens a solver for each kernel, and returns a learner that is tuned and fitted to the examples.
func (e *Estimator) Learn(ctx context.Context, examples []Example) (*Learner, error) {
	solvers := make([]contract.Solver, len(e.Kernels))
	for k := range solvers {
		solver, err := e.Opener.OpenSolver(ctx, e.SolverInstance.Choice())
		if err != nil {
			return nil, err
		}
		solvers[k] = solver
	}
	return NewLearner(ctx, e.Gram, solvers, e.Settings, examples)
}

// Classifier returns a fit for use on new points. Its predictions have a variance if the solver can give one.
func (e *Estimator) Classifier(ctx context.Context, fit *Fit) (*Classifier, error) {
	if !e.SolverInstance.Traits().Variance || !fit.HasVariance() {
		return e.Gram.Classifier(fit), nil
	}
	solver, err := e.Opener.OpenSolver(ctx, e.SolverInstance.Choice())
	if err != nil {
		return nil, err
	}
	return e.Gram.ClassifierWithVariance(fit, solver), nil
}
