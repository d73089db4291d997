package runner

import (
	"context"
	"errors"

	"github.com/rs/zerolog"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/core/internal/identity"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/dataset"
)

// Plan is a spec that has passed every check that needs no model.
type Plan struct {
	// Spec has every plugin's defaults filled in.
	Spec spec.Spec
	// Data has what the spec reads, by its key in the spec.
	Data map[string]*dataset.Data

	runner *Runner
	inputs *inputs
	// document is the spec as it was written. It points errors at their lines.
	document *spec.Document
	// task is what the components are told about the run.
	task contract.Task

	resolved resolved
	pools    []pool
	// rows are those of task.unlabelled that are not evaluation texts. writerSeesRows says that seed prompts show some.
	rows           []contract.Item
	writerSeesRows bool
	overlap        overlap
	identity       identity.Record
}

// plan checks a spec. It reads the data, but it loads no model and spends nothing.
func (r *Runner) plan(ctx context.Context, d *spec.Document, in *inputs) (*Plan, error) {
	task, err := d.PluginTask()
	if err != nil {
		return nil, err
	}
	p := &Plan{Spec: d.Spec, runner: r, inputs: in, document: d, task: task}

	p.resolved, err = resolve(ctx, p)
	if err != nil {
		return nil, err
	}

	check := p.checker()
	check.adaptChainToProposer()
	check.adaptChainToJudge()
	err = errors.Join(check.solver(ctx), check.features(), check.chain(), p.memory().checkSpec())
	if err != nil {
		return nil, err
	}

	if err := readData(ctx, p); err != nil {
		return nil, err
	}
	if err := p.memory().checkSpec(); err != nil {
		return nil, err
	}
	p.identity = identify(p)
	return p, nil
}

// sessionConfig returns what the components of a run with some random seed share.
func (p *Plan) sessionConfig(seed uint64) host.SessionConfig {
	models := map[string]component.Choice{}
	for name, model := range p.Spec.Models {
		models[name] = model.Choice()
	}
	task := p.task
	task.Seed = seed
	return host.SessionConfig{Task: task, Models: models, Log: zerolog.Nop(), Progress: p.runner.Downloading}
}

// newSession returns a session for work that belongs to no run. The caller closes it.
func (p *Plan) newSession() *host.Session {
	return p.runner.Host.Session(p.sessionConfig(p.Spec.Seed))
}

// newDryRunSession returns a session in which models and embedders are neither loaded nor called.
func (p *Plan) newDryRunSession() *host.Session {
	return p.runner.Host.DryRunSession(p.sessionConfig(p.Spec.Seed))
}

// columns returns the names of the columns that hold the texts in the run's own data, if it has any.
// The model keeps them, so that predict can look for the same ones.
func (p *Plan) columns() []string {
	for _, key := range []string{spec.UnlabelledKey, spec.EvalKey, spec.TrainKey} {
		if data := p.Data[key]; data != nil {
			return data.Columns
		}
	}
	return nil
}
