package tokenizer

import (
	"crypto/sha256"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/hub"
	"github.com/langkern/langkern/plugins/local/internal/modelfile"
)

func inFolder(dir string) modelfile.Files {
	return func(name string) (string, error) {
		path := filepath.Join(dir, name)
		_, err := os.Stat(path)
		return path, err
	}
}

func loadTiny(t testing.TB, name string) *Tokenizer {
	return check.Must(Load(inFolder("../../testdata/"+name), Settings{}, Options{}))(t)
}

// loadPublished downloads only tokenizer.json.
func loadPublished(t *testing.T, name string) *Tokenizer {
	if os.Getenv("LANGKERN_TEST_MODELS") == "" {
		t.Skip("needs a download; set LANGKERN_TEST_MODELS to default or all")
	}
	repo := hub.New(os.Getenv).Model(name, hub.DefaultRevision(name), nil)
	files := func(name string) (string, error) { return repo.File(t.Context(), name) }
	return check.Must(Load(files, Settings{}, Options{}))(t)
}

func suiteTexts(t *testing.T) []string {
	data := os.Getenv("LANGKERN_DATA")
	if data == "" || testing.Short() {
		t.Skip("needs the suite's texts, and some seconds; set LANGKERN_DATA, and leave out -short")
	}
	var texts []string
	for _, path := range check.Must(filepath.Glob(filepath.Join(data, "suite/*/*.csv")))(t) {
		content := string(check.Must(os.ReadFile(path))(t))
		for _, row := range check.Must(csv.NewReader(strings.NewReader(content)).ReadAll())(t)[1:] {
			texts = append(texts, row[0])
		}
	}
	return texts
}

// The script tools/reference/tokens.py records the checksums.
func TestEveryTextOfTheSuiteGetsTheIDsOfTheTokenizersLibrary(t *testing.T) {
	texts := suiteTexts(t)
	var sums map[string]string
	check.OK(t, json.Unmarshal(check.Must(os.ReadFile("../../testdata/suite-tokens.json"))(t), &sums))
	for name, want := range sums {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var tokenizer *Tokenizer
			if strings.HasPrefix(name, "tiny-") {
				tokenizer = loadTiny(t, name)
			} else {
				tokenizer = loadPublished(t, name)
			}
			hash := sha256.New()
			for _, text := range texts {
				_, _ = fmt.Fprintln(hash, tokenizer.Encode(text))
			}
			check.Equal(t, "the checksum of the IDs", fmt.Sprintf("%x", hash.Sum(nil)), want)
		})
	}
}
