package spec

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/internal/contract"
)

// Describer returns a component's description, or a [*host.UnknownError].
type Describer func(kind contract.Kind, name string, controls host.Controls) (contract.Description, error)

// CheckOptions checks the options of the component at a key against its plugin's schema, and then does the same for
// any component among those options. It leaves the options in the form that the host takes.
func (d *Document) CheckOptions(key string, kind contract.Kind, c *Component, describe Describer) error {
	// Coercion works in place, and other specs may share the options, so make a deep copy.
	if err := c.SetOptions(c.Choice().Options); err != nil {
		return err
	}

	// The controls, such as command, are for the host. They are taken out while the plugin's options are checked.
	controlOptions := map[string]any{}
	for _, name := range host.ControlKeys() {
		if value, set := c.Options[name]; set {
			controlOptions[name] = value
			delete(c.Options, name)
		}
	}
	defer maps.Copy(c.Options, controlOptions)
	controls, err := d.decodeControls(key, controlOptions)
	if err != nil {
		return err
	}

	description, err := describe(kind, c.Plugin, controls)
	if err != nil {
		return d.LocateError(key, err)
	}
	otherKeys := append(host.ControlKeys(), "plugin")
	otherKeys = append(otherKeys, coreKeys[string(kind)]...)
	valid, err := d.validate(key, c.Options, description.Schema, otherKeys)
	if err != nil {
		return err
	}
	useLiteralsInParams(d.params, valid.texts)
	return d.checkNestedComponents(valid.components, describe)
}

func (d *Document) decodeControls(key string, options map[string]any) (host.Controls, error) {
	var controls host.Controls
	if len(options) == 0 {
		return controls, nil
	}
	// An empty key may be one of the plugin's options, so it is allowed here and checked with those.
	var emptyNames []string
	for _, empty := range d.origins[key].empty {
		emptyNames = append(emptyNames, empty.name)
	}
	valid, err := d.validate(key, options, d.schemas.sourceOf(controls), emptyNames)
	if err != nil {
		return controls, err
	}
	err = json.Unmarshal(valid.json, &controls)
	return controls, err
}

func (d *Document) checkNestedComponents(components map[string]nestedComponent, describe Describer) error {
	for _, key := range slices.Sorted(maps.Keys(components)) {
		nested := components[key]
		inner := Component{Options: maps.Clone(nested.keys)}
		inner.Plugin, _ = nested.keys["plugin"].(string)
		delete(inner.Options, "plugin")
		if err := d.CheckOptions(key, nested.kind, &inner, describe); err != nil {
			return err
		}
		maps.Copy(nested.keys, inner.Options)
	}
	return nil
}
