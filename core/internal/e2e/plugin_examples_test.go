package e2e

// These tests are of the plugins that langkern plugins new writes, and of Python plugins that call the core.

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

// pluginExample is one kind of plugin, with a spec to try it in, its place there, and any other overrides.
type pluginExample struct {
	kind, spec, key string
	sets            []string
}

var pluginExamples = []pluginExample{
	{kind: "model", spec: remoteSpec, key: "models.writer"},
	{kind: "embedder", spec: offlineSpec, key: "features.0.embedder"},
	{kind: "proposer", spec: tinySpec, key: "proposer", sets: []string{"chain.prior=false"}},
	{kind: "judge", spec: tinySpec, key: "judge"},
	{kind: "kernel", spec: offlineSpec, key: "kernel"},
	{kind: "solver", spec: offlineSpec, key: "solver"},
}

// write has langkern write the example under the name "mine", and returns its command in YAML.
func (e pluginExample) write(t *testing.T, language string) string {
	t.Helper()
	cmd := newAccount(t).command("plugins", "new", e.kind, "mine", "--language", language)
	cmd.Dir = t.TempDir()
	output := check.Must(cmd.CombinedOutput())(t)
	wantContains(t, "the advice", string(output), "--set '"+e.key+"={plugin: mine")

	if language == "python" {
		return fmt.Sprintf("[%s, %s]", needPython(t), filepath.Join(cmd.Dir, "mine", "my_"+e.kind+".py"))
	}
	return "[" + buildAsModule(t, readFile(t, cmd.Dir, "mine", "main.go")) + "]"
}

// run checks the example, and then uses it in a run.
func (e pluginExample) run(t *testing.T, language string) finishedRun {
	t.Helper()
	command := e.write(t, language)
	// The check would give the other two the default writer, which is a download.
	if e.kind != "proposer" && e.kind != "judge" {
		output := newAccount(t).must("plugins", "check", "mine", "--set=command="+command)
		wantContains(t, "the checks", output, "ok    "+e.kind+" mine")
	}

	run := runSpec(t, e.spec, append(e.sets, e.key+"={plugin: mine, command: "+command+"}")...)
	wantContains(t, "the run's spec", readFile(t, run.dir, "spec.yaml"), "plugin: mine")
	wantAbove(t, "the proposals", run.Proposals, 0)
	return run
}

func TestEachKindOfNewPluginWorksInGoAndTheSameInPython(t *testing.T) {
	t.Parallel()
	for _, example := range pluginExamples {
		t.Run(example.kind, func(t *testing.T) {
			t.Parallel()
			inGo := example.run(t, "go")
			t.Run("python", func(t *testing.T) {
				inPython := example.run(t, "python")
				if example.kind != "model" { // The two languages draw other random numbers.
					wantSameResults(t, inPython, inGo)
				}
			})
		})
	}
}

// wantSameResults allows for rounding.
func wantSameResults(t *testing.T, got, want finishedRun) {
	t.Helper()
	decisions := func(r finishedRun) (lines []string) {
		for _, row := range r.trace(t) {
			lines = append(lines, fmt.Sprint(row.Text, row.Reason))
		}
		return lines
	}
	wantSameRows(t, "the trace", decisions(got), decisions(want))
	wantPredictions := want.predictions(t)
	for i, row := range got.predictions(t) {
		check.Near(t, "a decision value", row.Decision, wantPredictions[i].Decision, 1e-3)
	}
	check.Equal(t, "the tokens", got.Usage.Tokens, want.Usage.Tokens)
}

func TestPluginsNewReplacesNoEditedFile(t *testing.T) {
	t.Parallel()
	user, dir := newAccount(t), t.TempDir()
	write := func(args ...string) error {
		cmd := user.command(append([]string{"plugins", "new"}, args...)...)
		cmd.Dir = dir
		output, err := cmd.CombinedOutput()
		if err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
		return nil
	}
	check.OK(t, write("kernel"))
	edited := check.File(t, filepath.Join(dir, "my-kernel"), "main.go", "// My work")
	check.Fails(t, write("kernel"), "exit status 2", "--force")
	check.Equal(t, "the file", readFile(t, edited), "// My work")

	check.Fails(t, write("kernal"), "exit status 2", "did you mean kernel")
	check.Fails(t, write("kernel", "../up"), "exit status 2", "cannot name a plugin")
}

func TestAPythonComponentMayCallAModelInItsOwnPlugin(t *testing.T) {
	t.Parallel()
	command := "[" + needPython(t) + ", " + repoRoot + "/plugins/python/tests/calling_the_core.py]"
	plugin := "{plugin: caller, command: " + command + "}"
	user := newAccount(t)
	sets := []string{"models.writer=" + plugin, "features=[{embedder: " + plugin + "}]", "proposer=" + plugin}

	run := user.runRemote(append(sets, "chain.accept=all", "chain.label=inherited")...)
	for _, row := range run.trace(t) {
		if !strings.HasPrefix(row.Text, "number ") {
			t.Errorf("got the proposal %q, want one that the model wrote", row.Text)
		}
	}
	wantAbove(t, "the accepted proposals", run.Accepted, 0)

	// The embedder passes its texts on to the lexical embedder.
	direct := user.runRemote(sets[0], sets[2], "chain.accept=all", "chain.label=inherited")
	wantSameRows(t, "the predictions", run.predictions(t), direct.predictions(t))

	_, err := user.tryRemote(append(sets, "proposer.model=nobody")...)
	check.Fails(t, err, "exit status 2", `proposer.model: models has no entry "nobody"`)
}

func TestABudgetCountsTheCallsThatAPythonPluginMakes(t *testing.T) {
	t.Parallel()
	command := "[" + needPython(t) + ", " + repoRoot + "/plugins/python/tests/calling_the_core.py]"
	plugin := "{plugin: caller, command: " + command + "}"
	// The seeds take 12 tokens, and each proposal takes one.
	_, err := newAccount(t).tryRemote(
		"models.writer="+plugin, "proposer="+plugin, "chain.accept=all", "budget.tokens=16")
	check.Fails(t, err, "exit status 4")
}
