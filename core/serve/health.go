package serve

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// healthPatience is how long a health check waits for the classifier to answer anything.
const healthPatience = 5 * time.Second

var errUnhealthy = errors.New("the classifier cannot answer; the server's log says why")

// health finds out whether the classifier answers. Any client's answer shows that it does. Without
// one, the worker tries a text of its own.
type health struct {
	// maxAge is how long an answer counts as proof, unless something has failed since.
	maxAge time.Duration
	// nudge wakes the worker.
	nudge func()
	log   func(string)

	mu sync.Mutex
	// pending is what all checks are waiting for, if any are.
	pending *healthCheck
	// answered is the time of the last answer. It is zero after a failure.
	answered time.Time
	down     bool
}

// healthCheck has its outcome once done is closed.
type healthCheck struct {
	done chan struct{}
	err  error
}

// check returns nil if the classifier answers. Its error is fit for any client to see.
func (h *health) check(ctx context.Context) error {
	h.mu.Lock()
	if time.Since(h.answered) < h.maxAge {
		h.mu.Unlock()
		return nil
	}
	if h.pending == nil {
		h.pending = &healthCheck{done: make(chan struct{})}
	}
	pending := h.pending
	h.mu.Unlock()

	h.nudge()
	select {
	case <-pending.done:
		return pending.err
	case <-time.After(healthPatience):
		return fmt.Errorf("the classifier has answered nothing for %s", healthPatience)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// awaited reports whether a check is waiting.
func (h *health) awaited() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.pending != nil
}

// doubt notes a failure that may be the fault of one text.
func (h *health) doubt() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.answered = time.Time{}
}

// settle notes that the classifier has answered or, with an error, that it cannot. Only a change is logged.
func (h *health) settle(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case err != nil && !h.down:
		h.log(err.Error())
	case err == nil && h.down:
		h.log("the classifier answers again")
	}
	h.down = err != nil
	h.answered = time.Now()
	var outcome error
	if h.down {
		h.answered = time.Time{}
		outcome = errUnhealthy
	}
	if h.pending != nil {
		h.pending.err = outcome
		close(h.pending.done)
		h.pending = nil
	}
}
