package host

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"

	"google.golang.org/grpc"

	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/wire"
)

// Host holds what all runs in this process share: the plugins, the rate limits and the cache.
type Host struct {
	config Config
	// dir is a private folder for sockets and temporary files.
	dir string
	// server answers the plugins that open other components.
	server *grpc.Server

	plugins  *registry
	sessions sessionTable
	limiters limiterTable
	inFlight inFlight
	secrets  secrets
}

// Start returns a host with no plugin running. Each plugin starts when it is first needed.
func Start(ctx context.Context, config Config) (*Host, error) {
	dir, err := makeSocketDir()
	if err != nil {
		return nil, fmt.Errorf("making a folder for the plugins' sockets: %w", err)
	}
	socket := filepath.Join(dir, "core")
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", socket)
	if err != nil {
		_ = os.RemoveAll(dir)
		return nil, err
	}

	h := &Host{config: config, dir: dir}
	h.plugins = newRegistry(config, &processConfig{
		dir:        dir,
		coreSocket: socket,
		getenv:     config.Getenv,
		redact:     h.secrets.redact,
		log:        h.sessions.log,
	})
	h.server = wire.NewServer(callbacks{&h.sessions})
	go func() { _ = h.server.Serve(listener) }()
	return h, nil
}

// makeSocketDir makes a private folder with a short path, since a socket's whole path must fit in about 100 bytes.
func makeSocketDir() (string, error) {
	const longestBase = 60
	base := os.TempDir()
	if len(base) > longestBase && filepath.Separator == '/' {
		base = "/tmp"
	}
	return os.MkdirTemp(base, "langkern")
}

// Close stops every plugin, and waits until they have ended.
func (h *Host) Close() {
	// No plugin may start while the others are being stopped.
	h.plugins.mu.Lock()
	defer h.plugins.mu.Unlock()

	var stopping sync.WaitGroup
	for _, started := range h.plugins.started {
		if started.plugin != nil {
			stopping.Go(started.plugin.shared.stop)
		}
	}
	for _, s := range h.sessions.all() {
		stopping.Go(s.isolation.stop)
	}
	stopping.Wait()

	h.server.Stop()
	_ = os.RemoveAll(h.dir)
}

// Describe returns a component's description, or an [UnknownError].
func (h *Host) Describe(
	ctx context.Context, kind contract.Kind, name string, controls Controls,
) (contract.Description, error) {
	p, err := h.plugins.find(ctx, kind, name, controls)
	if err != nil {
		return contract.Description{}, err
	}
	description, _ := p.describe(kind, name)
	return description, nil
}

// List starts every plugin, and describes it.
func (h *Host) List(ctx context.Context) []Listing { return h.plugins.list(ctx) }

// TempDir makes a private folder, which is removed when the host is closed.
func (h *Host) TempDir() (string, error) { return os.MkdirTemp(h.dir, "files") }

// Replays reports whether models and embedders are answered from the cache alone.
func (h *Host) Replays() bool { return h.config.Replay }
