package host

// This file serves the plugins that open other components. A plugin's process serves many runs, so each
// request carries a scope, which is the ID of the session that it belongs to.

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/wire"
)

// callbacks is the [wire.Backend] of the host's own server.
type callbacks struct{ sessions *sessionTable }

// Describe lists nothing, since a plugin asks for components by name.
func (callbacks) Describe() (string, []contract.Description, error) { return "", nil, nil }

// Open opens a component in the session that the request names.
func (c callbacks) Open(ctx context.Context, request wire.OpenRequest) (any, json.RawMessage, error) {
	s := c.sessions.get(request.Scope)
	if s == nil {
		return nil, nil, fmt.Errorf("no run has the scope %q", request.Scope)
	}

	var opened *Component
	var err error
	if request.Model != "" {
		opened, err = s.Model(ctx, request.Model)
	} else {
		choice := component.Choice{Plugin: request.Name, Options: request.Options, State: request.State}
		opened, err = s.Open(ctx, request.Kind, choice)
	}
	if err != nil {
		return nil, nil, err
	}
	return opened.AsKind(), opened.Choice().Options, nil
}

// sessionTable holds the open sessions. The zero value is an empty table.
type sessionTable struct {
	mu      sync.Mutex
	byScope map[string]*Session
	// added counts all the sessions so far, so that no scope is used twice.
	added int
}

// add gives the session its scope.
func (t *sessionTable) add(s *Session) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byScope == nil {
		t.byScope = map[string]*Session{}
	}
	t.added++
	s.scope = strconv.Itoa(t.added)
	t.byScope[s.scope] = s
}

func (t *sessionTable) remove(s *Session) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.byScope, s.scope)
}

func (t *sessionTable) get(scope string) *Session {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.byScope[scope]
}

func (t *sessionTable) all() []*Session {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Values(t.byScope))
}

// log writes a line of a plugin's output to the log of every session, since nothing says which one caused it.
func (t *sessionTable) log(pluginName, line string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range t.byScope {
		s.Log.Info().Str("plugin", pluginName).Msg(line)
	}
}
