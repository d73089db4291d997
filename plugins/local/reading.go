package local

// The embedders in this file take their features from a decoder.

import (
	"context"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/langkern/langkern/core/plugin"
)

type reading struct {
	source
	MaxTokens int `json:"max_tokens" jsonschema:"minimum=1" jsonschema_description:"Longer texts are cut"`
}

// cut returns a text's first tokens.
func (r reading) cut(w *writer, text string) (_ string, truncated bool) {
	if len(text) <= r.MaxTokens {
		return text, false
	}
	const generous = 64 // bytes in a token
	ids, size := w.Tokenizer.Encode(text[:min(len(text), generous*r.MaxTokens)]), 0
	if len(ids) <= r.MaxTokens && len(text) <= generous*r.MaxTokens {
		return text, false
	}
	for _, id := range ids[:min(len(ids), r.MaxTokens)] {
		size += len(w.Tokenizer.Piece(id))
	}
	return strings.ToValidUTF8(text[:min(size, len(text))], ""), true
}

type hiddenOptions struct {
	reading
	System string  `json:"system" jsonschema_description:"The system message"`
	User   string  `json:"user" jsonschema_description:"The user's message; with neither message, start is read as plain text"`
	Start  string  `json:"start" jsonschema_description:"How the reply begins. All three may hold {text} and {text2}; with all empty, the text is read alone"`
	Depth  float64 `json:"depth" jsonschema:"exclusiveMinimum=0,maximum=1" jsonschema_description:"The share of the layers to go through"`
}

type hidden struct {
	hiddenOptions
	writer *writer
}

func openHidden(w *writer, o hiddenOptions) (plugin.Embedder, error) {
	if o.template() == "" {
		o.Start = "{text}"
	}
	if !strings.Contains(o.template(), "{text}") {
		return nil, plugin.Invalid("user", "one of system, user and start must hold {text}")
	}
	return &hidden{o, w}, o.check()
}

func (o hiddenOptions) template() string { return o.System + o.User + o.Start }

func (h *hidden) Traits() plugin.Traits {
	if strings.Contains(h.template(), "{text2}") {
		return plugin.Traits{Reads: plugin.ReadsPairs}
	}
	return plugin.Traits{}
}

func (h *hidden) Load(ctx context.Context, report func(plugin.Progress)) (plugin.Revision, error) {
	return h.writer.Load(ctx, report)
}

func (h *hidden) Embed(ctx context.Context, items []plugin.Item) ([]plugin.Embedding, error) {
	out, prompts := make([]plugin.Embedding, len(items)), make([]plugin.Prompt, len(items))
	for i, item := range items {
		first, cutFirst := h.cut(h.writer, item.Text)
		second, cutSecond := h.cut(h.writer, item.Text2)
		r := strings.NewReplacer("{text}", first, "{text2}", second)
		prompts[i], out[i].Truncated = plugin.Prompt{System: r.Replace(h.System), User: r.Replace(h.User), Start: r.Replace(h.Start)}, cutFirst || cutSecond
	}
	states, err := h.writer.Hidden(ctx, prompts, h.Depth)
	for i, s := range states {
		out[i].Vector, out[i].Tokens = s.Vector, s.Tokens
	}
	return out, err
}

type surprisalOptions struct {
	reading
	Start      string   `json:"start" jsonschema_description:"Plain text that comes before the text"`
	Statistics []string `json:"statistics" jsonschema:"minItems=1,uniqueItems=true,enum=mean,enum=worst,enum=worst-two,enum=last,enum=spread,enum=total"`
}

// surprisal has one feature for each of its statistics of −log p over the text's tokens.
type surprisal struct {
	surprisalOptions
	writer *writer
}

var statistics = map[string]func(nats []float64) float64{
	"mean":  func(nats []float64) float64 { return stat.Mean(nats, nil) },
	"worst": floats.Max,
	"worst-two": func(nats []float64) float64 {
		return stat.Mean(slices.Sorted(slices.Values(nats))[max(0, len(nats)-2):], nil)
	},
	"last":   func(nats []float64) float64 { return nats[len(nats)-1] },
	"spread": func(nats []float64) float64 { return stat.PopStdDev(nats, nil) },
	"total":  floats.Sum,
}

func (s *surprisal) Load(ctx context.Context, report func(plugin.Progress)) (plugin.Revision, error) {
	return s.writer.Load(ctx, report)
}

func (s *surprisal) Embed(ctx context.Context, items []plugin.Item) ([]plugin.Embedding, error) {
	out, batch, prompt := make([]plugin.Embedding, len(items)), make([]plugin.Continuation, len(items)), plugin.Prompt{Start: s.Start}
	for i, item := range items {
		var text string
		text, out[i].Truncated = s.cut(s.writer, item.Text)
		batch[i] = plugin.Continuation{Prompt: prompt, Text: prompt.Spaced(text)}
	}
	scores, err := s.writer.Score(ctx, batch)
	for i, score := range scores {
		out[i].Vector, out[i].Tokens = make([]float32, len(s.Statistics)), score.LogProb().Tokens
		floats.Scale(-1, score.LogProbs)
		for j := 0; j < len(s.Statistics) && len(score.LogProbs) > 0; j++ {
			out[i].Vector[j] = float32(statistics[s.Statistics[j]](score.LogProbs))
		}
	}
	return out, err
}
