package host_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/checksum"
	"github.com/langkern/langkern/internal/contract"
)

// install returns a new folder with outside plugins, which are links to the test binary. A plugin NAME offers
// the models NAME and NAME-mini, except that "broken" does not start.
func install(t *testing.T, names ...string) string {
	dir := t.TempDir()
	executable := check.Must(os.Executable())(t)
	for _, name := range names {
		if err := os.Symlink(executable, filepath.Join(dir, "langkern-plugin-"+name)); err != nil {
			t.Skipf("needs symbolic links: %v", err)
		}
	}
	return dir
}

func (f *fixture) findModel(name string, controls host.Controls) error {
	_, err := f.host.Describe(f.t.Context(), contract.KindModel, name, controls)
	return err
}

func (f *fixture) expectUnknownModel(name string, wantChoices ...string) {
	f.t.Helper()
	err := f.findModel(name, host.Controls{})
	unknown, ok := errors.AsType[*host.UnknownError](err)
	if !ok {
		f.t.Fatalf("got the error %v, want an UnknownError", err)
	}
	if !slices.Equal(unknown.Choices, wantChoices) {
		f.t.Errorf("the choices are %q, want %q", unknown.Choices, wantChoices)
	}
}

func TestABrokenPluginFailsOnlyTheSearchForItsOwnName(t *testing.T) {
	f := newFixture(t)
	f.env["LANGKERN_PLUGIN_PATH"] = install(t, "broken", "words")

	check.OK(t, f.findModel("words-mini", host.Controls{}))
	check.Fails(t, f.findModel("broken", host.Controls{}), "plugin broken", "did not start", "a library is missing")
	f.expectUnknownModel("missing", "fake", "words", "words-mini")
}

func TestABuiltInComponentHidesAnOutsideOne(t *testing.T) {
	f := newFixture(t)
	f.env["LANGKERN_PLUGIN_PATH"] = install(t, "fake")
	if sum := f.model(f.session(), nil).SHA256; sum != "" {
		t.Errorf("the model's plugin has the checksum %s, want none, as it is built in", sum)
	}
}

func TestThePluginPathComesBeforePATH(t *testing.T) {
	f := newFixture(t)
	preferred := install(t, "words")
	f.env["LANGKERN_PLUGIN_PATH"] = preferred
	f.env["PATH"] = install(t, "words")

	var got []string
	for _, listing := range f.host.List(t.Context()) {
		check.OK(t, listing.Err)
		got = append(got, listing.Name+" "+listing.Path)
	}
	want := []string{"fakes ", "words " + filepath.Join(preferred, "langkern-plugin-words")}
	if !slices.Equal(got, want) {
		t.Errorf("the plugins are %q, want %q", got, want)
	}
}

func TestPATHNeverMeansTheWorkingFolder(t *testing.T) {
	f := newFixture(t)
	t.Chdir(install(t, "words"))
	f.env["PATH"] = "."
	f.expectUnknownModel("words", "fake")
}

func TestASpecsCommandServesOnlyThatSpec(t *testing.T) {
	f := newFixture(t)
	command := []string{filepath.Join(install(t, "words"), "langkern-plugin-words")}
	check.OK(t, f.findModel("words", host.Controls{Command: command}))
	f.expectUnknownModel("words", "fake")
}

func TestAPluginMustHaveTheChecksumThatASpecGives(t *testing.T) {
	f := newFixture(t)
	f.env["LANGKERN_PLUGIN_PATH"] = install(t, "words")
	sum := check.Must(checksum.File(check.Must(os.Executable())(t)))(t)

	wrong := host.Controls{SHA256: strings.Repeat("0", len(sum))}
	check.Fails(t, f.findModel("words", wrong), "has the checksum "+sum, "not started")
	check.Fails(t, f.findModel("missing", wrong), "there is no command, and no langkern-plugin-missing")
	check.OK(t, f.findModel("words", host.Controls{SHA256: strings.ToUpper(sum)}))
}
