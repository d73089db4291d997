package host

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

// expectWait makes a call that takes no time, and checks how long the limiter held it back.
func expectWait(t *testing.T, l *limiter, want time.Duration) {
	t.Helper()
	began := time.Now()
	check.OK(t, l.acquire(t.Context()))
	l.release()
	if got := time.Since(began).Round(time.Millisecond); got != want {
		t.Errorf("the call waited %s, want %s", got, want)
	}
}

func TestConcurrencyBoundsTheCallsUnderWay(t *testing.T) {
	for _, c := range []struct {
		limits  Limits
		service bool
		// want is how long 8 calls of a second each take.
		want time.Duration
	}{
		{Limits{}, false, 8 * time.Second},
		{Limits{}, true, 2 * time.Second},
		{Limits{Concurrency: 2}, true, 4 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			l := newLimiter(c.limits, c.service)
			began := time.Now()
			var calls sync.WaitGroup
			for range 8 {
				calls.Go(func() {
					_ = retrier{}.do(t.Context(), l, func() error { return sleep(t.Context(), time.Second) })
				})
			}
			calls.Wait()
			if got := time.Since(began); got != c.want {
				t.Errorf("with %+v and service %t the calls took %s, want %s", c.limits, c.service, got, c.want)
			}
		})
	}
}

func TestRequestsAreSpacedEvenly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLimiter(Limits{RequestsPerMinute: 30}, true)
		expectWait(t, l, 0)
		expectWait(t, l, 2*time.Second)
		expectWait(t, l, 2*time.Second)
	})
}

func TestACallsTokensDelayTheNextCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// At 10 tokens a second, the first 10 are free. The other 90 take 9 seconds.
		l := newLimiter(Limits{TokensPerMinute: 600}, true)
		l.addTokens(100)
		// A call also needs one token to begin.
		expectWait(t, l, 9100*time.Millisecond)
	})
}

func TestAServicesRequestToWaitHoldsBackOtherCallers(t *testing.T) {
	for asked, want := range map[time.Duration]time.Duration{time.Minute: time.Minute, time.Hour: 0} {
		synctest.Test(t, func(t *testing.T) {
			l := newLimiter(Limits{}, true)
			_ = retrier{}.do(t.Context(), l, func() error { return &contract.TransientError{After: asked} })
			expectWait(t, l, want)
		})
	}
}

func TestComponentsShareALimiterOnlyIfTheirOptionsAreTheSame(t *testing.T) {
	var table limiterTable
	limiterOf := func(options string) *limiter {
		return table.get(builtinDefinition(contract.KindModel, "m", "", options))
	}
	first := limiterOf(`{"model":"a"}`)
	if limiterOf(`{"model":"a"}`) != first {
		t.Error("one model has two limiters")
	}
	if limiterOf(`{"model":"b"}`) == first {
		t.Error("two models share a limiter")
	}
}
