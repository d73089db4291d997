package host

import (
	"context"
	"sync"

	"github.com/rs/zerolog"

	"github.com/langkern/langkern/core/internal/cache"
)

// replyCache is one component's share of the cache. It knows whether the component's replies are
// cached, and under which keys. Its methods in replay.go keep the component's revision there too.
type replyCache struct {
	def *definition
	// supervisor knows the component's revision.
	supervisor *supervisor
	// shared is the host's cache, and is nil if caching is off. Replies go through [replyCache.store].
	shared   *cache.Cache
	inFlight *inFlight
	// replay says that the component's revision and replies must come from the cache.
	replay bool
	log    zerolog.Logger

	mu   sync.Mutex // guards keys, which is nil until it is first needed
	keys *keyspace
}

func newReplyCache(s *Session, def *definition, supervisor *supervisor) *replyCache {
	return &replyCache{
		def:        def,
		supervisor: supervisor,
		shared:     s.host.config.Cache,
		inFlight:   &s.host.inFlight,
		replay:     s.host.config.Replay,
		log:        s.Log,
	}
}

// store returns the cache if the component's replies belong in it, and otherwise nil, which holds nothing.
// Only a component with a revision ID is cached, since nothing would say when any other's replies are stale.
func (c *replyCache) store() *cache.Cache {
	if c.supervisor.currentRevision().ID == "" {
		return nil
	}
	return c.shared
}

// keyspace returns what makes the keys of the loaded component. It is made only once, since the files that
// options name may be large, and may be edited after the plugin has read them.
func (c *replyCache) keyspace(ctx context.Context) (*keyspace, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.keys != nil {
		return c.keys, nil
	}
	keys, err := newKeyspace(ctx, c.def, c.supervisor.currentRevision(), c.store())
	if err != nil {
		return nil, err
	}
	c.keys = keys
	return keys, nil
}

// claimInProcess claims requests against the other sessions of this process. If replies are not cached, no
// session could use another's, so all the requests are granted.
func (c *replyCache) claimInProcess(keys []cache.Key, wanted []int) claim {
	if c.store() == nil {
		return claim{granted: wanted, release: func() {}}
	}
	return c.inFlight.claim(keys, wanted)
}
