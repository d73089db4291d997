package nn

// This file has two ways to compute one head of an encoder's attention, for sequence s. See [EncoderLayer.isRough].

import "github.com/langkern/langkern/internal/linalg"

func (e *Encoder) attendByTile(m *EncoderMemory, s, head, window int) {
	headOf := func(matrix *linalg.Matrix, offset int) linalg.Matrix {
		first := offset + head*e.Attention.HeadDim
		return matrix.View(m.starts[s], m.starts[s+1], first, first+e.Attention.HeadDim)
	}
	attention := linalg.SelfAttention{
		Queries: headOf(&m.qkv, 0),
		Keys:    headOf(&m.qkv, e.HiddenSize),
		Values:  headOf(&m.qkv, 2*e.HiddenSize),
		Scale:   e.Attention.scale(),
		Window:  window,
	}
	if e.RelativeBias != nil {
		attention.Bias = func(position int) []float32 { return e.biasFrom(head, position) }
	}
	attention.Attend(headOf(&m.attended, 0))
}

func (e *Encoder) attendByQuery(m *EncoderMemory, s, head, window int) {
	scratch := m.kv[s].NewScratch()
	length := m.starts[s+1] - m.starts[s]
	for position := range length {
		first, end := 0, length
		if window > 0 {
			first, end = max(0, position-window), min(length, position+window+1)
		}
		// A row of qkv has the queries first.
		to := attended{rows: m.kv[s].Slice(first, end), offset: e.Attention.QDim()}
		if e.RelativeBias != nil {
			to.bias = e.biasFrom(head, position)[first:end]
		}
		r := m.starts[s] + position
		e.Attention.attend(head, m.attended.Row(r), m.qkv.Row(r), to, scratch)
	}
}

// biasFrom returns what a head adds to the score of the key at each position, for a query at the given one.
func (e *Encoder) biasFrom(head, position int) []float32 {
	return e.RelativeBias[head][e.MaxPositions-position:]
}
