package e2e

// This file starts a real Temporal server, a real S3 store and workers, all on loopback.

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/client"

	"github.com/langkern/langkern/core/cluster"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/internal/bucket"
	"github.com/langkern/langkern/internal/check"
)

const storeSecret = "planted-store-secret"

// daemon is a process in the background, with its output in a file.
type daemon struct {
	*exec.Cmd
	t    *testing.T
	log  string
	gone chan struct{}
}

func background(t *testing.T, cmd *exec.Cmd) *daemon {
	t.Helper()
	d := &daemon{cmd, t, filepath.Join(t.TempDir(), "log"), make(chan struct{})}
	file := check.Must(os.Create(d.log))(t)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = file, file, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	check.OK(t, cmd.Start())
	go func() {
		_, _ = cmd.Wait(), file.Close()
		close(d.gone)
	}()
	t.Cleanup(func() {
		if d.kill(); t.Failed() {
			said := d.said()
			t.Logf("%v ended with:\n%s", cmd.Args, said[max(0, len(said)-3000):])
		}
	})
	return d
}

func (d *daemon) said() string { return string(check.Must(os.ReadFile(d.log))(d.t)) }

func (d *daemon) says(text string) {
	d.t.Helper()
	eventually(d.t, "it says "+text, func() bool { return strings.Contains(d.said(), text) })
}

func (d *daemon) signal(s syscall.Signal) { check.OK(d.t, d.Process.Signal(s)) }

func (d *daemon) kill() {
	_ = d.Process.Kill()
	<-d.gone
}

// exits waits for an exit code, and expects some words.
func (d *daemon) exits(code int, words ...string) {
	d.t.Helper()
	select {
	case <-d.gone:
	case <-time.After(15 * time.Minute):
		d.t.Fatalf("%v did not end", d.Args)
	}
	if d.ProcessState.ExitCode() != code {
		d.t.Fatalf("%v: %v, not %d", d.Args, d.ProcessState, code)
	}
	check.Fails(d.t, fmt.Errorf("%s", d.said()), words...)
}

var attemptLine = regexp.MustCompile(`runs/(\w+), attempt (\d+): (.*)`)

// busyWith returns the run that a worker has begun and not ended, or "".
func (d *daemon) busyWith() string {
	if lines := attemptLine.FindAllStringSubmatch(d.said(), -1); len(lines) > 0 && lines[len(lines)-1][3] == "begun" {
		return lines[len(lines)-1][1]
	}
	return ""
}

// site is one user's servers and workers.
type site struct {
	*account
	programs, address string
	server            *daemon
}

func newSite(t *testing.T) *site {
	s := &site{account: newAccount(t), programs: os.Getenv("LANGKERN_TEST_SERVERS")}
	if s.programs == "" {
		t.Skip("set LANGKERN_TEST_SERVERS to a folder that has the programs temporal and weed")
	}
	s.address = "127.0.0.1:" + freePorts(t, 1)[0]
	s.startServer()
	return s
}

func freePorts(t *testing.T, n int) (ports []string) {
	for range n {
		l := check.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
		defer func() { _ = l.Close() }()
		ports = append(ports, strconv.Itoa(l.Addr().(*net.TCPAddr).Port))
	}
	return ports
}

func (s *site) program(name string, args ...string) *daemon {
	cmd := exec.Command(filepath.Join(s.programs, name), args...)
	cmd.Dir, cmd.Env = s.home, append([]string{"HOME=" + s.home}, s.env...)
	return background(s.T, cmd)
}

func (s *site) startServer() {
	_, port, _ := net.SplitHostPort(s.address)
	s.server = s.program("temporal", "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port, "--db-filename", "temporal.db",
		"--sqlite-pragma", "journal_mode=WAL", "--sqlite-pragma", "synchronous=OFF")
	s.server.says(port)
	eventually(s.T, "Temporal answers", func() bool {
		c, err := cluster.Server{Settings: map[string]string{"TEMPORAL_ADDRESS": s.address}}.Dial(s.Context(), io.Discard)
		if err == nil {
			c.Close()
		}
		return err == nil
	})
}

// bucket starts the store, and returns a folder in it.
func (s *site) bucket() result.Folder {
	args, ports := []string{"server", "-s3", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-s3.port.iceberg=0", "-master.volumeSizeLimitMB=64"}, freePorts(s.T, 8)
	for i, part := range []string{"s3", "master", "volume", "filer"} {
		args = append(args, "-"+part+".port="+ports[2*i], "-"+part+".port.grpc="+ports[2*i+1])
	}
	env := map[string]string{"AWS_ENDPOINT_URL": "http://127.0.0.1:" + ports[0], "AWS_ACCESS_KEY_ID": "tester", "AWS_SECRET_ACCESS_KEY": storeSecret}
	for name, value := range env {
		s.env = append(s.env, name+"="+value)
	}
	s.program("weed", args...)
	admin := check.Must(minio.New("127.0.0.1:"+ports[0], &minio.Options{Creds: credentials.NewStaticV4("tester", storeSecret, "")}))(s)
	f := check.Must(bucket.Folder(s.Context(), "s3://results/a sweep", func(name string) string { return env[name] }))(s)
	eventually(s.T, "the store takes a file", func() bool {
		_ = admin.MakeBucket(s.Context(), "results", minio.MakeBucketOptions{})
		return f.WriteBytes("probe", []byte("probe")) == nil && f.Remove("probe") == nil
	})
	return f
}

// start starts a command with a cache of its own.
func (s *site) start(args ...string) *daemon {
	cmd := langkern(s.T, append(args, "--temporal", s.address)...)
	cmd.Env = append(append(cmd.Env, s.env...), "LANGKERN_CACHE="+s.TempDir())
	if args[0] == "worker" {
		cmd.Dir, cmd.Env = s.TempDir(), append(cmd.Env, "TMPDIR="+s.TempDir())
	}
	return background(s.T, cmd)
}

func (s *site) worker(flags ...string) *daemon {
	w := s.start(append([]string{"worker"}, flags...)...)
	w.says("Taking runs")
	return w
}

// histories returns the events of the workflow that a command named, and then those of each of its children.
func (s *site) histories(command *daemon) (all [][]*history.HistoryEvent) {
	c := check.Must(client.Dial(client.Options{HostPort: s.address, Logger: silent{}}))(s)
	defer c.Close()
	for ids := []string{regexp.MustCompile(`langkern-[0-9a-f]{16}`).FindString(command.said())}; len(ids) > 0; ids = ids[1:] {
		var events []*history.HistoryEvent
		for it := c.GetWorkflowHistory(context.Background(), ids[0], "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); it.HasNext(); {
			e := check.Must(it.Next())(s)
			if events = append(events, e); e.GetChildWorkflowExecutionStartedEventAttributes() != nil {
				ids = append(ids, e.GetChildWorkflowExecutionStartedEventAttributes().GetWorkflowExecution().GetWorkflowId())
			}
		}
		all = append(all, events)
	}
	return all
}

type silent struct{}

func (silent) Debug(string, ...any) {}
func (silent) Info(string, ...any)  {}
func (silent) Warn(string, ...any)  {}
func (silent) Error(string, ...any) {}

// contents returns all files of a folder, by their names.
func contents(t *testing.T, f result.Folder) map[string]string {
	all := map[string]string{}
	for name := range check.Must(f.List())(t) {
		all[name] = string(check.Must(f.ReadFile(name))(t))
	}
	return all
}
