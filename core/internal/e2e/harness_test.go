package e2e

// This file builds the executables, and names the specs and models that the tests run.

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/langkern/langkern/internal/check"
)

const repoRoot = "../../.."

// These are the specs that most tests start from.
const (
	offlineSpec = "testdata/offline.yaml" // needs no language model
	tinySpec    = "testdata/tiny.yaml"    // the default stack, on models with random weights
	pairsSpec   = "testdata/pairs.yaml"   // three classes of pairs of texts, on the same models
	remoteSpec  = "testdata/remote.yaml"  // needs a service as its writer; see fakeService
	sweepSpec   = "testdata/sweep.yaml"   // twelve runs of tinySpec
)

// These are small models with random weights.
const (
	tinyModels   = repoRoot + "/plugins/local/testdata"
	tinyWriter   = tinyModels + "/tiny-smol"
	tinyEmbedder = tinyModels + "/tiny-bert"
)

// specCase is a named case of a table: a spec with overrides, each as it would follow --set.
type specCase struct {
	name string
	spec string
	sets []string
}

// completionProposer is an override that makes proposals by rewriting the end of a text.
const completionProposer = "proposer={plugin: completion, temperature: 1, max_tokens: 12, stop: [a, o]}"

// asRegression returns the overrides that turn pairsSpec into a regression task, followed by more.
func asRegression(more ...string) []string {
	return append([]string{
		"task.type=regression",
		"task.eval.label=score",
		"task.labels=[{name: low, value: 0}, {name: mid, value: 2.5}, {name: high, value: 5}]",
	}, more...)
}

// asOneClass returns the overrides that turn offlineSpec into a one-class task, followed by more.
func asOneClass(more ...string) []string {
	return append([]string{
		"task.type=one-class", "task.labels=[billing]", "seeds.texts.delivery=null", "solver.plugin=one-class",
	}, more...)
}

// TestMain sets these paths.
var (
	scratchDir  string // holds the others, and is removed after the last test
	binDir      string // holds only the executable, so that it can serve as PATH
	executable  string
	pluginDir   string // holds only probePlugin, so that it can serve as LANGKERN_PLUGIN_PATH
	probePlugin string // built from testdata/probe: a kernel and a solver that misbehave on request
)

func TestMain(m *testing.M) {
	var err error
	scratchDir, err = os.MkdirTemp("", "e2e")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(scratchDir) }()

	binDir = filepath.Join(scratchDir, "bin")
	executable = filepath.Join(binDir, "langkern")
	pluginDir = filepath.Join(scratchDir, "outside")
	probePlugin = filepath.Join(pluginDir, "langkern-plugin-probe")
	if err := goBuild(repoRoot, executable); err != nil {
		panic(err)
	}
	if err := goBuild("./testdata/probe", probePlugin); err != nil {
		panic(err)
	}

	statSources()
	m.Run()
}

// goBuild builds a program. It leaves out the symbol tables, as a release does, which makes linking quicker.
func goBuild(source, target string) error {
	output, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s", "-o", target, source).CombinedOutput()
	if err != nil {
		return fmt.Errorf("building %s: %w\n%s", source, err, output)
	}
	return nil
}

// statSources looks at every source file of the executable. The cache of go test knows only the files that this
// process touches, and not those that go build reads, so it would otherwise keep a result that is out of date.
func statSources() {
	for _, source := range []string{"core", "plugins", "internal", "configs", "examples", "experiments", "main.go"} {
		_ = filepath.Walk(filepath.Join(repoRoot, source), func(string, os.FileInfo, error) error { return nil })
	}
}

// buildFragilePlugin builds testdata/fragile when a test first needs it, and returns its path.
var buildFragilePlugin = sync.OnceValues(func() (string, error) {
	path := filepath.Join(scratchDir, "fragile")
	return path, goBuild("./testdata/fragile", path)
})

// langkern returns a command that has an empty cache, finds the probe plugin, and cannot reach the model hub.
// It inherits nothing from the test's environment.
func langkern(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), executable, args...)
	cmd.Env = []string{
		"HF_HUB_OFFLINE=1",
		"HF_HOME=" + t.TempDir(),
		"LANGKERN_CACHE=" + t.TempDir(),
		"LANGKERN_PLUGIN_PATH=" + pluginDir,
	}
	return cmd
}

// withSets returns a command's arguments, followed by a --set flag for each override.
func withSets(args []string, sets ...string) []string {
	args = slices.Clone(args)
	for _, set := range sets {
		args = append(args, "--set="+set)
	}
	return args
}

// skipIfShort skips a test that repeats one failure at very many moments. CI and make verify run those tests.
func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("it takes half a minute; run make test TESTFLAGS= to include it")
	}
}

// needPython returns the path of a Python that has the SDK, or skips the test.
func needPython(t *testing.T) string {
	t.Helper()
	path := os.Getenv("LANGKERN_TEST_PYTHON")
	if path == "" {
		t.Skip("needs the Python SDK; set LANGKERN_TEST_PYTHON to the absolute path of a Python that has it")
	}
	return path
}

// everyKindCommand returns, in YAML, the command of a Python plugin that has one component of each kind.
func everyKindCommand(t *testing.T) string {
	t.Helper()
	return "[" + needPython(t) + ", " + repoRoot + "/plugins/python/tests/every_kind.py]"
}

// waitUntil polls until done returns true. It ends the test if that takes over a minute.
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

// readFile returns the content of the file whose path has the given parts.
func readFile(t testing.TB, path ...string) string {
	t.Helper()
	return string(check.Must(os.ReadFile(filepath.Join(path...)))(t))
}

// copyDir copies a folder, and returns the copy's path.
func copyDir(t *testing.T, dir string) string {
	t.Helper()
	copied := t.TempDir()
	check.OK(t, os.CopyFS(copied, os.DirFS(dir)))
	return copied
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
