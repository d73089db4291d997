package e2e

// These tests check that a cached reply is used for as long as the model or code that made it is unchanged.

import (
	"fmt"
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
	t.Parallel()
	// The server's embedding of any text is the number of the model that it has loaded.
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

	user := newAccount(t)
	embedAndWant := func(cacheFlag, wantVector string, wantCalls int64) {
		t.Helper()
		output := user.mustWithInput("text\n", "embed", cacheFlag, "--set=plugin=openai", "--model=default",
			"--set=normalize=false", "--set=base_url="+server.URL+"/v1")
		wantContains(t, "the output", output, wantVector)
		check.Equal(t, "the calls so far", calls.Load(), wantCalls)
	}

	model.Store(1)
	embedAndWant("--cache=on", "[1]", 1)
	embedAndWant("--cache=on", "[1]", 1)

	model.Store(2)
	embedAndWant("--cache=on", "[2]", 2)

	// When the server cannot be asked, the model that it last had is assumed.
	server.Close()
	embedAndWant("--cache=on", "[2]", 2)
	embedAndWant("--cache=replay", "[2]", 2)
}

// countingEmbedder is a Python plugin that adds a line to $HOME/calls whenever it is called. It imports modules in
// every way: at the start, by a computed name, and inside a function.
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

// newPythonProject writes countingEmbedder to a new folder, with modules that it imports and some that it does not.
func newPythonProject(t *testing.T) string {
	t.Helper()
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
		"wrapper.sh":                             "exec " + needPython(t) + ` "$(dirname "$0")/counting.py"` + "\n",
	} {
		check.File(t, dir, name, content)
	}
	return dir
}

// callsEmbedder runs a command, and reports whether it called the project's embedder, rather than using the cache.
func callsEmbedder(user *account, project string, args ...string) bool {
	user.t.Helper()
	user.env = append(user.env, "HOME="+user.home, "PYTHONPATH="+project+":"+filepath.Join(project, "site"))
	user.mustWithInput("text\n", args...)
	return os.Remove(filepath.Join(user.home, "calls")) == nil
}

func TestCachedRepliesFollowAPythonPluginsCode(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		name string
		// command starts the plugin. DIR stands for the project's folder.
		command string
		// calledAfterEdit says for some files whether an edit to the file makes the plugin be called again.
		calledAfterEdit map[string]bool
	}{
		{"as a module", needPython(t) + ", -m, counting", map[string]bool{
			"counting.py":                            true,
			"eager.py":                               true,
			"computed.py":                            true,
			"package/deep/deeper.py":                 true,
			"site/installed-1.dist-info/METADATA":    true,
			"site/required-1.dist-info/METADATA":     true,
			"site/not_imported-1.dist-info/METADATA": false,
			"unrelated.py":                           false,
		}},
		{"through a shell script", "/bin/sh, DIR/wrapper.sh", map[string]bool{
			"wrapper.sh":      true,
			"package/lazy.py": true,
			"unrelated.py":    false,
		}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			user := newAccount(t)
			isCalled := func(project string) bool {
				command := "--set=command=[" + strings.ReplaceAll(tc.command, "DIR", project) + "]"
				return callsEmbedder(user, project, "embed", "--cache=on", "--set=plugin=counting", command)
			}
			if !isCalled(newPythonProject(t)) {
				t.Fatal("got no call with an empty cache, want one")
			}

			// Each edit is made in a new copy of the project, so a mere change of folder must not count.
			for file, want := range tc.calledAfterEdit {
				project := newPythonProject(t)
				check.File(t, project, file, readFile(t, project, file)+"1")
				check.Equal(t, "whether the plugin is called after an edit to "+file, isCalled(project), want)
			}
		})
	}
}

func TestCachedRepliesAreSharedBetweenTasksOnlyIfThePluginIgnoresTheTask(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		name        string
		code        string
		calledAgain bool
	}{
		{"it ignores the task", "", false},
		{"it reads the task", "def about(c): return c.task.description", true},
	} {
		t.Run(tc.name, func(t *testing.T) {
			project := newPythonProject(t)
			check.File(t, project, "eager.py", tc.code)
			features := "features=[{embedder: {plugin: counting, command: [" + needPython(t) + ", -m, counting]}}]"
			user := newAccount(t)
			isCalledFor := func(description string) bool {
				args := []string{"run", offlineSpec, "--out", t.TempDir()}
				return callsEmbedder(user, project, withSets(args, "task.description="+description, features)...)
			}
			isCalledFor("First.")
			check.Equal(t, "whether the plugin is called for another task", isCalledFor("Second."), tc.calledAgain)
		})
	}
}
