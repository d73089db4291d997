package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"maps"

	"github.com/invopop/jsonschema"
)

// NestedKernel is an option whose value is itself a kernel. It is written as in a spec, with the kernel's name under
// "plugin" and its options beside that:
//
//	plugin.NestedKernel{"plugin": "rbf", "gamma": 0.5}
//
// The core checks the value against the schema of the kernel that it names.
type NestedKernel map[string]any

// Open opens the kernel, with its fitted state or nil. It also adds the kernel's defaults to n, so that a run records
// them. The key says where n stands among your options, such as "kernels.0", and goes into any [OptionError].
func (n NestedKernel) Open(ctx context.Context, core Core, key string, state []byte) (RemoteKernel, error) {
	return openNested(n, key, func(name string, options json.RawMessage) (RemoteKernel, error) {
		return core.OpenKernel(ctx, name, options, state)
	})
}

// JSONSchema tells the core that the option is a kernel.
func (NestedKernel) JSONSchema() *jsonschema.Schema { return nestedSchema(KindKernel) }

// UnmarshalJSON replaces the whole value. A plain map would keep the options of the default kernel.
func (n *NestedKernel) UnmarshalJSON(data []byte) error {
	*n = nil
	return json.Unmarshal(data, (*map[string]any)(n))
}

// NestedProposer is an option whose value is itself a proposer. It is written and checked as a [NestedKernel] is.
type NestedProposer map[string]any

// Open opens the proposer. It also adds the proposer's defaults to n, so that a run records them. The key says where
// n stands among your options, such as "proposers.0", and goes into any [OptionError].
func (n NestedProposer) Open(ctx context.Context, core Core, key string) (RemoteProposer, error) {
	return openNested(n, key, func(name string, options json.RawMessage) (RemoteProposer, error) {
		return core.OpenProposer(ctx, name, options)
	})
}

// JSONSchema tells the core that the option is a proposer.
func (NestedProposer) JSONSchema() *jsonschema.Schema { return nestedSchema(KindProposer) }

// UnmarshalJSON replaces the whole value. A plain map would keep the options of the default proposer.
func (n *NestedProposer) UnmarshalJSON(data []byte) error {
	*n = nil
	return json.Unmarshal(data, (*map[string]any)(n))
}

// nestedSchema returns the schema of a nested component. The core reads the kind from its comment.
func nestedSchema(kind Kind) *jsonschema.Schema {
	properties := jsonschema.NewProperties()
	properties.Set("plugin", &jsonschema.Schema{Type: "string"})
	return &jsonschema.Schema{
		Type:       "object",
		Comments:   string(kind),
		Required:   []string{"plugin"},
		Properties: properties,
	}
}

// openNested splits a nested component into its name and its options, and opens it. It then copies the complete
// options back into the map.
func openNested[R interface{ Options() json.RawMessage }](
	nested map[string]any, key string, open func(name string, options json.RawMessage) (R, error),
) (R, error) {
	var none R
	name, _ := nested["plugin"].(string)
	options := maps.Clone(nested)
	delete(options, "plugin")
	encoded, err := json.Marshal(options)
	if err != nil {
		return none, err
	}

	opened, err := open(name, encoded)
	if invalid, ok := errors.AsType[*OptionError](err); ok {
		return none, Invalid(key+"."+invalid.Option, "%s", invalid.Message)
	}
	if err != nil {
		return none, err
	}

	if err := json.Unmarshal(opened.Options(), &nested); err != nil {
		return none, err
	}
	return opened, nil
}
