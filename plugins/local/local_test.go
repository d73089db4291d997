package local

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/plugin/plugintest"
	"github.com/langkern/langkern/internal/catalog"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/hub"
	"github.com/langkern/langkern/internal/wire"
	"github.com/langkern/langkern/plugins/local/internal/nn"
)

const (
	tinySmol = "testdata/tiny-smol"
	tinyBERT = "testdata/tiny-bert"
)

// optionsFor returns the options that choose a model, as JSON.
func optionsFor(name string) string { return fmt.Sprintf(`{"model": %q}`, name) }

// loadDirectly loads the component local of a kind in this process, so that a test can reach its tokenizer. It shares
// no weights, and no cached prefix, with any other.
func loadDirectly(t *testing.T, kind plugin.Kind, name string, precision nn.Precision) any {
	t.Helper()
	var served catalog.Catalog
	for _, component := range Components() {
		served.Entries = append(served.Entries, catalog.Entry(component))
	}
	vars := map[string]string{}
	for _, variable := range hub.Variables() {
		vars[variable] = os.Getenv(variable)
	}
	options := fmt.Appendf(nil, `{"model": %q, "precision": %q}`, name, precision)

	request := wire.OpenRequest{Kind: kind, Name: "local", Options: options, Vars: vars}
	instance, _, err := served.Open(t.Context(), request)
	check.OK(t, err)
	check.Must(instance.(plugin.Loader).Load(t.Context(), func(plugin.Progress) {}))(t)
	return instance
}

func loadModel(t *testing.T, name string, precision nn.Precision) *model {
	t.Helper()
	return loadDirectly(t, plugin.KindModel, name, precision).(*model)
}

func loadEmbedder(t *testing.T, name string, precision nn.Precision) *embedder {
	t.Helper()
	return loadDirectly(t, plugin.KindEmbedder, name, precision).(*embedder)
}

func tinyModel(t *testing.T) *model {
	t.Helper()
	return loadModel(t, tinySmol, nn.Float32)
}

func generateOne(t *testing.T, m plugin.Generator, request plugin.Generation) plugin.Completion {
	t.Helper()
	return check.Must(m.Generate(t.Context(), []plugin.Generation{request}))(t)[0]
}

func scoreOne(t *testing.T, m plugin.Scorer, request plugin.Continuation) plugin.Score {
	t.Helper()
	return check.Must(m.Score(t.Context(), []plugin.Continuation{request}))(t)[0]
}

func embedOne(t *testing.T, e plugin.Embedder, item plugin.Item) plugin.Embedding {
	t.Helper()
	return check.Must(e.Embed(t.Context(), []plugin.Item{item}))(t)[0]
}

func TestConformance(t *testing.T) {
	harness := plugintest.New(t, Components()...)
	harness.Check(plugin.KindModel, "local", optionsFor(tinySmol), plugin.Env{})
	harness.Check(plugin.KindEmbedder, "local", optionsFor(tinyBERT), plugin.Env{})
	harness.Check(plugin.KindEmbedder, "hidden-state", optionsFor(tinySmol), plugin.Env{})
	harness.Check(plugin.KindEmbedder, "surprisal", optionsFor(tinySmol), plugin.Env{})
}

func TestTheErrorForABrokenFolderSaysWhatIsWrong(t *testing.T) {
	harness := plugintest.New(t, Components()...)
	weights := string(check.Must(os.ReadFile(tinySmol + "/model.safetensors"))(t))
	config := string(check.Must(os.ReadFile(tinySmol + "/config.json"))(t))
	otherArchitecture := strings.Replace(config, `"llama"`, `"gpt2"`, 1)
	otherSize := strings.Replace(config, `"intermediate_size": `, `"intermediate_size": 1`, 1)
	for _, c := range []struct{ file, content, want string }{
		{"model.safetensors", weights[:len(weights)/2], "cut short"},
		{"model.safetensors", "version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"},
		{"config.json", otherArchitecture, `model_type "gpt2"`},
		{"config.json", otherSize, "config.json implies"},
		{"tokenizer.json", "{", "tokenizer.json"},
	} {
		dir := filepath.Join(t.TempDir(), "model")
		check.OK(t, os.CopyFS(dir, os.DirFS(tinySmol)))
		check.File(t, dir, c.file, c.content)
		check.Fails(t, harness.Try(plugin.KindModel, "local", optionsFor(dir), plugin.Env{}), c.want)
	}
}
