package plugin

import (
	"context"
	"encoding/json"

	"github.com/langkern/langkern/internal/wire"
)

// Core opens other components for a component, which finds it in [Env.Core]. They may come from any plugin. The core
// loads and closes them, caches their replies and accounts for their use.
//
// Each Open method takes the name that a spec writes after "plugin:", and the options as a JSON object. A state is
// what [Fitter.Fit] returned, or nil. If the user is to choose the component, use a [NestedKernel] or a
// [NestedProposer].
type Core interface {
	// Model returns the entry of the spec's models that has this name.
	Model(ctx context.Context, name string) (RemoteModel, error)

	OpenModel(ctx context.Context, name string, options json.RawMessage) (RemoteModel, error)
	OpenEmbedder(ctx context.Context, name string, options json.RawMessage, state []byte) (RemoteEmbedder, error)
	OpenProposer(ctx context.Context, name string, options json.RawMessage) (RemoteProposer, error)
	OpenJudge(ctx context.Context, name string, options json.RawMessage) (RemoteJudge, error)
	OpenKernel(ctx context.Context, name string, options json.RawMessage, state []byte) (RemoteKernel, error)
	OpenSolver(ctx context.Context, name string, options json.RawMessage) (RemoteSolver, error)
}

// RemoteModel is a model that [Core] opened. Generate and Score work only if its traits say so.
type RemoteModel interface {
	Generator
	Scorer
	Loader
	Traits() ModelTraits
	// Options returns the options that it was opened with, with the defaults filled in.
	Options() json.RawMessage
}

// RemoteEmbedder is an embedder that [Core] opened. Fit works only if its traits say so.
type RemoteEmbedder interface {
	Embedder
	Fitter
	Loader
	Traits() EmbedderTraits
	// Options returns the options that it was opened with, with the defaults filled in.
	Options() json.RawMessage
}

// RemoteProposer is a proposer that [Core] opened. Density works only if its traits say so.
type RemoteProposer interface {
	Proposer
	Loader
	// Options returns the options that it was opened with, with the defaults filled in.
	Options() json.RawMessage
}

// RemoteJudge is a judge that [Core] opened.
type RemoteJudge interface {
	Judge
	Loader
	Traits() JudgeTraits
	// Options returns the options that it was opened with, with the defaults filled in.
	Options() json.RawMessage
}

// RemoteKernel is a kernel that [Core] opened. Fit, Map and Frequencies work only if its traits say so.
type RemoteKernel interface {
	Mapper
	Stationary
	Fitter
	Loader
	Traits() KernelTraits
	// Options returns the options that it was opened with, with the defaults filled in.
	Options() json.RawMessage
}

// RemoteSolver is a solver that [Core] opened. ExtendFeatures and Variance work only if its traits say so.
type RemoteSolver interface {
	FeatureSolver
	VarianceSolver
	Loader
	// Options returns the options that it was opened with, with the defaults filled in.
	Options() json.RawMessage
}

// coreClient implements [Core] by calling the core's process.
type coreClient struct {
	client *wire.Client
	// scope tells the core which run the components belong to.
	scope string
}

func (c coreClient) Model(ctx context.Context, name string) (RemoteModel, error) {
	remote, err := c.client.Open(ctx, wire.OpenRequest{Kind: KindModel, Model: name, Scope: c.scope})
	if err != nil {
		return nil, err
	}
	return wire.RemoteModel{Remote: remote}, nil
}

func (c coreClient) OpenModel(ctx context.Context, name string, options json.RawMessage) (RemoteModel, error) {
	remote, err := c.open(ctx, KindModel, name, options, nil)
	if err != nil {
		return nil, err
	}
	return wire.RemoteModel{Remote: remote}, nil
}

func (c coreClient) OpenEmbedder(
	ctx context.Context, name string, options json.RawMessage, state []byte,
) (RemoteEmbedder, error) {
	remote, err := c.open(ctx, KindEmbedder, name, options, state)
	if err != nil {
		return nil, err
	}
	return wire.RemoteEmbedder{Remote: remote}, nil
}

func (c coreClient) OpenProposer(ctx context.Context, name string, options json.RawMessage) (RemoteProposer, error) {
	remote, err := c.open(ctx, KindProposer, name, options, nil)
	if err != nil {
		return nil, err
	}
	return wire.RemoteProposer{Remote: remote}, nil
}

func (c coreClient) OpenJudge(ctx context.Context, name string, options json.RawMessage) (RemoteJudge, error) {
	remote, err := c.open(ctx, KindJudge, name, options, nil)
	if err != nil {
		return nil, err
	}
	return wire.RemoteJudge{Remote: remote}, nil
}

func (c coreClient) OpenKernel(
	ctx context.Context, name string, options json.RawMessage, state []byte,
) (RemoteKernel, error) {
	remote, err := c.open(ctx, KindKernel, name, options, state)
	if err != nil {
		return nil, err
	}
	return wire.RemoteKernel{Remote: remote}, nil
}

func (c coreClient) OpenSolver(ctx context.Context, name string, options json.RawMessage) (RemoteSolver, error) {
	remote, err := c.open(ctx, KindSolver, name, options, nil)
	if err != nil {
		return nil, err
	}
	return wire.RemoteSolver{Remote: remote}, nil
}

func (c coreClient) open(ctx context.Context, kind Kind, name string, options, state []byte) (*wire.Remote, error) {
	return c.client.Open(ctx, wire.OpenRequest{
		Kind:    kind,
		Name:    name,
		Options: options,
		Scope:   c.scope,
		State:   state,
	})
}
