package catalog

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/invopop/jsonschema"

	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/wire"
)

// Entry is one component that a plugin offers. The public plugin.Component is this type under another name and
// without these methods, so either converts to the other.
type Entry struct {
	contract.Description
	defaults any
	open     func(context.Context, wire.OpenRequest, *wire.Client) (any, json.RawMessage, error)
}

// OpenFunc makes an instance of a component from its decoded options.
type OpenFunc[O any] func(ctx context.Context, request wire.OpenRequest, core *wire.Client, options O) (any, error)

// NewEntry returns the entry for a component whose options are a struct of type O.
func NewEntry[O any](description contract.Description, defaults O, open OpenFunc[O]) Entry {
	entry := Entry{Description: description, defaults: defaults}
	entry.open = func(ctx context.Context, request wire.OpenRequest, core *wire.Client) (any, json.RawMessage, error) {
		options, err := decodeOptions(description.Name, defaults, request.Options)
		if err != nil {
			return nil, nil, err
		}
		instance, err := open(ctx, request, core, options)
		if err != nil {
			return nil, nil, err
		}
		// Opening a nested component fills in its defaults, so the options are complete only now.
		complete, err := json.Marshal(options)
		return instance, complete, err
	}
	return entry
}

// Open returns an instance of the component, and its options with the defaults filled in.
func (e Entry) Open(ctx context.Context, request wire.OpenRequest, core *wire.Client) (any, json.RawMessage, error) {
	return e.open(ctx, request, core)
}

// decodeOptions returns the defaults, overridden by the JSON object that was given. An unknown key is an error.
func decodeOptions[O any](component string, defaults O, given []byte) (O, error) {
	var options O
	// The defaults go through JSON too, so that no two instances share a slice or a map.
	base, err := json.Marshal(defaults)
	if err != nil {
		return options, err
	}
	for _, layer := range [][]byte{base, given} {
		if len(layer) == 0 {
			continue
		}
		decoder := json.NewDecoder(bytes.NewReader(layer))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&options); err != nil {
			return options, fmt.Errorf("options of %s: %w", component, err)
		}
	}
	return options, nil
}

// Describe returns the entry's description with its schema, which gives the default of each option.
func (e Entry) Describe() (contract.Description, error) {
	reflector := jsonschema.Reflector{Anonymous: true, DoNotReference: true, RequiredFromJSONSchemaTags: true}
	schema := reflector.Reflect(e.defaults)

	encoded, err := json.Marshal(e.defaults)
	if err != nil {
		return contract.Description{}, err
	}
	var defaults map[string]json.RawMessage
	if err := json.Unmarshal(encoded, &defaults); err != nil {
		return contract.Description{}, fmt.Errorf("the options of %s must be a struct: %w", e.Name, err)
	}
	for name, value := range defaults {
		if property, ok := schema.Properties.Get(name); ok && string(value) != "null" {
			property.Default = value
		}
	}

	description := e.Description
	description.Schema, err = json.Marshal(schema)
	return description, err
}
