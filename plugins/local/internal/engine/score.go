package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
)

// scoreTokens is about how many new tokens are held in memory while a batch is scored.
const scoreTokens = 768

// spelling is one way for a model to write a text: ids, and then any one of last.
type spelling struct {
	ids, last []int32
	logProbs  []float64
}

// question asks for the probability that one of ids comes next.
type question struct {
	ids    []int32
	scale  float32
	answer *float64
}

// scaleOf returns what multiplies the logits for a score. The temperature 0 stands for 1.
func scaleOf(temperature float64) float32 { return float32(1 / cmp.Or(temperature, 1)) }

// Score implements [plugin.Scorer].
func (d *Decoder) Score(ctx context.Context, batch []plugin.Continuation) ([]plugin.Score, error) {
	defer d.occupy()()
	defer func() { d.prefixes.trim(d.prefixes.clock) }()
	out := make([]plugin.Score, len(batch))
	spellings := make([][]spelling, len(batch))
	var asked []*token
	questions := map[*token][]question{}
	held := d.prefixes.size
	for i, c := range batch {
		prompt, err := d.EncodePrompt(c.Prompt)
		if err = cmp.Or(err, d.checkBytes(c.Text)); err != nil {
			return nil, err
		}
		if !(c.Temperature >= 0) {
			return nil, errors.New("temperature must be at least 0")
		}
		out[i].PromptTokens, spellings[i] = len(prompt), d.spellings(c)
		for _, s := range spellings[i] {
			if err := d.checkLength(len(prompt), len(s.logProbs)); err != nil {
				return nil, err
			}
			for j, t := range d.prefixes.path(slices.Concat(prompt, s.ids))[len(prompt)-1:] {
				q := question{ids: s.last, scale: scaleOf(c.Temperature), answer: &s.logProbs[j]}
				if j < len(s.ids) {
					q.ids = s.ids[j : j+1]
				}
				if sampled := t.next[q.ids[0]]; len(q.ids) == 1 && sampled != nil && sampled.scale == q.scale && q.scale != 0 {
					*q.answer = sampled.logProb
					continue
				}
				if questions[t] == nil {
					asked = append(asked, t)
				}
				questions[t] = append(questions[t], q)
			}
		}
		if d.prefixes.size-held >= scoreTokens || i == len(batch)-1 {
			if err := d.predict(ctx, asked, func(j int, logits []float32) { answer(questions[asked[j]], logits) }); err != nil {
				return nil, err
			}
			d.prefixes.trim(d.prefixes.clock)
			asked, questions, held = nil, map[*token][]question{}, d.prefixes.size
		}
	}
	for i := range out {
		out[i].LogProbs = combine(spellings[i])
	}
	return out, nil
}

// spellings lists the ways to write the text and, if asked, end. A stop string often shares a
// token with the text's last characters, as in `."`, so each ending is tokenized with the text;
// and any token that begins like the last one ends the reply as well.
func (d *Decoder) spellings(c plugin.Continuation) []spelling {
	var out []spelling
	add := func(ids, last []int32) { out = append(out, spelling{ids, last, make([]float64, len(ids)+1)}) }
	stopped := func(text string) {
		if ids := d.Tokenizer.Encode(text); len(ids) > 0 {
			add(ids[:len(ids)-1], d.extensions(ids[len(ids)-1]))
		}
	}
	stops := slices.DeleteFunc(slices.Sorted(slices.Values(c.Stop)), func(s string) bool { return s == "" })
	switch {
	case !c.Ends:
		if ids := d.Tokenizer.Encode(c.Text); len(ids) > 0 {
			add(ids[:len(ids)-1], ids[len(ids)-1:])
		}
	case slices.ContainsFunc(stops, func(stop string) bool { return strings.HasSuffix(c.Text, stop) }):
		stopped(c.Text)
	default:
		add(d.Tokenizer.Encode(c.Text), d.end)
		for i, stop := range stops {
			if !slices.ContainsFunc(stops[:i], func(shorter string) bool { return strings.HasPrefix(stop, shorter) }) {
				stopped(c.Text + stop)
			}
		}
	}
	return out
}

// extensions returns the tokens whose bytes begin with those of id, itself included.
func (d *Decoder) extensions(id int32) []int32 {
	if d.extending[id] == nil {
		for other := range int32(d.Tokenizer.Size()) {
			if strings.HasPrefix(d.Tokenizer.Piece(other), d.Tokenizer.Piece(id)) {
				d.extending[id] = append(d.extending[id], other)
			}
		}
	}
	return d.extending[id]
}

func answer(questions []question, logits []float32) {
	logTotals := map[float32]float64{}
	for _, q := range questions {
		if _, ok := logTotals[q.scale]; !ok {
			logTotals[q.scale] = numeric.LogSumExp(logits, q.scale)
		}
		terms := make([]float64, len(q.ids))
		for i, id := range q.ids {
			terms[i] = float64(logits[id]) * float64(q.scale)
		}
		*q.answer = min(0, floats.LogSumExp(terms)-logTotals[q.scale])
	}
}

// combine returns the log-probabilities of the tokens that all spellings share, and then one for
// all the ways to go on from there.
func combine(spellings []spelling) []float64 {
	if len(spellings) == 0 {
		return nil
	}
	first := spellings[0]
	shared := len(first.ids)
	for _, s := range spellings {
		for shared = min(shared, len(s.ids)); !slices.Equal(s.ids[:shared], first.ids[:shared]); {
			shared--
		}
	}
	rests := make([]float64, len(spellings))
	for i, s := range spellings {
		rests[i] = plugin.Score{LogProbs: s.logProbs[shared:]}.LogProb().Sum
	}
	return append(first.logProbs[:shared:shared], floats.LogSumExp(rests))
}
