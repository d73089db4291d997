package local

// These tests compare the engine with what the Python library transformers computes.

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/plugins/local/internal/nn"
)

// reference is what transformers computed for a model. The script tools/reference/models.py writes it.
type reference struct {
	Tokens []struct {
		Text string
		IDs  []int32
	}
	Embeddings []struct {
		plugin.Item
		Vector []float32
	}
	Hidden []struct {
		plugin.Prompt
		Depth  float64
		Vector []float32
	}
	Continuations []referenceContinuation
}

type referenceContinuation struct {
	plugin.Prompt
	Text        string
	Temperature float64
	PromptIDs   []int32   `json:"prompt_ids"`
	LogProbs    []float64 `json:"log_probs"`
	GreedyIDs   []int32   `json:"greedy_ids"`
}

// eachModel runs a test on the tiny models, and on the published ones that LANGKERN_TEST_MODELS asks for. Its value
// "default" asks for the first of them, and "all" for all.
func eachModel(t *testing.T, tiny, published []string, test func(t *testing.T, name string, want reference)) {
	for _, name := range tiny {
		t.Run(path.Base(name), func(t *testing.T) { test(t, name, readReference(t, "testdata", name)) })
	}
	for i, name := range published {
		t.Run(path.Base(name), func(t *testing.T) {
			level := os.Getenv("LANGKERN_TEST_MODELS")
			wanted := level == "all" || (level == "default" && i == 0)
			if !wanted {
				t.Skip("needs a download; set LANGKERN_TEST_MODELS to default or all")
			}
			dir := cmp.Or(os.Getenv("LANGKERN_TEST_REFERENCES"), "testdata")
			test(t, name, readReference(t, dir, name))
		})
	}
}

func readReference(t *testing.T, dir, name string) reference {
	t.Helper()
	data := check.Must(os.ReadFile(filepath.Join(dir, path.Base(name)+".json")))(t)
	var want reference
	check.OK(t, json.Unmarshal(data, &want))
	if len(want.Tokens) == 0 {
		t.Fatal("the reference has no tokens")
	}
	if len(want.Embeddings)+len(want.Continuations) == 0 {
		t.Fatal("the reference has neither embeddings nor continuations")
	}
	return want
}

// embedReference embeds the reference's items in one batch.
func embedReference(t *testing.T, e *embedder, want reference) []plugin.Embedding {
	e.MaxTokens = min(e.MaxTokens, 512) // The references go no further.
	var items []plugin.Item
	for _, c := range want.Embeddings {
		items = append(items, c.Item)
	}
	return check.Must(e.Embed(t.Context(), items))(t)
}

// lowestCosine compares embeddings of length 1 with those of the reference.
func lowestCosine(t *testing.T, got []plugin.Embedding, want reference) float64 {
	lowest := 1.0
	for i, c := range want.Embeddings {
		if len(got[i].Vector) != len(c.Vector) {
			t.Fatalf("%q has %d dimensions, want %d", c.Text, len(got[i].Vector), len(c.Vector))
		}
		numeric.Normalize(c.Vector)
		lowest = min(lowest, numeric.Dot(got[i].Vector, c.Vector))
	}
	t.Logf("lowest cosine %.8f", lowest)
	return lowest
}

// logProbErrors returns, for each token of the reference's continuations, how far the model's log-probability is off.
func logProbErrors(t *testing.T, m *model, want reference) []float64 {
	var differences []float64
	for _, c := range want.Continuations {
		got := scoreOne(t, m, plugin.Continuation{Prompt: c.Prompt, Text: c.Text, Temperature: c.Temperature})
		if len(got.LogProbs) != len(c.LogProbs) {
			t.Fatalf("%q: %d log-probabilities, want %d", c.Text, len(got.LogProbs), len(c.LogProbs))
		}
		for i, logProb := range got.LogProbs {
			differences = append(differences, math.Abs(logProb-c.LogProbs[i]))
		}
	}
	return differences
}

var (
	tinyEncoders = []string{
		tinyBERT, "testdata/tiny-roberta", "testdata/tiny-xlm-roberta",
		"testdata/tiny-mpnet", "testdata/tiny-modernbert",
	}
	publishedEncoders = []string{
		"intfloat/e5-small-v2",
		"intfloat/e5-base-v2",
		"sentence-transformers/all-MiniLM-L6-v2",
		"sentence-transformers/all-mpnet-base-v2",
		"sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
		"sentence-transformers/LaBSE",
		"FacebookAI/roberta-base",
		"FacebookAI/xlm-roberta-base",
		"answerdotai/ModernBERT-base",
	}
	tinyDecoders = []string{tinySmol, "testdata/tiny-llama3", "testdata/tiny-qwen2", "testdata/tiny-qwen3"}
)

func TestEncodersAgreeWithTransformers(t *testing.T) {
	eachModel(t, tinyEncoders, publishedEncoders, func(t *testing.T, name string, want reference) {
		e := loadEmbedder(t, name, nn.Float32)
		batch := embedReference(t, e, want)
		for _, c := range want.Tokens {
			if got := e.model.Tokenizer.EncodeInput(c.Text, "", e.MaxTokens).IDs; !slices.Equal(got, c.IDs) {
				t.Errorf("%q:\n got %v\nwant %v", c.Text, got, c.IDs)
			}
		}

		check.Near(t, "the lowest cosine", lowestCosine(t, batch, want), 1, 1e-6)
		for i, c := range want.Embeddings {
			if alone := embedOne(t, e, c.Item); !slices.Equal(alone.Vector, batch[i].Vector) {
				t.Errorf("%q has other bits alone than in a batch", c.Text)
			}
		}

		// The first item is a short text. The last three are a long text, a short pair and a long pair.
		n := len(batch)
		for i, truncated := range map[int]bool{0: false, n - 3: true, n - 2: false, n - 1: true} {
			if batch[i].Truncated != truncated {
				t.Errorf("item %d has Truncated = %v, want %v", i, batch[i].Truncated, truncated)
			}
		}
	})
}

