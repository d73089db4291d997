package runner

import (
	"context"

	"github.com/langkern/langkern/core/internal/chain"
	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/contract"
)

// Estimate is what a run may use, if every reply has its greatest length and none is cached.
type Estimate struct {
	Run store.Run
	// Name is the name of the run's variant.
	Name string
	// Done says that the folder already has the run.
	Done bool
	// NoRetries is the usage if every draw is usable.
	NoRetries component.Usage
	// WorstCase is the usage if every seed and every step takes all the draws that it may.
	WorstCase component.Usage
}

// Estimate lists a shard's runs with what each may use. It loads no model, and writes nothing.
func (s *Sweep) Estimate(ctx context.Context, o Options) ([]Estimate, error) {
	summary, err := s.summaryIn(o.Folder)
	if err != nil {
		return nil, err
	}
	var estimates []Estimate
	var dryRun *chain.DryRun
	from, to := o.Shard.bounds(len(s.Jobs))
	for i := from; i < to; i++ {
		// A variant's repeats are next to each other, and have the same estimate.
		variant := s.Jobs[i].Variant
		if i == from || variant != s.Jobs[i-1].Variant {
			dryRun, err = s.dryRun(ctx, variant)
			if err != nil {
				return nil, err
			}
		}
		run := summary.Runs[i]
		earlier, err := store.ReadFinished(o.Folder.In(run.Dir))
		if err != nil {
			return nil, &store.FolderError{Err: err}
		}
		estimates = append(estimates, Estimate{
			Run:       run,
			Name:      summary.Variants[variant].Name,
			Done:      earlier != nil,
			NoRetries: dryRun.NoRetries,
			WorstCase: dryRun.WorstCase,
		})
	}
	return estimates, nil
}

// dryRun estimates one run of a variant.
func (s *Sweep) dryRun(ctx context.Context, variant int) (*chain.DryRun, error) {
	p, err := s.Plan(ctx, variant)
	if err != nil {
		return nil, err
	}
	session := p.newDryRunSession()
	defer session.Close(ctx)
	used, err := loadComponents(ctx, p, session)
	if err != nil {
		return nil, err
	}
	d := newDryRun(used)

	// Each seed is embedded, and so is each label's own text.
	classes := len(p.task.Labels)
	if err := d.AddEmbedding(ctx, []contract.Item{d.LongestItem}, int(mostSeeds(p.Spec))+classes); err != nil {
		return nil, err
	}
	if data := p.Data[spec.EvalKey]; data != nil {
		if err := d.AddEmbedding(ctx, data.Items, 1); err != nil {
			return nil, err
		}
	}
	for _, rows := range p.userRows() {
		if sample := newScriptProbe(rows).sample; len(sample) > 0 {
			if err := d.AddEmbedding(ctx, sample, 1); err != nil {
				return nil, err
			}
		}
	}
	if p.Spec.Seeds.PerClass > 0 {
		if err := d.AddWriter(ctx, used.seedWriter(), classes); err != nil {
			return nil, err
		}
	}
	if p.Spec.Chain.Runs() {
		if err := d.AddChains(ctx, used.chainConfig()); err != nil {
			return nil, err
		}
	}
	if p.Spec.Teaches() {
		return d, addTeaching(ctx, d, used)
	}
	return d, nil
}

func newDryRun(used *components) *chain.DryRun {
	longest := contract.Item{Text: host.PlaceholderText(used.plan.Spec.Seeds.MaxTokens)}
	if used.plan.task.Pair {
		longest.Text2 = longest.Text
	}
	return &chain.DryRun{
		LongestItem: longest,
		Measure: func(work func() error) (component.Usage, error) {
			used.session.SetUsage(component.Usage{})
			err := work()
			return used.session.Usage(), err
		},
		Embed: func(ctx context.Context, items []contract.Item) error {
			return machine.EmbedForDryRun(ctx, used.featureBlocks(), items)
		},
	}
}
