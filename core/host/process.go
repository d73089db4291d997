package host

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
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
	"PYTHONPATH", "LD_LIBRARY_PATH", "CUDA_VISIBLE_DEVICES", "OMP_NUM_THREADS", "REQUESTS_CA_BUNDLE",
	"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR",
	"SYSTEMROOT", "USERPROFILE", "LOCALAPPDATA", "TEMP", "TMP",
}

const (
	// A plugin that has died this often within restartWindow is not started again.
	maxRestarts   = 5
	restartWindow = 10 * time.Minute
	startTimeout  = 60 * time.Second
)

// process is a plugin, through all its lives.
type process struct {
	name, version string
	builtin       bool
	// sha256 is that of an outside plugin's program, if it can be read.
	sha256 string
	// code is the Code of its components' [Identity].
	code       string
	command    []string
	components []plugin.Description
	output     *tail

	mu       sync.Mutex
	life     *life
	restarts []time.Time
	stopped  bool
}

// life is one run of a plugin's executable.
type life struct {
	client *plugin.Client
	exited func() bool
	stop   func()
}

func (h *Host) start(ctx context.Context, name string, builtin bool, command []string) (*process, error) {
	p := &process{name: name, builtin: builtin, command: command, output: &tail{clean: h.redact, log: func(line string) { h.log(name, line) }}}
	if !builtin {
		p.sha256, _ = Checksum(programFile(command))
	}
	var err error
	if p.life, err = h.launch(ctx, p); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if p.version, p.components, err = p.life.client.Describe(ctx); err != nil {
		p.stop()
		return nil, fmt.Errorf("plugin %s did not describe itself: %w%s", name, err, p.output)
	}
	p.code = codeOf(p)
	return p, nil
}

func (h *Host) launch(ctx context.Context, p *process) (*life, error) {
	cmd := exec.CommandContext(context.WithoutCancel(ctx), p.command[0], p.command[1:]...)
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
	managed := goplugin.NewClient(&goplugin.ClientConfig{
		HandshakeConfig:  handshake.Config(),
		VersionedPlugins: handshake.Plugins(),
		AllowedProtocols: []goplugin.Protocol{goplugin.ProtocolGRPC},
		Cmd:              cmd,
		SkipHostEnv:      true,
		GRPCDialOptions:  handshake.DialOptions(),
		StartTimeout:     startTimeout,
		// Elsewhere the socket is in a private folder; on Windows it is a TCP port.
		AutoMTLS:   runtime.GOOS == "windows",
		Logger:     hclog.New(&hclog.LoggerOptions{Level: hclog.Off}),
		Stderr:     p.output,
		SyncStdout: p.output,
		SyncStderr: p.output,
	})
	l := &life{exited: managed.Exited, stop: sync.OnceFunc(func() {
		// Kill asks first, and would wait for ever on a frozen process, or on its children's pipes.
		force := time.AfterFunc(3*time.Second, cut)
		managed.Kill()
		force.Stop()
		cut()
	})}
	var conn any
	protocol, err := managed.Client()
	if err == nil {
		conn, err = protocol.Dispense(handshake.Name)
	}
	if err != nil {
		l.stop()
		return nil, fmt.Errorf("plugin %s (%s) did not start: %s%s", p.name, p.command[0], startFault(err), p.output)
	}
	l.client = plugin.NewClient(conn.(*grpc.ClientConn))
	l.client.UseFolder(h.dir)
	return l, nil
}

// startFault shortens go-plugin's page of guesses about a missing handshake.
func startFault(err error) string {
	first, _, _ := strings.Cut(err.Error(), "\n")
	if line, ok := strings.CutPrefix(first, "Unrecognized remote plugin message:"); ok {
		return fmt.Sprintf("its first line of output must be the handshake, and was %q", strings.TrimSpace(line))
	}
	return first
}

func (p *process) current() *life {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.life
}

func (p *process) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopped = true
	p.life.stop()
}

// died reports whether a call failed because the plugin's process ended.
func (l *life) died(err error) bool {
	if code := status.Code(err); code != codes.Unavailable && code != codes.Canceled {
		return false
	}
	// Exited also waits for its last words, which may still be in the pipe.
	for waited := 0; !l.exited() && waited < 200; waited++ {
		time.Sleep(10 * time.Millisecond)
	}
	return l.exited()
}

// revive starts a plugin again, unless another caller already has.
func (h *Host) revive(ctx context.Context, p *process, dead *life) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.life != dead {
		return nil
	}
	p.restarts = slices.DeleteFunc(p.restarts, func(at time.Time) bool { return time.Since(at) > restartWindow })
	if p.stopped || len(p.restarts) == maxRestarts {
		return fmt.Errorf("plugin %s stopped answering, and was restarted %d times%s", p.name, len(p.restarts), p.output)
	}
	dead.stop()
	h.log(p.name, "the plugin died, and is being restarted")
	next, err := h.launch(ctx, p)
	if p.restarts = append(p.restarts, time.Now()); err == nil {
		p.life = next
	}
	return err
}

// tail logs what a plugin writes, and keeps the last lines for error messages.
type tail struct {
	log   func(string)
	clean func(string) string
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
			line := t.clean(strings.TrimRight(string(t.rest), "\r\n"))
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
