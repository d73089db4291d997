package local

// These tests change one setting of a tiny model. The result must be that of the reference libraries, or a refusal.

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/plugin/plugintest"
	"github.com/langkern/langkern/internal/catalog"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/wire"
	"github.com/langkern/langkern/plugins/local/internal/nn"
)

// settingsCase is a tiny model with some files replaced. The script tools/reference/settings.py writes these.
type settingsCase struct {
	Name, Base string
	Files      map[string][]byte
	reference
}

func readSettingsCases(t *testing.T) []settingsCase {
	var file struct{ Cases []settingsCase }
	check.OK(t, json.Unmarshal(check.Must(os.ReadFile("testdata/settings.json"))(t), &file))
	return file.Cases
}

func (c settingsCase) folder(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "model")
	check.OK(t, os.CopyFS(dir, os.DirFS("testdata/"+c.Base)))
	for name, content := range c.Files {
		check.File(t, dir, name, string(content))
	}
	return dir
}

func TestSettingsAgreeWithTransformers(t *testing.T) {
	for _, c := range readSettingsCases(t) {
		t.Run(c.Name, func(t *testing.T) {
			if len(c.Continuations) > 0 {
				worst := slices.Max(logProbErrors(t, loadModel(t, c.folder(t), nn.Float32), c.reference))
				check.Near(t, "the largest difference in log-probability", worst, 0, 1e-3)
				return
			}
			got := embedReference(t, loadEmbedder(t, c.folder(t), nn.Float32), c.reference)
			check.Near(t, "the lowest cosine", lowestCosine(t, got, c.reference), 1, 1e-6)
		})
	}
}

func TestPinnedOptionsGiveTheSameVectors(t *testing.T) {
	harness := plugintest.New(t, Components()...)
	for _, c := range readSettingsCases(t) {
		if len(c.Embeddings) == 0 {
			continue
		}
		first := harness.Embedder("local", optionsFor(c.folder(t)), plugin.Env{})
		pin := check.Must(first.Load(t.Context(), nil))(t).Pin
		again := harness.Embedder("local", string(pin), plugin.Env{})
		item := c.Embeddings[0].Item
		check.DeepEqual(t, c.Name, embedOne(t, again, item), embedOne(t, first, item))
	}
}

// A model that was saved before dense layers were applied has its pooling pinned, and must keep its vectors.
func TestAChosenPoolingLeavesDenseLayersOut(t *testing.T) {
	withDense := readSettingsCases(t)[0].folder(t)
	embed := func(dir string) plugin.Embedding {
		options := fmt.Sprintf(`{"model": %q, "pooling": "cls"}`, dir)
		return embedOne(t, plugintest.New(t, Components()...).Embedder("local", options, plugin.Env{}), plugin.Item{})
	}
	check.DeepEqual(t, "the embedding", embed(withDense), embed(tinyBERT))
}

// openOnly does what langkern validate does.
func openOnly(t *testing.T, kind plugin.Kind, dir string) error {
	var served catalog.Catalog
	for _, component := range Components() {
		served.Entries = append(served.Entries, catalog.Entry(component))
	}
	_, _, err := served.Open(t.Context(), wire.OpenRequest{Kind: kind, Name: "local", Options: []byte(optionsFor(dir))})
	return err
}

func TestWhatIsNotUnderstoodIsRefusedBeforeLoading(t *testing.T) {
	const lstm = `[{"type": "sentence_transformers.models.Transformer"}, {"type": "sentence_transformers.models.LSTM"}]`
	for _, c := range []struct{ base, file, change, want string }{
		{"tiny-bert", "config.json", `{"model_type": "distilbert"}`, `model_type "distilbert"`},
		{"tiny-bert", "config.json", `{"is_decoder": true}`, "is_decoder"},
		{"tiny-bert", "config.json", `{"hidden_act": "relu"}`, "hidden_act: relu"},
		{"tiny-bert", "config.json", `{"auto_map": {"AutoModel": "mine.Model"}}`, "its own code"},
		{"tiny-bert", "config.json", `{"num_hidden_layers": 1}`, "the tensor encoder.layer.1."},
		{"tiny-bert", "modules.json", lstm, "the module LSTM"},
		{"tiny-bert", "1_Pooling/config.json", `{"pooling_mode": "median"}`, "the pooling median"},
		{"tiny-bert", "sentence_bert_config.json", `{"transformer_task": "fill-mask"}`, "transformer_task"},
		{"tiny-bert", "tokenizer.json", `{"normalizer": {"type": "Nmt"}}`, "the normalizer Nmt"},
		{"tiny-bert", "tokenizer_config.json", `{"truncation_side": "left"}`, "truncation_side"},
		{"tiny-smol", "config.json", `{"rope_scaling": {"rope_type": "linear", "factor": 2}}`, "rope_type: linear"},
		{"tiny-smol", "tokenizer.json", `{"pre_tokenizer": null}`, "SentencePiece"},
		{"tiny-qwen2", "config.json", `{"use_sliding_window": true}`, "use_sliding_window"},
		{"tiny-qwen3", "config.json", `{"model_type": "qwen2"}`, "k_norm"},
		{"tiny-qwen3", "config.json", `{"is_causal": false}`, "direction"},
	} {
		dir := settingsCase{Base: c.base}.folder(t)
		content := []byte(c.change)
		var merged map[string]any
		if old, err := os.ReadFile(filepath.Join(dir, c.file)); err == nil {
			check.OK(t, json.Unmarshal(old, &merged))
			check.OK(t, json.Unmarshal(content, &merged))
			content = check.Must(json.Marshal(merged))(t)
		}
		check.File(t, dir, c.file, string(content))

		check.Fails(t, openOnly(t, plugin.KindEmbedder, dir), c.want, "plugin: transformers")
		if !strings.Contains(c.base, "bert") {
			check.Fails(t, openOnly(t, plugin.KindModel, dir), c.want, "plugin: transformers")
		}
	}
	check.Fails(t, openOnly(t, plugin.KindModel, tinyBERT), "which is an encoder")
}
