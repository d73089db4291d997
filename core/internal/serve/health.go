package serve

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// healthTimeout is how long a health check waits for the classifier to answer anything.
const healthTimeout = 5 * time.Second

var errUnhealthy = errors.New("the classifier cannot answer; the server's log says why")

// health tracks whether the classifier answers. An answer to any client shows that it does. If there is none, a health
// check has the worker classify a text of its own.
type health struct {
	// maxAge is how long an answer counts as proof, unless something has failed since.
	maxAge     time.Duration
	wakeWorker func()
	log        func(string)

	mu sync.Mutex
	// pending is what the health checks are waiting for. It is nil if none is waiting.
	pending *healthResult
	// lastAnswer is the zero time after a failure.
	lastAnswer time.Time
	down       bool
}

// healthResult is shared by all the checks that wait at one time. Its err is set before done is closed.
type healthResult struct {
	done chan struct{}
	err  error
}

// check returns nil if the classifier answers. Its error is safe to show to any client.
func (h *health) check(ctx context.Context) error {
	result := h.requestResult()
	if result == nil {
		return nil
	}

	h.wakeWorker()
	select {
	case <-result.done:
		return result.err
	case <-time.After(healthTimeout):
		return fmt.Errorf("the classifier has answered nothing for %s", healthTimeout)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// requestResult returns the result to wait for, or nil if a recent answer makes that needless.
func (h *health) requestResult() *healthResult {
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Since(h.lastAnswer) < h.maxAge {
		return nil
	}
	if h.pending == nil {
		h.pending = &healthResult{done: make(chan struct{})}
	}
	return h.pending
}

func (h *health) hasPendingCheck() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.pending != nil
}

// markUnknown records a failure that may be the fault of one text. The next check cannot rely on an earlier answer.
func (h *health) markUnknown() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.lastAnswer = time.Time{}
}

// markUp records that the classifier has answered.
func (h *health) markUp() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.down {
		h.log("the classifier answers again")
	}
	h.down = false
	h.lastAnswer = time.Now()
	h.answerPending(nil)
}

// markDown records that the classifier cannot answer at all. It logs the reason only for the first failure in a row.
func (h *health) markDown(reason error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.down {
		h.log("the classifier cannot answer: " + reason.Error())
	}
	h.down = true
	h.lastAnswer = time.Time{}
	h.answerPending(errUnhealthy)
}

// answerPending ends the wait of all the checks. The caller holds the lock.
func (h *health) answerPending(err error) {
	if h.pending != nil {
		h.pending.err = err
		close(h.pending.done)
		h.pending = nil
	}
}
