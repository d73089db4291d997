package host

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/langkern/langkern/core/plugin"
)

// Choice is a component by name, with its options as a JSON object and its fitted state, if any.
type Choice struct {
	Plugin  string          `json:"plugin"`
	Options json.RawMessage `json:"options"`
	State   []byte          `json:"state,omitempty"`
}

// Setting is what the components of one run share.
type Setting struct {
	Task   plugin.Task
	Models map[string]Choice
	Log    zerolog.Logger
	// Progress, if set, is told of downloads.
	Progress func(plugin.Progress)
	// Meter, if set, watches the calls that are not answered from the cache.
	Meter Meter
	// MaxRestarts is how often a plugin is restarted for one call, before the call fails. 0 means five.
	MaxRestarts int
}

// Meter keeps a run's accounts.
type Meter interface {
	// Allow is asked before each call, and its error is that call's.
	Allow() error
	// Charge is told what a call used.
	Charge(Usage) error
}

// Usage is what a run asked of models and embedders. A call is one prompt or one text, however
// they were batched. Tokens counts those of cached calls too, and Dollars does not.
type Usage struct {
	Calls       int     `json:"calls"`
	Tokens      int     `json:"tokens"`
	Dollars     float64 `json:"dollars"`
	CachedCalls int     `json:"cached_calls"`
	// EstimatedCalls counts the calls, cached or not, whose tokens the service did not report, and that are
	// estimated from above. A call that failed, but may have been paid for, is one of them.
	EstimatedCalls int `json:"estimated_calls,omitempty"`
	// UnpricedCalls counts the calls to services with no price. If there are any, Dollars may be too low.
	UnpricedCalls int `json:"unpriced_calls,omitempty"`
}

// Add returns the sum.
func (u Usage) Add(v Usage) Usage {
	u.Calls += v.Calls
	u.Tokens += v.Tokens
	u.Dollars += v.Dollars
	u.CachedCalls += v.CachedCalls
	u.EstimatedCalls += v.EstimatedCalls
	u.UnpricedCalls += v.UnpricedCalls
	return u
}

// Session holds the components of one run.
type Session struct {
	Setting
	host  *Host
	scope string

	mu     sync.Mutex
	opened []*Component
	loaded map[*Component]bool
	models map[string]*Component
	usage  Usage
	// instances has the copies of plugins that serve this session alone.
	instances map[*process]*instance
	// closed says that the session may start no more of them.
	closed bool
	// ending has what to do when the session closes.
	ending []func()
	// rehearsing says that calls are answered with stand-ins.
	rehearsing bool
}

// Session begins a run. Nothing is opened until it is asked for.
func (h *Host) Session(setting Setting) *Session {
	s := &Session{Setting: setting, host: h, loaded: map[*Component]bool{}, models: map[string]*Component{}}
	s.instances = map[*process]*instance{}
	h.register(s)
	return s
}

// Close closes the session's components.
func (s *Session) Close(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	for _, c := range slices.Backward(s.Components()) {
		if err := c.release(ctx); err != nil {
			s.Log.Warn().Err(err).Msg("closing a component")
		}
	}
	s.stopInstances()
	s.mu.Lock()
	ending := s.ending
	s.mu.Unlock()
	for _, end := range ending {
		end()
	}
	s.host.mu.Lock()
	defer s.host.mu.Unlock()
	delete(s.host.sessions, s.scope)
}

// isolate gives the session a copy of a plugin to itself. A component moves there when its present life ends.
func (s *Session) isolate(p *process) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.instances[p] == nil && !s.closed {
		s.instances[p] = s.host.newInstance(p)
	}
}

// instanceOf returns the copy of a plugin that the session opens components in.
func (s *Session) instanceOf(p *process) *instance {
	s.mu.Lock()
	defer s.mu.Unlock()
	return cmp.Or(s.instances[p], p.shared)
}

func (s *Session) stopInstances() {
	s.mu.Lock()
	s.closed = true
	instances := slices.Collect(maps.Values(s.instances))
	s.mu.Unlock()
	for _, in := range instances {
		in.stop()
	}
}

