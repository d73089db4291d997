package identity

import (
	"fmt"
	"reflect"

	"github.com/langkern/langkern/core/spec"
)

// OfSpec records a spec's own keys. The caller adds its components and its data, which it has opened.
//
// Names, the seed and the number of repeats are left out. A key that is added to specs must be added
// here with setChanged and the value that leaves results as they were.
func OfSpec(s spec.Spec) Record {
	r := Record{}
	r.Set("method", Method)
	r.task(s.Task)
	r.seeds(s.Seeds)
	for i, f := range s.Features {
		key := fmt.Sprint("features.", i)
		r.setChanged(key+".pair", f.Pair, "")
		r.setChanged(key+".standardize", string(f.Standardize), "")
		if f.Weight != 0 {
			r.setChanged(key+".weight", f.Weight, 1.0)
		}
	}
	r.setChanged("solver.multiclass", s.Solver.Multiclass, "ovr")
	r.setChanged("solver.class_weight", s.Solver.ClassWeight.Rule, "none")
	for label, weight := range s.Solver.ClassWeight.Weights {
		r.Set("solver.class_weight."+label, weight)
	}
	r.setChanged("search.c", s.Search.C, 0.0)
	r.setList("search.c0", s.Search.C0)
	r.setChanged("search.folds", s.Search.Folds, 5)
	r.chain(s)
	r.setChanged("share_rows", s.ShareRows, false)
	return r
}

// setChanged records a value unless it is the usual one. The usual values here never change, even if
// the defaults of specs do.
func (r Record) setChanged(key string, value, usual any) {
	if value != usual {
		r.Set(key, value)
	}
}

// setList records a list or a map unless it is empty.
func (r Record) setList(key string, list any) {
	if reflect.ValueOf(list).Len() > 0 {
		r.Set(key, list)
	}
}

func (r Record) task(t spec.Task) {
	r.Set("task.description", t.Description)
	r.setChanged("task.type", string(t.Type), "classification")
	r.setChanged("task.pair", t.Pair, false)
	r.Set(MetricKey, t.Metric)
	r.Set("task.labels", t.Names())
	details := map[string][]string{}
	for _, l := range t.Labels {
		if l.Description+l.Text+l.Text2+l.Value != "" {
			details[l.Name] = []string{l.Description, l.Text, l.Text2, l.Value}
		}
	}
	r.setList("task.labels.details", details)
}

func (r Record) seeds(s spec.Seeds) {
	r.setChanged("seeds.model", s.Model, "")
	r.setChanged("seeds.scorer", s.Scorer, "")
	r.setChanged("seeds.per_class", s.PerClass, 0)
	r.setChanged("seeds.format", s.Format, "single")
	r.setChanged("seeds.temperature", s.Temperature, 1.0)
	r.setChanged("seeds.top_k", s.TopK, 0)
	r.setChanged("seeds.top_p", s.TopP, 0.0)
	r.setChanged("seeds.max_tokens", s.MaxTokens, 48)
	r.setChanged("seeds.few_shot", s.FewShot, 0)
	r.setChanged("seeds.anchors", s.Anchors, 0.0)
	r.setList("seeds.stop", s.Stop)
	r.setList("seeds.prompts", prompts(s.Prompts))
	r.setList("seeds.first.prompts", prompts(s.First.Prompts))

	texts := map[string][][]string{}
	for label, given := range s.Texts {
		for _, one := range given {
			texts[label] = append(texts[label], one)
		}
	}
	r.setList("seeds.texts", texts)
	edits := map[string][]any{}
	for label, e := range s.Edit {
		edits[label] = []any{e.Moves, append([][]string{}, e.Synonyms...), append([]string{}, e.Fillers...)}
	}
	r.setList("seeds.edit", edits)
}

func prompts(all []spec.Prompt) (out []Record) {
	for _, p := range all {
		r := Record{}
		r.setChanged("system", p.System, "")
		r.setChanged("user", p.User, "")
		r.setChanged("start", p.Start, "")
		r.setList("labels", p.Labels)
		r.setList("vars", p.Vars)
		out = append(out, r)
	}
	return out
}

func (r Record) chain(s spec.Spec) {
	c := s.Chain
	r.setChanged("chain.count", c.Count, 5)
	r.setChanged("chain.steps", c.Steps, 40)
	r.setChanged("chain.refresh", c.Refresh, 10)
	r.setChanged("chain.density", c.Density, "exact")
	r.setChanged("chain.reference", c.Reference, "previous")
	r.setChanged("chain.combine", c.Combine, "pool")
	r.setChanged("chain.max_support", c.MaxSupport, 0)
	// The stacks differ in these, so none of their values is usual.
	r.Set("chain.accept", c.Accept)
	r.Set("chain.prior", c.Prior)
	r.Set("chain.probability", c.Probability)
	r.Set("chain.parent", c.Parent)
	r.Set("chain.label", c.Label)
}
