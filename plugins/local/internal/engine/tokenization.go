package engine

// A reply that ends can do so in several ways: with an EOS token, or with any of its stop strings. The probability of
// the reply is the sum over those ways. This file lists them, and adds them up.

import (
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/core/plugin"
)

// tokenization is one way for the model to write a continuation: the tokens ids, and then any one of lastChoices.
type tokenization struct {
	ids         []int32
	lastChoices []int32
	// logProbs has an entry for each of ids, and one more for the last token.
	logProbs []float64
}

func newTokenization(ids, lastChoices []int32) tokenization {
	return tokenization{ids: ids, lastChoices: lastChoices, logProbs: make([]float64, len(ids)+1)}
}

// choices returns the tokens that may come at position j.
func (t tokenization) choices(j int) []int32 {
	if j < len(t.ids) {
		return t.ids[j : j+1]
	}
	return t.lastChoices
}

// tokenize lists the ways to write a continuation's text and, if the continuation asks for that, to end there.
func (d *Decoder) tokenize(c plugin.Continuation) []tokenization {
	if !c.Ends {
		ids := d.Tokenizer.Encode(c.Text)
		if len(ids) == 0 {
			return nil
		}
		last := len(ids) - 1
		return []tokenization{newTokenization(ids[:last], ids[last:])}
	}

	stops := slices.Sorted(slices.Values(c.Stop))
	stops = slices.DeleteFunc(stops, func(stop string) bool { return stop == "" })
	if slices.ContainsFunc(stops, func(stop string) bool { return strings.HasSuffix(c.Text, stop) }) {
		return d.appendStopped(nil, c.Text)
	}

	ways := []tokenization{newTokenization(d.Tokenizer.Encode(c.Text), d.eosIDs)}
	for i, stop := range stops {
		// A stop that begins with another is counted already. In sorted order, that other comes first.
		counted := slices.ContainsFunc(stops[:i], func(shorter string) bool { return strings.HasPrefix(stop, shorter) })
		if !counted {
			ways = d.appendStopped(ways, c.Text+stop)
		}
	}
	return ways
}

// appendStopped appends the tokenization of a text that ends with a stop string.
//
// The two are tokenized together, because a stop often shares a token with the characters before it, as in `."`. Any
// longer token that begins like the last one would end the reply too, so it counts as well.
func (d *Decoder) appendStopped(ways []tokenization, text string) []tokenization {
	ids := d.Tokenizer.Encode(text)
	if len(ids) == 0 {
		return ways
	}
	last := len(ids) - 1
	return append(ways, newTokenization(ids[:last], d.tokensStartingWith(ids[last])))
}

// tokensStartingWith returns the tokens whose bytes begin with those of the given token, which is one of them.
func (d *Decoder) tokensStartingWith(id int32) []int32 {
	if d.extensions[id] == nil {
		prefix := d.Tokenizer.Piece(id)
		for other := range int32(d.Tokenizer.VocabSize()) {
			if strings.HasPrefix(d.Tokenizer.Piece(other), prefix) {
				d.extensions[id] = append(d.extensions[id], other)
			}
		}
	}
	return d.extensions[id]
}

// mergeTokenizations returns the log-probabilities of the tokens with which all the ways begin. One more entry follows
// them, for the total probability of the different endings.
func mergeTokenizations(ways []tokenization) []float64 {
	if len(ways) == 0 {
		return nil
	}
	first := ways[0]
	shared := len(first.ids)
	for _, way := range ways {
		shared = commonPrefixLength(first.ids[:shared], way.ids)
	}

	endings := make([]float64, len(ways))
	for i, way := range ways {
		endings[i] = plugin.Score{LogProbs: way.logProbs[shared:]}.LogProb().Sum
	}
	return append(slices.Clip(first.logProbs[:shared]), floats.LogSumExp(endings))
}

func commonPrefixLength(a, b []int32) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
