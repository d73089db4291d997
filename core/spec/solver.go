package spec

import (
	"cmp"
	"encoding/json"
	"strconv"

	"github.com/invopop/jsonschema"

	"github.com/langkern/langkern/core/machine"
	"github.com/langkern/langkern/core/plugin"
)

// Solver is a solver plugin, and how the core poses problems to it.
type Solver struct {
	Component
	SolverKeys
}

// SolverKeys are the keys under solver that are the core's, not the plugin's.
type SolverKeys struct {
	// Multiclass has no effect with two classes.
	Multiclass  string      `json:"multiclass" jsonschema:"enum=ovr,enum=ovo"`
	ClassWeight ClassWeight `json:"class_weight"`
}

// ClassWeight is a rule, none or balanced, or else a weight for each label that differs from 1.
type ClassWeight struct {
	Rule    string
	Weights map[string]float64
}

// JSONSchema implements the schema generator's interface.
func (ClassWeight) JSONSchema() *jsonschema.Schema {
	return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{
		{Enum: []any{"none", "balanced"}},
		{Type: "object", AdditionalProperties: &jsonschema.Schema{Type: "number"}},
	}}
}

// MarshalJSON implements [json.Marshaler].
func (w ClassWeight) MarshalJSON() ([]byte, error) {
	if w.Rule != "" {
		return json.Marshal(w.Rule)
	}
	return json.Marshal(w.Weights)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (w *ClassWeight) UnmarshalJSON(data []byte) error {
	if *w = (ClassWeight{}); json.Unmarshal(data, &w.Rule) == nil {
		return nil
	}
	return json.Unmarshal(data, &w.Weights)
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

// Levels returns the labels' values in a regression, and otherwise nil.
func (t Task) Levels() (levels []float64) {
	for i := 0; i < len(t.Labels) && t.Type == plugin.Regression; i++ {
		level, _ := strconv.ParseFloat(t.Labels[i].Value, 64) // checked when the spec was loaded
		levels = append(levels, level)
	}
	return levels
}

// Settings returns how the spec's machine is fitted.
func (s Spec) Settings() machine.Settings {
	out := machine.Settings{
		Scheme:   machine.Scheme{Type: s.Task.Type, Classes: len(s.Task.Labels), OneVsOne: s.Solver.Multiclass == "ovo", Values: s.Task.Levels()},
		Balanced: s.Solver.ClassWeight.Rule == "balanced", Search: s.Search.Search, Seed: s.Seed,
	}
	for i := 0; i < len(s.Task.Labels) && s.Solver.ClassWeight.Rule == ""; i++ {
		out.ClassWeights = append(out.ClassWeights, cmp.Or(s.Solver.ClassWeight.Weights[s.Task.Labels[i].Name], 1))
	}
	return out
}
