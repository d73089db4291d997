// Package component says what the core can ask of an open model, embedder, proposer, judge, kernel or solver.
//
// It has only interfaces and plain values. The host implements the interfaces by calling plugins. The
// chain and the machine use them, and so know nothing of processes, gRPC or the cache.
package component

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/langkern/langkern/internal/contract"
)

// Choice names a component and says how to open it. Saved models store it as JSON.
type Choice struct {
	// Plugin is the name that a spec writes after "plugin:".
	Plugin string `json:"plugin"`
	// Options is a JSON object.
	Options json.RawMessage `json:"options"`
	// State is what fitting the component gave, if it has been fitted.
	State []byte `json:"state,omitempty"`
}

// Instance is what open components of every kind have in common.
type Instance interface {
	// String returns the kind and the name, such as "kernel rbf".
	String() string
	// Choice returns what the component was opened with. Its options have their defaults filled in.
	Choice() Choice
	// Pinned returns the choice that opens the component again with the very same weights and state.
	Pinned() (Choice, error)
	// Revision identifies what the component has loaded.
	Revision() contract.Revision
	// Fingerprint identifies the component's code and its weights.
	Fingerprint() string
}

// Model is an open language model. Its traits say whether it can generate, score or both.
type Model interface {
	Instance
	contract.Generator
	contract.Scorer
	Traits() contract.ModelTraits
}

// Embedder is an open embedder.
type Embedder interface {
	Instance
	contract.Embedder
	Traits() contract.EmbedderTraits
	// Fitted returns the embedder fitted to the points. One that has nothing to fit returns itself.
	Fitted(ctx context.Context, points []contract.Point) (Embedder, error)
	// WithState returns the embedder as it was when fitting it gave that state.
	WithState(ctx context.Context, state []byte) (Embedder, error)
}

// Proposer is an open proposer.
type Proposer interface {
	Instance
	contract.Proposer
	Traits() contract.ProposerTraits
}

// Judge is an open judge. It takes any number of questions, each with at most as many labels as its traits allow.
//
// In a dry run it may be asked as usual. Its answers then mean nothing, and the usage is what real ones may cost.
type Judge interface {
	Instance
	contract.Judge
	Traits() contract.JudgeTraits
}

// Kernel is an open kernel. Map and Fit work only if its traits say so.
type Kernel interface {
	Instance
	contract.Mapper
	contract.Fitter
	Traits() contract.KernelTraits
	// Fitted returns the kernel fitted to the points. One that has nothing to fit returns itself.
	Fitted(ctx context.Context, points []contract.Point) (Kernel, error)
}

// Solver is an open solver. ExtendFeatures and Variance work only if its traits say so.
// Any call may fail with [ErrStateLost].
type Solver interface {
	Instance
	contract.FeatureSolver
	contract.VarianceSolver
	Traits() contract.SolverTraits
}

// ErrStateLost says that a solver's plugin was restarted. The solver works again, but it holds no points.
var ErrStateLost = errors.New("the solver was restarted, and has lost its points")

// Opener opens components and loads them, so that they are ready for work.
type Opener interface {
	OpenEmbedder(ctx context.Context, choice Choice) (Embedder, error)
	OpenKernel(ctx context.Context, choice Choice) (Kernel, error)
	OpenSolver(ctx context.Context, choice Choice) (Solver, error)
}
