package spec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/invopop/jsonschema"

	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/plugin"
)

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

// Choice returns the component as the host takes it.
func (c Component) Choice() host.Choice {
	options := []byte("{}")
	if len(c.Options) > 0 {
		options, _ = json.Marshal(c.Options) // they were decoded from JSON
	}
	return host.Choice{Plugin: c.Plugin, Options: options}
}

// FeatureKey returns the key of feature i's embedder.
func FeatureKey(i int) string { return fmt.Sprintf("features.%d.embedder", i) }

// EachComponent calls visit with every component, models first, and joins the errors. visit may
// replace a component's options; copies of the spec made earlier keep theirs.
func (s *Spec) EachComponent(visit func(key string, kind plugin.Kind, c *Component) error) error {
	var errs []error
	s.Models, s.Features = maps.Clone(s.Models), slices.Clone(s.Features)
	for _, name := range slices.Sorted(maps.Keys(s.Models)) {
		model := s.Models[name]
		errs = append(errs, visit("models."+name, plugin.KindModel, &model))
		s.Models[name] = model
	}
	for i := range s.Features {
		errs = append(errs, visit(FeatureKey(i), plugin.KindEmbedder, &s.Features[i].Embedder))
	}
	if s.Name != "" { // a machine alone has no proposer
		errs = append(errs, visit("proposer", plugin.KindProposer, &s.Proposer))
	}
	return errors.Join(append(errs, visit("kernel", plugin.KindKernel, &s.Kernel), visit("solver", plugin.KindSolver, &s.Solver.Component))...)
}

// Blame turns a plugin's complaint about the component at a key into an [Error] at its place in the
// spec. Any other error is returned as it is.
func (d *Document) Blame(key string, err error) error {
	if option, ok := errors.AsType[*plugin.OptionError](err); ok {
		return d.Errorf(join(key, option.Option), "%s", option.Message)
	}
	if unknown, ok := errors.AsType[*host.UnknownError](err); ok {
		return d.Errorf(join(key, "plugin"), "unknown %s %q; %s", unknown.Kind, unknown.Name, Choices(unknown.Name, unknown.Choices))
	}
	return err
}
