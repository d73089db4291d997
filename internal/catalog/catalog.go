// Package catalog holds the components that a Go plugin offers. It describes each one's options as a JSON Schema,
// and decodes those options when the component is opened.
//
// It is the part of the SDK that a plugin's author never sees. Both plugin.Serve and plugintest put a [Catalog]
// behind a [wire.NewServer]. Read entry.go first.
package catalog

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/wire"
)

// Catalog is the components of one plugin. It implements [wire.Backend].
type Catalog struct {
	Version string
	Entries []Entry
	// Core is the connection through which the components open other components.
	Core *wire.Client
}

// Describe returns the plugin's version, and a description of each component.
func (c Catalog) Describe() (string, []contract.Description, error) {
	descriptions := make([]contract.Description, len(c.Entries))
	for i, entry := range c.Entries {
		description, err := entry.Describe()
		if err != nil {
			return "", nil, err
		}
		descriptions[i] = description
	}
	return c.Version, descriptions, nil
}

// Open opens the first component that has the request's kind and name.
func (c Catalog) Open(ctx context.Context, request wire.OpenRequest) (any, json.RawMessage, error) {
	for _, entry := range c.Entries {
		if entry.Kind == request.Kind && entry.Name == request.Name {
			return entry.Open(ctx, request, c.Core)
		}
	}
	return nil, nil, fmt.Errorf("this plugin has no %s named %q", request.Kind, request.Name)
}
