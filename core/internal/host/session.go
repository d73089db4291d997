package host

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/internal/contract"
)

// SessionConfig holds what the components of one run share. A component copies what it needs when it is opened,
// so a later change does not reach it.
type SessionConfig struct {
	Task contract.Task
	// Models are the entries of the spec's models, which components ask for by name.
	Models map[string]component.Choice
	Log    zerolog.Logger
	// Progress, if it is set, is told of downloads.
	Progress func(contract.Progress)
	// Meter, if it is set, sees each call to a model, an embedder or a judge that is not answered from the cache. It
	// does not see the calls to a free embedder or judge with no revision, such as a bag of words.
	Meter Meter
	// MaxRestarts is how often a plugin is restarted for one call, before the call fails. 0 means five.
	MaxRestarts int
}

// Meter holds a run to its budget.
type Meter interface {
	// Allow is asked before each call. If it returns an error, the call is not made, and fails with that error.
	Allow() error
	// Charge is told what a call used.
	Charge(component.Usage) error
}

// Session holds the components of one run. It is safe for concurrent use.
type Session struct {
	SessionConfig
	host *Host
	// scope identifies the session in the calls that plugins make back to the host.
	scope string
	// dryRun says that models and embedders are answered with placeholders.
	dryRun    bool
	usage     usageTotal
	isolation isolation

	mu     sync.Mutex // guards all that follows
	opened []*Component
	// loadBegun has the components that Load has taken on, so that each is loaded only once.
	loadBegun map[*Component]bool
	models    map[string]*Component
	onClose   []func()
}

// Session begins a run. Nothing is opened until it is asked for.
func (h *Host) Session(config SessionConfig) *Session {
	s := &Session{
		SessionConfig: config,
		host:          h,
		loadBegun:     map[*Component]bool{},
		models:        map[string]*Component{},
	}
	h.sessions.add(s)
	return s
}

// closeTimeout is the time that plugins have, in all, to close a session's components.
const closeTimeout = 2 * time.Second

// Close closes the session's components, even if the context has been cancelled.
func (s *Session) Close(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTimeout)
	defer cancel()
	for _, c := range slices.Backward(s.Components()) {
		if err := c.supervisor.release(ctx); err != nil {
			s.Log.Warn().Err(err).Msg("closing a component")
		}
	}
	s.isolation.stop()

	s.mu.Lock()
	onClose := s.onClose
	s.mu.Unlock()
	for _, cleanUp := range onClose {
		cleanUp()
	}
	s.host.sessions.remove(s)
}

// afterClose has cleanUp called when the session closes.
func (s *Session) afterClose(cleanUp func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.onClose = append(s.onClose, cleanUp)
}

// Open opens a component. That checks its options, but loads nothing.
func (s *Session) Open(ctx context.Context, kind contract.Kind, choice component.Choice) (*Component, error) {
	c, err := s.newComponent(ctx, kind, choice)
	if err != nil {
		return nil, err
	}
	remote, err := c.supervisor.open(ctx)
	if err != nil {
		return nil, err
	}
	err = c.configure(remote)

	// The plugin now holds the component, so Close must release it even if its limits are wrong.
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opened = append(s.opened, c)
	return c, err
}

// OpenAndLoad opens a component, and then loads every component that is not yet loaded.
func (s *Session) OpenAndLoad(ctx context.Context, kind contract.Kind, choice component.Choice) (*Component, error) {
	c, err := s.Open(ctx, kind, choice)
	if err != nil {
		return c, err
	}
	_, err = s.Load(ctx)
	return c, err
}

// Load loads every open component that is not yet loaded. With an error, it returns the component that failed.
func (s *Session) Load(ctx context.Context) (*Component, error) {
	for _, c := range s.Components() {
		if !s.beginLoad(c) {
			continue
		}
		if _, err := c.Load(ctx, nil); err != nil {
			return c, err
		}
		if c.pipeline == nil {
			continue
		}
		if err := c.pipeline.cache.recordRevision(ctx); err != nil {
			return c, err
		}
	}
	return nil, nil
}

// beginLoad reports whether the caller is the first to load the component.
func (s *Session) beginLoad(c *Component) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.loadBegun[c] {
		return false
	}
	s.loadBegun[c] = true
	return true
}

// Model returns an entry of the spec's models, and opens it the first time.
func (s *Session) Model(ctx context.Context, name string) (*Component, error) {
	choice, exists := s.Models[name]
	if !exists {
		names := strings.Join(slices.Sorted(maps.Keys(s.Models)), ", ")
		return nil, contract.Invalid("model", "models has no entry %q; the choices are: %s", name, names)
	}
	if c := s.OpenModels()[name]; c != nil {
		return c, nil
	}

	c, err := s.Open(ctx, contract.KindModel, choice)
	if err != nil {
		return c, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.models[name] = c
	return c, nil
}

// OpenModels returns the entries of the spec's models that have been opened, by name.
func (s *Session) OpenModels() map[string]*Component {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.models)
}

// Components returns every open component. A component comes after those that it opened.
func (s *Session) Components() []*Component {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.opened)
}

// CallsService reports whether any open component sends its calls to a server.
func (s *Session) CallsService() bool {
	return slices.ContainsFunc(s.Components(), (*Component).IsService)
}

// Usage returns what the session's models, embedders and judges have used so far.
func (s *Session) Usage() component.Usage { return s.usage.get() }

// SetUsage replaces the usage so far, as when a run resumes from a checkpoint.
func (s *Session) SetUsage(usage component.Usage) { s.usage.set(usage) }

// describeNested finds a component that is nested in another's options. It is among the open ones, since
// its parent has opened it. If it is not, its description is empty.
func (s *Session) describeNested(kind contract.Kind, options object) contract.Description {
	command, _ := options["command"].([]any)
	sameWord := func(a string, b any) bool { return a == b }
	for _, c := range s.Components() {
		sameName := c.Kind == kind && c.def.choice.Plugin == options["plugin"]
		if sameName && slices.EqualFunc(c.def.controls.Command, command, sameWord) {
			return c.def.description
		}
	}
	return contract.Description{}
}
