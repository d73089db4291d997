package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/langkern/langkern/internal/check"
)

// TestScripts runs each file in testdata/script, in a folder of its own. Package testscript documents the language.
// A script also has the command "exits CODE ARGS...", which runs langkern and expects that exit code, and these
// variables:
//
//	$SPECS        the folder testdata, with the shared specs and data
//	$MODELS       the folder of the tiny models
//	$PLUGINS      the folder of the probe plugin, to be used as LANGKERN_PLUGIN_PATH
//	$HF_ENDPOINT  a model hub on loopback that is always down
func TestScripts(t *testing.T) {
	t.Parallel()
	brokenHub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusBadGateway)
	}))
	t.Cleanup(brokenHub.Close)
	specsDir := check.Must(filepath.Abs("testdata"))(t)
	modelsDir := check.Must(filepath.Abs(tinyModels))(t)

	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", binDir)
			env.Setenv("HF_ENDPOINT", brokenHub.URL)
			env.Setenv("HF_HOME", filepath.Join(env.WorkDir, "hf"))
			env.Setenv("LANGKERN_CACHE", filepath.Join(env.WorkDir, "cache"))
			env.Setenv("PLUGINS", pluginDir)
			env.Setenv("SPECS", specsDir)
			env.Setenv("MODELS", modelsDir)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exitsCommand},
	})
}

// exitsCommand is the scripts' command "exits CODE ARGS...".
func exitsCommand(script *testscript.TestScript, _ bool, args []string) {
	want := args[0]
	got := 0
	if err := script.Exec("langkern", args[1:]...); err != nil {
		if _, scanErr := fmt.Sscanf(err.Error(), "exit status %d", &got); scanErr != nil {
			script.Fatalf("%v", err)
		}
	}
	if strconv.Itoa(got) != want {
		script.Fatalf("got the exit code %d, want %s", got, want)
	}
}
