package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

// specWith writes a spec that adds some keys to another.
func specWith(t *testing.T, base, keys string) string {
	t.Helper()
	return check.File(t, t.TempDir(), "spec.yaml", fmt.Sprintf("use: [%q]\n%s\n", check.Must(filepath.Abs(base))(t), keys))
}

func TestASpecStartsNoCommandUntilItIsTrusted(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	// Both specs have the same words, and each has its own script.
	newSpec := func() (spec, mark string) {
		spec = specWith(t, offline, "kernel: {plugin: probe, command: [/bin/sh, start.sh]}")
		mark = filepath.Join(filepath.Dir(spec), "started")
		check.File(t, filepath.Dir(spec), "start.sh", fmt.Sprintf(": > %s\nexec %s/langkern-plugin-probe\n", mark, outside))
		return spec, mark
	}
	spec, mark := newSpec()
	for _, flag := range []string{"--jobs=1", "--dry-run", "--cache=replay", "--set=kernel.command.0=/bin/sh"} {
		_, err := a.do("", "run", spec, "--out", a.folder(), flag)
		check.Fails(t, err, "exit status 2", "kernel starts the command", "--trust")
	}
	if _, err := os.Stat(mark); err == nil {
		t.Fatal("the command was started before it was trusted")
	}
	a.succeed("run", spec, "--trust")
	a.succeed("run", spec)

	other, _ := newSpec()
	_, err := a.do("", "run", other, "--out", a.folder())
	check.Fails(t, err, "--trust")
}

func TestASpecSendsNoKeyUntilItIsTrusted(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	s := newFakeService(t)
	spec := specWith(t, remote, "models: {writer: "+s.component("openai", "openai", "")+"}")
	for _, flag := range []string{"--jobs=1", "--set=models.writer.base_url=" + s.URL + "/openai"} {
		_, err := a.do("", "run", spec, "--out", a.folder(), flag)
		check.Fails(t, err, "exit status 2", "the key in $MY_KEY", "--trust")
	}
	a.succeed("run", spec, "--dry-run")
	if s.calls() != 0 {
		t.Fatalf("the service got %d calls before it was trusted, want none", s.calls())
	}
	a.succeed("run", spec, "--trust")
	a.succeed("run", spec)
}

// No key is set here, so a service that is let through stops at that, and nothing is ever sent.
func TestAVendorsServiceNeedsTrustUnlessTheUserNamedIt(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	const noKey = "$OPENAI_API_KEY is not set"
	for _, keys := range []string{
		"models: {writer: {plugin: openai, model: m}}",
		"features: [{embedder: {plugin: gemini, model: m}}]",
		"sweep: {grid: {use: [providers/openai], models.writer.model: [m]}}",
	} {
		_, err := a.do("", "run", specWith(t, remote, keys), "--out", a.folder())
		check.Fails(t, err, "sends texts and your key to the service", "--trust")
	}
	_, err := a.try("use=providers/openai", "models.writer.model=m")
	check.Fails(t, err, noKey)

	model := rewriteModel(t, run(t, offline), func(m object) {
		m["features"].([]any)[0].(object)["embedder"] = object{"plugin": "openai", "options": object{"model": "m"}}
	})
	_, err = a.do("hello\n", "predict", model)
	check.Fails(t, err, "exit status 2", "the service openai", "--trust")
	_, err = a.do("hello\n", "predict", model, "--trust")
	check.Fails(t, err, noKey)
	_, err = a.do("hello\n", "predict", model)
	check.Fails(t, err, noKey)
}

func TestALoopbackAddressWithNoKeyNeedsNoTrust(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	s := newFakeService(t)
	spec := specWith(t, remote, fmt.Sprintf(`models: {writer: {plugin: openai, model: m, base_url: "%s/openai"}}`, s.URL))
	_, err := a.do("", "run", spec, "--out", a.folder())
	check.Fails(t, err, "Incorrect API key") // the fake service has answered, so it was called
}
