package spec

import (
	"cmp"
	"encoding/json"

	"github.com/invopop/jsonschema"

	"github.com/langkern/langkern/core/internal/machine"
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

// solverKeys has the JSON names of the fields of [SolverKeys].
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

// ClassWeight is either a rule ("none" or "balanced"), or weights by label. A label that is left out has a weight of 1.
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
	*w = ClassWeight{}
	if json.Unmarshal(data, &w.Rule) == nil {
		return nil
	}
	return json.Unmarshal(data, &w.Weights)
}

// Settings returns how the spec's machine is fitted.
func (s Spec) Settings() machine.Settings {
	classWeight := s.Solver.ClassWeight
	settings := machine.Settings{
		Scheme: machine.Scheme{
			Type:     s.Task.Type,
			Classes:  len(s.Task.Labels),
			OneVsOne: s.Solver.Multiclass == "ovo",
			Values:   s.Task.Levels(),
		},
		Balanced: classWeight.Rule == "balanced",
		Search:   s.Search.Search,
		Seed:     s.Seed,
	}
	if classWeight.Rule == "" {
		for _, label := range s.Task.Labels {
			settings.ClassWeights = append(settings.ClassWeights, cmp.Or(classWeight.Weights[label.Name], 1))
		}
	}
	return settings
}
