// Package spec turns YAML into a checked, typed [Spec]. It owns composition with `use`, overrides,
// defaults, and error messages that point at a file and line. docs/spec.md lists the keys.
package spec

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"

	"github.com/invopop/jsonschema"
	"go.yaml.in/yaml/v3"

	"github.com/langkern/langkern/core/dataset"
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
	Search   machine.Search       `json:"search" jsonschema:"required"`
	Chain    svg.Options          `json:"chain"`
}

// defaults are the values of keys that no part sets. Those of the chain are the paper's.
func defaults() Spec {
	return Spec{
		Seed: 1, Repeats: 1,
		Task:   Task{Metric: "accuracy"},
		Seeds:  Seeds{Format: FormatSingle, Sampling: plugin.Sampling{Temperature: 1, MaxTokens: 48, Stop: []string{"\n"}}},
		Solver: Solver{SolverKeys: SolverKeys{Multiclass: "ovr", ClassWeight: "none"}},
		Search: machine.Search{Folds: 5},
		Chain: svg.Options{
			Count: 5, Steps: 40, Refresh: 10, Accept: svg.AcceptMH, Probability: true, Density: svg.DensityExact,
			Parent: svg.ParentLast, Label: svg.LabelPredicted, Reference: svg.ReferencePrevious,
		},
	}
}

// Task is what to classify, and what to score the result on.
type Task struct {
	// Name is what results call the task; by default the spec's name.
	Name        string          `json:"name,omitempty"`
	Description string          `json:"description" jsonschema:"required,minLength=1"`
	Labels      []Label         `json:"labels" jsonschema:"required"`
	Metric      string          `json:"metric" jsonschema:"enum=accuracy,enum=f1,enum=macro_f1,enum=mcc"`
	Eval        *dataset.Source `json:"eval,omitempty"`
	Train       *dataset.Source `json:"train,omitempty"`
}

// Label is one class. A spec may give just its name.
type Label struct {
	Name        string `json:"name" jsonschema:"required,minLength=1"`
	Description string `json:"description,omitempty"`
	// Text stands for the label in the label-similarity baseline.
	Text string `json:"text,omitempty"`
	// Value is the label as the data spells it.
	Value string `json:"value,omitempty"`
}

// Meaning returns the label's description, or else its name.
func (l Label) Meaning() string { return cmp.Or(l.Description, l.Name) }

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
	Pair string `json:"pair,omitempty" jsonschema:"enum=difference,enum=absolute,enum=product,enum=cosine,enum=concat,enum=joint"`
}

// The formats of a reply to a seed prompt.
const (
	FormatSingle = "single"
	FormatList   = "list"
)

// Seeds says where the first examples come from. The sources add up.
type Seeds struct {
	Model    string   `json:"model"`
	PerClass int      `json:"per_class" jsonschema:"minimum=0,maximum=100000"`
	Prompts  []Prompt `json:"prompts,omitempty"`
	Format   string   `json:"format" jsonschema:"enum=single,enum=list"`
	plugin.Sampling
	Texts   map[string][]string `json:"texts,omitempty"`
	FewShot int                 `json:"few_shot" jsonschema:"minimum=0"`
}

// Component is a plugin's component and its options, which a spec writes beside `plugin`.
type Component struct {
	Plugin  string
	Options map[string]any
}

// JSONSchema leaves the options open: the plugin has their schema.
func (Component) JSONSchema() *jsonschema.Schema { return componentSchema(struct{}{}) }

func componentSchema(keys any) *jsonschema.Schema {
	s := reflectSchema(keys)
	s.Properties.Set("plugin", &jsonschema.Schema{Type: "string"})
	s.Version, s.Required, s.AdditionalProperties = "", []string{"plugin"}, nil
	return s
}

// MarshalJSON puts the plugin first.
func (c Component) MarshalJSON() ([]byte, error) {
	return joinObjects(map[string]string{"plugin": c.Plugin}, c.Options)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (c *Component) UnmarshalJSON(data []byte) error {
	if err := c.SetOptions(data); err != nil {
		return err
	}
	c.Plugin, _ = c.Options["plugin"].(string)
	delete(c.Options, "plugin")
	return nil
}

// SetOptions replaces the options by those of a JSON object.
func (c *Component) SetOptions(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	c.Options = map[string]any{}
	return decoder.Decode(&c.Options)
}

func joinObjects(objects ...any) ([]byte, error) {
	var members [][]byte
	for _, object := range objects {
		data, err := json.Marshal(object)
		if err != nil {
			return nil, err
		}
		if data[0] == '{' && len(data) > len("{}") {
			members = append(members, data[1:len(data)-1])
		}
	}
	return []byte("{" + string(bytes.Join(members, []byte(","))) + "}"), nil
}

// Solver is a solver plugin, and how the core poses problems to it.
type Solver struct {
	Component
	SolverKeys
}

// SolverKeys are the keys under solver that are the core's, not the plugin's.
type SolverKeys struct {
	// Multiclass has no effect with two classes.
	Multiclass  string `json:"multiclass" jsonschema:"enum=ovr,enum=ovo"`
	ClassWeight string `json:"class_weight" jsonschema:"enum=none,enum=balanced"`
}

var solverKeys = []string{"multiclass", "class_weight"}

// JSONSchema implements the schema generator's interface.
func (Solver) JSONSchema() *jsonschema.Schema { return componentSchema(SolverKeys{}) }

// MarshalJSON implements [json.Marshaler].
func (s Solver) MarshalJSON() ([]byte, error) { return joinObjects(s.Component, s.SolverKeys) }

// UnmarshalJSON implements [json.Unmarshaler].
func (s *Solver) UnmarshalJSON(data []byte) error {
	if err := s.Component.UnmarshalJSON(data); err != nil {
		return err
	}
	for _, key := range solverKeys {
		delete(s.Options, key)
	}
	return json.Unmarshal(data, &s.SolverKeys)
}

// Repeat returns the spec of repeat i alone, counting from 0.
func (s Spec) Repeat(i int) Spec {
	s.Seed, s.Repeats, s.Models = s.Seed+uint64(i), 1, maps.Clone(s.Models)
	return s
}

// YAML returns the spec in full, so that it no longer depends on any part or default.
func (s Spec) YAML() ([]byte, error) {
	data, err := joinObjects(map[string]any{"use": []string{noStack}}, s)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	root, err := yamlNode(decoder)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err = encoder.Encode(root)
	return out.Bytes(), err
}

// yamlNode converts the next JSON value, keeping the order of keys.
func yamlNode(decoder *json.Decoder) (*yaml.Node, error) {
	token, err := decoder.Token()
	if err != nil {
		return nil, err
	}
	node := &yaml.Node{Kind: yaml.ScalarNode}
	switch t := token.(type) {
	case json.Number:
		node.Value = t.String()
	case string:
		// Block scalars do not keep every kind of white space.
		if node.Tag, node.Value = "!!str", t; bytes.ContainsAny([]byte(t), "\n\r") {
			node.Style = yaml.DoubleQuotedStyle
		}
	case json.Delim:
		if node.Kind = yaml.MappingNode; t == '[' {
			node.Kind, node.Style = yaml.SequenceNode, yaml.FlowStyle
		}
		for decoder.More() {
			child, err := yamlNode(decoder)
			if err != nil {
				return nil, err
			}
			if node.Content = append(node.Content, child); child.Kind != yaml.ScalarNode || len(child.Value) > 24 {
				node.Style = 0
			}
		}
		_, err = decoder.Token()
	default:
		err = node.Encode(t)
	}
	return node, err
}
