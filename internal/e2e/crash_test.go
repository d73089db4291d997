package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/internal/check"
)

var buildFragile = sync.OnceValues(func() (string, error) {
	path := filepath.Join(filepath.Dir(bin), "fragile")
	output, err := exec.Command("go", "build", "-buildvcs=false", "-o", path, "./testdata/fragile").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, output)
	}
	return path, nil
})

// fragile is the plugin in testdata/fragile, with its folder of signals.
type fragile struct {
	*testing.T
	signals string
	// command is a JSON array.
	command string
}

func newFragile(t *testing.T) fragile {
	signals := t.TempDir()
	return fragile{t, signals, fmt.Sprintf("[%q, %q]", check.Must(buildFragile())(t), signals)}
}

func (f fragile) features() string {
	return "features=[{embedder: {plugin: fragile, command: " + f.command + "}}]"
}

// waitUntil polls, and gives up after a minute.
func waitUntil(t *testing.T, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for !done() {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
		time.Sleep(5 * time.Millisecond)
	}
}

func (f fragile) await(signal string) {
	f.Helper()
	waitUntil(f.T, "the plugin is "+signal, func() bool { return os.Remove(filepath.Join(f.signals, signal)) == nil })
}

// embedders starts a host, and opens the embedder in one session for each time-out.
func (f fragile) embedders(timeouts ...string) (out []func(text string) error) {
	h := check.Must(host.Start(f.Context(), host.Config{Getenv: func(string) string { return "" }}))(f)
	f.Cleanup(h.Close)
	for i, timeout := range timeouts {
		options := fmt.Sprintf(`{"name": "%d", "command": %s, "limits": {"timeout": %q}}`, i, f.command, timeout)
		choice := host.Choice{Plugin: "fragile", Options: []byte(options)}
		session := h.Session(host.Setting{Log: zerolog.Nop()})
		c := check.Must(session.Ready(f.Context(), plugin.KindEmbedder, choice))(f)
		out = append(out, func(text string) error {
			_, err := c.Embed(f.Context(), []plugin.Item{{Text: text}})
			return err
		})
	}
	return out
}

func TestACallOutlastsAnyNumberOfOtherRunsCrashes(t *testing.T) {
	f := newFragile(t)
	runs := f.embedders("1m", "1m", "1m", "1m", "1m", "1m", "1m", "1m")
	healthy := make(chan error)
	go func() { healthy <- runs[0]("WAIT") }()
	f.await("waiting")
	for _, embed := range runs[1:] {
		if err := embed("CRASH"); !errors.Is(err, host.ErrCrashed) {
			t.Errorf("the bad text got %v, want a crash", err)
		}
	}
	check.File(t, f.signals, "go", "")
	check.OK(t, <-healthy)
	check.OK(t, runs[1]("a good text"))
}

func TestACallThatWaitsBehindAnotherRunsHangIsAnswered(t *testing.T) {
	f := newFragile(t)
	runs := f.embedders("2s", "1s")
	hung := make(chan error)
	go func() { hung <- runs[0]("HANG") }()
	f.await("hanging")
	if err := runs[1]("a good text"); err != nil {
		t.Errorf("the good text got %v", err)
	}
	check.Fails(t, <-hung, "gave no answer within 2s")
	check.OK(t, runs[0]("a good text"))
}

func TestASolverThatCrashesOnEveryProblemFailsItsRun(t *testing.T) {
	_, err := newAccount(t).do("", "run", offline, "--out", t.TempDir(), "--set=solver={plugin: probe, act: crash}")
	check.Fails(t, err, "exit status 1", "stopped answering, and was restarted 5 times", "my last words")
}

func TestATextThatCrashesAPluginFailsOnlyItsOwnVariant(t *testing.T) {
	f := newFragile(t)
	rows := "text,label\nI was charged twice,billing\nMy parcel is lost,delivery\n"
	dir := t.TempDir()
	files := []string{
		check.File(t, dir, "bad.csv", rows+"CRASH,billing\n"),
		check.File(t, dir, "good.csv", rows),
	}
	for _, jobs := range []string{"1", "4"} {
		out := t.TempDir()
		_, err := newAccount(t).do("", "run", offline, "--out", out, "--jobs", jobs, "--set", f.features(),
			"--set=repeats=2", "--set=sweep.grid.task.eval.file=["+strings.Join(files, ", ")+"]")
		check.Fails(t, err, "exit status 1")
		var got []any
		for _, r := range check.Must(result.Open(result.Folder{Dir: out}))(t).Runs {
			got = append(got, r.Status)
		}
		if want := "[failed failed done done]"; fmt.Sprint(got) != want {
			t.Errorf("with %s jobs the runs are %v, want %s", jobs, got, want)
		}
	}
}

func TestServeOutlivesTextsThatCrashAPluginAndReportsItsHealth(t *testing.T) {
	f := newFragile(t)
	address := serving(t, langkern(t, "serve", run(t, offline, f.features()).dir, "--listen=0", "--trust"))
	// An empty text stands for a health check.
	expect := func(text string, want int) {
		request, _ := http.NewRequest(http.MethodGet, address+"healthz", nil)
		if text != "" {
			body := strings.NewReader(`{"text": "` + text + `"}`)
			request, _ = http.NewRequest(http.MethodPost, address+"v1/predict", body)
		}
		request.Close = true
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Errorf("%q: %v", text, err)
			return
		}
		_ = response.Body.Close()
		if response.StatusCode != want {
			t.Errorf("%q got %d, want %d", text, response.StatusCode, want)
		}
	}
	expect("ONCE", http.StatusOK)
	var clients sync.WaitGroup
	for i := range 8 {
		clients.Go(func() { expect(fmt.Sprint("CRASH ", i), http.StatusInternalServerError) })
		clients.Go(func() { expect(fmt.Sprint("parcel ", i), http.StatusOK) })
	}
	clients.Wait()
	expect("", http.StatusOK)

	broken := check.File(t, f.signals, "broken", "")
	expect("", http.StatusServiceUnavailable)
	expect("parcel", http.StatusInternalServerError)
	check.OK(t, os.Remove(broken))
	expect("", http.StatusOK)
	expect("parcel", http.StatusOK)
}
