package store

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

// modelOfOneText returns the smallest consistent model.
func modelOfOneText(text string) *machine.Model {
	return &machine.Model{
		Format:   machine.ModelFormat,
		Labels:   []string{"billing"},
		Scheme:   machine.Scheme{Type: contract.OneClass, Classes: 1},
		Features: []machine.SavedFeature{{}},
		Support:  []machine.SavedText{{Text: text, Label: new(0)}},
		Machines: []machine.Expansion{{Rows: []int{0}, Weights: []float64{1}}},
		Width:    1,
	}
}

// writeModelWithPrivateText writes a model whose only text, "my own row", is private.
func writeModelWithPrivateText(t *testing.T) Folder {
	t.Helper()
	m := modelOfOneText("my own row")
	m.MarkPrivate(map[contract.Item]bool{{Text: "my own row"}: true})
	f := Folder{Dir: t.TempDir()}
	check.OK(t, WriteModel(f, m))
	return f
}

func TestAPrivateTextIsLeftOutOfTheModelFileAndReadBack(t *testing.T) {
	f := writeModelWithPrivateText(t)
	if content := string(check.Must(f.ReadFile(ModelFile))(t)); strings.Contains(content, "my own row") {
		t.Errorf("%s has the private text, want only its placeholder:\n%s", ModelFile, content)
	}
	m := check.Must(ReadModel(f.Path(ModelFile)))(t)
	if got, want := m.Support[0].Text, "my own row"; got != want {
		t.Errorf("got the text %q, want %q", got, want)
	}
}

func TestAModelWithoutItsPrivateFileHasPlaceholders(t *testing.T) {
	f := writeModelWithPrivateText(t)
	check.OK(t, f.Remove(PrivateFile))
	m := check.Must(ReadModel(f.Path(ModelFile)))(t)
	if got, want := m.Support[0].Text, "(private row 1)"; got != want {
		t.Errorf("got the text %q, want %q", got, want)
	}
}

func TestAModelWithNothingPrivateIsOneFile(t *testing.T) {
	f := Folder{Dir: t.TempDir()}
	check.OK(t, WriteModel(f, modelOfOneText("a generated text")))
	if f.Has(PrivateFile) {
		t.Errorf("got a %s, want none", PrivateFile)
	}
}

func TestReadModelSaysWhatIsWrongWithAFile(t *testing.T) {
	for _, test := range []struct{ name, file, content, want string }{
		{"cut short", ModelFile, `{"format": 1`, "is damaged: "},
		{"not a model", ModelFile, `{"name": "tickets"}`, "is not a langkern model"},
		{"newer", ModelFile, `{"format": 99, "labels": 3}`, "has format 99"},
		{"private file cut short", PrivateFile, `{"format": 1`, "is damaged: "},
		{"private file newer", PrivateFile, `{"format": 99, "texts": 3}`, "has format 99"},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := writeModelWithPrivateText(t)
			check.File(t, f.Dir, test.file, test.content)
			_, err := ReadModel(f.Path(ModelFile))
			check.Fails(t, err, f.Path(test.file)+" "+test.want)
		})
	}
}

func TestFindModelTakesTheFileOrItsFolder(t *testing.T) {
	f := writeModelWithPrivateText(t)
	want := f.Path(ModelFile)
	for _, path := range []string{want, f.Dir} {
		if got := check.Must(FindModel(path))(t); got != want {
			t.Errorf("given %s, got %s, want %s", path, got, want)
		}
	}
}

func TestFindModelSaysWhatIsMissing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "results")
	_, err := FindModel(dir)
	check.Fails(t, err, "there is no model at "+dir)

	check.OK(t, os.Mkdir(dir, 0o777))
	_, err = FindModel(dir)
	check.Fails(t, err, dir+" has no model.json")
}
