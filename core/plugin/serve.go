package plugin

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/langkern/langkern/internal/catalog"
	"github.com/langkern/langkern/internal/checksum"
	"github.com/langkern/langkern/internal/handshake"
	"github.com/langkern/langkern/internal/wire"
)

// Plugin is the set of components that one executable offers.
type Plugin struct {
	// Version is any text that names this release of the plugin. Runs record it.
	Version    string
	Components []Component
}

const startedByHand = "This is a langkern plugin. Put it on LANGKERN_PLUGIN_PATH and name its components in a spec; " +
	"langkern starts it."

// Serve runs the plugin until the core stops it or dies. Call it from main.
//
// Nothing may be written to standard output before it is called, because the core reads the plugin's address there.
// What the plugin writes to standard error goes to the run's log.
func Serve(p Plugin) {
	socket := os.Getenv(handshake.CoreSocket)
	conn, err := handshake.Dial(socket)
	if socket == "" || err != nil {
		fmt.Fprintln(os.Stderr, startedByHand)
		os.Exit(2)
	}
	go func() {
		waitForCoreToEnd()
		removeSocketFolder(filepath.Dir(socket))
		os.Exit(1)
	}()

	backend := catalog.Catalog{Version: p.Version, Entries: entriesWithCode(p.Components), Core: wire.NewClient(conn)}
	restoreOutput := sendOutputTo(os.Stderr)
	goplugin.Serve(&goplugin.ServeConfig{
		HandshakeConfig:  handshake.Config(),
		VersionedPlugins: handshake.Plugins(),
		Logger:           hclog.NewNullLogger(),
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			return wire.NewServer(backend, append(options, restoreOutput)...)
		},
	})
}

// sendOutputTo returns a server option that points standard output and standard error at a file, on the first call.
//
// go-plugin reroutes both streams through gRPC, which loses the last lines of a plugin that dies. It does so just
// before it serves, so the first call is the earliest chance to undo that.
func sendOutputTo(file *os.File) grpc.ServerOption {
	redirect := sync.OnceFunc(func() {
		os.Stdout = file
		os.Stderr = file
	})
	return grpc.ChainUnaryInterceptor(
		func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
			redirect()
			return handle(ctx, request)
		})
}

// entriesWithCode gives the executable's checksum to each component that has no Code of its own. The core cannot
// always find the executable by itself, since a script or `go run` may have started it.
func entriesWithCode(components []Component) []catalog.Entry {
	ownChecksum := sync.OnceValue(func() string {
		path, _ := os.Executable()
		sum, _ := checksum.File(path) // A program that cannot read itself reports no code.
		return sum
	})
	entries := make([]catalog.Entry, len(components))
	for i, component := range components {
		if component.Code == "" {
			component.Code = ownChecksum()
		}
		entries[i] = catalog.Entry(component)
	}
	return entries
}

// waitForCoreToEnd returns when the core's process has ended, however it ended. If there is no way to tell, it
// never returns.
func waitForCoreToEnd() {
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

// removeSocketFolder removes the sockets and spill files that a killed core left behind, and then their folder if
// that is empty.
func removeSocketFolder(dir string) {
	if !strings.HasPrefix(filepath.Base(dir), "langkern") {
		return
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		isSpillFile, _ := filepath.Match(handshake.SpillFilePattern, entry.Name())
		isSocket := entry.Type()&os.ModeSocket != 0
		if isSpillFile || isSocket {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	_ = os.Remove(dir)
}
