package host

// This file gives a [Component] the calls of its kind, which are the interfaces of package component.

import (
	"context"
	"fmt"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/wire"
)

// AsKind returns the component as a [Model], [Embedder], [Proposer], [Judge], [Kernel] or [Solver].
func (c *Component) AsKind() any {
	switch c.Kind {
	case contract.KindModel:
		return c.AsModel()
	case contract.KindEmbedder:
		return c.AsEmbedder()
	case contract.KindProposer:
		return c.AsProposer()
	case contract.KindJudge:
		return c.AsJudge()
	case contract.KindKernel:
		return c.AsKernel()
	case contract.KindSolver:
		return c.AsSolver()
	}
	return c
}

// Model is an open model. It implements [component.Model].
type Model struct{ *Component }

// AsModel returns the calls of a component that was opened as a model.
func (c *Component) AsModel() Model { return Model{c} }

// Traits says what the model can do.
func (m Model) Traits() contract.ModelTraits { return m.def.traits.Model() }

// Generate implements [contract.Generator].
func (m Model) Generate(ctx context.Context, requests []contract.Generation) ([]contract.Completion, error) {
	completions, err := answer(ctx, m.pipeline, generateOperation, requests)
	return completions, m.flattenOptionError(err)
}

// Score implements [contract.Scorer].
func (m Model) Score(ctx context.Context, requests []contract.Continuation) ([]contract.Score, error) {
	scores, err := answer(ctx, m.pipeline, scoreOperation, requests)
	return scores, m.flattenOptionError(err)
}

// Probe checks that a service which claims to score text really does, before more is spent on it.
func (m Model) Probe(ctx context.Context) error {
	traits := m.Traits()
	if !traits.Service || !traits.Scores {
		return nil
	}
	sentence := contract.Continuation{Prompt: contract.Prompt{Start: "The weather"}, Text: " was cold and wet today"}
	scores, err := answer(ctx, m.pipeline, scoreOperation, []contract.Continuation{sentence})
	if err != nil {
		return err
	}
	logProb := scores[0].LogProb().Sum
	if logProb < 0 {
		return nil
	}
	return fmt.Errorf("%s gave a sentence the log-probability %v, so it does not score text", m, logProb)
}

// Embedder is an open embedder. It implements [component.Embedder].
type Embedder struct{ *Component }

// AsEmbedder returns the calls of a component that was opened as an embedder.
func (c *Component) AsEmbedder() Embedder { return Embedder{c} }

// OpenEmbedder implements [component.Opener].
func (s *Session) OpenEmbedder(ctx context.Context, choice component.Choice) (component.Embedder, error) {
	c, err := s.OpenAndLoad(ctx, contract.KindEmbedder, choice)
	if err != nil {
		return nil, err
	}
	return c.AsEmbedder(), nil
}

// Traits says what the embedder can do.
func (e Embedder) Traits() contract.EmbedderTraits { return e.def.traits.Embedder() }

// Embed implements [contract.Embedder].
func (e Embedder) Embed(ctx context.Context, items []contract.Item) ([]contract.Embedding, error) {
	embeddings, err := answer(ctx, e.pipeline, embedOperation, items)
	return embeddings, e.flattenOptionError(err)
}

// Fit implements [contract.Fitter].
func (e Embedder) Fit(ctx context.Context, points []contract.Point) ([]byte, error) {
	return callForResult(ctx, e.Component, func(ctx context.Context, r *wire.Remote) ([]byte, error) {
		return r.Fit(ctx, points)
	})
}

// Fitted implements [component.Embedder].
func (e Embedder) Fitted(ctx context.Context, points []contract.Point) (component.Embedder, error) {
	if !e.Traits().Fits {
		return e, nil
	}
	state, err := e.Fit(ctx, points)
	if err != nil {
		return nil, err
	}
	return e.WithState(ctx, state)
}

// WithState implements [component.Embedder].
func (e Embedder) WithState(ctx context.Context, state []byte) (component.Embedder, error) {
	if !e.Traits().Fits {
		return e, nil
	}
	choice := e.Choice()
	choice.State = state
	return e.session.OpenEmbedder(ctx, choice)
}

// Proposer is an open proposer. It implements [component.Proposer].
type Proposer struct{ *Component }

// AsProposer returns the calls of a component that was opened as a proposer.
func (c *Component) AsProposer() Proposer { return Proposer{c} }

// Traits says what the proposer can do.
func (p Proposer) Traits() contract.ProposerTraits { return p.def.traits.Proposer() }

// Propose implements [contract.Proposer].
func (p Proposer) Propose(ctx context.Context, moves []contract.Move) ([]contract.Candidate, error) {
	return callForResult(ctx, p.Component, func(ctx context.Context, r *wire.Remote) ([]contract.Candidate, error) {
		return r.Propose(ctx, moves)
	})
}

