package host

// The tests of retries and limits run under synctest, whose clock is exact and takes no real time.

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

func TestOnlyATransientErrorIsRetried(t *testing.T) {
	busy := &contract.TransientError{Message: "busy"}
	spent := &contract.TransientError{Message: "quota", After: time.Hour}
	for _, c := range []struct {
		name string
		// results are those of each try, and every one must be used.
		results []error
		wantErr string
	}{
		{"success", []error{nil}, ""},
		{"a final error", []error{errors.New("bad key")}, "bad key"},
		{"success at the last try", []error{busy, busy, nil}, ""},
		{"no success", []error{busy, busy, busy}, "busy; gave up after 3 tries"},
		{"a spent quota", []error{spent}, "quota; it asks us to wait 1h0m0s, which is too long"},
	} {
		t.Run(c.name, func(t *testing.T) {
			tries := 0
			err := retrier{retries: 2, backoff: time.Nanosecond}.do(t.Context(), nil, func() error {
				tries++
				return c.results[min(tries, len(c.results))-1]
			})

			if tries != len(c.results) {
				t.Errorf("there were %d tries, want %d", tries, len(c.results))
			}
			if c.wantErr == "" {
				check.OK(t, err)
			} else {
				check.Fails(t, err, c.wantErr)
			}
			if _, transient := errors.AsType[*contract.TransientError](err); transient {
				t.Errorf("the error %v is transient, so a caller would retry it again", err)
			}
		})
	}
}

func TestARetryWaitsAsLongAsTheServiceAsksAndAtMostTheBackoffMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const asked = time.Minute
		var times []time.Time
		_ = retrier{retries: 12, backoff: time.Second}.do(t.Context(), nil, func() error {
			times = append(times, time.Now())
			return &contract.TransientError{After: asked}
		})

		for i := range len(times) - 1 {
			jitter := times[i+1].Sub(times[i]) - asked
			backoff := min(time.Second<<i, maxBackoffFactor*time.Second)
			if jitter < 0 {
				t.Errorf("retry %d came %s too early", i+1, -jitter)
			}
			if jitter >= backoff {
				t.Errorf("retry %d waited %s more than was asked, want under %s", i+1, jitter, backoff)
			}
		}
	})
}

func TestAWaitForARetryCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := retrier{retries: 1, backoff: time.Second}.do(ctx, nil, func() error {
		cancel()
		return &contract.TransientError{After: time.Minute}
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got the error %v, want a cancellation", err)
	}
}
