package host

// This file keeps a plugin's crash or hang from harming any call but the one that causes it.
//
// Runs share a plugin's process, so its death fails all the calls under way, and nothing says which was
// at fault. Each is made again. A call that meets a second death moves its run to a process of its own,
// where other runs can neither harm it nor be harmed. Restarts are counted for each call, so a bad text
// uses up nobody else's.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/langkern/langkern/core/plugin"
)

const (
	// defaultMaxRestarts is the default of [Setting.MaxRestarts].
	defaultMaxRestarts = 5
	// sharedRestarts is how many of a call's restarts are those of the process that all runs share.
	sharedRestarts = 1
	// loadPatience is how many time-outs a component may take to load, or between reports of its progress.
	loadPatience = 5
	// longestPing bounds the wait to learn whether a service's plugin is itself stuck.
	longestPing = 10 * time.Second
)

// ErrCrashed is wrapped by the error for a call on which a plugin crashed each time, or hung.
var ErrCrashed = errors.New("stopped answering")

// hangError says that a plugin gave no answer in time, and has to be ended.
type hangError struct{ error }

func (e hangError) Unwrap() []error { return []error{e.error, ErrCrashed} }

func (s *Session) maxRestarts() int { return cmp.Or(s.MaxRestarts, defaultMaxRestarts) }

func (c *Component) crashError(dead *life) error {
	return fmt.Errorf("%s: plugin %s %w, and was restarted %d times%s",
		c, c.process.name, ErrCrashed, c.session.maxRestarts(), dead.output)
}

// supervised does some work on the component, and again if its plugin dies meanwhile.
func supervised[T any](
	ctx context.Context, c *Component, load bool, work func(*plugin.Remote, *life) (T, error),
) (out T, _ error) {
	s := c.session
	for restarts := 0; ; restarts++ {
		remote, now, err := c.attach(ctx, load)
		if err == nil {
			out, err = work(remote, now)
		}
		if err == nil || now == nil || ctx.Err() != nil {
			return out, s.host.redacted(err)
		}
		_, hung := errors.AsType[hangError](err)
		if !hung && !now.died(ctx, err) {
			return out, s.host.redacted(err)
		}
		// A plugin that makes one call at a time is also late for the calls that wait behind a stuck one.
		atFault := hung && !now.busyWithOthers(s)
		now.stop() // or a stuck one might go on using a core for ever
		switch {
		case atFault:
			return out, s.host.redacted(err)
		case restarts == s.maxRestarts():
			return out, c.crashError(now)
		case hung || restarts >= sharedRestarts:
			s.isolate(c.process)
		}
		now.logRestart()
	}
}

// attach returns the component as it is in a running plugin, loaded if that is wanted. With an error, it
// returns a life only if a call to that life failed.
func (c *Component) attach(ctx context.Context, load bool) (*plugin.Remote, *life, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.life == nil || c.life.ended() {
		if failed, err := c.open(ctx); err != nil {
			return nil, failed, err
		}
	}
	if load && !c.loaded {
		if err := c.load(ctx); err != nil {
			return nil, c.life, err
		}
	}
	return c.remote, c.life, nil
}

// open opens the component for the first time, or after its plugin has ended. The caller holds the lock.
func (c *Component) open(ctx context.Context) (failed *life, _ error) {
	// A solver's caller starts over after each restart, so no single call sees them all.
	losesState := c.life != nil && c.Kind == plugin.KindSolver
	if losesState && c.stateLosses == c.session.maxRestarts() {
		c.stateLosses = 0
		return nil, c.crashError(c.life)
	}
	if losesState && c.stateLosses >= sharedRestarts {
		c.session.isolate(c.process)
	}
	now, err := c.session.instanceOf(c.process).running(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c, err)
	}
	var remote *plugin.Remote
	err = now.within(ctx, c.session, startTimeout, func(ctx context.Context, _ func()) (err error) {
		remote, err = now.client.Open(ctx, c.request)
		return err
	})
	if errors.Is(err, errLate) {
		err = hangError{fmt.Errorf("%s did not open within %s%s", c, startTimeout, now.output)}
	}
	if err != nil {
		return now, err
	}
	c.remote = remote
	c.life = now
	c.loaded = false
	if losesState {
		c.stateLosses++
		return nil, ErrStateLost
	}
	return nil, nil
}

// load loads the component in its present life. The caller holds the lock.
func (c *Component) load(ctx context.Context) error {
	var revision plugin.Revision
	err := c.life.within(ctx, c.session, loadPatience*c.timeout, func(ctx context.Context, extend func()) (err error) {
		revision, err = c.remote.Load(ctx, func(p plugin.Progress) {
			extend()
			c.session.report(p)
		})
		return err
	})
	switch {
	case errors.Is(err, errLate):
		return hangError{fmt.Errorf("%s did not load within %d times its limits.timeout of %s%s",
			c, loadPatience, c.timeout, c.life.output)}
	case err != nil:
		return err
	case c.revision != nil && revision.Unreachable:
		revision.Fingerprint = c.revision.Fingerprint
	case c.revision != nil && weightsOf(*c.revision) != weightsOf(revision):
		return fmt.Errorf("%s loaded %q after its restart, and %q before", c, weightsOf(revision),
			weightsOf(*c.revision))
	}
	c.revision = &revision
	c.loaded = true
	return nil
}

// attempt makes one call, within the time limit.
func attempt[T any](ctx context.Context, c *Component, work call[T]) (T, error) {
	return supervised(ctx, c, true, func(remote *plugin.Remote, now *life) (T, error) {
		var out T
		err := now.within(ctx, c.session, c.timeout, func(ctx context.Context, _ func()) (err error) {
			out, err = work(ctx, remote)
			return err
		})
		switch {
		case err == nil || ctx.Err() != nil:
		case errors.Is(err, errLate):
			err = c.lateError(ctx, now)
		case !c.process.builtin && !errors.As(err, new(*plugin.TransientError)):
			err = fmt.Errorf("%w%s", err, now.output)
		}
		return out, err
	})
}

// lateError is the error for a call that ran out of time. A service may be asked again, and its plugin
// is ended only if that is stuck as well.
func (c *Component) lateError(ctx context.Context, now *life) error {
	message := fmt.Sprintf("%s gave no answer within %s (its limits.timeout)", c, c.timeout)
	if !c.traits.Service {
		return hangError{fmt.Errorf("%s%s", message, now.output)}
	}
	late := &plugin.TransientError{Message: message}
	if c.process.builtin || now.ping(ctx, min(c.timeout, longestPing)) == nil {
		return late
	}
	return hangError{late}
}
