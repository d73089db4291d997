// Package runner checks a spec against its plugins and data, carries out its runs, and writes
// their results.
package runner

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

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
	document *spec.Document
	task     plugin.Task
	// kernels are those that the search chooses from, and exact counts those that need a Gram matrix.
	kernels []spec.Variant
	exact   int
	// scores says that the rule needs densities, and approximate that they are not exact.
	scores, approximate bool
}

// Plan checks a spec. It reads the data, but loads no model and spends nothing.
func (r *Runner) Plan(ctx context.Context, d *spec.Document) (*Plan, error) {
	task, err := d.PluginTask()
	if err != nil {
		return nil, err
	}
	p := &Plan{Spec: d.Spec, Data: map[string]*dataset.Data{}, runner: r, document: d, task: task}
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

func (p *Plan) session(log zerolog.Logger, seed uint64) *host.Session {
	models := map[string]host.Choice{}
	for name, model := range p.Spec.Models {
		models[name] = model.Choice()
	}
	task := p.task
	task.Seed = seed
	return p.runner.Host.Session(host.Setting{Task: task, Models: models, Log: log, Progress: p.runner.Downloading})
}

// resolve checks and opens every component, fills in its defaults, and returns its traits by its key.
func (p *Plan) resolve(ctx context.Context) (map[string]plugin.Traits, error) {
	check := func(key string, kind plugin.Kind, c *spec.Component) error {
		return p.document.CheckOptions(key, kind, c, p.runner.Describer(ctx))
	}
	if err := p.Spec.EachComponent(check); err != nil {
		return nil, err
	}
	session := p.session(zerolog.Nop(), p.Spec.Seed)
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
		traits[key] = opened.Traits()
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
		if err := check(spec.GridKey, plugin.KindKernel, &p.kernels[i].Component); err != nil {
			return nil, err
		}
		if err := open(spec.GridKey, plugin.KindKernel, &p.kernels[i].Component); err != nil {
			return nil, err
		}
		if machine.Exact(traits[spec.GridKey], traits["solver"]) {
			p.exact++
		}
	}
	return traits, nil
}

// id names a run by all that decides its result. A data file counts by its content, not its path.
func (p *Plan) id(s spec.Spec) (string, error) {
	byContent := func(key string, source *dataset.Source) *dataset.Source {
		if p.Data[key] == nil {
			return nil
		}
		same := *source
		same.File = p.Data[key].SHA256
		return &same
	}
	s.Name, s.Task.Eval, s.Task.Train = "", byContent(spec.EvalKey, s.Task.Eval), byContent(spec.TrainKey, s.Task.Train)
	s.Seeds.First.From = byContent(spec.FirstKey, s.Seeds.First.From)
	_ = s.EachComponent(func(_ string, _ plugin.Kind, c *spec.Component) error {
		c.Options = maps.Clone(c.Options)
		delete(c.Options, "limits") // they change how long it takes, and nothing else
		return nil
	})
	content, err := json.Marshal(s)
	if err != nil {
		return "", fmt.Errorf("naming the run: %w", err)
	}
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:6]), nil
}
