package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/langkern/langkern/core/plugin"
)

const (
	// longestBackoff bounds our own wait between tries, as a multiple of the first.
	longestBackoff = 128
	// longestWait is the most that a service may ask for. More is a spent quota in all but name.
	longestWait = 10 * time.Minute
)

// retried makes a call until it succeeds, fails for good, or has used its retries. Each try goes
// through the gate, if there is one.
func retried[T any](ctx context.Context, c *Component, g *gate, work func(context.Context, *plugin.Remote) (T, error)) (out T, _ error) {
	retries := defaultRetries
	if c.controls.Limits.Retries != nil {
		retries = *c.controls.Limits.Retries
	}
	for tries, backoff := 1, c.backoff; ; tries, backoff = tries+1, min(2*backoff, longestBackoff*c.backoff) {
		leave, err := g.enter(ctx)
		if err != nil {
			return out, err
		}
		out, err = attempt(ctx, c, work)
		transient, again := errors.AsType[*plugin.TransientError](err)
		if again && transient.After <= longestWait {
			g.hold(transient.After)
		}
		// What is returned is no longer transient, so that no caller tries all this again.
		switch leave(); {
		case !again:
			return out, err
		case transient.After > longestWait:
			return out, fmt.Errorf("%s; it asks us to wait %s, which is too long", transient.Message, transient.After)
		case tries > retries:
			return out, fmt.Errorf("%s; gave up after %d tries", transient.Message, tries)
		}
		wait := transient.After + rand.N(backoff)
		c.session.Log.Warn().Err(err).Int("try", tries).Dur("wait_ms", wait).Msg("trying again")
		if err := sleep(ctx, wait); err != nil {
			return out, err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(d):
		}
	}
	return ctx.Err()
}

// gate limits the calls to one model, from all runs together. A nil gate lets everything through.
type gate struct {
	slots            chan struct{}
	requests, tokens *rate.Limiter

	mu        sync.Mutex
	notBefore time.Time
}

func (h *Host) gate(c *Component) *gate {
	h.mu.Lock()
	defer h.mu.Unlock()
	key := c.String() + string(c.Choice.Options)
	if h.gates[key] == nil {
		limits, concurrency := c.controls.Limits, 1
		if c.traits.Service {
			concurrency = defaultConcurrency
		}
		g := &gate{slots: make(chan struct{}, cmp.Or(limits.Concurrency, concurrency)), requests: rate.NewLimiter(rate.Inf, 1), tokens: rate.NewLimiter(rate.Inf, 1)}
		if limits.RequestsPerMinute > 0 {
			g.requests.SetLimit(rate.Limit(limits.RequestsPerMinute / 60))
		}
		if limits.TokensPerMinute > 0 {
			g.tokens = rate.NewLimiter(rate.Limit(limits.TokensPerMinute)/60, max(1, limits.TokensPerMinute/60))
		}
		h.gates[key] = g
	}
	return h.gates[key]
}

func (g *gate) enter(ctx context.Context) (leave func(), err error) {
	if g == nil {
		return func() {}, nil
	}
	select {
	case g.slots <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	g.mu.Lock()
	wait := time.Until(g.notBefore)
	g.mu.Unlock()
	if err := cmp.Or(sleep(ctx, wait), g.tokens.Wait(ctx), g.requests.Wait(ctx)); err != nil {
		<-g.slots
		return nil, err
	}
	return func() { <-g.slots }, nil
}

// hold keeps every caller waiting for as long as a service has asked one to.
func (g *gate) hold(d time.Duration) {
	if g != nil {
		g.mu.Lock()
		defer g.mu.Unlock()
		if until := time.Now().Add(d); until.After(g.notBefore) {
			g.notBefore = until
		}
	}
}

// charge counts tokens once they are known, so that later calls wait them off.
func (g *gate) charge(tokens int) {
	for burst := g.tokens.Burst(); tokens > 0 && g.tokens.Limit() != rate.Inf; tokens -= burst {
		g.tokens.ReserveN(time.Now(), min(tokens, burst))
	}
}