// Open opens a component, which checks its options but loads nothing.
func (s *Session) Open(ctx context.Context, kind plugin.Kind, choice Choice) (*Component, error) {
	controls, err := choice.Controls()
	if err != nil {
		return nil, err
	}
	p, description, err := s.host.find(ctx, kind, choice.Plugin, controls)
	if err != nil {
		return nil, err
	}
	c := &Component{Kind: kind, Choice: choice, Version: p.version, SHA256: p.sha256, session: s, process: p, controls: controls}
	c.request = plugin.OpenRequest{Kind: kind, Name: choice.Plugin, Scope: s.scope, Env: plugin.Env{Task: s.Task, State: choice.State}}
	if kind != plugin.KindProposer {
		c.request.Env.Task.Prior = plugin.Prior{} // no other kind needs the prompts, which may be many
	}
	if c.request.Options, err = overlay([]json.RawMessage{choice.Options}, ControlKeys()...); err != nil {
		return nil, err
	}
	if c.request.Env.Vars, err = s.host.variables(description, c.request.Options); err != nil {
		return nil, err
	}
	remote, err := supervised(ctx, c, false, func(r *plugin.Remote, _ *life) (*plugin.Remote, error) { return r, nil })
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	s.opened = append(s.opened, c)
	s.mu.Unlock()

	var timeout time.Duration
	if c.traits = remote.Traits(); c.traits.Service || !p.builtin {
		timeout = defaultTimeout
	}
	var errs [3]error
	c.timeout, errs[0] = duration("timeout", controls.Limits.Timeout, timeout)
	c.backoff, errs[1] = duration("backoff", controls.Limits.Backoff, defaultBackoff)
	c.Choice.Options, errs[2] = overlay([]json.RawMessage{choice.Options, remote.Options()})
	return c, cmp.Or(errs[:]...)
}

// Model returns an entry of the spec's models, opening it the first time.
func (s *Session) Model(ctx context.Context, name string) (*Component, error) {
	choice, ok := s.Models[name]
	if !ok {
		return nil, plugin.Invalid("model", "models has no entry %q; the choices are: %s", name, strings.Join(slices.Sorted(maps.Keys(s.Models)), ", "))
	}
	if c := s.OpenModels()[name]; c != nil {
		return c, nil
	}
	c, err := s.Open(ctx, plugin.KindModel, choice)
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.models[name] = c
	}
	return c, err
}

// OpenModels returns the entries of the spec's models that have been asked for.
func (s *Session) OpenModels() map[string]*Component {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.models)
}

// Components returns all that is open. A component comes after those that it opened.
func (s *Session) Components() []*Component {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.opened)
}

// CallsService reports whether any open component sends its calls to a server.
func (s *Session) CallsService() bool {
	return slices.ContainsFunc(s.Components(), func(c *Component) bool { return c.traits.Service })
}

// Ready opens a component, and loads it with whatever else is not yet loaded.
func (s *Session) Ready(ctx context.Context, kind plugin.Kind, choice Choice) (*Component, error) {
	c, err := s.Open(ctx, kind, choice)
	if err == nil {
		_, err = s.Load(ctx)
	}
	return c, err
}

// Load loads every open component that is not yet loaded. On an error it also returns the one at fault.
func (s *Session) Load(ctx context.Context) (*Component, error) {
	for _, c := range s.Components() {
		s.mu.Lock()
		done := s.loaded[c]
		s.loaded[c] = true
		s.mu.Unlock()
		if done {
			continue
		}
		_, err := c.Load(ctx, nil)
		if err == nil {
			err = c.recordRevision(ctx)
		}
		if err != nil {
			return c, err
		}
	}
	return nil, nil
}

// Usage returns what has been used so far.
func (s *Session) Usage() Usage {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.usage
}

func (s *Session) spend(u Usage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.usage = s.usage.Add(u)
}

// SetUsage makes the count go on from u.
func (s *Session) SetUsage(u Usage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.usage = u
}

func (s *Session) report(p plugin.Progress) {
	if s.Progress != nil {
		s.Progress(p)
	}
}
