package spec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/invopop/jsonschema"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/internal/contract"
)

// Component names a plugin and holds its options. A spec writes them side by side, as in {plugin: rbf, gamma: 2}.
type Component struct {
	Plugin  string
	Options map[string]any
}

// JSONSchema allows any option, since only the plugin has their schema.
func (Component) JSONSchema() *jsonschema.Schema { return componentSchema(struct{}{}) }

// componentSchema returns the schema of a component that also has the keys of a struct.
func componentSchema(keys any) *jsonschema.Schema {
	s := reflectSchema(keys)
	s.Properties.Set("plugin", &jsonschema.Schema{Type: "string"})
	s.Version = ""
	s.Required = []string{"plugin"}
	s.AdditionalProperties = nil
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

// joinObjects returns one JSON object that has the members of all the given ones, in order.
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

// Choice returns the component as the host takes it.
func (c Component) Choice() component.Choice {
	options := []byte("{}")
	if len(c.Options) > 0 {
		options, _ = json.Marshal(c.Options) // They were decoded from JSON.
	}
	return component.Choice{Plugin: c.Plugin, Options: options}
}

// FeatureKey returns the key of feature i's embedder.
func FeatureKey(i int) string { return fmt.Sprintf("features.%d.embedder", i) }

// EachComponent calls visit with every component, models first, and joins the errors.
// visit may replace a component's options. That does not affect copies of the spec that were made earlier.
func (s *Spec) EachComponent(visit func(key string, kind contract.Kind, c *Component) error) error {
	s.Models = maps.Clone(s.Models)
	s.Features = slices.Clone(s.Features)

	var errs []error
	for _, name := range slices.Sorted(maps.Keys(s.Models)) {
		model := s.Models[name]
		errs = append(errs, visit("models."+name, contract.KindModel, &model))
		s.Models[name] = model
	}
	for i := range s.Features {
		errs = append(errs, visit(FeatureKey(i), contract.KindEmbedder, &s.Features[i].Embedder))
	}
	if s.Name != "" { // A spec from [LoadMachine] has no name and no proposer.
		errs = append(errs, visit("proposer", contract.KindProposer, &s.Proposer))
	}
	if s.Judge != nil {
		s.Judge = new(*s.Judge)
		errs = append(errs, visit(JudgeKey, contract.KindJudge, &s.Judge.Component))
	}
	errs = append(errs, visit("kernel", contract.KindKernel, &s.Kernel))
	errs = append(errs, visit("solver", contract.KindSolver, &s.Solver.Component))
	return errors.Join(errs...)
}

// coreKeys has the keys that stand beside a plugin's options and belong to the core. The name of each of these kinds
// is also its key in a spec.
var coreKeys = map[string][]string{"solver": solverKeys, JudgeKey: judgeKeys}
