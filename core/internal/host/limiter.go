package host

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// limiterTable holds a limiter for each model and embedder, which all sessions share. The zero value is empty.
type limiterTable struct {
	mu       sync.Mutex
	limiters map[string]*limiter
}

// get returns the limiter of all the components that have this kind, name and options.
func (t *limiterTable) get(def *definition) *limiter {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.limiters == nil {
		t.limiters = map[string]*limiter{}
	}
	key := def.String() + string(def.choice.Options)
	if t.limiters[key] == nil {
		t.limiters[key] = newLimiter(def.controls.Limits, def.traits.Service)
	}
	return t.limiters[key]
}

// limiter bounds how many calls are under way, and how many requests and tokens there are in a minute.
// With a nil limiter, acquire, release and pause do nothing.
type limiter struct {
	// slots has an element for each call that is under way.
	slots            chan struct{}
	requests, tokens *rate.Limiter

	mu          sync.Mutex
	pausedUntil time.Time
}

func newLimiter(limits Limits, service bool) *limiter {
	l := &limiter{
		slots:    make(chan struct{}, limits.concurrency(service)),
		requests: rate.NewLimiter(rate.Inf, 1),
		tokens:   rate.NewLimiter(rate.Inf, 1),
	}
	if limits.RequestsPerMinute > 0 {
		l.requests.SetLimit(rate.Limit(limits.RequestsPerMinute / 60))
	}
	if limits.TokensPerMinute > 0 {
		burst := max(1, limits.TokensPerMinute/60) // one second's worth
		l.tokens = rate.NewLimiter(rate.Limit(limits.TokensPerMinute)/60, burst)
	}
	return l
}

// concurrency is how many calls may be under way at once.
func (l *limiter) concurrency() int { return cap(l.slots) }

// acquire waits until a call may begin. Unless it fails, the caller must call release.
func (l *limiter) acquire(ctx context.Context) error {
	if l == nil {
		return nil
	}
	select {
	case l.slots <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := l.waitForRates(ctx); err != nil {
		l.release()
		return err
	}
	return nil
}

func (l *limiter) waitForRates(ctx context.Context) error {
	l.mu.Lock()
	pause := time.Until(l.pausedUntil)
	l.mu.Unlock()

	if err := sleep(ctx, pause); err != nil {
		return err
	}
	if err := l.tokens.Wait(ctx); err != nil {
		return err
	}
	return l.requests.Wait(ctx)
}

// release ends a call.
func (l *limiter) release() {
	if l != nil {
		<-l.slots
	}
}

// pause keeps every caller waiting for as long as a service has asked one of them to.
func (l *limiter) pause(wait time.Duration) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if until := time.Now().Add(wait); until.After(l.pausedUntil) {
		l.pausedUntil = until
	}
}

// addTokens counts the tokens of a call that has been made. They are known only afterwards, so it is the later
// calls that wait.
func (l *limiter) addTokens(tokens int) {
	if l.tokens.Limit() == rate.Inf {
		return
	}
	// One reservation can take no more than the burst.
	burst := l.tokens.Burst()
	for ; tokens > 0; tokens -= burst {
		l.tokens.ReserveN(time.Now(), min(tokens, burst))
	}
}
