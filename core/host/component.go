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
	keys             keyspace

	mu sync.Mutex // guards all that follows
	// remote is open in life. loaded says that it has been loaded there.
	remote   *plugin.Remote
	life     *life
	loaded   bool
	revision *plugin.Revision
	// stateLosses counts how often a solver has lost its points since it last solved something.
	stateLosses int
}

func (c *Component) String() string { return fmt.Sprintf("%s %s", c.Kind, c.Choice.Plugin) }

// Traits returns what the component can do.
func (c *Component) Traits() plugin.Traits { return c.traits }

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
	if c.life == nil || c.life.ended() {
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
