package local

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

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/check"
)

// reference is what transformers computed for a model; tools/reference/models.py writes it.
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
	Continuations []struct {
		plugin.Prompt
		Text        string
		Temperature float64
		PromptIDs   []int32   `json:"prompt_ids"`
		LogProbs    []float64 `json:"log_probs"`
		GreedyIDs   []int32   `json:"greedy_ids"`
	}
}

// open loads a component directly, so that a test can reach its tokenizer.
func open(t testing.TB, kind plugin.Kind, model string) any {
	t.Helper()
	return openIn(t, kind, model, "float32")
}

func openIn(t testing.TB, kind plugin.Kind, model, precision string) any {
	t.Helper()
	vars := map[string]string{}
	for _, name := range Components()[0].Env {
		vars[name] = os.Getenv(name)
	}
	instance, _, err := plugin.Plugin{Components: Components()}.Backend(nil).Open(t.Context(), plugin.OpenRequest{
		Kind: kind, Name: "local", Options: fmt.Appendf(nil, `{"model": %q, "precision": %q}`, model, precision), Env: plugin.Env{Vars: vars},
	})
	if err != nil {
		t.Fatal(err)
	}
	check.Must(instance.(plugin.Loader).Load(t.Context(), func(plugin.Progress) {}))(t)
	return instance
}

// eachModel runs a test on the tiny models, and on those real ones that LANGKERN_TEST_MODELS asks
// for: "default" for the first, or "all".
func eachModel(t *testing.T, tiny, published []string, test func(t *testing.T, model string, want reference)) {
	for _, model := range slices.Concat(tiny, published) {
		t.Run(path.Base(model), func(t *testing.T) {
			dir := "testdata"
			if !slices.Contains(tiny, model) {
				if level := os.Getenv("LANGKERN_TEST_MODELS"); level != "all" && (level != "default" || model != published[0]) {
					t.Skip("needs a download; set LANGKERN_TEST_MODELS to default or all")
				}
				dir = cmp.Or(os.Getenv("LANGKERN_TEST_REFERENCES"), dir)
			}
			var want reference
			if err := json.Unmarshal(check.Must(os.ReadFile(filepath.Join(dir, path.Base(model)+".json")))(t), &want); err != nil {
				t.Fatal(err)
			}
			if len(want.Tokens) == 0 || len(want.Embeddings)+len(want.Continuations) == 0 {
				t.Fatal("the reference is empty")
			}
			test(t, model, want)
		})
	}
}

func TestEncodersAgreeWithTransformers(t *testing.T) {
	published := []string{"intfloat/e5-small-v2", "intfloat/e5-base-v2", "sentence-transformers/all-MiniLM-L6-v2"}
	eachModel(t, []string{"testdata/tiny-bert"}, published, func(t *testing.T, model string, want reference) {
		e := open(t, plugin.KindEmbedder, model).(*embedder)
		for _, c := range want.Tokens {
			if got, _ := e.encoder.Tokenizer.Encode(c.Text, 1000); !slices.Equal(got, c.IDs) {
				t.Errorf("%q:\n got %v\nwant %v", c.Text, got, c.IDs)
			}
		}
		var items []plugin.Item
		for _, c := range want.Embeddings {
			items = append(items, c.Item)
		}
		batch, worst := check.Must(e.Embed(t.Context(), items))(t), 1.0
		for i, c := range want.Embeddings {
			numeric.Normalize(c.Vector)
			worst = min(worst, numeric.Dot(batch[i].Vector, c.Vector))
			if alone := check.Must(e.Embed(t.Context(), items[i:i+1]))(t); !slices.Equal(alone[0].Vector, batch[i].Vector) {
				t.Errorf("%q has other bits alone than in a batch", c.Text)
			}
		}
		if t.Logf("lowest cosine %.8f", worst); !(math.Abs(1-worst) < 1e-6) {
			t.Error("the embeddings differ")
		}
		// The last three are a long text, a short pair and a long one.
		if last := batch[len(batch)-3:]; batch[0].Truncated || !last[0].Truncated || last[1].Truncated || !last[2].Truncated {
			t.Error("the long texts, and not the short ones, should be reported as cut")
		}
	})
}

