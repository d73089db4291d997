package e2e

// These tests are of plugins that are not built in.

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

func TestAPluginWithAnotherChecksumIsNotStarted(t *testing.T) {
	t.Parallel()
	probeSum := fmt.Sprintf("%x", sha256.Sum256([]byte(readFile(t, probePlugin))))
	runSpec(t, offlineSpec, "kernel={plugin: probe, sha256: '"+probeSum+"'}")

	dir := t.TempDir()
	script := check.File(t, dir, "script", "echo started > "+dir+"/started")
	kernel := "kernel={plugin: probe, command: [/bin/sh, " + script + "], sha256: '" + probeSum + "'}"
	_, err := newAccount(t).tryRemote(kernel)
	check.Fails(t, err, "exit status 2", "kernel.sha256", script+" has the checksum")
	wantSameRows(t, "the files in the script's folder", fileNamesIn(t, dir), []string{"script"})
}

func TestAFinishedRunIsRepeatedWhenItsPluginHasChanged(t *testing.T) {
	t.Parallel()
	user := newAccount(t)
	dir := t.TempDir()
	runWithComment := func(comment string) string {
		script := check.File(t, dir, "script", "# "+comment+"\nexec "+probePlugin)
		kernel := "--set=kernel={plugin: probe, command: [/bin/sh, " + script + "]}"
		return user.must("run", offlineSpec, "--out", filepath.Join(dir, "out"), kernel)
	}
	wantLacks(t, "the first output", runWithComment("first"), "already done")
	wantContains(t, "the output with the same script", runWithComment("first"), "already done")
	wantLacks(t, "the output with an edited script", runWithComment("second"), "already done")
}

func TestAPluginThatIsEditedIsNotRestartedIntoTheSameRun(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	config := check.File(t, dir, "config", "")
	// The script edits the file that it is given, at each start but the first.
	const editOnRestart = `[ -d "$1.started" ] && echo edited >> "$1"; /bin/mkdir -p "$1.started"`
	script := check.File(t, dir, "script", editOnRestart+"\nexec "+probePlugin)
	kernel := fmt.Sprintf("kernel={plugin: probe, act: stumble, marks: %s, command: [/bin/sh, %s, %s]}",
		t.TempDir(), script, config)

	_, err := newAccount(t).try("run", offlineSpec, "--out", filepath.Join(dir, "out"), "--set", kernel)
	check.Fails(t, err, "its code has changed")
}

func TestEveryKindOfComponentCanBeWrittenInPython(t *testing.T) {
	t.Parallel()
	command := everyKindCommand(t)
	user := newAccount(t)
	output := user.must("plugins", "check", "every", "--set=command="+command)
	if got := strings.Count(output, "opens"); got != 6 {
		t.Errorf("got %d components that open, want 6:\n%s", got, output)
	}

	plugin := "{plugin: every, command: " + command + "}"
	sets := []string{
		"models.writer=" + plugin,
		"features=[{embedder: " + plugin + "}]",
		"proposer=" + plugin,
		"kernel=" + plugin,
		"solver=" + plugin,
		"chain.label=inherited",
	}
	clean := user.runRemote(sets...)
	wantAbove(t, "the accepted proposals", clean.Accepted, 0)

	flaky := user.runRemote(append(sets, "models.writer.flaky=true", "models.writer.limits.backoff=1ms")...)
	wantSameRows(t, "the trace with a flaky writer", flaky.trace(t), clean.trace(t))

	_, err := user.tryRemote(append(sets, "models.writer.letters=")...)
	check.Fails(t, err, "exit status 2", "models.writer.letters: needs at least one")
}
