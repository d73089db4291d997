package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"maps"

	"github.com/invopop/jsonschema"
)

// Nested is an option that is itself a component, written as in a spec: plugin, and its options
// beside that. The core checks it against its own plugin's schema.
type Nested[K interface{ kind() Kind }] map[string]any

type (
	// NestedKernel is an option that is a kernel.
	NestedKernel = Nested[aKernel]
	// NestedProposer is an option that is a proposer.
	NestedProposer = Nested[aProposer]

	aKernel   struct{}
	aProposer struct{}
)

func (aKernel) kind() Kind   { return KindKernel }
func (aProposer) kind() Kind { return KindProposer }

// JSONSchema gives the kind as the schema's comment.
func (Nested[K]) JSONSchema() *jsonschema.Schema {
	var k K
	s := &jsonschema.Schema{Type: "object", Comments: string(k.kind()), Required: []string{"plugin"}, Properties: jsonschema.NewProperties()}
	s.Properties.Set("plugin", &jsonschema.Schema{Type: "string"})
	return s
}

// UnmarshalJSON replaces a default whole, where a plain map would keep its options.
func (n *Nested[K]) UnmarshalJSON(data []byte) error {
	*n = nil
	return json.Unmarshal(data, (*map[string]any)(n))
}

// Open opens the component with its fitted state, if any, and fills in its defaults. key is where
// it stands among the caller's options.
func (n Nested[K]) Open(ctx context.Context, core Core, key string, state []byte) (*Remote, error) {
	name, _ := n["plugin"].(string)
	own := maps.Clone(n)
	delete(own, "plugin")
	options, err := json.Marshal(own)
	if err != nil {
		return nil, err
	}
	var k K
	opened, err := core.Open(ctx, k.kind(), name, options, state)
	if option, ok := errors.AsType[*OptionError](err); ok {
		return nil, Invalid(key+"."+option.Option, "%s", option.Message)
	} else if err != nil {
		return nil, err
	}
	return opened, json.Unmarshal(opened.Options(), (*map[string]any)(&n))
}
