package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/langkern/langkern/core/plugin"
)

// ErrStateLost says that a solver's plugin was restarted. It works again, but holds no points.
var ErrStateLost = errors.New("the solver was restarted, and has lost its points")

// Component is an open component. It outlives its plugin's process: after a crash it is opened again.
type Component struct {
	Kind plugin.Kind
	// Choice has the options with their defaults filled in.
	Choice Choice
	// Version is its plugin's, and so is SHA256, unless that is built in.
	Version, SHA256 string

	session          *Session
	process          *process
	request          plugin.OpenRequest
	controls         Controls
	timeout, backoff time.Duration
	traits           plugin.Traits

	mu sync.Mutex // guards all that follows
	// remote is open in life. loaded says that it has been loaded there.
	remote   *plugin.Remote
	life     *life
	loaded   bool
	revision *plugin.Revision
}

func (c *Component) String() string { return fmt.Sprintf("%s %s", c.Kind, c.Choice.Plugin) }

// Traits returns what the component can do.
func (c *Component) Traits() plugin.Traits { return c.traits }

// attach returns the component as it is in its plugin's present life, loaded if that is wanted.
func (c *Component) attach(ctx context.Context, load bool) (_ *plugin.Remote, now *life, _ error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if now = c.process.current(); now != c.life {
		opening, cancel := context.WithTimeout(ctx, startTimeout)
		defer cancel()
		remote, err := now.client.Open(opening, c.request)
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			err = fmt.Errorf("%s did not open within %s%s", c, startTimeout, c.process.output)
		}
		if err != nil {
			return nil, now, err
		}
		again := c.life != nil
		if c.remote, c.life, c.loaded = remote, now, false; again && c.Kind == plugin.KindSolver {
			return nil, now, ErrStateLost
		}
	}
	if load && !c.loaded {
		revision, err := c.load(ctx)
		if err != nil {
			return nil, now, err
		}
		if c.revision != nil && c.revision.ID != revision.ID {
			return nil, now, fmt.Errorf("%s loaded %q after its restart, and %q before", c, revision.ID, c.revision.ID)
		}
		c.revision, c.loaded = &revision, true
	}
	return c.remote, now, nil
}

// loadPatience is how many time-outs a component may take to load, or between reports of its progress.
const loadPatience = 5

func (c *Component) load(ctx context.Context) (plugin.Revision, error) {
	if c.timeout == 0 {
		return c.remote.Load(ctx, c.session.report)
	}
	timed, cancel := context.WithCancel(ctx)
	defer cancel()
	stall := time.AfterFunc(loadPatience*c.timeout, cancel)
	defer stall.Stop()
	revision, err := c.remote.Load(timed, func(p plugin.Progress) {
		stall.Reset(loadPatience * c.timeout)
		c.session.report(p)
	})
	if err != nil && timed.Err() != nil && ctx.Err() == nil {
		err = fmt.Errorf("%s did not load within %d times its limits.timeout of %s%s", c, loadPatience, c.timeout, c.process.output)
	}
	return revision, err
}

// supervised does some work on the component, and again if its plugin dies meanwhile.
func supervised[T any](ctx context.Context, c *Component, load bool, work func(*plugin.Remote, *life) (T, error)) (out T, _ error) {
	for h := c.session.host; ; {
		remote, now, err := c.attach(ctx, load)
		if err == nil {
			out, err = work(remote, now)
		}
		if err == nil || ctx.Err() != nil || !now.died(err) {
			return out, h.redacted(err)
		}
		if err := h.revive(ctx, c.process, now); err != nil {
			return out, fmt.Errorf("%s: %w", c, err)
		}
	}
}

// attempt makes one call, within the time limit.
func attempt[T any](ctx context.Context, c *Component, work func(context.Context, *plugin.Remote) (T, error)) (T, error) {
	return supervised(ctx, c, true, func(remote *plugin.Remote, now *life) (T, error) {
		timed, cancel := context.WithCancel(ctx)
		defer cancel()
		if c.timeout > 0 {
			defer time.AfterFunc(c.timeout, cancel).Stop()
		}
		out, err := work(timed, remote)
		late := fmt.Sprintf("%s gave no answer within %s (its limits.timeout)", c, c.timeout)
		switch {
		case err == nil || ctx.Err() != nil:
		case timed.Err() != nil && c.traits.Service:
			err = &plugin.TransientError{Message: late}
		case timed.Err() != nil:
			now.stop() // or it might go on using a core for ever
			err = fmt.Errorf("%s%s", late, c.process.output)
		case !c.process.builtin && !errors.As(err, new(*plugin.TransientError)):
			err = fmt.Errorf("%w%s", err, c.process.output)
		}
		return out, err
	})
}

// blameless names the component in place of an option. Only while a spec is checked can an option
// be traced to its line, and passed on through another plugin it would be taken for that one's.
func (c *Component) blameless(err error) error {
	if option, ok := errors.AsType[*plugin.OptionError](err); ok {
		return fmt.Errorf("%s: %s", c, option.Error())
	}
	return err
}

// Load implements [plugin.Loader]. It does the work once, and reports to the session.
func (c *Component) Load(ctx context.Context, _ func(plugin.Progress)) (plugin.Revision, error) {
	if c.rehearses() {
		return plugin.Revision{}, nil
	}
	if c.replays() {
		return c.recallRevision(ctx)
	}
	if _, err := supervised(ctx, c, true, func(*plugin.Remote, *life) (any, error) { return nil, nil }); err != nil && !errors.Is(err, ErrStateLost) {
		return plugin.Revision{}, err
	}
	return c.Revision(), nil
}

// Revision returns what the component loaded, which is nothing before Load.
func (c *Component) Revision() plugin.Revision {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.revision == nil {
		return plugin.Revision{}
	}
	return *c.revision
}

// OnEnd implements [plugin.Scoped].
func (c *Component) OnEnd(f func()) {
	c.session.mu.Lock()
	defer c.session.mu.Unlock()
	c.session.ending = append(c.session.ending, f)
}

// release closes the component, if its plugin still has it.
func (c *Component) release(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.life == nil || c.life.exited() {
		return nil
	}
	return c.session.host.redacted(c.remote.Release(ctx))
}

// Pinned returns the choice that opens this loaded component again, with the same weights and state.
func (c *Component) Pinned() (choice Choice, err error) {
	choice = c.Choice
	if choice.Options, err = overlay([]json.RawMessage{choice.Options, c.Revision().Pin}); err != nil {
		err = fmt.Errorf("%s reported options that are no JSON object: %w", c, err)
	}
	return choice, err
}

// Fitted returns the embedder or kernel fitted to the points: itself, if it has nothing to fit.
func (c *Component) Fitted(ctx context.Context, points []plugin.Point) (*Component, error) {
	if !c.traits.Fits {
		return c, nil
	}
	state, err := c.Fit(ctx, points)
	if err != nil {
		return nil, err
	}
	return c.WithState(ctx, state)
}

// WithState returns the component as it was when fitting it gave that state.
func (c *Component) WithState(ctx context.Context, state []byte) (*Component, error) {
	if !c.traits.Fits {
		return c, nil
	}
	choice := c.Choice
	choice.State = state
	return c.session.Ready(ctx, c.Kind, choice)
}
