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

	"github.com/rs/zerolog"

	"github.com/langkern/langkern/core/dataset"
	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/spec"
	"github.com/langkern/langkern/internal/hub"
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
	// Eval and Train are nil where the spec does not use them.
	Eval, Train *dataset.Data

	runner      *Runner
	document    *spec.Document
	task        plugin.Task
	approximate bool
}

// Plan checks a spec. It reads the data, but loads no model and spends nothing.
func (r *Runner) Plan(ctx context.Context, d *spec.Document) (*Plan, error) {
	task, err := d.PluginTask()
	if err != nil {
		return nil, err
	}
	p := &Plan{Spec: d.Spec, runner: r, document: d, task: task}
	err = p.Spec.EachComponent(func(key string, kind plugin.Kind, c *spec.Component) error {
		return r.CheckOptions(ctx, d, key, kind, c)
	})
	if err == nil {
		err = p.checkComponents(ctx)
	}
	if err == nil {
		err = p.readData(ctx)
	}
	return p, err
}

// CheckOptions checks the component at a key against its plugin's schema.
func (r *Runner) CheckOptions(ctx context.Context, d *spec.Document, key string, kind plugin.Kind, c *spec.Component) error {
	description, err := r.Host.Describe(ctx, kind, c.Plugin)
	if err != nil {
		return d.Blame(key, err)
	}
	options, err := d.Options(key, *c, description.Schema)
	if err != nil {
		return err
	}
	return c.SetOptions(options)
}

func (p *Plan) session(log zerolog.Logger) *host.Session {
	models := map[string]host.Choice{}
	for name, model := range p.Spec.Models {
		models[name] = model.Choice()
	}
	return p.runner.Host.Session(host.Setting{Task: p.task, Models: models, Log: log, Progress: p.runner.Downloading})
}

// checkComponents opens every component, and checks that together they can do what the spec asks.
func (p *Plan) checkComponents(ctx context.Context) error {
	session := p.session(zerolog.Nop())
	defer session.Close(ctx)
	traits := map[string]plugin.Traits{}
	var faulty bool
	err := p.Spec.EachComponent(func(key string, kind plugin.Kind, c *spec.Component) error {
		if faulty && kind == plugin.KindProposer {
			return nil // it would only repeat its model's fault
		}
		opened, err := session.Open(ctx, kind, c.Choice())
		if err != nil {
			faulty = true
			return p.document.Blame(key, err)
		}
		traits[key] = opened.Traits()
		return c.SetOptions(opened.Options())
	})
	if err != nil {
		return err
	}

	s, proposer := p.Spec, traits["proposer"]
	writer := traits["models."+s.Seeds.Model]
	if s.Seeds.PerClass > 0 && !writer.Generates {
		return p.document.Errorf("seeds.model", "%s cannot generate text", s.Seeds.Model)
	}
	if err := s.Chain.Check(proposer, writer.Scores); err != nil {
		return p.document.Errorf("chain.accept", "%v", err)
	}
	density, prior := s.Chain.Needs(proposer.Q)
	p.approximate = (density && proposer.Approximate) || (prior && s.Seeds.Truncated())
	if s.Seeds.PerClass > 0 || prior || (s.Chain.Runs() && proposer.Q == plugin.QPrior) {
		return p.document.CheckPrior(p.task)
	}
	return nil
}

func (p *Plan) readData(ctx context.Context) (err error) {
	if p.Eval, err = p.read(ctx, "task.eval", p.Spec.Task.Eval); err != nil || p.Spec.Seeds.FewShot == 0 {
		return err
	}
	if p.Train, err = p.read(ctx, "task.train", p.Spec.Task.Train); err != nil {
		return err
	}
	rows := make([]int, len(p.task.Labels))
	for _, label := range p.Train.Labels {
		rows[label]++
	}
	for label, n := range rows {
		if n < p.Spec.Seeds.FewShot {
			return p.document.Errorf("seeds.few_shot", "%s has only %d rows labelled %s", p.Train.Name, n, p.task.Labels[label])
		}
	}
	return nil
}

func (p *Plan) read(ctx context.Context, key string, source *dataset.Source) (*dataset.Data, error) {
	labels, err := p.Spec.Task.LabelSet()
	if source == nil || err != nil {
		return nil, err
	}
	reader := dataset.Reader{Open: spec.OpenFile, Getenv: p.runner.Getenv, Progress: p.runner.Downloading}
	data, err := reader.Read(ctx, *source, labels)
	if err != nil && ctx.Err() == nil && !errors.Is(err, hub.ErrUnreachable) {
		err = p.document.Errorf(key, "%v", err)
	}
	return data, err
}

// id names a run by all that decides its result. A data file counts by its content, not its path.
func (p *Plan) id(s spec.Spec) (string, error) {
	byContent := func(source *dataset.Source, data *dataset.Data) *dataset.Source {
		if data == nil {
			return nil
		}
		same := *source
		same.File = data.SHA256
		return &same
	}
	s.Name, s.Task.Eval, s.Task.Train = "", byContent(s.Task.Eval, p.Eval), byContent(s.Task.Train, p.Train)
	content, err := json.Marshal(s)
	if err != nil {
		return "", fmt.Errorf("naming the run: %w", err)
	}
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:6]), nil
}
