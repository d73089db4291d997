package runner

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/spec"
)

// Sweep is an experiment whose variants have all passed every check that needs no model.
type Sweep struct {
	// Summary has the variants and the gates, and each different run as it stands before it is begun.
	Summary result.Summary
	// Unpriced lists the services in use that have no price, by their keys.
	Unpriced []string
	// Notes say what was assumed about the data, and what was left out of it.
	Notes []string
	// Reaches has what the variants start and send, including calls to services at their own addresses.
	Reaches []spec.Reach
	// Jobs has an entry for each of the summary's runs.
	Jobs []Job

	runner     *Runner
	experiment *spec.Experiment
	inputs     *inputs
	// former has an entry for each of the summary's runs, and unpriced one for each variant.
	former   []formerRun
	unpriced [][]string
	// files is the set of those that the variants read.
	files map[string]bool
}

// Job is a repeat of a variant.
type Job struct {
	Variant int `json:"variant"`
	Repeat  int `json:"repeat"`
}

// Sweep checks an experiment. It reads the data, but loads no model and spends nothing.
func (r *Runner) Sweep(ctx context.Context, e *spec.Experiment) (*Sweep, error) {
	s := &Sweep{runner: r, experiment: e, inputs: newInputs(), files: map[string]bool{}}
	s.Summary = result.Summary{Format: result.Format, Name: e.Name, Keys: append([]string{}, e.Keys...), Gates: []result.Gate{}}
	seen := map[string]bool{}
	labels := map[string]bool{}
	for i, variant := range e.Variants {
		if len(e.Variants) > fewRuns {
			r.Progress(Progress{Stage: "checking the variants", Done: int64(i + 1), Total: int64(len(e.Variants))})
		}
		p, err := s.Plan(ctx, i)
		if err != nil {
			return nil, err
		}
		v := result.Variant{
			Task: p.Spec.Task.Name, Params: variant.Params, Metric: p.Spec.Task.Metric, Seed: p.Spec.Seed,
			Identity: p.identity,
		}
		for repeat := range p.Spec.Repeats {
			id := p.RunID(repeat)
			v.Runs = append(v.Runs, id)
			if !seen[id] {
				seen[id] = true
				s.Jobs = append(s.Jobs, Job{i, repeat})
				s.former = append(s.former, p.former(repeat))
			}
		}
		s.Summary.Variants = append(s.Summary.Variants, v)
		for _, label := range p.task.Labels {
			labels[label] = true
		}
		if err := s.noteNeeds(ctx, p); err != nil {
			return nil, variant.Blame(err)
		}
	}
	s.Summary.Labels = slices.Sorted(maps.Keys(labels))
	s.Summary.Runs = s.Summary.Planned()
	s.name()
	s.pair()
	return s, errors.Join(s.checkBudget(), s.gate())
}

// noteNeeds records the files that a variant reads, and the services that it calls.
func (s *Sweep) noteNeeds(ctx context.Context, p *Plan) error {
	for _, path := range Files(p.Spec) {
		s.files[path] = true
	}
	all := slices.Collect(maps.Values(p.Data))
	for _, pool := range p.pools {
		all = append(all, pool.data)
	}
	for _, data := range all {
		s.files[data.Name] = true
		s.Notes = slices.Compact(slices.Sorted(slices.Values(append(s.Notes, data.Notes...))))
	}
	for _, reach := range p.document.Reaches(p.services) {
		if !slices.Contains(s.Reaches, reach) {
			s.Reaches = append(s.Reaches, reach)
		}
	}
	unpriced, err := p.unpricedServices(ctx)
	s.unpriced = append(s.unpriced, unpriced)
	s.Unpriced = slices.Compact(slices.Sorted(slices.Values(append(s.Unpriced, unpriced...))))
	return err
}

// Plan returns a variant's. Plans are not kept, so that a large sweep stays small in memory.
func (s *Sweep) Plan(ctx context.Context, variant int) (*Plan, error) {
	v := s.experiment.Variants[variant]
	d, err := v.Document()
	if err != nil {
		return nil, v.Blame(err)
	}
	p, err := s.runner.plan(ctx, d, s.inputs)
	return p, v.Blame(err)
}

// name names the variants without the keys that only choose the task, so that a variant has one name
// in all tasks.
func (s *Sweep) name() {
	variants := s.Summary.Variants
	keys := slices.DeleteFunc(slices.Clone(s.Summary.Keys), func(key string) bool {
		taskOf, valueOf := map[string]string{}, map[string]string{}
		for _, v := range variants {
			value := spec.Text(v.Params[key])
			if task, known := taskOf[value]; known && task != v.Task {
				return false
			} else if other, known := valueOf[v.Task]; known && other != value {
				return false
			}
			taskOf[value], valueOf[v.Task] = v.Task, value
		}
		return len(taskOf) > 1
	})
	s.Summary.Keys = keys
	for i := range variants {
		variants[i].Name = variants[i].Params.Name(keys)
	}
}

// pair gives each variant its baseline: of those of its task that match sweep.baseline, the one that
// shares most of its values. Where none does, it is the task's first variant.
func (s *Sweep) pair() {
	variants, wanted := s.Summary.Variants, s.experiment.Baseline
	chosen, first, texts := map[string][]int{}, map[string]int{}, make([]map[string]string, len(variants))
	for i, v := range slices.Backward(variants) {
		if first[v.Task], texts[i] = i, map[string]string{}; wanted != nil && v.Params.Match(wanted) {
			variants[i].Chosen, chosen[v.Task] = true, append(chosen[v.Task], i)
		}
		for key := range maps.Keys(v.Params) {
			texts[i][key] = spec.Text(v.Params[key])
		}
	}
	for i, v := range variants {
		best, most := first[v.Task], 0
		for _, j := range chosen[v.Task] {
			shared := 0
			for key, text := range texts[i] {
				if texts[j][key] == text {
					shared++
				}
			}
			if shared >= most {
				best, most = j, shared
			}
		}
		if best != i && !v.Chosen {
			variants[i].Baseline = &best
		}
	}
}
