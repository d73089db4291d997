//go:build unix

package outfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

func newFile(t *testing.T) File {
	cache := t.TempDir()
	getenv := func(name string) string { return map[string]string{"LANGKERN_CACHE": cache}[name] }
	return File{Path: filepath.Join(t.TempDir(), "out.csv"), Getenv: getenv}
}

func writing(content string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	}
}

func expectContent(t *testing.T, path, want string) {
	t.Helper()
	if got := string(check.Must(os.ReadFile(path))(t)); got != want {
		t.Errorf("%s holds %q, want %q", path, got, want)
	}
}

func TestANewFileFollowsTheUmaskAndAReplacedOneKeepsItsMode(t *testing.T) {
	before := syscall.Umask(0o077)
	defer syscall.Umask(before)
	f := newFile(t)
	for _, want := range []os.FileMode{0o600, 0o664, 0o400} {
		_ = os.Chmod(f.Path, want) // the first time, there is no file yet
		check.OK(t, f.Write(writing("rows")))
		if got := check.Must(os.Stat(f.Path))(t).Mode(); got != want {
			t.Errorf("the mode is %v, want %v", got, want)
		}
	}
}

func TestAFileThatIsSavedWhileTheCommandRunsIsKept(t *testing.T) {
	f := newFile(t)
	err := f.Write(func(io.Writer) error { return os.WriteFile(f.Path, []byte("mine"), 0o666) })
	check.Fails(t, err, "--force")
	expectContent(t, f.Path, "mine")
}

func TestAFailedWriteLeavesTheLastFile(t *testing.T) {
	f := newFile(t)
	check.OK(t, f.Write(writing("first")))
	check.Fails(t, f.Write(func(io.Writer) error { return errors.New("bad row") }), "bad row")
	expectContent(t, f.Path, "first")
	check.OK(t, f.Write(writing("second")))
}

func TestALinkStaysALinkAndHidesNoInput(t *testing.T) {
	f := newFile(t)
	target := check.File(t, t.TempDir(), "target.csv", "mine")
	check.OK(t, os.Symlink(target, f.Path))
	f.Force = true
	f.Inputs = Stat(target)
	check.Fails(t, f.Write(writing("rows")), "is read by this command")
	f.Inputs = nil
	check.OK(t, f.Write(writing("rows")))
	expectContent(t, target, "rows")
}

func TestOnlyTheFilesOwnLeftoversAreRemoved(t *testing.T) {
	f := newFile(t)
	stays := map[string]bool{
		".out.csv.langkern-ABCDEFGH23.tmp": false,
		".out.csv.2024.tmp":                true,
		".b.csv.langkern-ABCDEFGH23.tmp":   true,
	}
	for name := range stays {
		check.File(t, filepath.Dir(f.Path), name, "half")
	}
	check.OK(t, f.Write(writing("rows")))
	for name, want := range stays {
		_, err := os.Stat(filepath.Join(filepath.Dir(f.Path), name))
		if exists := err == nil; exists != want {
			t.Errorf("%s is there: %v, want %v", name, exists, want)
		}
	}
}
