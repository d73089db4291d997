package host

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/langkern/langkern/internal/handshake"
	"github.com/langkern/langkern/internal/wire"
)

const (
	// startTimeout bounds each of starting a process, asking what it offers, and opening a component in it.
	startTimeout = 60 * time.Second
	// stopTimeout is how long a process may take to end when it is asked to, before it is killed.
	stopTimeout = 3 * time.Second
	// exitTimeout is how long a process may take to end once its connection has broken.
	exitTimeout = 2 * time.Second
)

// inheritedVariables are all that a plugin's process gets of our environment. No API key is among them: a
// component is handed the variables that it declares when it is opened.
var inheritedVariables = []string{
	"PATH", "HOME", "TMPDIR", "LANG", "LC_ALL", "TZ", "GOMAXPROCS", "GODEBUG", "GOCOVERDIR",
	"PYTHONPATH", "LD_LIBRARY_PATH", "CUDA_VISIBLE_DEVICES", "OMP_NUM_THREADS", "REQUESTS_CA_BUNDLE",
	"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR",
	"SYSTEMROOT", "USERPROFILE", "LOCALAPPDATA", "TEMP", "TMP",
}

// processConfig is what the host gives every process that it starts.
type processConfig struct {
	// dir is the folder for the process's socket, and for the files that carry large arrays.
	dir string
	// coreSocket is where the process calls the host back.
	coreSocket string
	getenv     func(string) string
	// Each line that the process writes passes through redact, and then goes to log.
	redact func(line string) string
	log    func(pluginName, line string)
}

func (c *processConfig) environment() []string {
	env := []string{handshake.CoreSocket + "=" + c.coreSocket, goplugin.EnvUnixSocketDir + "=" + c.dir}
	for _, name := range inheritedVariables {
		if value := c.getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// process is one run of a plugin's program, with the connection to it.
type process struct {
	client *wire.Client
	output *outputLog
	exited func() bool
	// Many calls may see the same crash, so stop and logRestart each act only once.
	stop       func()
	logRestart func()
	stopping   atomic.Bool

	mu sync.Mutex
	// unanswered counts the calls that the process may still be working on, by the scope of their session.
	unanswered map[string]int
}

// startProcess runs a plugin's command, and connects to it. The process outlives the context.
func startProcess(ctx context.Context, p *plugin, output *outputLog) (*process, error) {
	cmd := exec.CommandContext(context.WithoutCancel(ctx), p.command[0], p.command[1:]...)
	cmd.Env = p.config.environment()
	killGroup, err := exitWithParent(cmd)
	if err != nil {
		return nil, err
	}
	managed := goplugin.NewClient(clientConfig(cmd, output))

	proc := &process{output: output, exited: managed.Exited, unanswered: map[string]int{}}
	proc.logRestart = sync.OnceFunc(func() { p.config.log(p.name, "the plugin died, and is being restarted") })
	proc.stop = sync.OnceFunc(func() {
		proc.stopping.Store(true)
		// Kill asks politely first, and would wait for ever on a frozen process, or on its children's pipes.
		force := time.AfterFunc(stopTimeout, killGroup)
		managed.Kill()
		force.Stop()
		killGroup()
	})

	conn, err := startAndDial(managed)
	if err != nil {
		proc.stop()
		return nil, fmt.Errorf("plugin %s (%s) did not start: %s%s", p.name, p.command[0], startFailure(err), output)
	}
	proc.client = wire.NewClient(conn)
	proc.client.UseFolder(p.config.dir)
	return proc, nil
}

func clientConfig(cmd *exec.Cmd, output *outputLog) *goplugin.ClientConfig {
	return &goplugin.ClientConfig{
		HandshakeConfig:  handshake.Config(),
		VersionedPlugins: handshake.Plugins(),
		AllowedProtocols: []goplugin.Protocol{goplugin.ProtocolGRPC},
		Cmd:              cmd,
		SkipHostEnv:      true,
		GRPCDialOptions:  handshake.DialOptions(),
		StartTimeout:     startTimeout,
		// On Windows the connection is a TCP port. Elsewhere it is a socket in a private folder, and needs no TLS.
		AutoMTLS:   runtime.GOOS == "windows",
		Logger:     hclog.New(&hclog.LoggerOptions{Level: hclog.Off}),
		Stderr:     output,
		SyncStdout: output,
		SyncStderr: output,
	}
}

func startAndDial(managed *goplugin.Client) (*grpc.ClientConn, error) {
	protocol, err := managed.Client()
	if err != nil {
		return nil, err
	}
	conn, err := protocol.Dispense(handshake.Name)
	if err != nil {
		return nil, err
	}
	return conn.(*grpc.ClientConn), nil
}

// startFailure shortens an error of go-plugin's, which for a missing handshake is a page of guesses.
func startFailure(err error) string {
	firstLine, _, _ := strings.Cut(err.Error(), "\n")
	if output, ok := strings.CutPrefix(firstLine, "Unrecognized remote plugin message:"); ok {
		return fmt.Sprintf("its first line of output must be the handshake, and was %q", strings.TrimSpace(output))
	}
	return firstLine
}

// ended reports whether the process is gone, or is being stopped.
func (p *process) ended() bool { return p.stopping.Load() || p.exited() }

// errTimedOut is what [process.callWithTimeout] returns for a call that ran out of time.
var errTimedOut = errors.New("no answer in time")

// callWithTimeout makes a call for the session with that scope. A timeout of 0 means none. A call that is
// making progress may use resetTimer to get its whole time again.
func (p *process) callWithTimeout(
	ctx context.Context, scope string, timeout time.Duration, call func(ctx context.Context, resetTimer func()) error,
) error {
	callCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	resetTimer := func() {}
	if timeout > 0 {
		timer := time.AfterFunc(timeout, cancel)
		defer timer.Stop()
		resetTimer = func() { timer.Reset(timeout) }
	}

	p.addUnanswered(scope, 1)
	err := call(callCtx, resetTimer)
	if err == nil || callCtx.Err() == nil {
		p.addUnanswered(scope, -1)
		return err
	}

	// The call was cancelled. It stays counted, because the process may be stuck in it.
	if ctx.Err() == nil {
		return errTimedOut
	}
	return err
}

func (p *process) addUnanswered(scope string, calls int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unanswered[scope] += calls
	if p.unanswered[scope] == 0 {
		delete(p.unanswered, scope)
	}
}

// busyWithOthers reports whether another session's call may be what keeps the process from answering.
func (p *process) busyWithOthers(scope string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for other := range p.unanswered {
		if other != scope {
			return true
		}
	}
	return false
}

// ping makes the cheapest call that every plugin answers.
func (p *process) ping(ctx context.Context, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	_, _, err := p.client.Describe(ctx)
	return err
}

// diedDuring reports whether a call failed with callErr because the process ended.
func (p *process) diedDuring(ctx context.Context, callErr error) bool {
	code := status.Code(callErr)
	connectionBroke := code == codes.Unavailable || code == codes.Canceled
	if !connectionBroke {
		return p.ended()
	}

	// A process counts as exited only once its last output has been read from the pipe.
	deadline := time.Now().Add(exitTimeout)
	for !p.ended() && time.Now().Before(deadline) {
		time.Sleep(10 * time.Millisecond)
	}
	if p.ended() {
		return true
	}

	// If its children hold that pipe open, a dead process never counts as exited. But it cannot be reached either.
	pingErr := p.ping(ctx, exitTimeout)
	return status.Code(pingErr) == codes.Unavailable
}
