package host

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/rs/zerolog"

	"github.com/langkern/langkern/internal/contract"
)

const (
	// maxBackoffFactor bounds our own wait between tries, as a multiple of the first backoff.
	maxBackoffFactor = 128
	// longestRetryAfter is the longest wait that a service may ask for. A longer one means that a quota is spent.
	longestRetryAfter = 10 * time.Minute
)

// retrier repeats the calls that fail with a [contract.TransientError], with exponential backoff and jitter.
type retrier struct {
	retries int
	// backoff is the longest wait before the first retry. It doubles for each later one.
	backoff time.Duration
	log     zerolog.Logger
}

// do makes a call until it succeeds, fails for good, or has used its retries. Each try waits for the limiter,
// which may be nil. The error that do returns is never transient, so that no caller repeats all this.
func (r retrier) do(ctx context.Context, limiter *limiter, call func() error) error {
	backoff := r.backoff
	for tries := 1; ; tries++ {
		if err := limiter.acquire(ctx); err != nil {
			return err
		}
		err := call()
		transient, isTransient := errors.AsType[*contract.TransientError](err)
		// The pause begins before the slot is released, so that the next caller sees it.
		if isTransient && transient.After <= longestRetryAfter {
			limiter.pause(transient.After)
		}
		limiter.release()

		switch {
		case !isTransient:
			return err
		case transient.After > longestRetryAfter:
			return fmt.Errorf("%s; it asks us to wait %s, which is too long", transient.Message, transient.After)
		case tries > r.retries:
			return fmt.Errorf("%s; gave up after %d tries", transient.Message, tries)
		}

		wait := transient.After + rand.N(backoff)
		r.log.Warn().Err(err).Int("try", tries).Dur("wait_ms", wait).Msg("trying again")
		if err := sleep(ctx, wait); err != nil {
			return err
		}
		backoff = min(2*backoff, maxBackoffFactor*r.backoff)
	}
}

// sleep waits for some time, or until the context is cancelled. It returns the context's error.
func sleep(ctx context.Context, wait time.Duration) error {
	if wait > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
	}
	return ctx.Err()
}
