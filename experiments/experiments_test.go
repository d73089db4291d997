package experiments_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/langkern/langkern/configs"
	"github.com/langkern/langkern/experiments"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/dataset"
)

// An example in a prompt that is also a row of GLUE would leak evaluation data into training.
func TestNoRecipeHoldsASentenceOfGLUE(t *testing.T) {
	t.Parallel()
	specOfPhrase := phrasesInBuiltInSpecs(t)
	if _, found := specOfPhrase["helen sent her brother a parcel"]; !found {
		t.Fatalf("got %d phrases, want a known example from the prompts among them", len(specOfPhrase))
	}

	reader := dataset.Reader{Open: func(name string) (fs.File, error) { return os.Open(name) }}
	files := check.Must(filepath.Glob(filepath.Join(check.Data(t, "glue"), "*", "*.parquet")))(t)
	for _, file := range files {
		// The folder SST-2 has the format glue/sst2.
		folder := filepath.Base(filepath.Dir(file))
		format := "glue/" + strings.ToLower(strings.ReplaceAll(folder, "-", ""))
		data := check.Must(reader.Read(t.Context(), dataset.Source{File: file, Format: format}, nil))(t)
		for _, item := range data.Items {
			for _, text := range []string{item.Text, item.Text2} {
				if spec, found := specOfPhrase[wordsOnly(text)]; found {
					t.Errorf("%s holds %q from %s, want no sentence of GLUE in a spec", spec, text, file)
				}
			}
		}
	}
}

// phrasesInBuiltInSpecs returns each phrase of four words or more, with the path of a spec that has it.
func phrasesInBuiltInSpecs(t *testing.T) map[string]string {
	t.Helper()
	boundary := regexp.MustCompile(`["\n]|: `)
	specOfPhrase := map[string]string{}
	for _, files := range []fs.FS{experiments.Files, configs.Files} {
		for path, content := range specsIn(t, files) {
			for _, text := range boundary.Split(content, -1) {
				phrase := wordsOnly(text)
				if strings.Count(phrase, " ") >= 3 {
					specOfPhrase[phrase] = path
				}
			}
		}
	}
	return specOfPhrase
}

// wordsOnly returns a text's runs of ASCII letters and digits, in lower case and with single spaces between them.
func wordsOnly(text string) string {
	isSeparator := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), isSeparator), " ")
}

// specsIn returns the content of each spec in a file system, by its path.
func specsIn(t *testing.T, files fs.FS) map[string]string {
	t.Helper()
	specs := map[string]string{}
	for _, pattern := range []string{"*.yaml", "*/*.yaml", "*/*/*.yaml"} {
		for _, path := range check.Must(fs.Glob(files, pattern))(t) {
			specs[path] = string(check.Must(fs.ReadFile(files, path))(t))
		}
	}
	return specs
}

// The claim of glue/general is that one recipe serves every task. The judge only says where the true answers are.
func TestTheTasksOfTheGeneralRecipeSetNothingButTheirWordingAndData(t *testing.T) {
	allowed := regexp.MustCompile("^(" + strings.Join([]string{
		``,
		`name: .*`,
		`task:`,
		`  (name|description|labels|metric|eval|unlabelled):.*`,
		`    - \{name: [^:]*, value: [^:]*, description: [^:]*\}`,
		`judge: \{plugin: answers, dataset: [^:]*, split: train\}`,
	}, "|") + ")$")
	tasks := 0
	for path, content := range specsIn(t, experiments.Files) {
		if !strings.HasPrefix(path, "glue/general/") || path == "glue/general/all.yaml" {
			continue
		}
		tasks++
		for line := range strings.SplitSeq(content, "\n") {
			if !allowed.MatchString(line) {
				t.Errorf("%s has %q, want no setting of its own", path, line)
			}
		}
	}
	check.Equal(t, "the tasks", tasks, 7)
}
