package host

import (
	"encoding/json"

	"github.com/langkern/langkern/core/plugin"
)

// Identity is all that decides what an open component computes, but for what it loads.
type Identity struct {
	Kind   plugin.Kind
	Plugin string
	// Version is what an outside plugin declares. It is empty for a built-in one.
	Version string
	// Code changes whenever the plugin's code may give other results.
	Code string
	// Options is a JSON object, without the host's own keys.
	Options json.RawMessage
}

// Identity returns what the component is. It needs no Load.
func (c *Component) Identity() (Identity, error) {
	options, err := overlay([]json.RawMessage{c.Choice.Options}, append(ControlKeys(), KeyOption)...)
	identity := Identity{Kind: c.Kind, Plugin: c.Choice.Plugin, Code: c.process.code, Options: options}
	if !c.process.builtin {
		identity.Version = c.Version
	}
	return identity, err
}

// Weights identifies what the component has loaded. It is empty before Load, and if there is nothing to load.
func (c *Component) Weights() string { return c.Revision().ID }

// codeOf identifies the code of a plugin that has just started and described itself.
func codeOf(p *process) string { return p.sha256 }
