package e2e

// These tests are of plugins that crash or hang. The failure must reach only the call that caused it.

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rs/zerolog"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

// fragilePlugin is the embedder in testdata/fragile. A word in a text makes it misbehave: CRASH always crashes it,
// ONCE crashes it the first time, HANG blocks all its calls, and WAIT blocks one call until the signal "go".
type fragilePlugin struct {
	t *testing.T
	// signalsDir is where the test and the plugin signal to each other, by making empty files.
	signalsDir string
	// command is a JSON array.
	command string
}

func newFragilePlugin(t *testing.T) fragilePlugin {
	t.Helper()
	program := check.Must(buildFragilePlugin())(t)
	signalsDir := t.TempDir()
	return fragilePlugin{t: t, signalsDir: signalsDir, command: fmt.Sprintf("[%q, %q]", program, signalsDir)}
}

// asEmbedder returns an override that makes the plugin the only embedder.
func (p fragilePlugin) asEmbedder() string {
	return "features=[{embedder: {plugin: fragile, command: " + p.command + "}}]"
}

func (p fragilePlugin) waitForSignal(name string) {
	p.t.Helper()
	waitUntil(p.t, "the plugin is "+name, func() bool { return os.Remove(filepath.Join(p.signalsDir, name)) == nil })
}

// openSessions starts a host, and opens the embedder in one session for each timeout. The sessions stand for runs
// that share the plugin's process. For each it returns a function that embeds a text.
func (p fragilePlugin) openSessions(timeouts ...string) []func(text string) error {
	p.t.Helper()
	ctx := p.t.Context()
	pluginHost := check.Must(host.Start(ctx, host.Config{Getenv: func(string) string { return "" }}))(p.t)
	p.t.Cleanup(pluginHost.Close)

	var embedders []func(text string) error
	for i, timeout := range timeouts {
		options := fmt.Sprintf(`{"name": "%d", "command": %s, "limits": {"timeout": %q}}`, i, p.command, timeout)
		choice := component.Choice{Plugin: "fragile", Options: []byte(options)}
		session := pluginHost.Session(host.SessionConfig{Log: zerolog.Nop()})
		embedder := check.Must(session.OpenEmbedder(ctx, choice))(p.t)
		embedders = append(embedders, func(text string) error {
			_, err := embedder.Embed(ctx, []contract.Item{{Text: text}})
			return err
		})
	}
	return embedders
}

func TestACallOutlastsAnyNumberOfOtherRunsCrashes(t *testing.T) {
	t.Parallel()
	fragile := newFragilePlugin(t)
	embedders := fragile.openSessions("1m", "1m", "1m", "1m", "1m", "1m", "1m", "1m")
	slowCall := make(chan error)
	go func() { slowCall <- embedders[0]("WAIT") }()
	fragile.waitForSignal("waiting")

	for _, embed := range embedders[1:] {
		if err := embed("CRASH"); !errors.Is(err, host.ErrCrashed) {
			t.Errorf("the bad text got %v, want a crash", err)
		}
	}

	check.File(t, fragile.signalsDir, "go", "")
	check.OK(t, <-slowCall)
	check.OK(t, embedders[1]("a good text"))
}

// This test does not run in parallel, because a good call has only a second.
func TestACallThatWaitsBehindAnotherRunsHangIsAnswered(t *testing.T) {
	fragile := newFragilePlugin(t)
	embedders := fragile.openSessions("2s", "1s")
	hungCall := make(chan error)
	go func() { hungCall <- embedders[0]("HANG") }()
	fragile.waitForSignal("hanging")

	if err := embedders[1]("a good text"); err != nil {
		t.Errorf("the good text got %v, want an answer", err)
	}
	check.Fails(t, <-hungCall, "gave no answer within 2s")
	check.OK(t, embedders[0]("a good text"))
}

