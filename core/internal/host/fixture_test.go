package host_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/langkern/langkern/core/internal/cache"
	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

// options are those of [fakeOptions], and the host's own.
type options = map[string]any

// fixture is a host whose built-in plugin is the fake one, with an empty cache.
type fixture struct {
	t    *testing.T
	host *host.Host
	// dir is the folder of every fake component. The cache is in it too.
	dir   string
	cache *cache.Cache
	// env is the host's whole environment.
	env map[string]string
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, dir: t.TempDir(), env: map[string]string{}}
	f.startHost(false)
	return f
}

// startHost replaces the host by a new one on the same cache file, as a later command would have.
func (f *fixture) startHost(replay bool) {
	replies := cache.New(func(string) string { return f.dir })
	f.t.Cleanup(func() { _ = replies.Close() })
	f.cache = replies
	f.host = check.Must(host.Start(f.t.Context(), host.Config{
		Executable: check.Must(os.Executable())(f.t),
		Builtins:   builtins,
		Getenv:     func(name string) string { return f.env[name] },
		Cache:      replies,
		Replay:     replay,
	}))(f.t)
	f.t.Cleanup(f.host.Close)
}

func (f *fixture) session() *host.Session { return f.host.Session(host.SessionConfig{}) }

func (f *fixture) choice(name string, given options) component.Choice {
	all := options{"dir": f.dir}
	maps.Copy(all, given)
	return component.Choice{Plugin: name, Options: check.Must(json.Marshal(all))(f.t)}
}

// model opens and loads the built-in fake model.
func (f *fixture) model(s *host.Session, given options) host.Model {
	f.t.Helper()
	c := check.Must(s.OpenAndLoad(f.t.Context(), contract.KindModel, f.choice("fake", given)))(f.t)
	return c.AsModel()
}

// generations returns a request for each prompt. Each allows a reply of 8 tokens.
func generations(prompts ...string) []contract.Generation {
	requests := make([]contract.Generation, len(prompts))
	for i, prompt := range prompts {
		requests[i].Prompt.User = prompt
		requests[i].Sampling.MaxTokens = 8
	}
	return requests
}

// ask returns the texts of a model's replies.
func (f *fixture) ask(model host.Model, prompts ...string) ([]string, error) {
	replies, err := model.Generate(f.t.Context(), generations(prompts...))
	var texts []string
	for _, reply := range replies {
		texts = append(texts, reply.Text)
	}
	return texts, err
}

// expectReplies checks that each prompt gets the fake model's usual reply.
func (f *fixture) expectReplies(model host.Model, prompts ...string) {
	f.t.Helper()
	var want []string
	for _, prompt := range prompts {
		want = append(want, "re: "+prompt)
	}
	got, err := f.ask(model, prompts...)
	if err != nil {
		f.t.Errorf("asking %q: %v", prompts, err)
	} else if !slices.Equal(got, want) {
		f.t.Errorf("got the replies %q, want %q", got, want)
	}
}

// lines returns what the fake components have recorded in a file.
func (f *fixture) lines(name string) []string {
	content, _ := os.ReadFile(filepath.Join(f.dir, name)) // there is no file before the first line
	return strings.FieldsFunc(string(content), func(r rune) bool { return r == '\n' })
}

// expectCalls checks every call that has reached a plugin. The texts of one call are joined by "+".
func (f *fixture) expectCalls(want ...string) {
	f.t.Helper()
	if got := f.lines("calls"); !slices.Equal(got, want) {
		f.t.Errorf("the plugin got the calls %q, want %q", got, want)
	}
}

// awaitCall waits until a call has reached a plugin.
func (f *fixture) awaitCall(text string) {
	f.t.Helper()
	deadline := time.Now().Add(time.Minute)
	for !slices.Contains(f.lines("calls"), text) {
		if time.Now().After(deadline) {
			f.t.Fatalf("the plugin never got the call %q", text)
		}
		time.Sleep(time.Millisecond)
	}
}

// proceed lets the calls with the text "wait" finish.
func (f *fixture) proceed() { check.File(f.t, f.dir, "proceed", "") }

func expectUsage(t *testing.T, s *host.Session, want component.Usage) {
	t.Helper()
	if got := s.Usage(); got != want {
		t.Errorf("the usage is %+v, want %+v", got, want)
	}
}
