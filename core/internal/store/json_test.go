package store

import (
	"io/fs"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

// jsonReaders has a function that reads each of the JSON files, by the file's name.
var jsonReaders = map[string]func(Folder, string) error{
	SummaryFile:    readError[Summary],
	RunFile:        readError[Finished],
	ProvenanceFile: readError[Provenance],
	FiguresFile:    readError[Figures],
}

func readError[T Summary | Finished | Provenance | Figures](f Folder, name string) error {
	_, err := Read[T](f, name)
	return err
}

func TestALaterFormatIsRefusedAndIsNotDamage(t *testing.T) {
	for name, read := range jsonReaders {
		f := inBucket()
		// A later format may have changed the type of any field.
		put(t, f, name, `{"format": 2, "runs": 1, "id": 1, "cores": "many", "curve": 1}`)
		check.DeepEqual[error](t, name, read(f, name), &NewerError{Path: f.Path(name), Format: 2, Ours: 1})
	}
}

func TestInvalidJSONFilesAreDamaged(t *testing.T) {
	for what, content := range map[string]string{
		"empty":       "",
		"cut short":   `{"format": 1, "na`,
		"no format":   `{"name": "mine"}`,
		"a list":      `[1]`,
		"wrong types": `{"format": 1, "runs": 1, "id": 1, "cores": "many", "curve": 1}`,
	} {
		for name, read := range jsonReaders {
			t.Run(what+" "+name, func(t *testing.T) {
				f := inBucket()
				put(t, f, name, content)
				err := read(f, name)
				wantErrorIs(t, err, ErrDamaged)
				check.Fails(t, err, f.Path(name))
			})
		}
	}
}

func TestAMissingJSONFileIsReportedAsMissing(t *testing.T) {
	for name, read := range jsonReaders {
		wantErrorIs(t, read(inBucket(), name), fs.ErrNotExist)
	}
}

func TestJSONIsIndentedAndLeavesMarkupAsItIs(t *testing.T) {
	f := inBucket()
	check.OK(t, f.WriteJSON("a.json", map[string]string{"check": "a < b & c"}))
	check.DeepEqual(t, "the file", get(t, f, "a.json"), "{\n  \"check\": \"a < b & c\"\n}\n")
}