func TestDecodersAgreeWithTransformers(t *testing.T) {
	published := []string{
		"HuggingFaceTB/SmolLM2-360M-Instruct",
		"HuggingFaceTB/SmolLM2-135M-Instruct",
		"HuggingFaceTB/SmolLM2-1.7B-Instruct",
	}
	eachModel(t, tinyDecoders, published, func(t *testing.T, name string, want reference) {
		m := loadModel(t, name, nn.Float32)
		for _, c := range want.Tokens {
			if got := m.Tokenizer.Encode(c.Text); !slices.Equal(got, c.IDs) {
				t.Errorf("%q:\n got %v\nwant %v", c.Text, got, c.IDs)
			}
		}

		worst := slices.Max(logProbErrors(t, m, want))
		t.Logf("largest difference in log-probability %.1e", worst)
		check.Near(t, "the largest difference in log-probability", worst, 0, 1e-3)

		for _, c := range want.Continuations {
			checkPromptAndGreedyReply(t, m, c)
		}

		for _, c := range want.Hidden[:2] {
			got := check.Must(m.HiddenStates(t.Context(), []plugin.Prompt{c.Prompt}, c.Depth))(t)[0].Vector
			what := fmt.Sprint("the hidden state at depth ", c.Depth)
			for i, x := range c.Vector {
				check.Near(t, what, float64(got[i]), float64(x), 1e-3*max(1, math.Abs(float64(x))))
			}
		}
	})
}

func checkPromptAndGreedyReply(t *testing.T, m *model, c referenceContinuation) {
	t.Helper()
	if got := check.Must(m.EncodePrompt(c.Prompt))(t); !slices.Equal(got, c.PromptIDs) {
		t.Errorf("%q:\n got %v\nwant %v", c.Prompt, got, c.PromptIDs)
	}

	want := ""
	for _, id := range c.GreedyIDs {
		want += m.Tokenizer.Piece(id)
	}
	reply := generateOne(t, m, plugin.Generation{Prompt: c.Prompt, Sampling: plugin.Sampling{MaxTokens: 12}})
	if reply.Text != strings.ToValidUTF8(want, "\uFFFD") {
		t.Errorf("%q: wrote %q, want %q", c.Prompt, reply.Text, want)
	}
	if reply.OutputTokens != len(c.GreedyIDs) {
		t.Errorf("%q: wrote %d tokens, want %d", c.Prompt, reply.OutputTokens, len(c.GreedyIDs))
	}
}

func each8BitPrecision(t *testing.T, test func(t *testing.T, precision nn.Precision)) {
	for _, precision := range []nn.Precision{nn.Int8, nn.W8A8} {
		t.Run(string(precision), func(t *testing.T) { test(t, precision) })
	}
}

func TestAn8BitEncoderStaysNearFloat32(t *testing.T) {
	each8BitPrecision(t, func(t *testing.T, precision nn.Precision) {
		eachModel(t, tinyEncoders, publishedEncoders, func(t *testing.T, name string, want reference) {
			check8BitEncoder(t, name, precision, want)
		})
	})
}

func check8BitEncoder(t *testing.T, name string, precision nn.Precision, want reference) {
	e := loadEmbedder(t, name, precision)
	lowest := lowestCosine(t, embedReference(t, e, want), want)
	least := 0.995
	if name == "answerdotai/ModernBERT-base" && precision == nn.Int8 {
		least = 0.97 // It loses more to rounding than any other, as docs/local-models.md says.
	}
	if !(lowest > least) {
		t.Errorf("the lowest cosine is %v, want over %v", lowest, least)
	}
	if lowest >= 1-1e-6 {
		t.Errorf("the lowest cosine is %v, so the weights were not rounded", lowest)
	}

	revision := check.Must(e.Load(t.Context(), nil))(t)
	if !strings.HasPrefix(revision.Arithmetic, string(precision)+"/") {
		t.Errorf("its replies would be cached as %s, want %s", revision.Arithmetic, precision)
	}
}

func TestAn8BitDecoderStaysNearFloat32(t *testing.T) {
	published := []string{"HuggingFaceTB/SmolLM2-360M-Instruct", "HuggingFaceTB/SmolLM2-1.7B-Instruct"}
	each8BitPrecision(t, func(t *testing.T, precision nn.Precision) {
		eachModel(t, tinyDecoders, published, func(t *testing.T, name string, want reference) {
			mean := stat.Mean(logProbErrors(t, loadModel(t, name, precision), want), nil)
			t.Logf("mean difference in log-probability %.3f", mean)
			if !(mean < 0.2) {
				t.Errorf("the mean difference in log-probability is %v, want under 0.2", mean)
			}
			if mean <= 1e-4 {
				t.Errorf("the mean difference in log-probability is %v, so the weights were not rounded", mean)
			}
		})
	})
}
