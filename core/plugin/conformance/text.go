package conformance

// The promises of the kinds that deal in text.

import (
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/plugin"
)

func generates(t plugin.Traits) bool { return t.Generates }
func scores(t plugin.Traits) bool    { return t.Scores }

func generations(s plugin.Sampling) (out []plugin.Generation) {
	for i, text := range texts[:4] {
		out = append(out, plugin.Generation{Prompt: plugin.Prompt{Start: text + " And then"}, Sampling: s, Seed: uint64(i)})
	}
	return out
}

var modelPromises = []promise{
	{"a reply ends before a stop string", generates, func(s subject) {
		for _, reply := range batched(s, s.Generate, generations(plugin.Sampling{Temperature: 1, MaxTokens: 16, Stop: []string{"e", "t"}})) {
			expect(reply.Finish == plugin.FinishRefused || !strings.ContainsAny(reply.Text, "et"), "it wrote %q", reply.Text)
		}
	}},
	{"a reply keeps to its limit, and depends on its own request and seed alone", func(t plugin.Traits) bool { return t.Generates && !t.Service }, func(s subject) {
		batch := generations(plugin.Sampling{Temperature: 1, MaxTokens: 8})
		together := batched(s, s.Generate, batch)
		for i, reply := range together {
			alone := must(s.Generate(s.ctx, batch[i:i+1]))[0]
			expect(reply == alone, "it wrote %q in a batch, and %q alone", reply.Text, alone.Text)
			expect(reply.OutputTokens <= 8, "it wrote %d tokens of 8", reply.OutputTokens)
			batch[i].Seed += 100
		}
		expect(!slices.Equal(batched(s, s.Generate, batch), together), "other seeds gave the same replies")
	}},
	{"a score is a log-probability of the whole text", scores, func(s subject) {
		prompt := plugin.Prompt{Start: "The weather"}
		batch := []plugin.Continuation{{Prompt: prompt, Text: " was cold"}, {Prompt: prompt, Text: " was cold and the film was long"}}
		got := batched(s, s.Score, batch)
		short, long := got[0].LogProb().Sum, got[1].LogProb().Sum
		expect(long < short && short < 0, "a text scored %v, and the same with more words %v", short, long)
		alone := must(s.Score(s.ctx, batch[1:]))[0].LogProb().Sum
		expect(near(alone, long, 1e-2), "it scored %v in a batch, and %v alone", long, alone)
	}},
}

var embedderPromises = []promise{
	{"a vector depends on its own text alone", always, func(s subject) {
		var items []plugin.Item
		for _, p := range s.points() {
			items = append(items, p.Item)
		}
		together := batched(s, s.Embed, items)
		for _, i := range []int{0, 2, 4} {
			alone := must(s.Embed(s.ctx, items[i:i+1]))[0]
			expect(slices.EqualFunc(alone.Vector, together[i].Vector, func(a, b float32) bool { return near(float64(a), float64(b), 1e-2) }), "%q has another vector alone", items[i].Text)
		}
		expect(slices.ContainsFunc(together, func(e plugin.Embedding) bool { return !slices.Equal(e.Vector, together[0].Vector) }), "every text has the same vector")
	}},
}

func (s subject) moves() (out []plugin.Move) {
	for i, text := range texts {
		if out = append(out, plugin.Move{Label: i % 2, Seed: uint64(i)}); s.Traits().Q != plugin.QPrior {
			out[i].Parent.Text = text
		}
		for j := range min(2*s.Traits().Shows, len(texts)) {
			out[i].Support = append(out[i].Support, plugin.Example{Item: plugin.Item{Text: texts[j]}, Label: j % 2})
		}
	}
	return out
}

var proposerPromises = []promise{
	{"it declares what it knows of q", always, func(s subject) {
		t := s.Traits()
		expect(slices.Contains([]plugin.Q{plugin.QExact, plugin.QSymmetric, plugin.QPrior, plugin.QUnknown}, t.Q), "q is %q", t.Q)
		expect(t.Q != plugin.QExact || t.Scores, "q is exact, but it has no density")
	}},
	{"a candidate depends on its own move alone", always, func(s subject) {
		moves := s.moves()
		together := must(s.Propose(s.ctx, moves))
		for _, i := range []int{1, 4} {
			alone := must(s.Propose(s.ctx, moves[i:i+1]))[0]
			expect(reflect.DeepEqual(alone, together[i]), "it proposed %q in a batch, and %q alone", together[i].Text, alone.Text)
		}
	}},
	{"what it proposes has a density, and the way back is the reverse move's", scores, func(s subject) {
		moves := s.moves()
		for i, c := range must(s.Propose(s.ctx, moves)) {
			if c.Fault != "" || c.Text == "" {
				continue
			}
			from, label := plugin.Item{Text: texts[i]}, moves[i].Label
			d := must(s.Density(s.ctx, []plugin.Transition{
				{From: from, To: c.Item, FromLabel: label, ToLabel: label, Path: c.Path}, {From: c.Item, To: from, FromLabel: label, ToLabel: label, Path: c.Path},
			}))
			expect(d[0].Forward.Sum <= 0 && !math.IsInf(d[0].Forward.Sum, 0), "it proposed %q with log q = %v", c.Text, d[0].Forward.Sum)
			expect(near(d[0].Backward.Sum, d[1].Forward.Sum, 1e-3), "the way back from %q has log q = %v, but as a move %v", c.Text, d[0].Backward.Sum, d[1].Forward.Sum)
		}
	}},
}
