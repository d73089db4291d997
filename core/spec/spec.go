// Package spec turns YAML into a checked, typed [Spec]. It owns composition with `use`, overrides,
// defaults, and error messages that point at a file and line. docs/spec.md lists the keys.
package spec

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/invopop/jsonschema"

	"github.com/langkern/langkern/core/dataset"
	"github.com/langkern/langkern/core/eval"
	"github.com/langkern/langkern/core/machine"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/svg"
)

// Spec is an experiment.
type Spec struct {
	Name     string               `json:"name" jsonschema:"required,minLength=1"`
	Seed     uint64               `json:"seed" jsonschema:"minimum=0,maximum=1000000000000000"`
	Repeats  int                  `json:"repeats" jsonschema:"minimum=1,maximum=10000"`
	Task     Task                 `json:"task" jsonschema:"required"`
	Models   map[string]Component `json:"models,omitempty"`
	Features []Feature            `json:"features" jsonschema:"required,minItems=1"`
	Seeds    Seeds                `json:"seeds"`
	Proposer Component            `json:"proposer" jsonschema:"required"`
	Kernel   Component            `json:"kernel" jsonschema:"required"`
	Solver   Solver               `json:"solver" jsonschema:"required"`
	Search   Search               `json:"search" jsonschema:"required"`
	Chain    svg.Options          `json:"chain"`
	// ShareRows lets model.json hold the text of a pool's rows, and of those of seeds.first.from.
	ShareRows bool `json:"share_rows,omitempty"`
}

// defaults are the values of keys that no part sets. Those of the chain are the paper's.
func defaults() Spec {
	return Spec{
		Seed: 1, Repeats: 1,
		Seeds:  Seeds{Format: FormatSingle, Sampling: plugin.Sampling{Temperature: 1, MaxTokens: 48, Stop: []string{"\n"}}},
		Solver: Solver{SolverKeys: SolverKeys{Multiclass: "ovr", ClassWeight: ClassWeight{Rule: "none"}}},
		Search: Search{Search: machine.Search{Folds: 5}},
		Chain: svg.Options{
			Count: 5, Steps: 40, Refresh: 10, Accept: svg.AcceptMH, Probability: true, Density: svg.DensityExact,
			Parent: svg.ParentLast, Label: svg.LabelPredicted, Reference: svg.ReferencePrevious, Combine: svg.CombinePool,
		},
	}
}

// Task is what to classify, and what to score the result on.
type Task struct {
	// Name is what results call the task; by default the spec's name.
	Name        string          `json:"name,omitempty"`
	Description string          `json:"description" jsonschema:"required,minLength=1"`
	Type        plugin.TaskType `json:"type" jsonschema:"enum=classification,enum=regression,enum=one-class"`
	// Pair is also set by data with two text columns.
	Pair   bool            `json:"pair,omitempty"`
	Labels []Label         `json:"labels" jsonschema:"required,maxItems=1000"`
	Metric string          `json:"metric"`
	Eval   *dataset.Source `json:"eval,omitempty"`
	Train  *dataset.Source `json:"train,omitempty"`
}

// Label is one class. A spec may give just its name.
type Label struct {
	Name        string `json:"name" jsonschema:"required,minLength=1"`
	Description string `json:"description,omitempty"`
	// Text, with Text2 in a pair task, stands for the label in the label-similarity baseline.
	Text  string `json:"text,omitempty"`
	Text2 string `json:"text2,omitempty"`
	// Value is the label as the data spells it, or its level in a regression.
	Value string `json:"value,omitempty"`
}

// Meaning returns the label's description, or else its name as words.
func (l Label) Meaning() string { return cmp.Or(l.Description, strings.ReplaceAll(l.Name, "_", " ")) }

// Names returns the labels' names.
func (t Task) Names() []string {
	names := make([]string, len(t.Labels))
	for i, l := range t.Labels {
		names[i] = l.Name
	}
	return names
}

// Feature is one block of the feature vector.
type Feature struct {
	Embedder Component `json:"embedder" jsonschema:"required"`
	// Pair has no effect on single texts.
	Pair        string      `json:"pair,omitempty" jsonschema:"enum=difference,enum=absolute,enum=product,enum=cosine,enum=concat,enum=joint"`
	Standardize Standardize `json:"standardize,omitempty"`
	// Weight multiplies the block; 0 stands for 1.
	Weight float64 `json:"weight,omitempty" jsonschema:"exclusiveMinimum=0"`
}

