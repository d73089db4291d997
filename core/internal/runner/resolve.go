package runner

import (
	"context"
	"strings"

	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/internal/contract"
)

// These are the keys under which a spec has its components.
const (
	modelKeyPrefix = "models."
	proposerKey    = "proposer"
)

// resolved is what opening a spec's components has shown.
type resolved struct {
	// models has the traits of each entry of models, by its name.
	models map[string]contract.ModelTraits
	// embedders has the traits of each feature's embedder, in the spec's order.
	embedders []contract.EmbedderTraits
	proposer  contract.ProposerTraits
	judge     contract.JudgeTraits
	solver    contract.SolverTraits

	// kernels are those that the search chooses from. There is one, unless search.kernel is set.
	kernels []spec.KernelChoice
	// exactKernels counts those of them that need the whole Gram matrix.
	exactKernels int
	// services has the keys of the components that call a server.
	services []string
	// code identifies the components.
	code componentIdentities
}

// resolver opens a spec's components one by one.
type resolver struct {
	plan    *Plan
	session *host.Session
	// keys has the spec's key of each component that is not nested in another.
	keys map[*host.Component]string
	// kernel has the traits of the kernel that was opened last.
	kernel contract.KernelTraits
	// failed says that some component could not be opened.
	failed bool

	resolved
}

// resolve checks and opens every component, and fills in its defaults in the plan's spec. It loads nothing.
func resolve(ctx context.Context, p *Plan) (resolved, error) {
	r := &resolver{plan: p, keys: map[*host.Component]string{}}
	r.models = map[string]contract.ModelTraits{}

	err := p.Spec.EachComponent(func(key string, kind contract.Kind, c *spec.Component) error {
		return r.checkOptions(ctx, key, kind, c)
	})
	if err != nil {
		return resolved{}, err
	}

	r.session = p.newSession()
	defer r.session.Close(ctx)
	err = p.Spec.EachComponent(func(key string, kind contract.Kind, c *spec.Component) error {
		return r.open(ctx, key, kind, c)
	})
	if err != nil {
		return resolved{}, err
	}
	if err := r.openKernelGrid(ctx); err != nil {
		return resolved{}, err
	}

	r.code, err = identifyComponents(r.session, r.keys, p.inputs)
	return r.resolved, err
}

func (r *resolver) checkOptions(ctx context.Context, key string, kind contract.Kind, c *spec.Component) error {
	return r.plan.document.CheckOptions(key, kind, c, r.plan.runner.Describer(ctx))
}

// open opens a component, and writes its options back with their defaults.
func (r *resolver) open(ctx context.Context, key string, kind contract.Kind, c *spec.Component) error {
	document, in := r.plan.document, r.plan.inputs
	if r.failed && (kind == contract.KindProposer || kind == contract.KindJudge) {
		return nil // It would only repeat the error of the model that it uses.
	}
	if kind == contract.KindJudge {
		r.adaptDefaultJudge(c)
	}
	if c.Options["price"] == nil && document.IsOwnServer(key, *c) {
		c.Options["price"] = map[string]any{"input": 0, "output": 0}
	}

	opened, err := r.session.Open(ctx, kind, in.choice(kind, c))
	if err != nil {
		r.failed = true
		return document.LocateError(key, err)
	}
	r.recordTraits(key, opened)
	if key != spec.GridKey {
		r.keys[opened] = key
	}

	options := opened.Choice().Options
	if kind == contract.KindProposer && in.supplies == nil {
		options = in.withOriginalPaths(options)
	}
	return c.SetOptions(options)
}

// adaptDefaultJudge makes the default judge one that chats, if its model cannot score texts.
func (r *resolver) adaptDefaultJudge(c *spec.Component) {
	model, named := c.Options["model"].(string)
	if !named {
		model = "writer"
	}
	traits, known := r.models[model]
	if c.Plugin == "likelihood" && !r.plan.document.SetByUser("judge.plugin") && known && !traits.Scores {
		c.Plugin = "chat"
	}
}

func (r *resolver) recordTraits(key string, c *host.Component) {
	switch c.Kind {
	case contract.KindModel:
		r.models[strings.TrimPrefix(key, modelKeyPrefix)] = c.AsModel().Traits()
	case contract.KindEmbedder:
		r.embedders = append(r.embedders, c.AsEmbedder().Traits())
	case contract.KindProposer:
		r.proposer = c.AsProposer().Traits()
	case contract.KindJudge:
		r.judge = c.AsJudge().Traits()
	case contract.KindKernel:
		r.kernel = c.AsKernel().Traits()
	case contract.KindSolver:
		r.solver = c.AsSolver().Traits()
	}
	if c.IsService() {
		r.services = append(r.services, key)
	}
}

// openKernelGrid lists the kernels that the search chooses from, and opens each one that search.kernel has changed.
func (r *resolver) openKernelGrid(ctx context.Context) error {
	var err error
	r.kernels, err = r.plan.document.Kernels(r.plan.Spec.Kernel)
	if err != nil {
		return err
	}
	ownKernel := r.kernel
	for i := range r.kernels {
		choice := &r.kernels[i]
		traits := ownKernel
		if len(choice.Chosen) > 0 {
			if err := r.checkOptions(ctx, spec.GridKey, contract.KindKernel, &choice.Component); err != nil {
				return err
			}
			if err := r.open(ctx, spec.GridKey, contract.KindKernel, &choice.Component); err != nil {
				return err
			}
			traits = r.kernel
		}
		if machine.NeedsGramMatrix(traits, r.solver) {
			r.exactKernels++
		}
	}
	return nil
}
