package host

// This file keeps each component's revision in the cache, so that a replay needs no weights, key or server.

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/langkern/langkern/core/cache"
	"github.com/langkern/langkern/core/plugin"
)

// loadOperation names the cache's entries that describe a component, and are no reply.
const loadOperation = "load"

// replays reports whether the component's revision and replies must come from the cache.
func (c *Component) replays() bool {
	return c.session.host.config.Replay && (c.Kind == plugin.KindModel || c.Kind == plugin.KindEmbedder)
}

// revisionKey is where the cache keeps what the component last loaded, when its options are overridden by pin.
func (c *Component) revisionKey(pin json.RawMessage) (cache.Key, error) {
	r, err := c.responder(plugin.Revision{Pin: pin})
	if err != nil {
		return cache.Key{}, err
	}
	description := r.record()
	description.text("operation", loadOperation)
	return description.key(), nil
}

// recordRevision keeps what the component loaded: under its options as the spec gives them, and as they are pinned.
func (c *Component) recordRevision(ctx context.Context) error {
	if c.replays() || c.store() == nil || (c.Kind != plugin.KindModel && c.Kind != plugin.KindEmbedder) {
		return nil
	}
	if c.Revision().Unreachable {
		if err := c.recallFingerprint(ctx); err != nil {
			return err
		}
	}
	revision := c.Revision()
	value, err := revision.MarshalBinary()
	if err != nil {
		return err
	}
	var entries []cache.Entry
	for _, pin := range []json.RawMessage{nil, revision.Pin} {
		key, err := c.revisionKey(pin)
		if err != nil {
			return err
		}
		entries = append(entries, cache.Entry{Key: key, Source: c.source(), Operation: loadOperation, Value: value})
	}
	if err := c.store().Put(ctx, entries); err != nil {
		return err
	}
	// The keys are fixed now, while the files that the options name are as the plugin has just read them.
	_, err = c.keyspace(ctx)
	return err
}

// recallFingerprint lets a server that is down stand for the model that it last had, so that a run that is
// finished or all cached does not need it.
func (c *Component) recallFingerprint(ctx context.Context) error {
	last, err := c.storedRevision(ctx)
	if last == nil || last.Fingerprint == "" {
		return err
	}
	c.session.Log.Warn().Msgf("%s: the server does not answer, so its model is taken to be %s", c, last.Fingerprint)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.revision.Fingerprint = last.Fingerprint
	return nil
}

// storedRevision returns what the component last loaded, or nil if the cache does not know.
func (c *Component) storedRevision(ctx context.Context) (*plugin.Revision, error) {
	key, err := c.revisionKey(nil)
	if err != nil {
		return nil, err
	}
	keys := []cache.Key{key}
	old, err := c.responderV1(plugin.Revision{})
	if err != nil {
		return nil, err
	}
	if old != nil {
		oldKeys, err := keysV1(*old, loadOperation, []string{""})
		if err != nil {
			return nil, err
		}
		keys = append(keys, oldKeys...)
	}
	stored, err := c.session.host.config.Cache.Get(ctx, keys)
	if err != nil {
		return nil, err
	}
	for _, value := range stored {
		revision := &plugin.Revision{}
		if value != nil && revision.UnmarshalBinary(value) == nil {
			return revision, nil
		}
	}
	return nil, nil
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
	revision, err := c.storedRevision(ctx)
	if err != nil {
		return plugin.Revision{}, err
	}
	if revision != nil {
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
