package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/langkern/langkern/configs"
	"github.com/langkern/langkern/core/dataset"
	"github.com/langkern/langkern/experiments"
	"github.com/langkern/langkern/internal/check"
)

func specsOf(t *testing.T, files fs.FS) []string {
	t.Helper()
	var names []string
	for _, pattern := range []string{"*.yaml", "*/*.yaml", "*/*/*.yaml"} {
		names = append(names, check.Must(fs.Glob(files, pattern))(t)...)
	}
	return names
}

func TestTheBuiltInSweepsAreValid(t *testing.T) {
	t.Parallel()
	data := check.Data(t, ".")
	for _, name := range specsOf(t, experiments.Files) {
		if strings.Contains(string(check.Must(experiments.Files.ReadFile(name))(t)), "\nsweep:") {
			cmd := langkern(t, "validate", strings.TrimSuffix(name, ".yaml"))
			cmd.Env = append(cmd.Env, "LANGKERN_DATA="+data)
			if output, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%s: %v\n%s", name, err, output)
			}
		}
	}
}

func TestNoRecipeHoldsASentenceOfGLUE(t *testing.T) {
	t.Parallel()
	word, boundary := regexp.MustCompile(`[a-z0-9]+`), regexp.MustCompile(`["\n]|: `)
	plain := func(text string) string { return strings.Join(word.FindAllString(strings.ToLower(text), -1), " ") }
	written := map[string]string{}
	for _, files := range []fs.FS{experiments.Files, configs.Files} {
		for _, name := range specsOf(t, files) {
			for _, text := range boundary.Split(string(check.Must(fs.ReadFile(files, name))(t)), -1) {
				if strings.Count(plain(text), " ") >= 3 {
					written[plain(text)] = name
				}
			}
		}
	}
	if _, found := written["helen sent her brother a parcel"]; !found {
		t.Fatal("the prompts' examples were not found")
	}
	reader := dataset.Reader{Open: func(name string) (fs.File, error) { return os.Open(name) }}
	for _, file := range check.Must(filepath.Glob(filepath.Join(check.Data(t, "glue"), "*", "*.parquet")))(t) {
		task := strings.ToLower(strings.ReplaceAll(filepath.Base(filepath.Dir(file)), "-", ""))
		for _, item := range check.Must(reader.Read(t.Context(), dataset.Source{File: file, Format: "glue/" + task}, nil))(t).Items {
			for _, text := range []string{item.Text, item.Text2} {
				if name, found := written[plain(text)]; found {
					t.Errorf("%s holds %q, which is in %s", name, text, file)
				}
			}
		}
	}
}
