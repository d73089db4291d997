// Package e2e tests the built executable as its users meet it. Nothing here needs a network.
package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/trace"
	"github.com/langkern/langkern/internal/check"
)

// bin has the langkern executable, and outside has a plugin that is not built in.
var bin, outside string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "e2e")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	bin, outside = filepath.Join(dir, "bin"), filepath.Join(dir, "outside")
	for target, source := range map[string]string{filepath.Join(bin, "langkern"): "../..", filepath.Join(outside, "langkern-plugin-probe"): "./testdata/probe"} {
		if output, err := exec.Command("go", "build", "-buildvcs=false", "-o", target, source).CombinedOutput(); err != nil {
			panic(fmt.Sprintf("building %s: %v\n%s", source, err, output))
		}
	}
	// The test cache knows only the files that this process reads, and not those of the build.
	for _, sources := range []string{"core", "plugins", "internal", "configs", "experiments", "main.go"} {
		_ = filepath.Walk(filepath.Join("../..", sources), func(string, os.FileInfo, error) error { return nil })
	}
	m.Run()
}

// langkern returns a command that can reach no hub.
func langkern(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), filepath.Join(bin, "langkern"), args...)
	cmd.Env = []string{"HF_HUB_OFFLINE=1", "HF_HOME=" + t.TempDir(), "LANGKERN_CACHE=" + t.TempDir(), "LANGKERN_PLUGIN_PATH=" + outside}
	return cmd
}

// skipIfShort is for a test that tries one thing at very many moments. CI and make verify run those.
func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("it takes half a minute; run make test TESTFLAGS= to include it")
	}
}

// finished is a run and its folder.
type finished struct {
	result.Run
	dir string
}

// runAll runs a spec with overrides, and expects it to succeed.
func runAll(t *testing.T, spec string, sets ...string) (runs []finished) {
	t.Helper()
	out := t.TempDir()
	args := []string{"run", spec, "--out", out}
	for _, set := range sets {
		args = append(args, "--set", set)
	}
	if output, err := langkern(t, args...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", args, err, output)
	}
	for _, r := range check.Must(result.Read[result.Summary](result.Folder{Dir: out}, result.SummaryFile))(t).Runs {
		runs = append(runs, finished{r, filepath.Join(out, r.Dir)})
	}
	return runs
}

func run(t *testing.T, spec string, sets ...string) finished {
	t.Helper()
	return runAll(t, spec, sets...)[0]
}

func table[T any](t *testing.T, f finished, name string) []T {
	t.Helper()
	return check.Must(result.ReadTable[T](result.Folder{Dir: f.dir}, name))(t).Rows
}

// proposals returns the trace without its timings.
func (f finished) proposals(t *testing.T) []trace.Proposal {
	t.Helper()
	rows := table[trace.Proposal](t, f, result.TraceFile)
	for i := range rows {
		rows[i].ProposeMS, rows[i].EmbedMS, rows[i].SolveMS, rows[i].ScoreMS = 0, 0, 0, 0
	}
	return rows
}

func TestScripts(t *testing.T) {
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	t.Cleanup(down.Close)
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", bin)
			env.Setenv("HF_ENDPOINT", down.URL)
			env.Setenv("HF_HOME", filepath.Join(env.WorkDir, "hf"))
			env.Setenv("LANGKERN_CACHE", filepath.Join(env.WorkDir, "cache"))
			env.Setenv("OUTSIDE", outside)
			env.Setenv("SPECS", check.Must(filepath.Abs("testdata"))(t))
			env.Setenv("MODELS", check.Must(filepath.Abs("../../plugins/local/testdata"))(t))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// "exits N ARGS..." runs langkern, and expects that exit code.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				code := 0
				if err := ts.Exec("langkern", args[1:]...); err != nil {
					if _, scanned := fmt.Sscanf(err.Error(), "exit status %d", &code); scanned != nil {
						ts.Fatalf("%v", err)
					}
				}
				if strconv.Itoa(code) != args[0] {
					ts.Fatalf("the exit code is %d", code)
				}
			},
		},
	})
}
