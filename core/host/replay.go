package host

// This file lets a replay do without a model's weights or key.

import (
	"context"
	"errors"
	"fmt"

	"github.com/langkern/langkern/core/cache"
	"github.com/langkern/langkern/core/plugin"
)

// replays reports whether the component's revision and replies must come from the cache.
func (c *Component) replays() bool {
	return c.session.host.config.Replay && (c.Kind == plugin.KindModel || c.Kind == plugin.KindEmbedder)
}

// revisionKeys are those under which a replay finds what the component last loaded: as the spec
// asked for it, and as it was pinned.
func (c *Component) revisionKeys() ([]cache.Key, error) {
	asked, err := keysOf(c, "load", plugin.Revision{}, []string{""})
	pinned, other := keysOf(c, "load", plugin.Revision{Pin: c.Revision().Pin}, []string{""})
	return append(asked, pinned...), errors.Join(err, other)
}

// recordRevision keeps what the component loaded.
func (c *Component) recordRevision(ctx context.Context) error {
	if c.replays() || c.rehearses() || (c.Kind != plugin.KindModel && c.Kind != plugin.KindEmbedder) {
		return nil
	}
	keys, err := c.revisionKeys()
	value, other := c.Revision().MarshalBinary()
	if err = errors.Join(err, other); err != nil {
		return err
	}
	var entries []cache.Entry
	for _, key := range keys {
		entries = append(entries, cache.Entry{Key: key, Source: c.source(), Operation: "load", Value: value})
	}
	return c.store().Put(ctx, entries)
}

// recallRevision takes the revision from the cache. Without one there, the component is loaded, to
// see whether it is one that is never cached, and computes its replies for nothing.
func (c *Component) recallRevision(ctx context.Context) (plugin.Revision, error) {
	c.mu.Lock()
	known := c.revision != nil
	c.mu.Unlock()
	if known {
		return c.Revision(), nil
	}
	keys, err := c.revisionKeys()
	if err != nil {
		return plugin.Revision{}, err
	}
	stored, err := c.session.host.config.Cache.Get(ctx, keys[:1])
	if err != nil {
		return plugin.Revision{}, err
	}
	if revision := new(plugin.Revision); stored[0] != nil && revision.UnmarshalBinary(stored[0]) == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.revision = revision
		return *revision, nil
	}
	if c.traits.Service {
		return plugin.Revision{}, fmt.Errorf("%s: %w", c, ErrNotCached)
	}
	_, err = supervised(ctx, c, true, func(*plugin.Remote, *life) (any, error) { return nil, nil })
	return c.Revision(), err
}
