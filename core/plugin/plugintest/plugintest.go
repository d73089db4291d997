// Package plugintest opens components in a Go test, through the real protocol.
package plugintest

import (
	"context"
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/plugin/conformance"
	"github.com/langkern/langkern/internal/handshake"
)

// Bench serves components and stands in for the core. A component that asks the core for a model
// by name gets the model component of that name, with its default options.
type Bench struct {
	t      testing.TB
	client *plugin.Client
	task   atomic.Pointer[plugin.Task]
}

type backend struct {
	plugin.Backend
	// task is that of the component last opened by the test, which those that it opens share.
	task *atomic.Pointer[plugin.Task]
}

func (b backend) Open(ctx context.Context, r plugin.OpenRequest) (any, json.RawMessage, error) {
	r.Env.Task = *b.task.Load()
	if r.Model != "" {
		r.Name = r.Model
	}
	return b.Backend.Open(ctx, r)
}

// New serves the components until the test ends.
func New(t testing.TB, components ...plugin.Component) *Bench {
	t.Helper()
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	dir, err := os.MkdirTemp("", "bench") // a test's own folder has too long a name for a socket
	check(err)
	socket := filepath.Join(dir, "s")
	listener, err := (&net.ListenConfig{}).Listen(t.Context(), "unix", socket)
	check(err)
	conn, err := handshake.Dial(socket)
	check(err)
	b := &Bench{t: t, client: plugin.NewClient(conn)}
	b.client.UseFolder(t.TempDir())
	server := plugin.NewServer(backend{plugin.Plugin{Components: components}.Backend(b.client), &b.task})
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() {
		_ = conn.Close()
		server.Stop()
		_ = os.RemoveAll(dir)
	})
	return b
}

// Try opens and loads a component, given its options as a JSON object.
func (b *Bench) Try(kind plugin.Kind, name, options string, env plugin.Env) (*plugin.Remote, error) {
	b.task.Store(&env.Task)
	remote, err := b.client.Open(b.t.Context(), plugin.OpenRequest{Kind: kind, Name: name, Options: []byte(options), Env: env})
	if err == nil {
		_, err = remote.Load(b.t.Context(), func(plugin.Progress) {})
	}
	return remote, err
}

// Open is [Bench.Try], but ends the test on an error.
func (b *Bench) Open(kind plugin.Kind, name, options string, env plugin.Env) *plugin.Remote {
	b.t.Helper()
	remote, err := b.Try(kind, name, options, env)
	if err != nil {
		b.t.Fatal(err)
	}
	return remote
}

// Fitted opens an embedder or kernel and, if it has state to fit, opens it again fitted to the points.
func (b *Bench) Fitted(kind plugin.Kind, name, options string, points []plugin.Point) *plugin.Remote {
	b.t.Helper()
	remote := b.Open(kind, name, options, plugin.Env{})
	if !remote.Traits().Fits {
		return remote
	}
	state, err := remote.Fit(b.t.Context(), points)
	if err != nil {
		b.t.Fatal(err)
	}
	return b.Open(kind, name, options, plugin.Env{State: state})
}

// Check runs the conformance suite on a component, and fails the test for each promise that it breaks.
func (b *Bench) Check(kind plugin.Kind, name, options string, env plugin.Env) {
	b.t.Helper()
	if env.Task.Labels == nil {
		env.Task.Labels = []string{"no", "yes"}
	}
	for _, result := range conformance.Check(b.t.Context(), kind, func(_ context.Context, state []byte) (conformance.Component, error) {
		env.State = state
		return b.Try(kind, name, options, env)
	}) {
		if result.Err != nil {
			b.t.Errorf("%s %s: %s: %v", kind, name, result.Promise, result.Err)
		}
	}
}
