package linalg

// This file computes attention for all the queries of a sequence, as two matrix products. It is faster than
// [Rows.Attend], which takes one query at a time, and its weights are good to about four digits.

import (
	"math"
	"sync"
)

// SelfAttention is one head's attention over one sequence, in which each token may attend to those on both sides.
type SelfAttention struct {
	// These have a row for each token, and a column for each of the head's dimensions.
	Queries, Keys, Values Matrix
	// Scale multiplies each query's dot product with each key.
	Scale float32
	// Window is how many tokens on each side are attended to. 0 means all.
	Window int
	// Bias is nil, or returns what is added to one query's score of each key.
	Bias func(query int) []float32
}

// Attend sets dst to softmax(scale·Q·Kᵀ + bias)·V.
func (a *SelfAttention) Attend(dst Matrix) { a.attend(&active, dst) }

func (a *SelfAttention) attend(k *kernels, dst Matrix) {
	b := attentionBufferPool.Get().(*attentionBuffers)
	defer attentionBufferPool.Put(b)
	b.packKeys(k, &a.Keys)
	b.packValues(&a.Values)

	tokens := a.Queries.rows
	tiles := ceilDiv(tokens, k.tileRows[Float32])
	for tile := range tiles {
		first, end := tile*tokens/tiles, (tile+1)*tokens/tiles
		// The tile's keys begin with a whole panel.
		firstKey, _ := a.keysOf(first)
		firstKey = roundDown(firstKey, panelWidth)
		_, endKey := a.keysOf(end - 1)

		queries := a.Queries.View(first, end, 0, a.Queries.cols)
		b.keys.applyPart(k, &b.scores, &queries, firstKey, endKey, 0)
		b.totals = b.totals[:0]
		// With some of its padding, a row is a whole number of vectors, and leaves nothing to plain Go.
		paddedLength := roundUp(b.scores.cols, lanes)
		for r := range queries.rows {
			scores := b.scores.data[r*b.scores.stride:][:paddedLength]
			b.totals = append(b.totals, a.exponentiate(k, scores, first+r, firstKey))
		}

		// The softmax's division by the total comes last, where it applies to dst and not to every weight.
		b.values.applyPart(k, &b.sums, &b.scores, 0, dst.cols, firstKey)
		for r, total := range b.totals {
			k.affine(dst.Row(first+r), b.sums.Row(r), b.sums.Row(r), 1/total, 0)
		}
	}
}

// keysOf returns the range of keys that a query attends to.
func (a *SelfAttention) keysOf(query int) (first, end int) {
	if a.Window == 0 {
		return 0, a.Keys.rows
	}
	return max(0, query-a.Window), min(a.Keys.rows, query+a.Window+1)
}

// exponentiate replaces a query's dot products with the keys from firstKey on by weights, and returns their total.
// A key that the query does not attend to gets the weight 0.
func (a *SelfAttention) exponentiate(k *kernels, scores []float32, query, firstKey int) float32 {
	first, end := a.keysOf(query)
	if a.Bias != nil {
		for i, bias := range a.Bias(query)[first:end] {
			scores[first-firstKey+i] += bias / a.Scale
		}
	}
	exclude(scores[:first-firstKey])
	exclude(scores[end-firstKey:])
	k.roughExp2(scores, scores, scores, a.Scale*math.Log2E, -k.max(scores))
	return k.sum(scores)
}

// attentionBuffers is the working memory of one call of [SelfAttention.Attend].
type attentionBuffers struct {
	// keys has an output for each token, and values has an input for each.
	keys, values Linear
	// These have a row, or a value, for each query of a tile.
	scores, sums Matrix
	totals       []float32
}

var attentionBufferPool = sync.Pool{New: func() any { return new(attentionBuffers) }}

func (b *attentionBuffers) packKeys(k *kernels, keys *Matrix) {
	b.keys.reshape(keys.rows, keys.cols)
	k.setRows(&b.keys, keys.Row)
}

func (b *attentionBuffers) packValues(values *Matrix) {
	b.values.reshape(values.cols, values.rows)
	for p := range panelsFor(values.cols) {
		panel := asFloats(b.values.panel(p))
		for token := range values.rows {
			copy(panel[token*panelWidth:][:panelWidth], values.Row(token)[p*panelWidth:])
		}
	}
}