// Density implements [contract.Proposer].
func (p Proposer) Density(ctx context.Context, transitions []contract.Transition) ([]contract.Density, error) {
	return callForResult(ctx, p.Component, func(ctx context.Context, r *wire.Remote) ([]contract.Density, error) {
		return r.Density(ctx, transitions)
	})
}

// Kernel is an open kernel. It implements [component.Kernel].
type Kernel struct{ *Component }

// AsKernel returns the calls of a component that was opened as a kernel.
func (c *Component) AsKernel() Kernel { return Kernel{c} }

// OpenKernel implements [component.Opener].
func (s *Session) OpenKernel(ctx context.Context, choice component.Choice) (component.Kernel, error) {
	c, err := s.OpenAndLoad(ctx, contract.KindKernel, choice)
	if err != nil {
		return nil, err
	}
	return c.AsKernel(), nil
}

// Traits says what the kernel can do.
func (k Kernel) Traits() contract.KernelTraits { return k.def.traits.Kernel() }

// Gram implements [contract.Kernel].
func (k Kernel) Gram(ctx context.Context, block contract.Block) ([][]float64, error) {
	return callForResult(ctx, k.Component, func(ctx context.Context, r *wire.Remote) ([][]float64, error) {
		return r.Gram(ctx, block)
	})
}

// Map implements [contract.Mapper].
func (k Kernel) Map(ctx context.Context, points []contract.Point) ([][]float32, error) {
	return callForResult(ctx, k.Component, func(ctx context.Context, r *wire.Remote) ([][]float32, error) {
		return r.Map(ctx, points)
	})
}

// Frequencies implements [contract.Stationary].
func (k Kernel) Frequencies(ctx context.Context, count, width int, seed uint64) ([][]float32, error) {
	return callForResult(ctx, k.Component, func(ctx context.Context, r *wire.Remote) ([][]float32, error) {
		return r.Frequencies(ctx, count, width, seed)
	})
}

// Fit implements [contract.Fitter].
func (k Kernel) Fit(ctx context.Context, points []contract.Point) ([]byte, error) {
	return callForResult(ctx, k.Component, func(ctx context.Context, r *wire.Remote) ([]byte, error) {
		return r.Fit(ctx, points)
	})
}

// Fitted implements [component.Kernel].
func (k Kernel) Fitted(ctx context.Context, points []contract.Point) (component.Kernel, error) {
	if !k.Traits().Fits {
		return k, nil
	}
	state, err := k.Fit(ctx, points)
	if err != nil {
		return nil, err
	}
	return k.WithState(ctx, state)
}

// WithState returns the kernel as it was when fitting it gave that state.
func (k Kernel) WithState(ctx context.Context, state []byte) (component.Kernel, error) {
	if !k.Traits().Fits {
		return k, nil
	}
	choice := k.Choice()
	choice.State = state
	return k.session.OpenKernel(ctx, choice)
}

// Solver is an open solver. It implements [component.Solver].
type Solver struct{ *Component }

// AsSolver returns the calls of a component that was opened as a solver.
func (c *Component) AsSolver() Solver { return Solver{c} }

// OpenSolver implements [component.Opener].
func (s *Session) OpenSolver(ctx context.Context, choice component.Choice) (component.Solver, error) {
	c, err := s.OpenAndLoad(ctx, contract.KindSolver, choice)
	if err != nil {
		return nil, err
	}
	return c.AsSolver(), nil
}

// Traits says what the solver can do.
func (s Solver) Traits() contract.SolverTraits { return s.def.traits.Solver() }

// Extend implements [contract.Solver].
func (s Solver) Extend(ctx context.Context, keep int, rows [][]float64) error {
	return s.call(ctx, func(ctx context.Context, r *wire.Remote) error {
		return r.Extend(ctx, keep, rows)
	})
}

// ExtendFeatures implements [contract.FeatureSolver].
func (s Solver) ExtendFeatures(ctx context.Context, keep int, rows [][]float32) error {
	return s.call(ctx, func(ctx context.Context, r *wire.Remote) error {
		return r.ExtendFeatures(ctx, keep, rows)
	})
}

// Solve implements [contract.Solver].
func (s Solver) Solve(ctx context.Context, problems []contract.Problem) ([]contract.Solution, error) {
	solve := func(ctx context.Context, r *wire.Remote) ([]contract.Solution, error) { return r.Solve(ctx, problems) }
	solutions, err := callForResult(ctx, s.Component, solve)
	if err != nil {
		return nil, err
	}
	s.supervisor.markRecovered()
	return solutions, nil
}

// Variance implements [contract.VarianceSolver].
func (s Solver) Variance(ctx context.Context, problem contract.Problem, queries [][]float64) ([]float64, error) {
	variances, err := callForResult(ctx, s.Component, func(ctx context.Context, r *wire.Remote) ([]float64, error) {
		return r.Variance(ctx, problem, queries)
	})
	if err != nil {
		return nil, err
	}
	s.supervisor.markRecovered()
	return variances, nil
}