func TestDecodersAgreeWithTransformers(t *testing.T) {
	published := []string{"HuggingFaceTB/SmolLM2-360M-Instruct", "HuggingFaceTB/SmolLM2-135M-Instruct", "HuggingFaceTB/SmolLM2-1.7B-Instruct"}
	eachModel(t, []string{"testdata/tiny-smol", "testdata/tiny-llama3"}, published, func(t *testing.T, model string, want reference) {
		w := open(t, plugin.KindModel, model).(*writer)
		for _, c := range want.Tokens {
			if got := w.Tokenizer.Encode(c.Text); !slices.Equal(got, c.IDs) {
				t.Errorf("%q:\n got %v\nwant %v", c.Text, got, c.IDs)
			}
		}
		worst := 0.0
		for _, c := range want.Continuations {
			if got := check.Must(w.EncodePrompt(c.Prompt))(t); !slices.Equal(got, c.PromptIDs) {
				t.Errorf("%q:\n got %v\nwant %v", c.Prompt, got, c.PromptIDs)
			}
			got := check.Must(w.Score(t.Context(), []plugin.Continuation{{Prompt: c.Prompt, Text: c.Text, Temperature: c.Temperature}}))(t)[0]
			if len(got.LogProbs) != len(c.LogProbs) {
				t.Fatalf("%q: %d log-probabilities, want %d", c.Text, len(got.LogProbs), len(c.LogProbs))
			}
			for i, p := range got.LogProbs {
				worst = max(worst, math.Abs(p-c.LogProbs[i]))
			}
			greedy := ""
			for _, id := range c.GreedyIDs {
				greedy += w.Tokenizer.Piece(id)
			}
			reply := check.Must(w.Generate(t.Context(), []plugin.Generation{{Prompt: c.Prompt, Sampling: plugin.Sampling{MaxTokens: 12}}}))(t)[0]
			if reply.Text != strings.ToValidUTF8(greedy, "\uFFFD") || reply.OutputTokens != len(c.GreedyIDs) {
				t.Errorf("%q: wrote %+v, want %q", c.Prompt, reply, greedy)
			}
		}
		if t.Logf("largest difference in log-probability %.1e", worst); !(worst < 1e-3) {
			t.Error("the log-probabilities differ")
		}
		for _, c := range []int{0, 1} {
			got := check.Must(w.Hidden(t.Context(), []plugin.Prompt{want.Hidden[c].Prompt}, want.Hidden[c].Depth))(t)[0].Vector
			for i, x := range want.Hidden[c].Vector {
				check.Near(t, fmt.Sprint("the hidden state at depth ", want.Hidden[c].Depth), float64(got[i]), float64(x), 1e-3*max(1, math.Abs(float64(x))))
			}
		}
	})
}

func TestInt8StaysNearFloat32(t *testing.T) {
	eachModel(t, []string{"testdata/tiny-bert"}, []string{"intfloat/e5-small-v2"}, func(t *testing.T, model string, want reference) {
		e, worst := openIn(t, plugin.KindEmbedder, model, "int8").(*embedder), 1.0
		for _, c := range want.Embeddings {
			numeric.Normalize(c.Vector)
			worst = min(worst, numeric.Dot(check.Must(e.Embed(t.Context(), []plugin.Item{c.Item}))(t)[0].Vector, c.Vector))
		}
		if t.Logf("lowest cosine %.6f", worst); !(worst > 0.995 && worst < 1-1e-6) {
			t.Error("the embeddings differ too much, or were not rounded")
		}
		if loaded := check.Must(e.Load(t.Context(), nil))(t); !strings.HasPrefix(loaded.Arithmetic, "int8/") {
			t.Errorf("its replies would be cached as %s", loaded.Arithmetic)
		}
	})
	eachModel(t, []string{"testdata/tiny-smol"}, []string{"HuggingFaceTB/SmolLM2-360M-Instruct"}, func(t *testing.T, model string, want reference) {
		w, total, tokens := openIn(t, plugin.KindModel, model, "int8").(*writer), 0.0, 0.0
		for _, c := range want.Continuations {
			for i, p := range check.Must(w.Score(t.Context(), []plugin.Continuation{{Prompt: c.Prompt, Text: c.Text, Temperature: c.Temperature}}))(t)[0].LogProbs {
				total, tokens = total+math.Abs(p-c.LogProbs[i]), tokens+1
			}
		}
		if t.Logf("mean difference in log-probability %.3f", total/tokens); !(total/tokens < 0.2 && total/tokens > 1e-4) {
			t.Error("the log-probabilities differ too much, or were not rounded")
		}
	})
}
