package host

import (
	"context"
	"crypto/sha256"
	"encoding/json"

	"github.com/langkern/langkern/core/cache"
	"github.com/langkern/langkern/core/plugin"
)

// replyKeys returns the key under which the cache holds, or will hold, the reply to each request.
func replyKeys[In any](_ context.Context, c *Component, operation string, batch []In) ([]cache.Key, error) {
	return keysOf(c, operation, c.Revision(), batch)
}

// keysOf hashes all that decides each reply. Stored caches depend on this mapping.
func keysOf[In any](c *Component, operation string, revision plugin.Revision, batch []In) ([]cache.Key, error) {
	options, err := overlay([]json.RawMessage{c.Choice.Options, revision.Pin}, append(ControlKeys(), KeyOption)...)
	if err != nil {
		return nil, err
	}
	version := c.Version
	if c.process.builtin {
		version = "" // an upgrade must not throw away what was paid for
	}
	component, err := json.Marshal([]any{operation, c.Choice.Plugin, version, options, c.Choice.State, revision.ID, revision.Arithmetic})
	keys, prefix := make([]cache.Key, len(batch)), sha256.Sum256(component)
	for i := 0; i < len(batch) && err == nil; i++ {
		var request []byte
		request, err = json.Marshal(batch[i])
		keys[i] = sha256.Sum256(append(prefix[:], request...))
	}
	return keys, err
}
