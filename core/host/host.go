// Package host finds, starts and supervises plugins, and stands between them: every call to a model
// or an embedder passes through its cache, limits and retries, whether the core makes it or another plugin does.
package host

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"

	"google.golang.org/grpc"

	"github.com/langkern/langkern/core/cache"
	"github.com/langkern/langkern/core/plugin"
)

// ServeCommand is the hidden command that makes the langkern executable serve a built-in plugin or,
// with no name after it, print its [Catalogue] as JSON.
const ServeCommand = "serve-plugin"

// Catalogue lists each built-in plugin's components, as [Entry] names them, so that only those in use need start.
type Catalogue map[string][]string

// Entry names a component in a [Catalogue].
func Entry(kind plugin.Kind, name string) string { return string(kind) + " " + name }

// Config says where plugins and their replies are.
type Config struct {
	// Executable serves each of Builtins, when started with ServeCommand and that name.
	Executable string
	Builtins   Catalogue
	Getenv     func(string) string
	// Cache, if set, keeps the replies of models and embedders. With Replay, they are never called.
	Cache  *cache.Cache
	Replay bool
}

// ConfigOf asks a langkern executable, by its path or its name on PATH, for its built-in plugins.
func ConfigOf(ctx context.Context, executable string) (Config, error) {
	path, err := exec.LookPath(executable)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	var listing []byte
	if err == nil {
		listing, err = exec.CommandContext(ctx, path, ServeCommand).Output()
	}
	config := Config{Executable: path}
	if err == nil {
		err = json.Unmarshal(listing, &config.Builtins)
	}
	if err != nil {
		return Config{}, fmt.Errorf("the plugins come from a langkern executable: %w", err)
	}
	return config, nil
}

// Host owns the plugins' processes.
type Host struct {
	config Config
	dir    string
	server *grpc.Server

	starting sync.Mutex // guards processes and outcomes
	// processes are the outside plugins that components are looked for in, which leaves out a spec's commands.
	processes []*process
	outcomes  map[string]outcome

	mu       sync.Mutex // guards all that follows
	sessions map[string]*Session
	scopes   int
	gates    map[string]*gate
	secrets  []string
	// asking has the requests that some run is fetching, each with a channel that closes when it is done.
	asking map[cache.Key]chan struct{}
}

// Start readies a host. Each plugin starts when it is first needed.
func Start(ctx context.Context, config Config) (*Host, error) {
	h := &Host{config: config, sessions: map[string]*Session{}, outcomes: map[string]outcome{}, gates: map[string]*gate{}, asking: map[cache.Key]chan struct{}{}}
	// A socket's whole path must fit in about 100 bytes.
	base := os.TempDir()
	if len(base) > 60 && filepath.Separator == '/' {
		base = "/tmp"
	}
	var err error
	if h.dir, err = os.MkdirTemp(base, "langkern"); err != nil {
		return nil, fmt.Errorf("making a folder for the plugins' sockets: %w", err)
	}
	listener, err := (&net.ListenConfig{}).Listen(ctx, "unix", h.socket())
	if err != nil {
		_ = os.RemoveAll(h.dir)
		return nil, err
	}
	h.server = plugin.NewServer(callbacks{h})
	go func() { _ = h.server.Serve(listener) }()
	return h, nil
}

func (h *Host) socket() string { return filepath.Join(h.dir, "core") }

// Close stops every plugin, and waits for them.
func (h *Host) Close() {
	h.starting.Lock()
	defer h.starting.Unlock()
	var stopping sync.WaitGroup
	for _, o := range h.outcomes {
		if o.process != nil {
			stopping.Go(o.process.stop)
		}
	}
	h.mu.Lock()
	for _, s := range h.sessions {
		stopping.Go(s.stopInstances)
	}
	h.mu.Unlock()
	stopping.Wait()
	h.server.Stop()
	_ = os.RemoveAll(h.dir)
}

// callbacks serves plugins that open other components.
type callbacks struct{ host *Host }

func (callbacks) Describe() (string, []plugin.Description, error) { return "", nil, nil }

func (c callbacks) Open(ctx context.Context, r plugin.OpenRequest) (any, json.RawMessage, error) {
	c.host.mu.Lock()
	s := c.host.sessions[r.Scope]
	c.host.mu.Unlock()
	if s == nil {
		return nil, nil, fmt.Errorf("no run has the scope %q", r.Scope)
	}
	var component *Component
	var err error
	if r.Model != "" {
		component, err = s.Model(ctx, r.Model)
	} else {
		component, err = s.Open(ctx, r.Kind, Choice{Plugin: r.Name, Options: r.Options, State: r.Env.State})
	}
	if err != nil {
		return nil, nil, err
	}
	return component, component.Choice.Options, nil
}

func (h *Host) register(s *Session) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.scopes++
	s.scope = strconv.Itoa(h.scopes)
	h.sessions[s.scope] = s
}

// log passes a line that a plugin wrote to the log of every run in progress.
func (h *Host) log(name, line string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, s := range h.sessions {
		s.Log.Info().Str("plugin", name).Msg(line)
	}
}

// TempDir makes a private folder, which is removed when the host is closed.
func (h *Host) TempDir() (string, error) { return os.MkdirTemp(h.dir, "files") }

// Replays reports whether models and embedders are answered from the cache alone.
func (h *Host) Replays() bool { return h.config.Replay }
