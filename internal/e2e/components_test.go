package e2e

// The tests in this file check that a cached reply is used while its maker is the same, and no longer.

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

func TestCachedRepliesFollowTheServersModel(t *testing.T) {
	var model, calls atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/info":
			_, _ = fmt.Fprintf(w, `{"model_id": "org/model-%d"}`, model.Load())
		case "/v1/embeddings":
			calls.Add(1)
			_, _ = fmt.Fprintf(w, `{"data": [{"index": 0, "embedding": [%d]}]}`, model.Load())
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	a := newAccount(t)
	expect := func(caching string, wantModel, wantCalls int64) {
		t.Helper()
		output := check.Must(a.do("text\n", "embed", "--cache="+caching, "--set=plugin=openai", "--model=default",
			"--set=normalize=false", "--set=base_url="+server.URL+"/v1"))(t)
		if !strings.Contains(output, fmt.Sprintf("[%d]", wantModel)) || calls.Load() != wantCalls {
			t.Errorf("got %s after %d calls, want model %d after %d", output, calls.Load(), wantModel, wantCalls)
		}
	}
	model.Store(1)
	expect("on", 1, 1)
	expect("on", 1, 1)
	model.Store(2)
	expect("on", 2, 2)
	server.Close()
	expect("on", 2, 2)
	expect("replay", 2, 2)
}

func TestNullInAnEmbeddingIsAnErrorForEveryProvider(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"data": [{"embedding": [1, null]}], "embeddings": [{"values": [1, null]}]}`)
	}))
	defer server.Close()
	for _, plugin := range []string{"openai", "gemini"} {
		_, err := newAccount(t).do("text\n", "embed", "--set=plugin="+plugin, "--model=m", "--set=base_url="+server.URL)
		check.Fails(t, err, "exit status 1", "null in place of a number")
	}
}

func TestAKeyInAnAddressIsRefusedAndAHarmlessQueryIsSent(t *testing.T) {
	s := newFakeService(t)
	s.sabotage = func(_ http.ResponseWriter, r *http.Request, _ []byte) bool {
		if r.URL.RawQuery != "api-version=1" {
			t.Errorf("the query is %q", r.URL.RawQuery)
		}
		return false
	}
	a := newAccount(t)
	_, err := a.try(s.writer("openai", "openai?api-key=written-in-the-spec", ""))
	check.Fails(t, err, "exit status 2", "models.writer.base_url: holds a key", "api_key_env")
	listing, _ := a.do("", "validate", remote, "--set", s.writer("openai", "openai?api-key=written-in-the-spec", ""))
	if messages := fmt.Sprint(err, listing); strings.Contains(messages, "written-in-the-spec") {
		t.Errorf("a message repeats the key: %s", messages)
	}
	if written := check.Must(filepath.Glob(filepath.Join(a.home, "out?*", "*.*")))(t); len(written) > 0 {
		t.Errorf("it wrote %s", written)
	}
	a.run(s.writer("openai", "openai?api-version=1", ""))
}

// countingEmbedder prints a line for each call that the cache does not answer.
const countingEmbedder = `
import importlib, os
from dataclasses import dataclass
import langkern
import eager

computed = importlib.import_module("compu" + "ted")

@dataclass
class Counting(langkern.Embedder):
    name = "counting"

    def load(self):
        return langkern.Revision("weights")

    def embed(self, items):
        import installed
        from package import lazy
        with open(os.environ["HOME"] + "/calls", "a") as calls:
            print(file=calls)
        return [langkern.Embedding([1.0, len(item.text)]) for item in items]

langkern.serve(Counting)
`

// pythonProject writes the embedder with the modules that it imports, and with one that it does not.
func pythonProject(t *testing.T) string {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"counting.py":                            countingEmbedder,
		"eager.py":                               "",
		"computed.py":                            "",
		"package/__init__.py":                    "",
		"package/lazy.py":                        "from .deep import deeper\n",
		"package/deep/deeper.py":                 "",
		"unrelated.py":                           "",
		"site/installed/__init__.py":             "",
		"site/installed-1.dist-info/RECORD":      "installed/__init__.py,,\n",
		"site/installed-1.dist-info/METADATA":    "Name: installed\nRequires-Dist: required>=1\nVersion: 1",
		"site/required-1.dist-info/METADATA":     "Name: required\nVersion: 1",
		"site/not_imported-1.dist-info/METADATA": "Name: not-imported\nVersion: 1",
		"wrapper.sh":                             "exec " + python(t) + ` "$(dirname "$0")/counting.py"` + "\n",
	} {
		check.File(t, dir, name, content)
	}
	return dir
}

// isCalled runs a command of langkern, and reports whether it called the project's embedder.
func (a *account) isCalled(project string, args ...string) bool {
	a.Helper()
	a.env = append(a.env, "HOME="+a.home, "PYTHONPATH="+project+":"+filepath.Join(project, "site"))
	check.Must(a.do("text\n", args...))(a)
	return os.Remove(filepath.Join(a.home, "calls")) == nil
}

func TestCachedRepliesFollowAPythonPluginsCode(t *testing.T) {
	for command, edits := range map[string]map[string]bool{
		python(t) + ", -m, counting": {
			"counting.py": true, "eager.py": true, "computed.py": true, "package/deep/deeper.py": true,
			"site/installed-1.dist-info/METADATA": true, "site/required-1.dist-info/METADATA": true,
			"site/not_imported-1.dist-info/METADATA": false, "unrelated.py": false,
		},
		"/bin/sh, DIR/wrapper.sh": {"wrapper.sh": true, "package/lazy.py": true, "unrelated.py": false},
	} {
		a := newAccount(t)
		isCalled := func(project string) bool {
			set := "--set=command=[" + strings.ReplaceAll(command, "DIR", project) + "]"
			return a.isCalled(project, "embed", "--cache=on", "--set=plugin=counting", set)
		}
		if !isCalled(pythonProject(t)) {
			t.Fatal("the first call was not made")
		}
		// Each edit is made in a copy, which must otherwise find the cache.
		for name, want := range edits {
			project := pythonProject(t)
			check.File(t, project, name, string(check.Must(os.ReadFile(filepath.Join(project, name)))(t))+"1")
			if got := isCalled(project); got != want {
				t.Errorf("%s: after an edit of %s the plugin was called: %t, want %t", command, name, got, want)
			}
		}
	}
}

func TestCachedRepliesAreSharedBetweenTasksOnlyIfThePluginIgnoresTheTask(t *testing.T) {
	for eager, want := range map[string]bool{"": false, "def about(c): return c.task.description": true} {
		project := pythonProject(t)
		check.File(t, project, "eager.py", eager)
		a := newAccount(t)
		isCalled := func(description string) bool {
			return a.isCalled(project, "run", offline, "--out", t.TempDir(), "--set=task.description="+description,
				"--set=features=[{embedder: {plugin: counting, command: ["+python(t)+", -m, counting]}}]")
		}
		isCalled("First.")
		if got := isCalled("Second."); got != want {
			t.Errorf("with %q, another task called the plugin: %t, want %t", eager, got, want)
		}
	}
}
