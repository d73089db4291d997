// Package host finds, starts and stops plugins, and stands between them: every call to a model or
// an embedder passes through it, whether the core makes it or another plugin does.
package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"google.golang.org/grpc"

	"github.com/langkern/langkern/core/plugin"
)

// ServeCommand is the hidden command that makes the langkern executable serve a built-in plugin.
const ServeCommand = "serve-plugin"

const outsidePrefix = "langkern-plugin-"

// Config says where plugins are.
type Config struct {
	// Executable serves each of Builtins, when started with ServeCommand and that name.
	Executable string
	Builtins   []string
	Getenv     func(string) string
}

// Host owns the plugins' processes.
type Host struct {
	config Config
	dir    string
	server *grpc.Server

	starting  sync.Mutex // guards processes and tried
	processes []*process
	tried     map[string]error

	mu       sync.Mutex // guards sessions and scopes
	sessions map[string]*Session
	scopes   int
}

// Start starts the built-in plugins. Others start when they are first needed.
func Start(ctx context.Context, config Config) (_ *Host, err error) {
	h := &Host{config: config, sessions: map[string]*Session{}, tried: map[string]error{}}
	// A socket's whole path must fit in about 100 bytes.
	base := os.TempDir()
	if len(base) > 60 && filepath.Separator == '/' {
		base = "/tmp"
	}
	if h.dir, err = os.MkdirTemp(base, "langkern"); err != nil {
		return nil, fmt.Errorf("making a folder for the plugins' sockets: %w", err)
	}
	h.server = plugin.NewServer(callbacks{h})
	defer func() {
		if err != nil {
			h.Close()
		}
	}()
	listener, err := (&net.ListenConfig{}).Listen(ctx, "unix", h.socket())
	if err != nil {
		return nil, err
	}
	go func() { _ = h.server.Serve(listener) }()

	h.processes = make([]*process, len(config.Builtins))
	errs := make([]error, len(config.Builtins))
	var starting sync.WaitGroup
	for i, name := range config.Builtins {
		starting.Go(func() { h.processes[i], errs[i] = h.start(ctx, name, config.Executable, ServeCommand, name) })
	}
	starting.Wait()
	return h, errors.Join(errs...)
}

func (h *Host) socket() string { return filepath.Join(h.dir, "core") }

// Close stops every plugin, and waits for them.
func (h *Host) Close() {
	h.starting.Lock()
	defer h.starting.Unlock()
	var stopping sync.WaitGroup
	for _, p := range h.processes {
		if p != nil {
			stopping.Go(p.stop)
		}
	}
	stopping.Wait()
	h.server.Stop()
	_ = os.RemoveAll(h.dir)
}

// UnknownError says that no plugin offers a component.
type UnknownError struct {
	Kind    plugin.Kind
	Name    string
	Choices []string
}

func (e *UnknownError) Error() string {
	return fmt.Sprintf("unknown %s %q; the choices are %s", e.Kind, e.Name, strings.Join(e.Choices, ", "))
}

// Describe returns a component's description, or an [UnknownError].
func (h *Host) Describe(ctx context.Context, kind plugin.Kind, name string) (plugin.Description, error) {
	_, d, err := h.find(ctx, kind, name)
	return d, err
}

// find looks among the running plugins, then in the outside plugin of the same name, then in the
// other outside plugins. Only the one of the same name can fail the search by not starting.
func (h *Host) find(ctx context.Context, kind plugin.Kind, name string) (*process, plugin.Description, error) {
	h.starting.Lock()
	defer h.starting.Unlock()
	unknown := &UnknownError{Kind: kind, Name: name}
	for round := range 3 {
		if round > 0 {
			for _, path := range h.outside() {
				if pluginName(path) == name {
					if err := h.startOnce(ctx, path); err != nil {
						return nil, plugin.Description{}, err
					}
				} else if round == 2 {
					_ = h.startOnce(ctx, path)
				}
			}
		}
		for _, p := range h.processes {
			for _, d := range p.components {
				if d.Kind == kind && d.Name == name {
					return p, d, nil
				}
				if d.Kind == kind {
					unknown.Choices = append(unknown.Choices, d.Name)
				}
			}
		}
	}
	unknown.Choices = slices.Compact(slices.Sorted(slices.Values(unknown.Choices)))
	return nil, plugin.Description{}, unknown
}

func (h *Host) startOnce(ctx context.Context, path string) error {
	name := pluginName(path)
	if _, tried := h.tried[name]; !tried {
		p, err := h.start(ctx, name, path)
		if h.tried[name] = err; err == nil {
			h.processes = append(h.processes, p)
		}
	}
	return h.tried[name]
}

// outside lists the plugin executables on LANGKERN_PLUGIN_PATH, then on PATH.
func (h *Host) outside() (paths []string) {
	for _, variable := range []string{"LANGKERN_PLUGIN_PATH", "PATH"} {
		for _, dir := range filepath.SplitList(h.config.Getenv(variable)) {
			if dir == "" || (variable == "PATH" && !filepath.IsAbs(dir)) {
				continue // as in os/exec, PATH never means the working folder
			}
			dir, _ = filepath.Abs(dir)
			entries, _ := os.ReadDir(dir)
			for _, e := range entries {
				if strings.HasPrefix(e.Name(), outsidePrefix) && !e.IsDir() {
					paths = append(paths, filepath.Join(dir, e.Name()))
				}
			}
		}
	}
	return paths
}

func pluginName(path string) string {
	return strings.TrimSuffix(strings.TrimPrefix(filepath.Base(path), outsidePrefix), ".exe")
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
	return component, component.Options(), nil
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
