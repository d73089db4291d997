package host

// The calls in this file are neither cached nor counted.

import (
	"context"

	"github.com/langkern/langkern/core/plugin"
)

// call is one request to a component.
type call[T any] = func(context.Context, *plugin.Remote) (T, error)

func direct[T any](ctx context.Context, c *Component, work call[T]) (T, error) {
	out, err := retried(ctx, c, nil, work)
	return out, c.blameless(err)
}

// solving is direct, for a call that uses a solver's points. Only such a call shows that the solver has
// recovered: one that crashes on a problem takes its points each time without trouble.
func solving[T any](ctx context.Context, c *Component, work call[T]) (T, error) {
	out, err := direct(ctx, c, work)
	if err == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.stateLosses = 0
	}
	return out, err
}

// Fit implements [plugin.Fitter].
func (c *Component) Fit(ctx context.Context, points []plugin.Point) ([]byte, error) {
	return direct(ctx, c, func(ctx context.Context, r *plugin.Remote) ([]byte, error) { return r.Fit(ctx, points) })
}

// Propose implements [plugin.Proposer].
func (c *Component) Propose(ctx context.Context, moves []plugin.Move) ([]plugin.Candidate, error) {
	return direct(ctx, c, func(ctx context.Context, r *plugin.Remote) ([]plugin.Candidate, error) { return r.Propose(ctx, moves) })
}

// Density implements [plugin.Proposer].
func (c *Component) Density(ctx context.Context, transitions []plugin.Transition) ([]plugin.Density, error) {
	return direct(ctx, c, func(ctx context.Context, r *plugin.Remote) ([]plugin.Density, error) {
		return r.Density(ctx, transitions)
	})
}

// Gram implements [plugin.Kernel].
func (c *Component) Gram(ctx context.Context, b plugin.Block) ([][]float64, error) {
	return direct(ctx, c, func(ctx context.Context, r *plugin.Remote) ([][]float64, error) { return r.Gram(ctx, b) })
}

// Map implements [plugin.Mapper].
func (c *Component) Map(ctx context.Context, points []plugin.Point) ([][]float32, error) {
	return direct(ctx, c, func(ctx context.Context, r *plugin.Remote) ([][]float32, error) { return r.Map(ctx, points) })
}

// Frequencies implements [plugin.Stationary].
func (c *Component) Frequencies(ctx context.Context, count, width int, seed uint64) ([][]float32, error) {
	return direct(ctx, c, func(ctx context.Context, r *plugin.Remote) ([][]float32, error) {
		return r.Frequencies(ctx, count, width, seed)
	})
}

// Solve implements [plugin.Solver].
func (c *Component) Solve(ctx context.Context, problems []plugin.Problem) ([]plugin.Solution, error) {
	return solving(ctx, c, func(ctx context.Context, r *plugin.Remote) ([]plugin.Solution, error) {
		return r.Solve(ctx, problems)
	})
}

// Variance implements [plugin.VarianceSolver].
func (c *Component) Variance(ctx context.Context, p plugin.Problem, queries [][]float64) ([]float64, error) {
	return solving(ctx, c, func(ctx context.Context, r *plugin.Remote) ([]float64, error) {
		return r.Variance(ctx, p, queries)
	})
}

// Extend implements [plugin.Solver].
func (c *Component) Extend(ctx context.Context, keep int, rows [][]float64) error {
	_, err := direct(ctx, c, func(ctx context.Context, r *plugin.Remote) (any, error) { return nil, r.Extend(ctx, keep, rows) })
	return err
}

// ExtendFeatures implements [plugin.FeatureSolver].
func (c *Component) ExtendFeatures(ctx context.Context, keep int, rows [][]float32) error {
	_, err := direct(ctx, c, func(ctx context.Context, r *plugin.Remote) (any, error) {
		return nil, r.ExtendFeatures(ctx, keep, rows)
	})
	return err
}
