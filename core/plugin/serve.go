package plugin

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/langkern/langkern/internal/checksum"
	"github.com/langkern/langkern/internal/handshake"
)

// Plugin is a set of components that one process serves.
type Plugin struct {
	Version    string
	Components []Component
}

// Serve runs the plugin until the core stops it or dies. Nothing may be written to standard output
// before it is called. What the plugin writes to standard error goes to the run's log.
func Serve(p Plugin) {
	socket := os.Getenv(handshake.CoreSocket)
	conn, err := handshake.Dial(socket)
	if socket == "" || err != nil {
		fmt.Fprintln(os.Stderr, "This is a langkern plugin. Put it on LANGKERN_PLUGIN_PATH and name its components in a spec; langkern starts it.")
		os.Exit(2)
	}
	go func() {
		awaitCore()
		removeSockets(filepath.Dir(socket))
		os.Exit(1)
	}()
	p.Components = withCode(p.Components)
	backend := p.Backend(NewClient(conn))
	// go-plugin reroutes both streams through gRPC, which loses a dying plugin's last lines. It does
	// that just before it serves, so the first call undoes it.
	stderr := os.Stderr
	restore := sync.OnceFunc(func() { os.Stdout, os.Stderr = stderr, stderr })
	restoring := grpc.ChainUnaryInterceptor(func(ctx context.Context, in any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
		restore()
		return handle(ctx, in)
	})
	goplugin.Serve(&goplugin.ServeConfig{
		HandshakeConfig:  handshake.Config(),
		VersionedPlugins: handshake.Plugins(),
		Logger:           hclog.NewNullLogger(),
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			return NewServer(backend, append(options, restoring)...)
		},
	})
}

// withCode gives the executable's checksum to each component that names no code of its own. The core cannot
// always find the executable by itself, since a script or `go run` may have started it.
func withCode(components []Component) []Component {
	ownChecksum := sync.OnceValue(func() string {
		path, _ := os.Executable()
		sum, _ := checksum.File(path) // a program that cannot read itself reports no code
		return sum
	})
	components = slices.Clone(components)
	for i := range components {
		if components[i].Code == "" {
			components[i].Code = ownChecksum()
		}
	}
	return components
}

// awaitCore returns when the core's process has ended, however it ended.
func awaitCore() {
	if fd, err := strconv.Atoi(os.Getenv(handshake.Lifeline)); err == nil {
		_, _ = io.Copy(io.Discard, os.NewFile(uintptr(fd), "lifeline"))
		return
	}
	// Windows passes no extra descriptors, but lets any process be waited for.
	if parent, err := os.FindProcess(os.Getppid()); err == nil && runtime.GOOS == "windows" {
		_, _ = parent.Wait()
		return
	}
	select {}
}

// removeSockets clears away the folder of sockets that a killed core left behind.
func removeSockets(dir string) {
	if !strings.HasPrefix(filepath.Base(dir), "langkern") {
		return
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if aside, _ := filepath.Match(handshake.AsidePattern, entry.Name()); aside || entry.Type()&os.ModeSocket != 0 {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	_ = os.Remove(dir)
}

// Backend returns the plugin as a source of components, which reach the core through the client.
func (p Plugin) Backend(core *Client) Backend { return served{p, core} }

type served struct {
	Plugin
	core *Client
}

func (s served) Describe() (string, []Description, error) {
	out := make([]Description, len(s.Components))
	for i, c := range s.Components {
		var err error
		if out[i], err = c.describe(); err != nil {
			return "", nil, err
		}
	}
	return s.Version, out, nil
}

func (s served) Open(ctx context.Context, r OpenRequest) (any, json.RawMessage, error) {
	for _, c := range s.Components {
		if c.Kind == r.Kind && c.Name == r.Name {
			r.Env.Core = scopedCore{s.core, r.Scope}
			return c.open(ctx, r.Env, r.Options)
		}
	}
	return nil, nil, fmt.Errorf("this plugin has no %s named %q", r.Kind, r.Name)
}

type scopedCore struct {
	client *Client
	scope  string
}

func (c scopedCore) Model(ctx context.Context, name string) (*Remote, error) {
	return c.client.Open(ctx, OpenRequest{Kind: KindModel, Model: name, Scope: c.scope})
}

func (c scopedCore) Open(ctx context.Context, kind Kind, name string, options json.RawMessage, state []byte) (*Remote, error) {
	return c.client.Open(ctx, OpenRequest{Kind: kind, Name: name, Options: options, Scope: c.scope, Env: Env{State: state}})
}
