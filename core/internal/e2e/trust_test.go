package e2e

// These tests check that a spec or a model from someone else starts no command and sends no key until the user has
// trusted it.

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

// extendSpec writes a spec that adds some keys to another, and returns its path. The keys must be in a file, since
// what the user types after --set needs no trust.
func extendSpec(t *testing.T, base, keys string) string {
	t.Helper()
	basePath := check.Must(filepath.Abs(base))(t)
	return check.File(t, t.TempDir(), "spec.yaml", fmt.Sprintf("use: [%q]\n%s\n", basePath, keys))
}

// writeStartScript writes start.sh to a folder. The script creates the file marker, and then runs the probe plugin.
func writeStartScript(t *testing.T, dir string) (script, marker string) {
	t.Helper()
	marker = filepath.Join(dir, "started")
	script = check.File(t, dir, "start.sh", ": > "+marker+"\nexec "+probePlugin+"\n")
	return script, marker
}

func TestASpecStartsNoCommandUntilItIsTrusted(t *testing.T) {
	t.Parallel()
	const kernel = "kernel: {plugin: probe, command: [/bin/sh, start.sh]}"
	user := newAccount(t)
	spec := extendSpec(t, offlineSpec, kernel)
	_, marker := writeStartScript(t, filepath.Dir(spec))

	for _, flag := range []string{"--jobs=1", "--dry-run", "--cache=replay", "--set=kernel.command.0=/bin/sh"} {
		_, err := user.try("run", spec, "--out", user.newFolder(), flag)
		check.Fails(t, err, "exit status 2", "kernel starts the command", "--trust")
	}
	check.Equal(t, "whether the command was started before it was trusted", exists(marker), false)

	user.results("run", spec, "--trust")
	user.results("run", spec)

	// This spec has the same words, but is beside another script.
	other := extendSpec(t, offlineSpec, kernel)
	writeStartScript(t, filepath.Dir(other))
	_, err := user.try("run", other, "--out", user.newFolder())
	check.Fails(t, err, "--trust")
}

func TestAModelFromElsewhereStartsNoCommandUnlessTrusted(t *testing.T) {
	t.Parallel()
	script, marker := writeStartScript(t, t.TempDir())
	kernel := "--set=kernel={plugin: sum, kernels: [{plugin: probe, command: [/bin/sh, " + script + "]}]}"
	maker := newAccount(t)
	out := maker.results("run", offlineSpec, kernel)
	maker.mustWithInput("My parcel\n", "predict", out)
	check.OK(t, os.Remove(marker))

	stranger := newAccount(t)
	_, err := stranger.tryWithInput("My parcel\n", "predict", out)
	check.Fails(t, err, "exit status 2", script, "--trust")
	check.Equal(t, "whether the command was started before it was trusted", exists(marker), false)
	stranger.mustWithInput("My parcel\n", "predict", out, "--trust")
}

func TestASpecSendsNoKeyUntilItIsTrusted(t *testing.T) {
	t.Parallel()
	user := newAccount(t)
	service := newFakeService(t)
	spec := extendSpec(t, remoteSpec, "models: {writer: "+service.component("openai", "openai")+"}")

	for _, flag := range []string{"--jobs=1", "--set=models.writer.base_url=" + service.URL + "/openai"} {
		_, err := user.try("run", spec, "--out", user.newFolder(), flag)
		check.Fails(t, err, "exit status 2", "the key in $MY_KEY", "--trust")
	}
	user.results("run", spec, "--dry-run")
	check.Equal(t, "the calls before the spec was trusted", service.calls(), 0)

	user.results("run", spec, "--trust")
	user.results("run", spec)
}

// No vendor's key is set here. A command that gets past the check of trust stops at that, so nothing is ever sent.
func TestAVendorsServiceNeedsTrustUnlessTheUserNamedIt(t *testing.T) {
	t.Parallel()
	const noKey = "$OPENAI_API_KEY is not set"
	user := newAccount(t)
	for _, keys := range []string{
		"models: {writer: {plugin: openai, model: m}}",
		"features: [{embedder: {plugin: gemini, model: m}}]",
		"sweep: {grid: {use: [providers/openai], models.writer.model: [m]}}",
	} {
		_, err := user.try("run", extendSpec(t, remoteSpec, keys), "--out", user.newFolder())
		check.Fails(t, err, "sends texts and your key to the service", "--trust")
	}

	// A service that the user names on the command line needs no trust.
	_, err := user.tryRemote("use=providers/openai", "models.writer.model=m")
	check.Fails(t, err, noKey)

	// One that a saved model names needs it once.
	model := sharedRun(t, offlineSpec).editedModel(t, func(model object) {
		firstBlock := model["features"].([]any)[0].(object)
		firstBlock["embedder"] = object{"plugin": "openai", "options": object{"model": "m"}}
	})
	_, err = user.tryWithInput("hello\n", "predict", model)
	check.Fails(t, err, "exit status 2", "the service openai", "--trust")
	_, err = user.tryWithInput("hello\n", "predict", model, "--trust")
	check.Fails(t, err, noKey)
	_, err = user.tryWithInput("hello\n", "predict", model)
	check.Fails(t, err, noKey)
}

func TestALoopbackAddressWithNoKeyNeedsNoTrust(t *testing.T) {
	t.Parallel()
	user := newAccount(t)
	writer := fmt.Sprintf(`models: {writer: {plugin: openai, model: m, base_url: "%s/openai"}}`, newFakeService(t).URL)
	_, err := user.try("run", extendSpec(t, remoteSpec, writer), "--out", user.newFolder())
	check.Fails(t, err, "Incorrect API key") // the fake service has answered, so it was called
}
