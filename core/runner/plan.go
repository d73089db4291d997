// Package runner checks a spec against its plugins and data, carries out its runs, and writes
// their results.
package runner

import (
	"context"
	"errors"

	"github.com/rs/zerolog"

	"github.com/langkern/langkern/core/dataset"
	"github.com/langkern/langkern/core/host"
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
	// unpriced has the keys of services with no price.
	unpriced []string
}

// plan checks a spec. It reads the data, but loads no model and spends nothing.
func (r *Runner) plan(ctx context.Context, d *spec.Document, in *inputs) (*Plan, error) {
	task, err := d.PluginTask()
	if err != nil {
		return nil, err
	}
	p := &Plan{Spec: d.Spec, Data: map[string]*dataset.Data{}, runner: r, inputs: in, document: d, task: task}
	traits, err := p.resolve(ctx)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(p.checkSolver(ctx, traits["solver"]), p.checkFeatures(traits), p.checkChain(traits), p.checkMemory()); err != nil {
		return nil, err
	}
	return p, p.readData(ctx)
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
	open := func(key string, kind plugin.Kind, c *spec.Component) error {
		if faulty && kind == plugin.KindProposer {
			return nil // it would only repeat its model's fault
		}
		opened, err := session.Open(ctx, kind, c.Choice())
		if err != nil {
			faulty = true
			return p.document.Blame(key, err)
		}
		if traits[key] = opened.Traits(); opened.Unpriced() {
			p.unpriced = append(p.unpriced, key)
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
	return traits, nil
}
