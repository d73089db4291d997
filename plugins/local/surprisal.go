package local

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/langkern/langkern/core/plugin"
)

type surprisalOptions struct {
	readerOptions
	Start      string   `json:"start" jsonschema_description:"Plain text that comes before the text"`
	Statistics []string `json:"statistics" jsonschema:"minItems=1,uniqueItems=true,enum=mean,enum=worst,enum=worst-two,enum=last,enum=spread,enum=total"`
}

// surprisal is an embedder with one feature for each of its statistics. They summarise the surprisal, −log p, of the
// text's tokens.
type surprisal struct {
	reader
	options surprisalOptions
}

func (c modelCaches) openSurprisal(ctx context.Context, env plugin.Env, o surprisalOptions) (plugin.Embedder, error) {
	r, err := c.newReader(ctx, env, o.readerOptions)
	if err != nil {
		return nil, err
	}
	return surprisal{reader: r, options: o}, nil
}

func (s surprisal) Embed(ctx context.Context, items []plugin.Item) ([]plugin.Embedding, error) {
	prompt := plugin.Prompt{Start: s.options.Start}
	embeddings := make([]plugin.Embedding, len(items))
	requests := make([]plugin.Continuation, len(items))
	for i, item := range items {
		text, truncated := s.truncate(item.Text)
		embeddings[i].Truncated = truncated
		requests[i] = plugin.Continuation{Prompt: prompt, Text: prompt.Spaced(text)}
	}

	scores, err := s.model.Score(ctx, requests)
	if err != nil {
		return nil, err
	}
	for i, score := range scores {
		embeddings[i].Vector = s.features(score.LogProbs)
		embeddings[i].Tokens = score.LogProb().Tokens
	}
	return embeddings, nil
}

// features returns the statistics of a text's tokens. For a text with no tokens, all are 0.
func (s surprisal) features(logProbs []float64) []float32 {
	vector := make([]float32, len(s.options.Statistics))
	if len(logProbs) == 0 {
		return vector
	}
	surprisals := floats.ScaleTo(make([]float64, len(logProbs)), -1, logProbs)
	for i, name := range s.options.Statistics {
		vector[i] = float32(statistics[name](surprisals))
	}
	return vector
}

// statistics has a function for each name that the option statistics may list.
var statistics = map[string]func(surprisals []float64) float64{
	"mean":      func(x []float64) float64 { return stat.Mean(x, nil) },
	"worst":     floats.Max,
	"worst-two": meanOfLargestTwo,
	"last":      func(x []float64) float64 { return x[len(x)-1] },
	"spread":    func(x []float64) float64 { return stat.PopStdDev(x, nil) },
	"total":     floats.Sum,
}

func meanOfLargestTwo(x []float64) float64 {
	ascending := slices.Sorted(slices.Values(x))
	return stat.Mean(ascending[max(0, len(x)-2):], nil)
}
