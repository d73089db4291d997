package host

import (
	"context"
	"sync"

	"github.com/langkern/langkern/core/internal/cache"
)

// inFlight holds the requests that some session of this process is answering. The zero value holds none.
//
// Runs that go side by side often want the same seeds and embeddings at the same moment. Only one may ask, since
// two would pay twice and might get different replies. [cache.Cache.Claim] does the same between processes.
type inFlight struct {
	mu sync.Mutex
	// done has a channel for each request, which closes when the claim on it is released.
	done map[cache.Key]chan struct{}
}

// claim is the right to answer some requests of a batch, which are named by their indices.
type claim struct {
	// granted are the requests that the holder must answer. Other sessions are answering the denied ones.
	granted, denied []int
	// release must be called once the granted requests are answered, or have failed.
	release func()
	// otherDone closes when another session has finished with a denied request. It is nil if none was denied.
	otherDone <-chan struct{}
}

// claim grants those of the wanted requests that no other session has.
func (f *inFlight) claim(keys []cache.Key, wanted []int) claim {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.done == nil {
		f.done = map[cache.Key]chan struct{}{}
	}

	var c claim
	done := make(chan struct{})
	for _, i := range wanted {
		if otherDone, taken := f.done[keys[i]]; taken {
			c.denied = append(c.denied, i)
			c.otherDone = otherDone
		} else {
			c.granted = append(c.granted, i)
			f.done[keys[i]] = done
		}
	}

	c.release = func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		for _, i := range c.granted {
			delete(f.done, keys[i])
		}
		close(done)
	}
	return c
}

// waitForOthers waits until it is worth claiming the denied requests again.
func (c claim) waitForOthers(ctx context.Context) error {
	if c.otherDone == nil {
		return nil
	}
	select {
	case <-c.otherDone:
	case <-ctx.Done():
	}
	return ctx.Err()
}