func TestAPluginThatCrashesIsRestartedAndTheTraceIsTheSame(t *testing.T) {
	t.Parallel()
	// With the act "stumble", the probe crashes twice. It counts its crashes in the folder "marks".
	for _, tc := range []struct{ name, set string }{
		{"a kernel", "kernel={plugin: sum, kernels: [{plugin: rbf}, {plugin: probe, act: ACT, marks: DIR}]}"},
		{"a solver", "solver={plugin: probe, act: ACT, marks: DIR}"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			runWith := func(act string) finishedRun {
				return runSpec(t, offlineSpec, strings.NewReplacer("ACT", act, "DIR", t.TempDir()).Replace(tc.set))
			}
			clean := runWith("work")
			crashed := runWith("stumble")
			wantSameRows(t, "the trace", crashed.trace(t), clean.trace(t))
			log := readFile(t, crashed.dir, store.LogFile)
			if got := strings.Count(log, "being restarted"); got != 2 {
				t.Errorf("got %d restarts, want 2; the log is:\n%s", got, log)
			}
		})
	}
}

func TestASolverThatCrashesOnEveryProblemFailsItsRun(t *testing.T) {
	t.Parallel()
	_, err := newAccount(t).try("run", offlineSpec, "--out", t.TempDir(), "--set=solver={plugin: probe, act: crash}")
	check.Fails(t, err, "exit status 1", "stopped answering, and was restarted 5 times", "my last words")
}

func TestATextThatCrashesAPluginFailsOnlyItsOwnVariant(t *testing.T) {
	t.Parallel()
	fragile := newFragilePlugin(t)
	const rows = "text,label\nI was charged twice,billing\nMy parcel is lost,delivery\n"
	dir := t.TempDir()
	badFile := check.File(t, dir, "bad.csv", rows+"CRASH,billing\n")
	goodFile := check.File(t, dir, "good.csv", rows)
	sets := []string{fragile.asEmbedder(), "repeats=2", "sweep.grid.task.eval.file=[" + badFile + ", " + goodFile + "]"}

	for _, jobs := range []string{"--jobs=1", "--jobs=4"} {
		out := t.TempDir()
		_, err := newAccount(t).try(withSets([]string{"run", offlineSpec, "--out", out, jobs}, sets...)...)
		check.Fails(t, err, "exit status 1")
		want := []store.Status{store.Failed, store.Failed, store.Done, store.Done}
		wantSameRows(t, "the statuses with "+jobs, statusesOf(t, out), want)
	}
}

func TestServeOutlivesTextsThatCrashAPluginAndReportsItsHealth(t *testing.T) {
	t.Parallel()
	fragile := newFragilePlugin(t)
	run := runSpec(t, offlineSpec, fragile.asEmbedder())
	url := startServer(t, langkern(t, "serve", run.dir, "--listen=0", "--trust"))
	wantPredictStatus := func(text string, want int) {
		t.Helper()
		wantStatus(t, http.MethodPost, url+"v1/predict", `{"text": "`+text+`"}`, want)
	}
	wantHealth := func(want int) {
		t.Helper()
		wantStatus(t, http.MethodGet, url+"healthz", "", want)
	}

	// A crash that does not recur is hidden, and one that does fails only its own request.
	wantPredictStatus("ONCE", http.StatusOK)
	var clients sync.WaitGroup
	for i := range 8 {
		clients.Go(func() { wantPredictStatus(fmt.Sprint("CRASH ", i), http.StatusInternalServerError) })
		clients.Go(func() { wantPredictStatus(fmt.Sprint("parcel ", i), http.StatusOK) })
	}
	clients.Wait()
	wantHealth(http.StatusOK)

	// While this file exists, the plugin cannot start.
	broken := check.File(t, fragile.signalsDir, "broken", "")
	wantHealth(http.StatusServiceUnavailable)
	wantPredictStatus("parcel", http.StatusInternalServerError)

	check.OK(t, os.Remove(broken))
	wantHealth(http.StatusOK)
	wantPredictStatus("parcel", http.StatusOK)
}

// wantStatus sends a request on a connection of its own, and expects a status. Any goroutine may call it.
func wantStatus(t *testing.T, method, url, body string, want int) {
	t.Helper()
	what := fmt.Sprintf("%s %s %s", method, url, body)
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		t.Errorf("%s: %v", what, err)
		return
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Errorf("%s: got %v, want the status %d", what, err, want)
		return
	}
	_ = response.Body.Close()
	check.Equal(t, "the status of "+what, response.StatusCode, want)
}
