package host

import (
	"encoding/json"
	"fmt"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/wire"
)

// definition holds the facts about a component that do not change once it is open.
type definition struct {
	kind contract.Kind
	// choice has the options with their defaults filled in.
	choice      component.Choice
	controls    Controls
	plugin      *plugin
	description contract.Description
	traits      wire.Traits
	// task is the task as the component was given it.
	task           contract.Task
	describeNested nestedDescriber
}

// String returns the kind and the name, as in "kernel rbf".
func (d *definition) String() string { return fmt.Sprintf("%s %s", d.kind, d.choice.Plugin) }

// Identity is all that decides what an open component computes, except for what it loads.
// A component that is nested in its options has an identity of its own.
type Identity struct {
	Kind   contract.Kind
	Plugin string
	// Version is what an outside plugin declares. It is empty for a built-in one.
	Version string
	// Code changes whenever the plugin's code may give other results. For a built-in plugin it is the engine's
	// version, and for an outside one a checksum.
	Code string
	// Options is a JSON object with sorted keys. It leaves out the host's own keys, the name of the API key's
	// variable, and every option that is at its default, in nested components too.
	Options json.RawMessage
}

func (d *definition) identity() (Identity, error) {
	changed, err := d.changedOptions(nil)
	if err != nil {
		return Identity{}, err
	}
	options, err := json.Marshal(changed)
	return Identity{
		Kind:    d.kind,
		Plugin:  d.choice.Plugin,
		Version: d.plugin.outsideVersion(),
		Code:    d.plugin.code,
		Options: options,
	}, err
}

// changedOptions returns the options that differ from their defaults, after a revision's pin has overridden them.
func (d *definition) changedOptions(pin json.RawMessage) (object, error) {
	pinned, err := mergeObjects([]json.RawMessage{d.choice.Options, pin})
	if err != nil {
		return nil, fmt.Errorf("the options of %s: %w", d, err)
	}
	remover := defaultsRemover{d.describeNested}
	return remover.fromComponent(decodeObject(pinned), d.description), nil
}

// source names the component for people who look at the cache, as in "openai gpt-4o".
func (d *definition) source() string {
	var options struct{ Model any }
	_ = json.Unmarshal(d.choice.Options, &options) // the options are an object, and any value fits
	if options.Model == nil {
		return d.choice.Plugin
	}
	return fmt.Sprint(d.choice.Plugin, " ", options.Model)
}

// mayBeBilled reports whether somebody may charge for the component's calls.
func (d *definition) mayBeBilled() bool { return d.traits.Service || d.controls.Price != Price{} }

// hasPipeline reports whether the component's own calls are cached, limited and counted.
func (d *definition) hasPipeline() bool {
	if d.kind == contract.KindJudge {
		return !d.traits.Delegates
	}
	return d.kind == contract.KindModel || d.kind == contract.KindEmbedder
}