// Standardize is written as false, true, or coordinates.
type Standardize machine.Standardize

// JSONSchema implements the schema generator's interface.
func (Standardize) JSONSchema() *jsonschema.Schema {
	return &jsonschema.Schema{Enum: []any{false, true, string(machine.StandardizeCoordinates)}}
}

// MarshalJSON implements [json.Marshaler].
func (s Standardize) MarshalJSON() ([]byte, error) {
	if machine.Standardize(s) == machine.StandardizeCoordinates {
		return json.Marshal(string(s))
	}
	return json.Marshal(s != "")
}

// UnmarshalJSON implements [json.Unmarshaler].
func (s *Standardize) UnmarshalJSON(data []byte) error {
	var on bool
	if json.Unmarshal(data, &on) != nil {
		return json.Unmarshal(data, (*string)(s))
	}
	if *s = ""; on {
		*s = Standardize(machine.StandardizeBlock)
	}
	return nil
}

// The formats of a reply to a seed prompt.
const (
	FormatSingle = "single"
	FormatList   = "list"
)

// Seeds says where the first examples come from. The sources add up.
type Seeds struct {
	Model string `json:"model"`
	// Scorer, if set, scores texts under the seed prompts in Model's place.
	Scorer   string   `json:"scorer,omitempty"`
	PerClass int      `json:"per_class" jsonschema:"minimum=0,maximum=100000"`
	Prompts  []Prompt `json:"prompts,omitempty"`
	Format   string   `json:"format" jsonschema:"enum=single,enum=list"`
	plugin.Sampling
	Texts   map[string][]Given `json:"texts,omitempty"`
	FewShot int                `json:"few_shot" jsonschema:"minimum=0"`
	First   First              `json:"first,omitzero"`
	// Edit changes each generated text of some labels.
	Edit map[string]plugin.Edit `json:"edit,omitempty"`
	// Anchors is the weight of the labels' own texts beside the machine; see [machine.Blend].
	Anchors float64 `json:"anchors,omitempty" jsonschema:"minimum=0,maximum=1000"`
}

// ScoredBy names the model that gives p₀.
func (s Seeds) ScoredBy() string { return cmp.Or(s.Scorer, s.Model) }

// First says where a pair's first text comes from: From if that is set, or else Prompts.
type First struct {
	Prompts []Prompt        `json:"prompts,omitempty"`
	From    *dataset.Source `json:"from,omitempty"`
}

// Given is a seed in the spec: one text, or a list of two.
type Given []string

// Item returns the seed without the white space around its texts.
func (g Given) Item() plugin.Item {
	var texts [2]string
	copy(texts[:], g)
	return plugin.Item{Text: strings.TrimSpace(texts[0]), Text2: strings.TrimSpace(texts[1])}
}

// MarshalJSON writes one text bare.
func (g Given) MarshalJSON() ([]byte, error) {
	if len(g) == 1 {
		return json.Marshal(g[0])
	}
	return json.Marshal([]string(g))
}

// Search says how C and the kernel's options are chosen.
type Search struct {
	machine.Search
	// Kernel has the shape of the kernel's options, with a list of alternatives in place of each value.
	Kernel map[string]any `json:"kernel,omitempty"`
}

// Repeat returns the spec of repeat i alone, counting from 0.
func (s Spec) Repeat(i int) Spec {
	s.Seed, s.Repeats, s.Models = s.Seed+uint64(i), 1, maps.Clone(s.Models)
	return s
}

// complete fills in the keys that follow from others.
func (s *Spec) complete() {
	t := &s.Task
	t.Name, t.Type = cmp.Or(t.Name, s.Name), cmp.Or(t.Type, plugin.Classification)
	t.Metric = cmp.Or(t.Metric, eval.Metrics(t.Type)[0])
	sources := slices.DeleteFunc([]*dataset.Source{t.Eval, t.Train}, func(s *dataset.Source) bool { return s == nil })
	t.Pair = t.Pair || slices.ContainsFunc(sources, func(s *dataset.Source) bool { return s.Pair || s.Pairs() })
	for _, source := range sources {
		if !source.Pairs() {
			source.Pair = t.Pair
		}
	}
	if t.Type != plugin.Classification {
		// There are no classes to predict, agree on or give a probability to.
		s.Chain.Label, s.Chain.Probability = svg.LabelInherited, false
	}
	if t.Pair {
		s.Seeds.Format = FormatSingle
	} else {
		s.Seeds.First = First{}
	}
}
