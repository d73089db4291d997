package host

import (
	"context"

	"github.com/langkern/langkern/core/cache"
)

// claim is the right to answer some of a batch. Runs that go side by side often want the same seeds
// and embeddings at the same moment. Only one may ask: two would pay twice, and might get two replies.
// This settles it within the process, and [cache.Cache.Claim] between processes.
type claim struct {
	mine    []int
	release func()
	// busy closes when another run has finished with a request that was not claimed.
	busy <-chan struct{}
}

// claim takes those of the wanted requests that no other run has, and returns the rest.
func (c *Component) claim(keys []cache.Key, wanted []int) (out claim, rest []int) {
	if c.store() == nil {
		return claim{mine: wanted, release: func() {}}, nil
	}
	h, done := c.session.host, make(chan struct{})
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, i := range wanted {
		if other, taken := h.asking[keys[i]]; taken {
			out.busy, rest = other, append(rest, i)
		} else {
			h.asking[keys[i]], out.mine = done, append(out.mine, i)
		}
	}
	out.release = func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		for _, i := range out.mine {
			delete(h.asking, keys[i])
		}
		close(done)
	}
	return out, rest
}

// settle answers the claimed requests, and only then waits for others, so that no two runs wait for each other.
func (c claim) settle(ctx context.Context, answer func(context.Context, []int) error) error {
	err := answer(ctx, c.mine)
	if c.release(); err != nil || c.busy == nil {
		return err
	}
	select {
	case <-c.busy:
	case <-ctx.Done():
	}
	return ctx.Err()
}
