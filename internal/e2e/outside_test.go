package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/internal/check"
)

func TestAPluginThatCrashesIsRestartedAndTheTraceIsTheSame(t *testing.T) {
	for _, sets := range []string{
		"kernel={plugin: sum, kernels: [{plugin: rbf}, {plugin: probe, act: ACT, marks: DIR}]}",
		"solver={plugin: probe, act: ACT, marks: DIR}",
	} {
		with := func(act string) finished {
			return run(t, offline, strings.NewReplacer("ACT", act, "DIR", t.TempDir()).Replace(sets))
		}
		clean, rough := with("work"), with("stumble")
		log := string(check.Must(os.ReadFile(filepath.Join(rough.dir, result.LogFile)))(t))
		if same := reflect.DeepEqual(rough.proposals(t), clean.proposals(t)); !same || strings.Count(log, "being restarted") != 2 {
			t.Errorf("%s: the same trace: %t; the log should have two restarts:\n%s", sets, same, log)
		}
	}
}

func TestAPluginWithAnotherChecksumIsNotStarted(t *testing.T) {
	sum := fmt.Sprintf("%x", sha256.Sum256(check.Must(os.ReadFile(filepath.Join(outside, "langkern-plugin-probe")))(t)))
	run(t, offline, "kernel={plugin: probe, sha256: '"+sum+"'}")

	dir := t.TempDir()
	script := check.File(t, dir, "script", "echo started > "+dir+"/started")
	_, err := newAccount(t).try("kernel={plugin: probe, command: [/bin/sh, " + script + "], sha256: '" + sum + "'}")
	if check.Fails(t, err, "exit status 2", "kernel.sha256", script+" has the checksum"); len(check.Must(os.ReadDir(dir))(t)) != 1 {
		t.Error("it was started")
	}
}

func TestAFinishedRunIsRepeatedWhenItsPluginHasChanged(t *testing.T) {
	a, dir := newAccount(t), t.TempDir()
	for i, c := range []struct {
		remark string
		reused bool
	}{{"first", false}, {"first", true}, {"second", false}} {
		script := check.File(t, dir, "script", "# "+c.remark+"\nexec "+filepath.Join(outside, "langkern-plugin-probe"))
		output := check.Must(a.do("", "run", offline, "--out", filepath.Join(dir, "out"), "--set=kernel={plugin: probe, command: [/bin/sh, "+script+"]}"))(t)
		if strings.Contains(output, "already done") != c.reused {
			t.Errorf("run %d: %s", i+1, output)
		}
	}
}

func TestAPluginThatIsEditedIsNotRestartedIntoTheSameRun(t *testing.T) {
	dir := t.TempDir()
	config := check.File(t, dir, "config", "")
	// The script edits the file at each start but the first.
	script := check.File(t, dir, "script", `[ -d "$1.started" ] && echo edited >> "$1"; /bin/mkdir -p "$1.started"`+
		"\nexec "+filepath.Join(outside, "langkern-plugin-probe"))
	kernel := fmt.Sprintf("kernel={plugin: probe, act: stumble, marks: %s, command: [/bin/sh, %s, %s]}",
		t.TempDir(), script, config)
	_, err := newAccount(t).do("", "run", offline, "--out", filepath.Join(dir, "out"), "--set", kernel)
	check.Fails(t, err, "its code has changed")
}

// guide returns the program in a language from the plugins' guide.
func guide(t *testing.T, language string) string {
	t.Helper()
	program := blocks(t, "plugins.md", language)[0]
	if lines := strings.Count(program, "\n"); lines >= 40 {
		t.Errorf("it has %d lines", lines)
	}
	return program
}

// worksAsAKernel checks the guide's kernel, and compares it with the built-in one that it equals.
func worksAsAKernel(t *testing.T, command string) {
	t.Helper()
	if output := check.Must(newAccount(t).do("", "plugins", "check", "power", "--set=command="+command))(t); strings.Count(output, "ok  ") != 3 {
		t.Errorf("the check said %s", output)
	}
	got, want := run(t, offline, "kernel={plugin: power, power: 3, command: "+command+"}"), run(t, offline, "kernel={plugin: polynomial, offset: 0}")
	check.Near(t, "the first objective", got.proposals(t)[0].Objective, want.proposals(t)[0].Objective, 1e-6)
}

func TestTheGuidesGoPluginBuildsAsAModuleOfItsOwn(t *testing.T) {
	worksAsAKernel(t, buildGuide(t, guide(t, "go")))
}

func python(t *testing.T) string {
	if os.Getenv("LANGKERN_TEST_PYTHON") == "" {
		t.Skip("needs the Python SDK; set LANGKERN_TEST_PYTHON to the absolute path of a Python that has it")
	}
	return os.Getenv("LANGKERN_TEST_PYTHON")
}

func TestTheGuidesPythonPluginWorks(t *testing.T) {
	worksAsAKernel(t, "["+python(t)+", "+check.File(t, t.TempDir(), "power.py", guide(t, "python"))+"]")
}

func TestEveryKindOfComponentCanBeWrittenInPython(t *testing.T) {
	command := "[" + python(t) + ", ../../plugins/python/tests/every_kind.py]"
	a, every := newAccount(t), "{plugin: every, command: "+command+"}"
	if output := check.Must(a.do("", "plugins", "check", "every", "--set=command="+command))(t); strings.Count(output, "opens") != 5 {
		t.Errorf("the check said %s", output)
	}
	sets := []string{"models.writer=" + every, "features=[{embedder: " + every + "}]", "proposer=" + every, "kernel=" + every, "solver=" + every, "chain.label=inherited"}
	clean, flaky := a.run(sets...), a.run(append(sets, "models.writer.flaky=true", "models.writer.limits.backoff=1ms")...)
	if clean.Accepted == 0 || !reflect.DeepEqual(flaky.proposals(t), clean.proposals(t)) {
		t.Errorf("got %+v", clean.Run)
	}
	_, err := a.try(append(sets, "models.writer.letters=")...)
	check.Fails(t, err, "exit status 2", "models.writer.letters: needs at least one")
}
