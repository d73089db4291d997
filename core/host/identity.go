package host

import (
	"cmp"
	"encoding/json"

	"github.com/langkern/langkern/core/plugin"
)

// Identity is all that decides what an open component computes, but for what it loads.
// A component that is nested in its options has an identity of its own.
type Identity struct {
	Kind   plugin.Kind
	Plugin string
	// Version is what an outside plugin declares. It is empty for a built-in one.
	Version string
	// Code changes whenever the plugin's code may give other results. For a built-in plugin it is the engine's
	// version, and for an outside one a checksum.
	Code string
	// Options is a JSON object with sorted keys. It leaves out the host's own keys, the name of the key's
	// variable, and every option that is at its default, in nested components too.
	Options json.RawMessage
}

// Identity returns what the component is. It needs no Load.
func (c *Component) Identity() (Identity, error) {
	identity := Identity{Kind: c.Kind, Plugin: c.Choice.Plugin, Code: c.process.code}
	if !c.process.builtin {
		identity.Version = c.Version
	}
	options, err := c.changedOptions(nil)
	if err != nil {
		return Identity{}, err
	}
	identity.Options, err = json.Marshal(options)
	return identity, err
}

// Weights identifies what the component has loaded. It is empty before Load, and if there is nothing to load.
// It is the revision's ID, unless a server or the content of a model's folder gives a fingerprint.
func (c *Component) Weights() string { return weightsOf(c.Revision()) }

func weightsOf(revision plugin.Revision) string { return cmp.Or(revision.Fingerprint, revision.ID) }

// description returns what the component's plugin says about it.
func (c *Component) description() plugin.Description {
	_, description, _ := among([]*process{c.process}, c.Kind, c.Choice.Plugin) // it was found there when it opened
	return description
}
