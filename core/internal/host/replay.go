package host

// A reply's key depends on the component's revision, which is normally learnt by loading it. This file keeps each
// revision in the cache, so that a replay needs no weights, API key or server.

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/langkern/langkern/core/internal/cache"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/wire"
)

// loadOperation marks the entries of the cache that describe a component, and are not replies.
const loadOperation = "load"

// recordRevision stores what the component has just loaded. It does so under two keys, so that it is found both
// from the options as a spec gives them, and from the pinned options that a saved model has.
func (c *replyCache) recordRevision(ctx context.Context) error {
	if c.replay || c.store() == nil {
		return nil
	}
	if c.supervisor.currentRevision().Unreachable {
		if err := c.recallFingerprint(ctx); err != nil {
			return err
		}
	}

	revision := c.supervisor.currentRevision()
	value, err := wire.MarshalRevision(revision)
	if err != nil {
		return err
	}
	var entries []cache.Entry
	for _, pin := range []json.RawMessage{nil, revision.Pin} {
		key, err := revisionKey(c.def, pin)
		if err != nil {
			return err
		}
		entries = append(entries, cache.Entry{Key: key, Source: c.def.source(), Operation: loadOperation, Value: value})
	}
	if err := c.store().Put(ctx, entries); err != nil {
		return err
	}

	// The keys are fixed now, while the files that the options name are as the plugin has just read them.
	_, err = c.keyspace(ctx)
	return err
}

// recallFingerprint takes a server that is down to have the model that it last had. So a run that is finished,
// or wholly cached, does not need the server.
func (c *replyCache) recallFingerprint(ctx context.Context) error {
	last, err := c.storedRevision(ctx)
	if err != nil {
		return err
	}
	if last == nil || last.Fingerprint == "" {
		return nil
	}
	c.log.Warn().Msgf("%s: the server does not answer, so its model is taken to be %s", c.def, last.Fingerprint)
	c.supervisor.assumeFingerprint(last.Fingerprint)
	return nil
}

// recallRevision is a replay's way to load a component: it takes the revision from the cache.
func (c *replyCache) recallRevision(ctx context.Context) (contract.Revision, error) {
	if revision, known := c.supervisor.knownRevision(); known {
		return revision, nil
	}
	stored, err := c.storedRevision(ctx)
	if err != nil {
		return contract.Revision{}, err
	}
	if stored != nil {
		c.supervisor.assumeRevision(*stored)
		return *stored, nil
	}

	if c.def.traits.Service {
		return contract.Revision{}, fmt.Errorf("%s: %w", c.def, ErrNotCached)
	}
	// It may be a component that is never cached, and computes its replies for nothing. Only loading it tells.
	return c.supervisor.load(ctx)
}

// storedRevision returns what the component last loaded, or nil if the cache does not know.
func (c *replyCache) storedRevision(ctx context.Context) (*contract.Revision, error) {
	key, err := revisionKey(c.def, nil)
	if err != nil {
		return nil, err
	}
	keys := []cache.Key{key}
	if c.def.plugin.hasFirstCode() {
		oldKey, err := revisionKeyV1(c.def)
		if err != nil {
			return nil, err
		}
		keys = append(keys, oldKey)
	}

	values, err := c.shared.Get(ctx, keys)
	if err != nil {
		return nil, err
	}
	for _, value := range values {
		if value == nil {
			continue
		}
		if revision, err := wire.UnmarshalRevision(value); err == nil {
			return &revision, nil
		}
	}
	return nil, nil
}
