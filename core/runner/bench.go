package runner

import (
	"context"

	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/machine"
	"github.com/langkern/langkern/core/plugin"
)

// bench is a plan's kernels and solver, fitted to some first examples.
type bench struct {
	*machine.Space
	session *host.Session
	// solver is never given points: learn opens those that are.
	solver   *host.Component
	kernels  int
	settings machine.Settings
}

// newBench fits the kernels to the points, and places them.
func (p *Plan) newBench(ctx context.Context, session *host.Session, settings machine.Settings, points []plugin.Point) (*bench, []*machine.Point, error) {
	solver, err := session.Ready(ctx, plugin.KindSolver, p.Spec.Solver.Choice())
	if err != nil {
		return nil, nil, err
	}
	lenses := make([]machine.Lens, len(p.kernels))
	for i, variant := range p.kernels {
		kernel, err := session.Ready(ctx, plugin.KindKernel, variant.Choice())
		if err == nil {
			lenses[i], err = machine.NewLens(ctx, kernel, solver.Traits(), points, settings.Seed)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	b := &bench{Space: machine.NewSpace(lenses...), session: session, solver: solver, kernels: len(lenses), settings: settings}
	placed, err := b.Add(ctx, points)
	return b, placed, err
}

// learn opens a solver for each kernel, and searches, calibrates and fits.
func (b *bench) learn(ctx context.Context, examples []machine.Example) (*machine.Learner, error) {
	solvers := make([]plugin.Solver, b.kernels)
	for k := range solvers {
		solver, err := b.session.Ready(ctx, plugin.KindSolver, b.solver.Choice)
		if err != nil {
			return nil, err
		}
		solvers[k] = solver
	}
	return machine.NewLearner(ctx, b.Space, solvers, b.settings, examples)
}

// classifier returns a fit for use on new points, with a variance if the solver has one.
func (b *bench) classifier(ctx context.Context, f *machine.Fit) (*machine.Classifier, error) {
	if !b.solver.Traits().Variance || !f.HasVariance() {
		return b.Classifier(f), nil
	}
	solver, err := b.session.Ready(ctx, plugin.KindSolver, b.solver.Choice)
	if err != nil {
		return nil, err
	}
	return b.ClassifierWithVariance(f, solver), nil
}
