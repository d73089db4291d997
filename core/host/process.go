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

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/checksum"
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
	startTimeout = 60 * time.Second
	// eagerLaunches is how many launches in a row may fail before the next one has to wait.
	eagerLaunches = 3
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
	// shared serves every session that has no instance of its own.
	shared *instance
}

func (h *Host) start(ctx context.Context, name string, builtin bool, command []string) (*process, error) {
	p := &process{name: name, builtin: builtin, command: command}
	p.shared = h.newInstance(p)
	if !builtin {
		p.sha256, _ = checksum.File(programFile(command))
	}
	first, err := p.shared.running(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if p.version, p.components, err = first.client.Describe(ctx); err != nil {
		p.stop()
		return nil, fmt.Errorf("plugin %s did not describe itself: %w%s", name, err, first.output)
	}
	p.code = codeOf(p)
	return p, nil
}

func (p *process) stop() { p.shared.stop() }

// instance keeps one copy of a plugin running. It launches the next life when one is needed.
type instance struct {
	host    *Host
	process *process
	output  *tail

	mu      sync.Mutex // guards all that follows
	life    *life
	stopped bool
	// failures counts the launches in a row that have failed. The last one's error stands until retryAt.
	failures int
	failure  error
	retryAt  time.Time
}

func (h *Host) newInstance(p *process) *instance {
	output := &tail{clean: h.redact, log: func(line string) { h.log(p.name, line) }}
	return &instance{host: h, process: p, output: output}
}

// running returns the present life, and launches one if the last has ended.
func (in *instance) running(ctx context.Context) (*life, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	switch {
	case in.stopped:
		return nil, fmt.Errorf("plugin %s has been shut down", in.process.name)
	case in.life != nil && !in.life.ended():
		return in.life, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case in.failures >= eagerLaunches && time.Now().Before(in.retryAt):
		return nil, in.failure
	}
	if in.life != nil {
		in.life.stop()
		in.life.logRestart()
	}
	began := time.Now()
	next, err := in.host.launch(ctx, in.process, in.output)
	if err == nil {
		err = in.process.checkCode(ctx, next)
	}
	if err != nil {
		// Callers fail at once for as long as a launch takes, so that they do not each wait for one.
		in.failures++
		in.failure = err
		in.retryAt = time.Now().Add(max(time.Second, time.Since(began)))
		return nil, err
	}
	in.life = next
	in.failures = 0
	return next, nil
}

// stop ends the instance for good.
func (in *instance) stop() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.stopped = true
	if in.life != nil {
		in.life.stop()
	}
}

func (h *Host) launch(ctx context.Context, p *process, output *tail) (*life, error) {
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
		Stderr:     output,
		SyncStdout: output,
		SyncStderr: output,
	})
	l := &life{output: output, exited: managed.Exited, unanswered: map[string]int{}}
	l.logRestart = sync.OnceFunc(func() { h.log(p.name, "the plugin died, and is being restarted") })
	l.stop = sync.OnceFunc(func() {
		l.stopping.Store(true)
		// Kill asks first, and would wait for ever on a frozen process, or on its children's pipes.
		force := time.AfterFunc(3*time.Second, cut)
		managed.Kill()
		force.Stop()
		cut()
	})
	var conn any
	protocol, err := managed.Client()
	if err == nil {
		conn, err = protocol.Dispense(handshake.Name)
	}
	if err != nil {
		l.stop()
		return nil, fmt.Errorf("plugin %s (%s) did not start: %s%s", p.name, p.command[0], startFault(err), output)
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
