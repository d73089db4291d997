package spec

import (
	"cmp"
	"encoding/json"
	"maps"
	"strings"

	"github.com/invopop/jsonschema"

	"github.com/langkern/langkern/core/internal/chain"
	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/core/internal/stats"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/dataset"
)

// Spec holds every setting of one variant of an experiment.
//
// Its JSON is hashed to find the runs that earlier releases stored. The names, order and tags of its fields, and of
// the types within it, must therefore stay as they are.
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
	Chain    chain.Options        `json:"chain"`
	// ShareRows lets model.json hold the text of the user's rows: those of task.unlabelled, a pool or seeds.first.from.
	ShareRows bool `json:"share_rows,omitempty"`
	// Judge is nil if nobody is asked. Teacher is empty unless the spec [Spec.Teaches].
	Judge   *Judge         `json:"judge,omitempty"`
	Teacher chain.Teaching `json:"teacher,omitzero"`
}

// defaults returns the values of the keys that no layer sets. The chain's defaults are those of the paper.
func defaults() Spec {
	return Spec{
		Seed:    1,
		Repeats: 1,
		Teacher: chain.DefaultTeaching(),
		Seeds: Seeds{
			Format:   FormatSingle,
			Sampling: contract.Sampling{Temperature: 1, MaxTokens: 48, Stop: []string{"\n"}},
		},
		Solver: Solver{SolverKeys: SolverKeys{Multiclass: "ovr", ClassWeight: ClassWeight{Rule: "none"}}},
		Search: Search{Search: machine.Search{Folds: 5}},
		Chain: chain.Options{
			Count:       5,
			Steps:       40,
			Refresh:     10,
			Accept:      chain.AcceptMH,
			Probability: true,
			Density:     chain.DensityExact,
			Parent:      chain.ParentLast,
			Label:       chain.LabelPredicted,
			Reference:   chain.ReferencePrevious,
			Combine:     chain.CombinePool,
		},
	}
}

// Feature is one block of the feature vector.
type Feature struct {
	Embedder Component `json:"embedder" jsonschema:"required"`
	// Pair says how the vectors of a pair's two texts become one. It has no effect on single texts.
	Pair        string      `json:"pair,omitempty" jsonschema:"enum=difference,enum=absolute,enum=product,enum=cosine,enum=concat,enum=joint"`
	Standardize Standardize `json:"standardize,omitempty"`
	// Weight multiplies the block. Zero means that it was left out, and counts as 1.
	Weight float64 `json:"weight,omitempty" jsonschema:"exclusiveMinimum=0"`
}

// Standardize says how a block is scaled. A spec writes it as false, true or coordinates.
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
	*s = ""
	if on {
		*s = Standardize(machine.StandardizeBlock)
	}
	return nil
}

// These are the formats of a reply to a seed prompt: one text, or a list of texts.
const (
	FormatSingle = "single"
	FormatList   = "list"
)

// Seeds says where the first examples come from. Generated, written and few-shot seeds are all used together.
type Seeds struct {
	// Model names the entry of [Spec.Models] that writes PerClass seeds for each label.
	Model string `json:"model"`
	// Scorer, if set, scores texts under the seed prompts in Model's place.
	Scorer   string   `json:"scorer,omitempty"`
	PerClass int      `json:"per_class" jsonschema:"minimum=0,maximum=100000"`
	Prompts  []Prompt `json:"prompts,omitempty"`
	Format   string   `json:"format" jsonschema:"enum=single,enum=list"`
	contract.Sampling
	// Texts has the seeds that are written in the spec, by label.
	Texts map[string][]SeedText `json:"texts,omitempty"`
	// FewShot is the number of seeds that each label draws from task.train.
	FewShot int   `json:"few_shot" jsonschema:"minimum=0"`
	First   First `json:"first,omitzero"`
	// Edit changes each generated text of some labels.
	Edit map[string]contract.Edit `json:"edit,omitempty"`
	// Anchors is the weight that similarity to the labels' own texts has in a prediction, beside the kernel machine.
	Anchors float64 `json:"anchors,omitempty" jsonschema:"minimum=0,maximum=1000"`
	// AnchorText is the template of a label's own text.
	AnchorText string `json:"anchor_text,omitempty"`
	// AnchorCentre is the share that is removed of how much nearer than the others an anchor is to all the examples.
	AnchorCentre float64 `json:"anchor_centre,omitempty" jsonschema:"minimum=0,maximum=1"`
	// ScreenEchoes drops a generated text that only repeats its label, or that talks about the task.
	ScreenEchoes bool `json:"screen_echoes,omitempty"`
}

// ScoredBy names the model that gives the prior p₀.
func (s Seeds) ScoredBy() string { return cmp.Or(s.Scorer, s.Model) }

// First says where a pair's first text comes from: From if that is set, or else Prompts.
type First struct {
	Prompts []Prompt        `json:"prompts,omitempty"`
	From    *dataset.Source `json:"from,omitempty"`
}

// SeedText is a seed that is written in the spec: one text, or a list of two.
type SeedText []string

// Item returns the seed without the white space around its texts.
func (s SeedText) Item() contract.Item {
	var texts [2]string
	copy(texts[:], s)
	return contract.Item{Text: strings.TrimSpace(texts[0]), Text2: strings.TrimSpace(texts[1])}
}

// MarshalJSON writes a single text as a string, and a pair as a list.
func (s SeedText) MarshalJSON() ([]byte, error) {
	if len(s) == 1 {
		return json.Marshal(s[0])
	}
	return json.Marshal([]string(s))
}

// Search says how C and the kernel's options are chosen.
type Search struct {
	machine.Search
	// Kernel has the shape of the kernel's options, with a list of alternatives in place of each value.
	Kernel map[string]any `json:"kernel,omitempty"`
}

// Repeat returns the spec of repeat i alone, counting from 0.
func (s Spec) Repeat(i int) Spec {
	s.Seed += uint64(i)
	s.Repeats = 1
	s.Models = maps.Clone(s.Models)
	return s
}

// fillDerivedKeys sets the keys whose values follow from other keys.
func (s *Spec) fillDerivedKeys() {
	task := &s.Task
	task.Name = cmp.Or(task.Name, s.Name)
	task.Type = cmp.Or(task.Type, contract.Classification)
	task.Metric = cmp.Or(task.Metric, stats.Metrics(task.Type)[0])
	task.propagatePair()

	if task.Type != contract.Classification {
		// There are no classes to predict, agree on or give a probability to.
		s.Chain.Label = chain.LabelInherited
		s.Chain.Probability = false
	}
	if task.Pair {
		s.Seeds.Format = FormatSingle
	} else {
		s.Seeds.First = First{}
	}
	s.dropUnusedSeedKeys()
	s.dropUnusedTeaching()
	s.fillComponentPrompts()
}
