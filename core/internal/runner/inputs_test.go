package runner

import (
	"reflect"
	"testing"

	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/checksum"
)

func TestAnOptionCountsByTheContentOfItsFiles(t *testing.T) {
	path := check.File(t, t.TempDir(), "words.txt", "one two")
	option := map[string]any{
		"files":   []any{path, "/no/such/file", "words.txt"},
		"limits":  map[string]any{"retries": 3},
		"command": []any{"python3"},
	}
	want := map[string]any{"files": []any{checksum.Of([]byte("one two")), "/no/such/file", "words.txt"}}
	if got := newInputs().byContent(option); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAFileThatChangesDuringASweepIsNoticed(t *testing.T) {
	dir := t.TempDir()
	path := check.File(t, dir, "words.txt", "one two")
	s := spec.Spec{Kernel: spec.Component{Options: map[string]any{"file": path}}}
	in := newInputs()
	in.checksum(path)
	check.OK(t, in.checkUnchanged(s))

	check.File(t, dir, "words.txt", "one two three")
	check.Fails(t, in.checkUnchanged(s), "has changed since this command began")
}

func TestOnlyWholePathsAreSwappedForTheirCopies(t *testing.T) {
	in := newInputs()
	in.copies["/data/pool.csv"] = "/copies/pool.csv"
	const original = `{"file":"/data/pool.csv","other":"/data/pool.csv.old"}`

	copied := in.withCopiedPaths([]byte(original))
	check.Equal(t, "with copies", string(copied), `{"file":"/copies/pool.csv","other":"/data/pool.csv.old"}`)
	check.Equal(t, "with originals again", string(in.withOriginalPaths(copied)), original)
}
