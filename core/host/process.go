package host

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/handshake"
)

// inherited is all that a plugin's process gets of our environment. Keys are not among it: a
// component is handed the variables that it declares, when it is opened.
var inherited = []string{
	"PATH", "HOME", "TMPDIR", "LANG", "LC_ALL", "TZ", "GOMAXPROCS", "GODEBUG", "GOCOVERDIR",
	"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR",
	"SYSTEMROOT", "USERPROFILE", "LOCALAPPDATA", "TEMP", "TMP",
}

// process is a running plugin.
type process struct {
	name, version string
	components    []plugin.Description
	client        *plugin.Client
	stop          func()
}

func (h *Host) start(ctx context.Context, name, executable string, args ...string) (*process, error) {
	cmd := exec.CommandContext(context.WithoutCancel(ctx), executable, args...)
	cmd.Env = []string{handshake.CoreSocket + "=" + h.socket(), goplugin.EnvUnixSocketDir + "=" + h.dir}
	for _, variable := range inherited {
		if value := h.config.Getenv(variable); value != "" {
			cmd.Env = append(cmd.Env, variable+"="+value)
		}
	}
	cut, err := tether(cmd)
	if err != nil {
		return nil, err
	}
	output := &tail{log: func(line string) { h.log(name, line) }}
	managed := goplugin.NewClient(&goplugin.ClientConfig{
		HandshakeConfig:  handshake.Config(),
		Plugins:          handshake.Plugins(),
		AllowedProtocols: []goplugin.Protocol{goplugin.ProtocolGRPC},
		Cmd:              cmd,
		SkipHostEnv:      true,
		StartTimeout:     30 * time.Second,
		// Elsewhere the socket is in a private folder; on Windows it is a TCP port.
		AutoMTLS:   runtime.GOOS == "windows",
		Logger:     hclog.New(&hclog.LoggerOptions{Level: hclog.Off}),
		Stderr:     output,
		SyncStdout: output,
		SyncStderr: output,
	})
	p := &process{name: name, stop: func() { managed.Kill(); cut() }}

	var conn any
	protocol, err := managed.Client()
	if err == nil {
		conn, err = protocol.Dispense(handshake.Name)
	}
	if err == nil {
		p.client = plugin.NewClient(conn.(*grpc.ClientConn))
		p.version, p.components, err = p.client.Describe(ctx)
	}
	if err != nil {
		p.stop()
		return nil, fmt.Errorf("plugin %s (%s) did not start: %w%s", name, executable, err, output)
	}
	p.client.Explain = func(err error) error {
		if status.Code(err) != codes.Unavailable {
			return err
		}
		// Its last words may still be in the pipe.
		for waited := 0; !managed.Exited() && waited < 50; waited++ {
			time.Sleep(10 * time.Millisecond)
		}
		return fmt.Errorf("plugin %s stopped answering: %w%s", name, err, output)
	}
	return p, nil
}

// tail logs what a plugin writes, and keeps the last lines for error messages.
type tail struct {
	log   func(string)
	mu    sync.Mutex
	lines []string
	rest  []byte
}

const (
	tailLines   = 20
	longestLine = 4 << 10
)

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for part := range bytes.Lines(p) {
		t.rest = append(t.rest, part[:min(len(part), longestLine-len(t.rest))]...)
		if bytes.HasSuffix(part, []byte("\n")) {
			line := strings.TrimRight(string(t.rest), "\r\n")
			t.log(line)
			t.lines, t.rest = append(t.lines[max(0, len(t.lines)-tailLines+1):], line), nil
		}
	}
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.lines) == 0 {
		return ""
	}
	return "\nIts last output was:\n  " + strings.Join(t.lines, "\n  ")
}
