package e2e

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/langkern/langkern/core/cache"
	"github.com/langkern/langkern/internal/check"
)

func TestProcessesOnOneCachePayOnceAndAgreeWithAReplay(t *testing.T) {
	// This service takes no seed, so it gives another reply each time that it is asked.
	s := newFakeService(t)
	s.sabotage = func(http.ResponseWriter, *http.Request, []byte) bool {
		time.Sleep(20 * time.Millisecond)
		return false
	}
	a := newAccount(t)
	writer := s.writer("anthropic", "anthropic", "")
	runs := make([]finished, 3)
	errs := make([]error, len(runs))
	var processes sync.WaitGroup
	for i := range runs {
		processes.Go(func() { runs[i], errs[i] = a.try(writer) })
	}
	processes.Wait()
	replay := a.run(writer, "--cache=replay")
	paid := 0
	for i, f := range runs {
		check.OK(t, errs[i])
		paid += f.Usage.Calls
		if !reflect.DeepEqual(f.proposals(t), replay.proposals(t)) {
			t.Errorf("process %d has another trace than the replay", i)
		}
	}
	if distinct := len(storedReplies(t, a, "generate")); s.calls() != distinct || paid != distinct {
		t.Errorf("for %d requests, %d calls were made and %d counted", distinct, s.calls(), paid)
	}
}

// storedReplies returns the keys of the cache's replies to an operation.
func storedReplies(t *testing.T, a *account, operation string) (keys []cache.Key) {
	var export bytes.Buffer
	check.Must(cacheOf(t, a).Export(t.Context(), &export, cache.Filter{}))(t)
	for text := range bytes.Lines(export.Bytes()) {
		var line struct {
			Key       []byte
			Operation string
		}
		check.OK(t, json.Unmarshal(text, &line))
		if line.Operation == operation {
			keys = append(keys, cache.Key(line.Key))
		}
	}
	return keys
}

func cacheOf(t *testing.T, a *account) *cache.Cache {
	c := cache.New(func(string) string { return filepath.Join(a.home, "cache") })
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// generation asks a service for one reply, through the account's cache.
func generation(t *testing.T, a *account, s *fakeService) *exec.Cmd {
	cmd := langkern(t, "generate", "--cache=on", "--set=plugin=anthropic", "--model=m", "--set=api_key_env=MY_KEY",
		"--set=base_url="+s.URL+"/anthropic")
	cmd.Env = append(cmd.Env, a.env...)
	cmd.Stdin = strings.NewReader("Write about billing.\n")
	return cmd
}

// holdFirst keeps a service's first call waiting until release is closed, or its client has gone.
func holdFirst(s *fakeService, release <-chan struct{}) {
	var held atomic.Bool
	s.sabotage = func(_ http.ResponseWriter, r *http.Request, _ []byte) bool {
		if !held.Swap(true) {
			select {
			case <-release:
			case <-r.Context().Done():
			}
		}
		return false
	}
}

func TestAKilledProcessLeavesItsRequestToTheNext(t *testing.T) {
	s := newFakeService(t)
	holdFirst(s, nil)
	a := newAccount(t)
	killed := generation(t, a, s)
	check.OK(t, killed.Start())
	waitUntil(t, "the first process has asked", func() bool { return s.calls() == 1 })
	next := generation(t, a, s)
	check.OK(t, next.Start())
	check.OK(t, killed.Process.Kill())
	_ = killed.Wait()
	waitUntil(t, "the next process has asked", func() bool { return s.calls() == 2 })
	check.OK(t, next.Wait())
}

func TestAReplyThatIsStoredMeanwhileStands(t *testing.T) {
	s := newFakeService(t)
	first := newAccount(t)
	want := check.Must(generation(t, first, s).Output())(t)
	export := filepath.Join(t.TempDir(), "export.jsonl")
	check.Must(first.do("", "cache", "export", export))(t)

	release := make(chan struct{})
	holdFirst(s, release)
	second := newAccount(t)
	var got bytes.Buffer
	late := generation(t, second, s)
	late.Stdout = &got
	check.OK(t, late.Start())
	waitUntil(t, "the process has asked", func() bool { return s.calls() == 2 })
	check.Must(second.do("", "cache", "import", export))(t)
	close(release)
	check.OK(t, late.Wait())
	again := check.Must(generation(t, second, s).Output())(t)
	if got.String() != string(want) || string(again) != string(want) {
		t.Errorf("got %s and then %s, want %s", &got, again, want)
	}
}

func TestAStoredValueThatIsNoReplyIsFetchedAgainOnce(t *testing.T) {
	s := newFakeService(t)
	a := newAccount(t)
	check.OK(t, generation(t, a, s).Run())
	key := storedReplies(t, a, "generate")[0]
	for i, value := range []string{"\xff\xff", ""} {
		check.OK(t, cacheOf(t, a).Put(t.Context(), []cache.Entry{{Key: key, Value: []byte(value)}}))
		for range 2 {
			check.OK(t, generation(t, a, s).Run())
		}
		if want := 2 + i; s.calls() != want {
			t.Errorf("after the value %q there were %d calls, want %d", value, s.calls(), want)
		}
	}
}

func TestADamagedCacheIsNamedAndCanBeEmptied(t *testing.T) {
	whole := string(check.Must(os.ReadFile("testdata/stored/cache-1/replies.sqlite"))(t))
	const page = 4096
	for name, content := range map[string]string{
		"cut short":       whole[:9000],
		"with no header":  strings.Repeat("x", 100) + whole[100:],
		"with junk pages": whole[:page] + strings.Repeat("x", len(whole)-page),
	} {
		t.Run(name, func(t *testing.T) {
			a := newAccount(t)
			check.File(t, a.home, "cache/replies.sqlite", content)
			for _, args := range [][]string{
				{"run", tiny, "--out", t.TempDir()},
				{"cache"},
				{"cache", "prune", "--all", "--source=openai"},
				{"cache", "import", "testdata/stored/cache-1/export.jsonl"},
			} {
				_, err := a.do("", args...)
				check.Fails(t, err, "replies.sqlite is damaged", "langkern cache prune --all")
			}
			check.Must(a.do("", "cache", "prune", "--all"))(t)
			check.Must(a.do("", "cache", "import", "testdata/stored/cache-1/export.jsonl"))(t)
		})
	}
}
