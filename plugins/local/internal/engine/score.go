package engine

import (
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/linalg"
)

// Score implements [plugin.Scorer].
//
// It lists the ways in which the model could write each continuation (see tokenization.go), and makes a query for each
// of their tokens. The queries are answered in groups, so that each position's logits are computed once.
func (d *Decoder) Score(ctx context.Context, batch []plugin.Continuation) ([]plugin.Score, error) {
	d.acquire()
	defer d.release()
	// This is for a call that fails, which may have added tokens since the last eviction.
	defer func() { d.prefixes.evict(d.prefixes.clock) }()

	out := make([]plugin.Score, len(batch))
	tokenizations := make([][]tokenization, len(batch))
	var pending pendingQueries
	sizeBefore := d.prefixes.size
	for i, c := range batch {
		prompt, err := d.EncodePrompt(c.Prompt)
		if err != nil {
			return nil, err
		}
		out[i].PromptTokens = len(prompt)
		if tokenizations[i], err = d.addContinuation(&pending, prompt, c); err != nil {
			return nil, err
		}
		if d.prefixes.size-sizeBefore < maxPendingTokens && i < len(batch)-1 {
			continue
		}

		if err := d.answerPending(ctx, pending); err != nil {
			return nil, err
		}
		d.prefixes.evict(d.prefixes.clock)
		sizeBefore = d.prefixes.size
		pending = pendingQueries{}
	}

	for i := range out {
		out[i].LogProbs = mergeTokenizations(tokenizations[i])
	}
	return out, nil
}

// addContinuation checks a continuation, and adds the queries that will fill in its tokenizations' log-probabilities.
func (d *Decoder) addContinuation(
	pending *pendingQueries, prompt []int32, c plugin.Continuation,
) ([]tokenization, error) {
	if err := d.checkBytes(c.Text); err != nil {
		return nil, err
	}
	if !validTemperature(c.Temperature) {
		return nil, errors.New("temperature must be at least 0")
	}

	tokenizations := d.tokenize(c)
	scale := logitScale(c.Temperature)
	for _, way := range tokenizations {
		if err := d.checkLength(len(prompt), len(way.logProbs)); err != nil {
			return nil, err
		}
		// The continuation's first token is predicted from the prompt's last.
		tokens := d.prefixes.insert(slices.Concat(prompt, way.ids))
		for j, previous := range tokens[len(prompt)-1:] {
			pending.add(previous, logProbQuery{ids: way.choices(j), scale: scale, result: &way.logProbs[j]})
		}
	}
	return tokenizations, nil
}

func (d *Decoder) answerPending(ctx context.Context, pending pendingQueries) error {
	return d.predictNext(ctx, pending.tokens, func(i int, logits []float32) {
		answerQueries(pending.byToken[pending.tokens[i]], logits)
	})
}

// logitScale returns what the logits are multiplied by when a token is scored. The temperature 0 is scored as 1.
func logitScale(temperature float64) float32 {
	if temperature == 0 {
		return 1
	}
	return float32(1 / temperature)
}

// logProbQuery asks for the log-probability that the next token is one of ids, under softmax(scale·logits).
type logProbQuery struct {
	ids    []int32
	scale  float32
	result *float64
}

// pendingQueries holds queries by the token whose logits answer them.
type pendingQueries struct {
	// tokens has the keys of byToken, in the order in which they were added.
	tokens  []*token
	byToken map[*token][]logProbQuery
}

// add adds a query about what follows t. If Generate has left the answer in the tree, it answers the query at once.
func (p *pendingQueries) add(t *token, q logProbQuery) {
	if len(q.ids) == 1 && q.scale != 0 {
		if next := t.children[q.ids[0]]; next != nil && next.sampled.scale == q.scale {
			*q.result = next.sampled.logProb
			return
		}
	}
	if p.byToken == nil {
		p.byToken = map[*token][]logProbQuery{}
	}
	if p.byToken[t] == nil {
		p.tokens = append(p.tokens, t)
	}
	p.byToken[t] = append(p.byToken[t], q)
}

// answerQueries sets each query's result from the logits of one position.
func answerQueries(queries []logProbQuery, logits []float32) {
	// The softmax's denominator is a sum over the whole vocabulary, so queries with the same scale share it.
	logTotals := map[float32]float64{}
	for _, q := range queries {
		if _, ok := logTotals[q.scale]; !ok {
			logTotals[q.scale] = linalg.LogSumExp(logits, q.scale)
		}
		terms := make([]float64, len(q.ids))
		for i, id := range q.ids {
			terms[i] = float64(logits[id]) * float64(q.scale)
		}
		// Rounding could otherwise give a probability just above 1.
		*q.result = min(0, floats.LogSumExp(terms)-logTotals[q.scale])
	}
}
