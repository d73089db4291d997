package runner

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/langkern/langkern/core/internal/outfile"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/store"
)

// StageCheckingVariants is the [Progress.Stage] of [Runner.Sweep].
const StageCheckingVariants = "checking the variants"

// mostVariantsCheckedSilently is the most variants that are checked with no report of progress.
const mostVariantsCheckedSilently = 50

// Sweep is an experiment whose variants have all passed every check that needs no model.
type Sweep struct {
	// Summary has the variants and the thresholds' checks. It also has each different run, as it is before it begins.
	Summary store.Summary
	// Jobs says which variant and repeat each of the summary's runs is.
	Jobs []Job
	// Unpriced has the keys of the services that are called, and have no price.
	Unpriced []string
	// Notes say what was assumed about the data, and what was left out of it.
	Notes []string
	// ExternalAccesses has the commands that the variants start, and the services that they call.
	ExternalAccesses []spec.ExternalAccess

	runner     *Runner
	experiment *spec.Experiment
	inputs     *inputs
	// runsV1 has an entry for each of the summary's runs.
	runsV1 []runV1
	// unpricedByVariant has each variant's part of Unpriced.
	unpricedByVariant [][]string
	// files is the set of files that the variants read.
	files map[string]bool
}

// Job is one repeat of a variant.
type Job struct {
	Variant int `json:"variant"`
	Repeat  int `json:"repeat"`
}

// Sweep checks an experiment. It reads the data, but it loads no model and spends nothing.
func (r *Runner) Sweep(ctx context.Context, e *spec.Experiment) (*Sweep, error) {
	s := &Sweep{runner: r, experiment: e, inputs: newInputs(), files: map[string]bool{}}
	s.Summary = store.Summary{
		Format: store.ResultFormat,
		Name:   e.Name,
		// These two are stored as lists even if they are empty.
		Keys:  append([]string{}, e.Keys...),
		Gates: []store.Gate{},
	}

	knownRuns := map[string]bool{}
	labels := map[string]bool{}
	for i, variant := range e.Variants {
		if len(e.Variants) > mostVariantsCheckedSilently {
			r.Progress(Progress{Stage: StageCheckingVariants, Done: int64(i + 1), Total: int64(len(e.Variants))})
		}
		p, err := s.Plan(ctx, i)
		if err != nil {
			return nil, err
		}
		s.addVariant(i, p, knownRuns)
		for _, label := range p.task.Labels {
			labels[label] = true
		}
		if err := s.addNeeds(ctx, p); err != nil {
			return nil, variant.WrapError(err)
		}
	}
	s.Summary.Labels = slices.Sorted(maps.Keys(labels))
	s.Summary.Runs = s.Summary.Planned()

	s.Summary.Keys = nameVariants(s.Summary.Variants, s.Summary.Keys)
	chooseBaselines(s.Summary.Variants, e.Baseline)
	return s, errors.Join(s.checkPrices(), addGates(&s.Summary, e, s.unpricedByVariant))
}

// Plan returns a variant's plan. Plans are not kept, so that a large sweep stays small in memory.
func (s *Sweep) Plan(ctx context.Context, variant int) (*Plan, error) {
	v := s.experiment.Variants[variant]
	document, err := v.Document()
	if err != nil {
		return nil, v.WrapError(err)
	}
	p, err := s.runner.plan(ctx, document, s.inputs)
	return p, v.WrapError(err)
}

// addVariant adds a variant to the summary, with a job for each of its runs. Two variants may have the same run, as
// when they differ only in a key that has no effect. That run is done once.
func (s *Sweep) addVariant(index int, p *Plan, knownRuns map[string]bool) {
	variant := store.Variant{
		Task:     p.Spec.Task.Name,
		Params:   s.experiment.Variants[index].Params,
		Metric:   p.Spec.Task.Metric,
		Seed:     p.Spec.Seed,
		Identity: p.identity,
	}
	for repeat := range p.Spec.Repeats {
		id := p.RunID(repeat)
		variant.Runs = append(variant.Runs, id)
		if !knownRuns[id] {
			knownRuns[id] = true
			s.Jobs = append(s.Jobs, Job{Variant: index, Repeat: repeat})
			s.runsV1 = append(s.runsV1, runV1Of(p, repeat))
		}
	}
	s.Summary.Variants = append(s.Summary.Variants, variant)
}

// addNeeds records the files that a variant reads, and the commands and services that it uses.
func (s *Sweep) addNeeds(ctx context.Context, p *Plan) error {
	for _, path := range Files(p.Spec) {
		s.files[path] = true
	}
	allData := slices.Collect(maps.Values(p.Data))
	for _, pool := range p.pools {
		allData = append(allData, pool.data)
	}
	for _, data := range allData {
		s.files[data.Name] = true
		s.Notes = sortedSet(append(s.Notes, data.Notes...))
	}

	for _, access := range p.document.ExternalAccesses(p.resolved.services) {
		if !slices.Contains(s.ExternalAccesses, access) {
			s.ExternalAccesses = append(s.ExternalAccesses, access)
		}
	}

	unpriced, err := unpricedServices(ctx, p)
	if err != nil {
		return err
	}
	s.unpricedByVariant = append(s.unpricedByVariant, unpriced)
	s.Unpriced = sortedSet(append(s.Unpriced, unpriced...))
	return nil
}

// CheckWritable checks that the sweep may write its results to a target. It returns the summary as it is before any
// run. It also returns the target, which now knows the sweep's input files and will never replace them.
func (s *Sweep) CheckWritable(target store.Target) (store.Summary, store.Target, error) {
	inputFiles := slices.Concat(s.experiment.Files(), slices.Collect(maps.Keys(s.files)))
	target.Inputs = outfile.Stat(inputFiles...)

	err := errors.Join(checkNotEarlierResult(s.experiment, target.Folder), s.checkLedger(target.Folder))
	if err != nil {
		return store.Summary{}, target, err
	}
	summary, err := s.summaryIn(target.Folder)
	if err != nil {
		return store.Summary{}, target, err
	}
	err = target.CheckWritable(&summary)
	return summary, target, err
}
