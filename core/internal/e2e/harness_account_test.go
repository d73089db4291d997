package e2e

// This file runs commands. A test that needs only one finished run calls runSpec. A test of several commands that
// share a cache, or of a command that fails, makes an account.

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

// runSpec runs a spec with overrides and an empty cache, expects it to succeed, and returns its first run.
func runSpec(t *testing.T, spec string, sets ...string) finishedRun {
	t.Helper()
	return runSpecInto(t, t.TempDir(), spec, sets...)[0]
}

// runSpecInto is like runSpec, but writes to the given result folder, and returns all of the runs.
func runSpecInto(t *testing.T, out, spec string, sets ...string) []finishedRun {
	t.Helper()
	args := withSets([]string{"run", spec, "--out", out}, sets...)
	if output, err := langkern(t, args...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", args, err, output)
	}
	return runsIn(t, out)
}

var (
	sharedRunsMu sync.Mutex
	sharedRuns   = map[string]finishedRun{} // by the spec's path
)

// sharedRun is like runSpec with no overrides, but runs each spec only once for all tests.
// The caller must not change the run or its files.
func sharedRun(t *testing.T, spec string) finishedRun {
	t.Helper()
	sharedRunsMu.Lock()
	defer sharedRunsMu.Unlock()
	if _, done := sharedRuns[spec]; !done {
		out := check.Must(os.MkdirTemp(scratchDir, "run"))(t)
		sharedRuns[spec] = runSpecInto(t, out, spec)[0]
	}
	return sharedRuns[spec]
}

// account stands for one user. Its commands share a cache and a record of what the user has trusted.
type account struct {
	t *testing.T
	// home holds the cache, the result folders, and a copy of all that the commands printed.
	home string
	// env is added to each command's environment.
	env []string
}

// newAccount returns an account that has the fake services' key in $MY_KEY.
func newAccount(t *testing.T) *account {
	a := newAccountWithoutKey(t)
	a.env = append(a.env, "MY_KEY="+plantedKey)
	return a
}

func newAccountWithoutKey(t *testing.T) *account {
	a := &account{t: t, home: t.TempDir()}
	a.env = []string{"LANGKERN_CACHE=" + a.cacheDir()}
	return a
}

func (a *account) cacheDir() string {
	return filepath.Join(a.home, "cache")
}

// newFolder makes an empty folder in the account's home.
func (a *account) newFolder() string {
	return check.Must(os.MkdirTemp(a.home, "out"))(a.t)
}

// command returns a command of langkern for the caller to start.
func (a *account) command(args ...string) *exec.Cmd {
	cmd := langkern(a.t, args...)
	cmd.Env = append(cmd.Env, a.env...)
	return cmd
}

// tryWithInput runs a command, and returns its stdout and stderr together. An error has the exit status and that
// output, so check.Fails can match both: check.Fails(t, err, "exit status 2", "--trust").
func (a *account) tryWithInput(stdin string, args ...string) (string, error) {
	cmd := a.command(args...)
	cmd.Stdin = strings.NewReader(stdin)
	output, err := cmd.CombinedOutput()

	// With this copy, a search of the home for a leaked key also covers what was printed.
	dir := check.Must(os.MkdirTemp(a.home, "output"))(a.t)
	check.File(a.t, dir, "text", string(output))

	if err != nil {
		return string(output), fmt.Errorf("%w: %s", err, output)
	}
	return string(output), nil
}

// try is tryWithInput with no input.
func (a *account) try(args ...string) (string, error) {
	return a.tryWithInput("", args...)
}

// mustWithInput runs a command, ends the test if it fails, and returns its stdout and stderr together.
func (a *account) mustWithInput(stdin string, args ...string) string {
	a.t.Helper()
	return check.Must(a.tryWithInput(stdin, args...))(a.t)
}

// must is mustWithInput with no input.
func (a *account) must(args ...string) string {
	a.t.Helper()
	return a.mustWithInput("", args...)
}

// results runs a command with --out set to a new folder, expects it to succeed, and returns the folder.
func (a *account) results(args ...string) string {
	a.t.Helper()
	out := a.newFolder()
	a.must(append(args, "--out", out)...)
	return out
}

// tryRemote runs remoteSpec, and returns its run. An argument that starts with "--" is a flag, and any other is an
// override.
func (a *account) tryRemote(setsAndFlags ...string) (finishedRun, error) {
	out := a.newFolder()
	args := []string{"run", remoteSpec, "--out", out}
	for _, arg := range setsAndFlags {
		if !strings.HasPrefix(arg, "--") {
			arg = "--set=" + arg
		}
		args = append(args, arg)
	}
	if _, err := a.try(args...); err != nil {
		return finishedRun{}, err
	}
	return runsIn(a.t, out)[0], nil
}

// runRemote is like tryRemote, but ends the test if the run fails.
func (a *account) runRemote(setsAndFlags ...string) finishedRun {
	a.t.Helper()
	return check.Must(a.tryRemote(setsAndFlags...))(a.t)
}
