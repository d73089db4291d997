// Package plugintest opens a plugin's components in a Go test, and calls them through the real protocol.
//
// The shortest useful test runs the checks of `langkern plugins check`:
//
//	func TestPower(t *testing.T) {
//		plugintest.New(t, power).Check(plugin.KindKernel, "power", `{"power": 3}`, plugin.Env{})
//	}
//
// To test a component's own results, open it with the method for its kind, such as [Harness.Kernel].
package plugintest

import (
	"context"
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/langkern/langkern/core/internal/conformance"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/catalog"
	"github.com/langkern/langkern/internal/handshake"
	"github.com/langkern/langkern/internal/wire"
)

// Harness serves some components, and stands in for the core.
//
// Its methods take a component's name, its options as a JSON object, and the [plugin.Env] to open it with. They
// ignore the Core of that Env: the harness's components open each other. One that asks for an entry of the spec's
// models gets the model component of that name, with its default options.
type Harness struct {
	t       testing.TB
	client  *wire.Client
	backend *backend
}

// New serves the components until the test ends.
func New(t testing.TB, components ...plugin.Component) *Harness {
	t.Helper()
	// The folder from t.TempDir has too long a name for a socket.
	dir, err := os.MkdirTemp("", "plugintest")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })

	socket := filepath.Join(dir, "s")
	listener, err := (&net.ListenConfig{}).Listen(t.Context(), "unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	conn, err := handshake.Dial(socket)
	if err != nil {
		t.Fatal(err)
	}
	client := wire.NewClient(conn)
	client.UseFolder(dir)

	served := &backend{Catalog: catalog.Catalog{Core: client}}
	for _, component := range components {
		served.Entries = append(served.Entries, catalog.Entry(component))
	}
	server := wire.NewServer(served)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() {
		_ = conn.Close()
		server.Stop()
	})
	return &Harness{t: t, client: client, backend: served}
}

// Check runs the checks of `langkern plugins check` on a component, and fails the test for each promise that it
// breaks. A task that has no labels is given "no" and "yes".
func (h *Harness) Check(kind plugin.Kind, name, options string, env plugin.Env) {
	h.t.Helper()
	if env.Task.Labels == nil {
		env.Task.Labels = []string{"no", "yes"}
	}
	open := func(_ context.Context, state []byte) (any, error) {
		env.State = state
		remote, err := h.open(kind, name, options, env)
		if err != nil {
			return nil, err
		}
		return remote.AsKind(kind), nil
	}
	for _, result := range conformance.Check(h.t.Context(), kind, open) {
		if result.Err != nil {
			h.t.Errorf("%s %s: %s: %v", kind, name, result.Promise, result.Err)
		}
	}
}

// Try opens and loads a component, and returns the error if that fails. Use it to test that bad options are refused.
func (h *Harness) Try(kind plugin.Kind, name, options string, env plugin.Env) error {
	_, err := h.open(kind, name, options, env)
	return err
}

// Model opens and loads a model, or ends the test.
func (h *Harness) Model(name, options string, env plugin.Env) plugin.RemoteModel {
	h.t.Helper()
	return wire.RemoteModel{Remote: h.mustOpen(plugin.KindModel, name, options, env)}
}

// Embedder opens and loads an embedder, or ends the test.
func (h *Harness) Embedder(name, options string, env plugin.Env) plugin.RemoteEmbedder {
	h.t.Helper()
	return wire.RemoteEmbedder{Remote: h.mustOpen(plugin.KindEmbedder, name, options, env)}
}

// Proposer opens and loads a proposer, or ends the test.
func (h *Harness) Proposer(name, options string, env plugin.Env) plugin.RemoteProposer {
	h.t.Helper()
	return wire.RemoteProposer{Remote: h.mustOpen(plugin.KindProposer, name, options, env)}
}

// Judge opens and loads a judge, or ends the test.
func (h *Harness) Judge(name, options string, env plugin.Env) plugin.RemoteJudge {
	h.t.Helper()
	return wire.RemoteJudge{Remote: h.mustOpen(plugin.KindJudge, name, options, env)}
}

// Kernel opens and loads a kernel, or ends the test.
func (h *Harness) Kernel(name, options string, env plugin.Env) plugin.RemoteKernel {
	h.t.Helper()
	return wire.RemoteKernel{Remote: h.mustOpen(plugin.KindKernel, name, options, env)}
}

// Solver opens and loads a solver, or ends the test.
func (h *Harness) Solver(name, options string, env plugin.Env) plugin.RemoteSolver {
	h.t.Helper()
	return wire.RemoteSolver{Remote: h.mustOpen(plugin.KindSolver, name, options, env)}
}

// FittedEmbedder opens an embedder and, if it is a [plugin.Fitter], opens it again fitted to the points.
func (h *Harness) FittedEmbedder(name, options string, points []plugin.Point) plugin.RemoteEmbedder {
	h.t.Helper()
	return wire.RemoteEmbedder{Remote: h.mustOpenFitted(plugin.KindEmbedder, name, options, points)}
}

// FittedKernel opens a kernel and, if it is a [plugin.Fitter], opens it again fitted to the points.
func (h *Harness) FittedKernel(name, options string, points []plugin.Point) plugin.RemoteKernel {
	h.t.Helper()
	return wire.RemoteKernel{Remote: h.mustOpenFitted(plugin.KindKernel, name, options, points)}
}

func (h *Harness) mustOpenFitted(kind plugin.Kind, name, options string, points []plugin.Point) *wire.Remote {
	h.t.Helper()
	remote := h.mustOpen(kind, name, options, plugin.Env{})
	if !remote.Traits().Fits {
		return remote
	}
	state, err := remote.Fit(h.t.Context(), points)
	if err != nil {
		h.t.Fatal(err)
	}
	return h.mustOpen(kind, name, options, plugin.Env{State: state})
}

func (h *Harness) mustOpen(kind plugin.Kind, name, options string, env plugin.Env) *wire.Remote {
	h.t.Helper()
	remote, err := h.open(kind, name, options, env)
	if err != nil {
		h.t.Fatal(err)
	}
	return remote
}

// open opens a component and loads it.
func (h *Harness) open(kind plugin.Kind, name, options string, env plugin.Env) (*wire.Remote, error) {
	h.backend.task.Store(&env.Task)
	remote, err := h.client.Open(h.t.Context(), wire.OpenRequest{
		Kind:    kind,
		Name:    name,
		Options: []byte(options),
		Task:    env.Task,
		State:   env.State,
		Vars:    env.Vars,
	})
	if err != nil {
		return nil, err
	}
	if _, err := remote.Load(h.t.Context(), func(plugin.Progress) {}); err != nil {
		return nil, err
	}
	return remote, nil
}

// backend opens components both for the test and for each other, so it fills in what the core would.
type backend struct {
	catalog.Catalog
	// task is the one that the test last opened a component with. Components that are opened by others share it.
	task atomic.Pointer[plugin.Task]
}

func (b *backend) Open(ctx context.Context, request wire.OpenRequest) (any, json.RawMessage, error) {
	request.Task = *b.task.Load()
	if request.Model != "" {
		request.Name = request.Model
	}
	return b.Catalog.Open(ctx, request)
}
