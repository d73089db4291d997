package chain

import (
	"context"

	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/internal/contract"
)

// This file has the interfaces through which the chains use a proposer and a kernel machine. In a real run the
// machine is a [Trainer]. The tests use a toy whose target distribution is known.

// Proposer writes candidates.
type Proposer interface {
	contract.Proposer
	Traits() contract.ProposerTraits
}

// Machine turns texts into points that a [Fit] can classify.
type Machine interface {
	Embed(ctx context.Context, items []contract.Item) ([]*machine.Point, error)
	// Forget frees a point that joined no chain.
	Forget(p *machine.Point)
	// Sparse reports whether the solver gives no weight to a point whose margin is 1 or more.
	Sparse() bool
}

// Learner keeps one chain's examples fitted. Different learners may be called at the same time.
type Learner interface {
	// Fit returns the present fit.
	Fit() Fit
	// Try returns the fit with one more example. It does not change the present fit.
	Try(ctx context.Context, e machine.Example) (Fit, error)
	// Keep makes the fit that was tried last the present one.
	Keep()
	// Tune searches for C, calibrates the probabilities and fits again.
	Tune(ctx context.Context) error
}

// Fit is a classifier that has been fitted to a chain's examples. It never changes.
type Fit interface {
	// Alpha returns the weight of the i-th example.
	Alpha(i int) float64
	Predict(p *machine.Point) machine.Prediction
	Stats() machine.Stats
	// Save returns the fit as plain values, for a [Snapshot].
	Save() machine.SavedFit
}
