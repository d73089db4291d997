// Package runner checks a spec against its plugins and data, carries out its runs, and writes
// their results.
package runner

import (
	"context"
	"errors"

	"github.com/rs/zerolog"

	"github.com/langkern/langkern/core/dataset"
	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/identity"
	"github.com/langkern/langkern/core/machine"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/spec"
)

// Progress says how far a stage of the work is. Stages follow each other.
type Progress struct {
	Stage       string
	Done, Total int64
	// Bytes says that the counts are sizes.
	Bytes bool
}

// Runner is what all runs share.
type Runner struct {
	Host     *host.Host
	Version  string
	Getenv   func(string) string
	Progress func(Progress)
}

// Downloading passes on a download's progress.
func (r *Runner) Downloading(p plugin.Progress) {
	r.Progress(Progress{Stage: "downloading " + p.What, Done: p.Done, Total: p.Total, Bytes: true})
}

// Plan is a spec that has passed every check that needs no model.
type Plan struct {
	// Spec has every plugin's defaults filled in.
	Spec spec.Spec
	// Data has what the spec reads, by its key.
	Data map[string]*dataset.Data

	runner   *Runner
	inputs   *inputs
	document *spec.Document
	task     plugin.Task
	// kernels are those that the search chooses from, and exact counts those that need a Gram matrix.
	kernels []spec.KernelChoice
	exact   int
	// scores says that the rule needs densities, and approximate that they are not exact.
	scores, approximate bool
	// services has the keys of the components that call a server.
	services []string

	identity identity.Record
	// firstCode says that each built-in component still has its first engine.
	firstCode bool
	pools     []pool
	heldOut   heldOut
	// shared counts the evaluation texts that each source of training texts has too, by its key.
	shared map[string]int
}

// plan checks a spec. It reads the data, but loads no model and spends nothing.
func (r *Runner) plan(ctx context.Context, d *spec.Document, in *inputs) (*Plan, error) {
	task, err := d.PluginTask()
	if err != nil {
		return nil, err
	}
	p := &Plan{
		Spec: d.Spec, Data: map[string]*dataset.Data{}, runner: r, inputs: in, document: d, task: task,
		shared: map[string]int{},
	}
	traits, err := p.resolve(ctx)
	if err != nil {
		return nil, err
	}
	p.suitChain(traits["proposer"])
	if err := errors.Join(p.checkSolver(ctx, traits["solver"]), p.checkFeatures(traits), p.checkChain(traits), p.checkMemory()); err != nil {
		return nil, err
	}
	if err := p.readData(ctx); err != nil {
		return nil, err
	}
	p.identify()
	return p, nil
}

// Describer returns the plugins' descriptions of their components.
func (r *Runner) Describer(ctx context.Context) spec.Describer {
	return func(kind plugin.Kind, name string, controls host.Controls) (plugin.Description, error) {
		return r.Host.Describe(ctx, kind, name, controls)
	}
}

func (p *Plan) session() *host.Session { return p.runner.Host.Session(p.setting(p.Spec.Seed)) }

func (p *Plan) setting(seed uint64) host.Setting {
	models := map[string]host.Choice{}
	for name, model := range p.Spec.Models {
		models[name] = model.Choice()
	}
	task := p.task
	task.Seed = seed
	return host.Setting{Task: task, Models: models, Log: zerolog.Nop(), Progress: p.runner.Downloading}
}

// resolve checks and opens every component, fills in its defaults, and returns its traits by its key.
func (p *Plan) resolve(ctx context.Context) (map[string]plugin.Traits, error) {
	check := func(key string, kind plugin.Kind, c *spec.Component) error {
		return p.document.CheckOptions(key, kind, c, p.runner.Describer(ctx))
	}
	if err := p.Spec.EachComponent(check); err != nil {
		return nil, err
	}
	session := p.session()
	defer session.Close(ctx)
	traits, faulty := map[string]plugin.Traits{}, false
	keys := map[*host.Component]string{}
	open := func(key string, kind plugin.Kind, c *spec.Component) error {
		if faulty && kind == plugin.KindProposer {
			return nil // it would only repeat its model's fault
		}
		if c.Options["price"] == nil && p.document.IsOwnServer(key, *c) {
			c.Options["price"] = map[string]any{"input": 0, "output": 0}
		}
		opened, err := session.Open(ctx, kind, p.inputs.choice(kind, c))
		if err != nil {
			faulty = true
			return p.document.Blame(key, err)
		}
		traits[key] = opened.Traits()
		if opened.Traits().Service {
			p.services = append(p.services, key)
		}
		if key != spec.GridKey {
			keys[opened] = key
		}
		if kind == plugin.KindProposer && p.inputs.supplies == nil {
			return c.SetOptions(p.inputs.asNamed(opened.Choice.Options))
		}
		return c.SetOptions(opened.Choice.Options)
	}
	err := p.Spec.EachComponent(open)
	if err != nil {
		return nil, err
	}
	if p.kernels, err = p.document.Kernels(p.Spec.Kernel); err != nil {
		return nil, err
	}
	for i := range p.kernels {
		if traits[spec.GridKey] = traits["kernel"]; len(p.kernels[i].Chosen) > 0 {
			if err := check(spec.GridKey, plugin.KindKernel, &p.kernels[i].Component); err != nil {
				return nil, err
			}
			if err := open(spec.GridKey, plugin.KindKernel, &p.kernels[i].Component); err != nil {
				return nil, err
			}
		}
		if machine.Exact(traits[spec.GridKey], traits["solver"]) {
			p.exact++
		}
	}
	return traits, p.identifyComponents(session, keys)
}
