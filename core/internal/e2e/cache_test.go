package e2e

// These tests are of a cache that several processes share, or that is damaged.

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/langkern/langkern/core/internal/cache"
	"github.com/langkern/langkern/internal/check"
)

// openCache opens the account's cache in the test's own process.
func openCache(t *testing.T, user *account) *cache.Cache {
	opened := cache.New(func(string) string { return user.cacheDir() })
	t.Cleanup(func() { _ = opened.Close() })
	return opened
}

// generatedKeys returns the keys of the generated texts in the account's cache.
func generatedKeys(t *testing.T, user *account) []cache.Key {
	t.Helper()
	var export bytes.Buffer
	check.Must(openCache(t, user).Export(t.Context(), &export, cache.Filter{}))(t)

	var keys []cache.Key
	for line := range bytes.Lines(export.Bytes()) {
		var entry struct {
			Key       []byte
			Operation string
		}
		check.OK(t, json.Unmarshal(line, &entry))
		if entry.Operation == "generate" {
			keys = append(keys, cache.Key(entry.Key))
		}
	}
	return keys
}

// generateOne returns a command that asks for one text through the account's cache. It uses Anthropic's API, which
// takes no seed, so the service gives another reply each time that it is asked.
func generateOne(user *account, service *fakeService) *exec.Cmd {
	args := service.commandArgs("generate", "anthropic", "anthropic")
	cmd := user.command(append(args, "--cache=on")...)
	cmd.Stdin = strings.NewReader("Write about billing.\n")
	return cmd
}

// holdNextCall keeps a service's next call waiting until release is closed, or until its client has gone.
func holdNextCall(service *fakeService, release <-chan struct{}) {
	var held atomic.Bool
	service.intercept = func(_ http.ResponseWriter, r *http.Request, _ []byte) bool {
		if !held.Swap(true) {
			select {
			case <-release:
			case <-r.Context().Done():
			}
		}
		return false
	}
}

func TestProcessesOnOneCachePayOnceAndAgreeWithAReplay(t *testing.T) {
	t.Parallel()
	// The service is slow, so that the processes overlap. It takes no seed, so a repeated call would show in a trace.
	service := newFakeService(t)
	service.intercept = func(http.ResponseWriter, *http.Request, []byte) bool {
		time.Sleep(20 * time.Millisecond)
		return false
	}
	writer := service.asWriter("anthropic", "anthropic")
	user := newAccount(t)

	runs := make([]finishedRun, 3)
	errs := make([]error, len(runs))
	var processes sync.WaitGroup
	for i := range runs {
		processes.Go(func() { runs[i], errs[i] = user.tryRemote(writer) })
	}
	processes.Wait()

	replay := user.runRemote(writer, "--cache=replay")
	paidCalls := 0
	for i, run := range runs {
		check.OK(t, errs[i])
		paidCalls += run.Usage.Calls
		wantSameRows(t, fmt.Sprint("the trace of process ", i), run.trace(t), replay.trace(t))
	}
	distinctRequests := len(generatedKeys(t, user))
	check.Equal(t, "the calls that the service got", service.calls(), distinctRequests)
	check.Equal(t, "the calls that the runs counted", paidCalls, distinctRequests)
}

func TestAKilledProcessLeavesItsRequestToTheNext(t *testing.T) {
	t.Parallel()
	service := newFakeService(t)
	holdNextCall(service, nil)
	user := newAccount(t)

	killed := generateOne(user, service)
	check.OK(t, killed.Start())
	waitUntil(t, "the first process has asked", func() bool { return service.calls() == 1 })

	next := generateOne(user, service)
	check.OK(t, next.Start())
	check.OK(t, killed.Process.Kill())
	_ = killed.Wait()
	waitUntil(t, "the next process has asked", func() bool { return service.calls() == 2 })
	check.OK(t, next.Wait())
}

func TestAReplyThatIsStoredMeanwhileStands(t *testing.T) {
	t.Parallel()
	service := newFakeService(t)
	exporter := newAccount(t)
	want := string(check.Must(generateOne(exporter, service).Output())(t))
	export := filepath.Join(t.TempDir(), "export.jsonl")
	exporter.must("cache", "export", export)

	// Another user imports that reply while a call for the same request is under way.
	release := make(chan struct{})
	holdNextCall(service, release)
	importer := newAccount(t)
	var lateOutput strings.Builder
	late := generateOne(importer, service)
	late.Stdout = &lateOutput
	check.OK(t, late.Start())
	waitUntil(t, "the process has asked", func() bool { return service.calls() == 2 })
	importer.must("cache", "import", export)
	close(release)
	check.OK(t, late.Wait())
	check.Equal(t, "the reply to the call that was under way", lateOutput.String(), want)

	again := string(check.Must(generateOne(importer, service).Output())(t))
	check.Equal(t, "the reply to a later call", again, want)
}

func TestADamagedCacheIsNamedAndCanBeEmptied(t *testing.T) {
	t.Parallel()
	const export = "testdata/stored/cache-1/export.jsonl"
	const pageSize = 4096
	intact := readFile(t, "testdata/stored/cache-1/replies.sqlite")
	for _, tc := range []struct{ name, content string }{
		{"cut short", intact[:9000]},
		{"with no header", strings.Repeat("x", 100) + intact[100:]},
		{"with junk pages", intact[:pageSize] + strings.Repeat("x", len(intact)-pageSize)},
	} {
		t.Run(tc.name, func(t *testing.T) {
			user := newAccount(t)
			check.File(t, user.cacheDir(), "replies.sqlite", tc.content)
			for _, args := range [][]string{
				{"run", tinySpec, "--out", t.TempDir()},
				{"cache"},
				{"cache", "prune", "--all", "--source=openai"},
				{"cache", "import", export},
			} {
				_, err := user.try(args...)
				check.Fails(t, err, "replies.sqlite is damaged", "langkern cache prune --all")
			}

			user.must("cache", "prune", "--all")
			user.must("cache", "import", export)
		})
	}
}
