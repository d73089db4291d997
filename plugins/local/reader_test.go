package local

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/plugin/plugintest"
	"github.com/langkern/langkern/internal/check"
)

func TestHiddenStatesAreTheSameInAnyBatchAndLeaveGenerationAlone(t *testing.T) {
	const options = `{"model": "testdata/tiny-smol", "start": "Say {text} so", "depth": 0.5, "max_tokens": 20}`
	harness := plugintest.New(t, Components()...)
	embedder := harness.Embedder("hidden-state", options, plugin.Env{})
	var items []plugin.Item
	for i := range 100 {
		items = append(items, plugin.Item{Text: fmt.Sprint(i, strings.Repeat(" the plot", i))})
	}

	batch := check.Must(embedder.Embed(t.Context(), items))(t)
	for i, truncated := range map[int]bool{1: false, 50: true, 99: true} {
		alone := embedOne(t, embedder, items[i])
		if !reflect.DeepEqual(alone, batch[i]) {
			t.Errorf("text %d is %+v alone, and %+v in a batch", i, alone, batch[i])
		}
		if alone.Truncated != truncated {
			t.Errorf("text %d has Truncated = %v, want %v", i, alone.Truncated, truncated)
		}
		if alone.Tokens > 30 {
			t.Errorf("text %d took %d tokens, want at most 30", i, alone.Tokens)
		}
	}

	// This model shares its decoder with the embedder, which has just read the same prompt through half the layers.
	sharing := harness.Model("local", optionsFor(tinySmol), plugin.Env{})
	request := plugin.Continuation{Prompt: plugin.Prompt{Start: "Say 0 so"}, Text: " now"}
	got := scoreOne(t, sharing, request)
	if want := scoreOne(t, tinyModel(t), request); !reflect.DeepEqual(got, want) {
		t.Errorf("the score after embedding is %v, want %v", got, want)
	}
}

func TestSurprisalSummarisesTheTokensScores(t *testing.T) {
	const text = "The plot wanders."
	score := scoreOne(t, tinyModel(t), plugin.Continuation{Text: text})
	n := len(score.LogProbs)
	ascending := slices.Sorted(slices.Values(score.LogProbs))
	mean := score.LogProb().Sum / float64(n)
	worst := ascending[0]
	worstTwo := (ascending[0] + ascending[1]) / 2
	last := score.LogProbs[n-1]

	embedder := plugintest.New(t, Components()...).Embedder("surprisal", optionsFor(tinySmol), plugin.Env{})
	withEmptyText := []plugin.Item{{Text: text}, {}}
	got := check.Must(embedder.Embed(t.Context(), withEmptyText))(t)[0].Vector
	for i, logProb := range []float64{mean, worst, worstTwo, last} {
		check.Near(t, fmt.Sprint("statistic ", i), float64(got[i]), -logProb, 1e-5)
	}
}
