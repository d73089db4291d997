package identity

import (
	"fmt"
	"reflect"

	"github.com/langkern/langkern/core/internal/spec"
)

// OfSpec records a spec's own keys. The caller must add the components and the data, once it has opened them.
//
// Names, the seed and the number of repeats are left out. When specs gain a key, add it here with
// setUnless and the value that leaves results as they were. Stored runs then keep their IDs.
func OfSpec(s spec.Spec) Record {
	r := Record{}
	r.Set("method", Method)
	r.addTask(s.Task)
	r.addSeeds(s.Seeds)
	for i, f := range s.Features {
		key := fmt.Sprint("features.", i)
		r.setUnless(key+".pair", f.Pair, "")
		r.setUnless(key+".standardize", string(f.Standardize), "")
		if f.Weight != 0 {
			r.setUnless(key+".weight", f.Weight, 1.0)
		}
	}
	r.setUnless("solver.multiclass", s.Solver.Multiclass, "ovr")
	r.setUnless("solver.class_weight", s.Solver.ClassWeight.Rule, "none")
	for label, weight := range s.Solver.ClassWeight.Weights {
		r.Set("solver.class_weight."+label, weight)
	}
	r.setUnless("search.c", s.Search.C, 0.0)
	r.setNonEmpty("search.c0", s.Search.C0)
	r.setUnless("search.folds", s.Search.Folds, 5)
	r.addChain(s)
	r.addTeaching(s)
	r.setUnless("share_rows", s.ShareRows, false)
	return r
}

// setUnless records a value unless it equals omitted, which must have the same type: 1.0 for a float64.
// The omitted values must never change, even if the defaults of specs do.
func (r Record) setUnless(key string, value, omitted any) {
	if value != omitted {
		r.Set(key, value)
	}
}

// setNonEmpty records a list or a map unless it is empty.
func (r Record) setNonEmpty(key string, list any) {
	if reflect.ValueOf(list).Len() > 0 {
		r.Set(key, list)
	}
}

func (r Record) addTask(t spec.Task) {
	r.Set("task.description", t.Description)
	r.setUnless("task.type", string(t.Type), "classification")
	r.setUnless("task.pair", t.Pair, false)
	r.setUnless(spec.LanguageKey, t.Language, "")
	r.Set(MetricKey, t.Metric)
	r.Set("task.labels", t.Names())
	details := map[string][]string{}
	for _, l := range t.Labels {
		if l.Description+l.Text+l.Text2+l.Value != "" {
			details[l.Name] = []string{l.Description, l.Text, l.Text2, l.Value}
		}
	}
	r.setNonEmpty("task.labels.details", details)
}

func (r Record) addSeeds(s spec.Seeds) {
	r.setUnless("seeds.model", s.Model, "")
	r.setUnless("seeds.scorer", s.Scorer, "")
	r.setUnless("seeds.per_class", s.PerClass, 0)
	r.setUnless("seeds.format", s.Format, "single")
	r.setUnless("seeds.temperature", s.Temperature, 1.0)
	r.setUnless("seeds.top_k", s.TopK, 0)
	r.setUnless("seeds.top_p", s.TopP, 0.0)
	r.setUnless("seeds.max_tokens", s.MaxTokens, 48)
	r.setUnless("seeds.few_shot", s.FewShot, 0)
	r.setUnless("seeds.anchors", s.Anchors, 0.0)
	r.setUnless("seeds.anchor_text", s.AnchorText, "")
	r.setUnless("seeds.anchor_centre", s.AnchorCentre, 0.0)
	r.setUnless("seeds.screen_echoes", s.ScreenEchoes, false)
	r.setNonEmpty("seeds.stop", s.Stop)
	r.setNonEmpty("seeds.prompts", promptRecords(s.Prompts))
	r.setNonEmpty("seeds.first.prompts", promptRecords(s.First.Prompts))

	texts := map[string][][]string{}
	for label, seeds := range s.Texts {
		for _, seed := range seeds {
			texts[label] = append(texts[label], seed)
		}
	}
	r.setNonEmpty("seeds.texts", texts)
	edits := map[string][]any{}
	for label, e := range s.Edit {
		// A list that was left out must be recorded as [], like an empty one, and not as null.
		synonyms := append([][]string{}, e.Synonyms...)
		fillers := append([]string{}, e.Fillers...)
		edits[label] = []any{e.Moves, synonyms, fillers}
	}
	r.setNonEmpty("seeds.edit", edits)
}

func promptRecords(all []spec.Prompt) (out []Record) {
	for _, p := range all {
		r := Record{}
		r.setUnless("system", p.System, "")
		r.setUnless("user", p.User, "")
		r.setUnless("start", p.Start, "")
		r.setNonEmpty("labels", p.Labels)
		r.setNonEmpty("vars", p.Vars)
		out = append(out, r)
	}
	return out
}

func (r Record) addChain(s spec.Spec) {
	c := s.Chain
	r.setUnless("chain.count", c.Count, 5)
	r.setUnless("chain.steps", c.Steps, 40)
	r.setUnless("chain.refresh", c.Refresh, 10)
	r.setUnless("chain.density", c.Density, "exact")
	r.setUnless("chain.reference", c.Reference, "previous")
	r.setUnless("chain.combine", c.Combine, "pool")
	r.setUnless("chain.max_support", c.MaxSupport, 0)
	// The stacks differ in these, so they are always recorded.
	r.Set("chain.accept", c.Accept)
	r.Set("chain.prior", c.Prior)
	r.Set("chain.probability", c.Probability)
	r.Set("chain.parent", c.Parent)
	r.Set("chain.label", c.Label)
}

func (r Record) addTeaching(s spec.Spec) {
	if s.Judge != nil {
		r.Set("judge.budget", s.Judge.Budget)
		r.setUnless("judge.baseline_rows", s.Judge.BaselineRows, 0)
	}
	r.setUnless("chain.pick", s.Chain.Pick, "")
	if !s.Teaches() {
		return
	}
	t := s.Teacher
	r.Set("teacher.method", TeacherMethod)
	r.Set("teacher.centre", t.Centre)
	r.Set("teacher.self_train", t.SelfTrain)
	r.Set("teacher.c", t.C)
	r.Set("teacher.weights.person", t.Weights.Person)
	r.Set("teacher.weights.judge", t.Weights.Judge)
	r.Set("teacher.weights.teacher", t.Weights.Teacher)
	r.Set("teacher.weights.prompt", t.Weights.Prompt)
}
