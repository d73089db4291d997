package host

import (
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
}

// Usage is what a run asked of models and embedders. A call is one prompt or one text, however
// they were batched.
type Usage struct {
	Calls       int     `json:"calls"`
	Tokens      int     `json:"tokens"`
	Dollars     float64 `json:"dollars"`
	CachedCalls int     `json:"cached_calls"`
}

// Session holds the components of one run.
type Session struct {
	Setting
	host  *Host
	scope string

	mu     sync.Mutex
	opened []*Component
	models map[string]*Component
	usage  Usage
}

// Session begins a run. Nothing is opened until it is asked for.
func (h *Host) Session(setting Setting) *Session {
	s := &Session{Setting: setting, host: h, models: map[string]*Component{}}
	h.register(s)
	return s
}

// Close closes the session's components.
func (s *Session) Close(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	for _, c := range slices.Backward(s.Components()) {
		if err := c.Release(ctx); err != nil {
			s.Log.Warn().Err(err).Msg("closing a component")
		}
	}
	s.host.mu.Lock()
	defer s.host.mu.Unlock()
	delete(s.host.sessions, s.scope)
}

// Open opens a component, which checks its options but loads nothing.
func (s *Session) Open(ctx context.Context, kind plugin.Kind, choice Choice) (*Component, error) {
	p, description, err := s.host.find(ctx, kind, choice.Plugin)
	if err != nil {
		return nil, err
	}
	env := plugin.Env{Task: s.Task, State: choice.State, Vars: map[string]string{}}
	if kind != plugin.KindProposer {
		env.Task.Prior = plugin.Prior{} // no other kind needs the prompts, which may be many
	}
	for _, name := range description.Env {
		if value := s.host.config.Getenv(name); value != "" {
			env.Vars[name] = value
		}
	}
	remote, err := p.client.Open(ctx, plugin.OpenRequest{Kind: kind, Name: choice.Plugin, Options: choice.Options, Scope: s.scope, Env: env})
	if err != nil {
		return nil, err
	}
	choice.Options = remote.Options()
	c := &Component{Remote: remote, Kind: kind, Choice: choice, Version: p.version, session: s}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opened = append(s.opened, c)
	return c, nil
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
		if _, err := c.Load(ctx, s.Progress); err != nil {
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

func spend[T any](s *Session, results []T, tokens func(T) int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range results {
		s.usage.Calls++
		s.usage.Tokens += tokens(r)
	}
}
