package nn

import (
	"slices"

	"github.com/langkern/langkern/internal/linalg"
)

// Decoder is a transformer in which each token attends to those before it, with Llama's layers.
type Decoder struct {
	Sizes
	Attention Attention
	Eps       float64
	// RoPE has the frequencies of the rotary positions.
	RoPE []float64

	TokenEmbedding *linalg.Linear // [VocabSize, HiddenSize]
	Layers         []DecoderLayer
	OutputNorm     []float32 // [HiddenSize]
	// Head is often the same as TokenEmbedding. It is nil in a model that only embeds.
	Head *linalg.Linear // [VocabSize, HiddenSize]
}

// DecoderLayer is an attention block followed by an MLP block.
type DecoderLayer struct {
	AttentionNorm []float32      // [HiddenSize]
	QKV           *linalg.Linear // [QDim + 2·KVDim, HiddenSize]
	// These two may be nil. They normalise each head of the queries and of the keys.
	QueryNorm, KeyNorm []float32      // [HeadDim]
	Out                *linalg.Linear // [HiddenSize, QDim]

	MLPNorm []float32      // [HiddenSize]
	GateUp  *linalg.Linear // [2·IntermediateSize, HiddenSize]
	Down    *linalg.Linear // [HiddenSize, IntermediateSize]
}

// Token is one position of a sequence, with what the decoder has computed for it.
type Token struct {
	ID       int32
	Position int
	// Previous is nil at position 0.
	Previous *Token
	// Hidden is the output of the last layer that was run. It is nil until the token has been computed.
	Hidden []float32
	// kvCache holds the token's keys and then its values, for one layer after another.
	kvCache []float32
}

// newKVCache returns the cache of a token at a position.
//
// A large slice begins a page of memory. If every cache did, one head's keys of all tokens would compete for the same
// few lines of the CPU's cache. So each position begins at another place in its page.
func newKVCache(size, position int) []float32 {
	const places, placeSize = 16, 64 // A page holds 1,024 values.
	offset := position % places * placeSize
	return make([]float32, offset+size)[offset:]
}

// sequenceCaches returns the caches of the sequence's tokens, up to and including t.
func (t *Token) sequenceCaches() linalg.Rows {
	rows := make([][]float32, t.Position+1)
	for ; t != nil; t = t.Previous {
		rows[t.Position] = t.kvCache
	}
	return linalg.NewRows(rows)
}

// DecoderMemory is the working memory of a forward pass. Each matrix has a row for each token of the batch. The zero
// value is ready for use.
type DecoderMemory struct {
	residual linalg.Matrix // [tokens, HiddenSize]
	// normed is the residual after RMSNorm, which is the input of the next block.
	normed linalg.Matrix // [tokens, HiddenSize]
	// blockOutput is the output of an attention or MLP block, before it is added to the residual.
	blockOutput linalg.Matrix // [tokens, HiddenSize]

	cosSin   linalg.Matrix // [tokens, HeadDim]
	qkv      linalg.Matrix // [tokens, QDim + 2·KVDim]
	attended linalg.Matrix // [tokens, QDim]

	gateUp       linalg.Matrix // [tokens, 2·IntermediateSize]
	intermediate linalg.Matrix // [tokens, IntermediateSize]

	logits linalg.Matrix // [tokens, VocabSize]
}

// kvPerLayer is the number of values that a token's cache has for one layer: its keys, and then its values.
func (d *Decoder) kvPerLayer() int { return 2 * d.Attention.KVDim() }

// BytesPerToken is the memory that a token keeps once it has been computed.
func (d *Decoder) BytesPerToken() int { return 4 * (len(d.Layers)*d.kvPerLayer() + d.HiddenSize) }

// Forward runs tokens through the first depth layers, and fills in the cache and the hidden state of each. They may
// belong to different sequences, but every token before one of them must be computed already or be among them.
func (d *Decoder) Forward(pool *linalg.WorkerPool, m *DecoderMemory, tokens []*Token, depth int) {
	n := len(tokens)
	m.residual.Resize(n, d.HiddenSize)
	m.normed.Resize(n, d.HiddenSize)
	m.cosSin.Resize(n, d.Attention.HeadDim)
	m.attended.Resize(n, d.Attention.QDim())
	m.intermediate.Resize(n, d.IntermediateSize)
	pool.For(n, func(r int) { tokens[r].kvCache = newKVCache(depth*d.kvPerLayer(), tokens[r].Position) })

	// kv[r] refers to the caches of the tokens that token r attends to.
	kv := make([]linalg.Rows, n)
	pool.For(n, func(r int) {
		t := tokens[r]
		kv[r] = t.sequenceCaches()
		ropeCosSin(m.cosSin.Row(r), d.RoPE, t.Position)
		d.TokenEmbedding.Row(m.residual.Row(r), int(t.ID))
		linalg.RMSNorm(m.normed.Row(r), m.residual.Row(r), d.normBefore(0), d.Eps)
	})

	for i := range depth {
		d.selfAttention(pool, m, i, tokens, kv)
		d.addAndNorm(pool, m, n, d.Layers[i].MLPNorm)
		d.mlp(pool, m, n, &d.Layers[i])
		d.addAndNorm(pool, m, n, d.normBefore(i+1))
	}

	// As in the hidden_states of transformers, only the last layer's output is normalised.
	output := &m.residual
	if depth == len(d.Layers) {
		output = &m.normed
	}
	for r, t := range tokens {
		t.Hidden = slices.Clone(output.Row(r))
	}
}

// normBefore returns the weights of the norm that comes before layer i. After the last layer, that is the output norm.
func (d *Decoder) normBefore(i int) []float32 {
	if i == len(d.Layers) {
		return d.OutputNorm
	}
	return d.Layers[i].AttentionNorm
}

// selfAttention computes blockOutput from normed in layer i, and stores that layer's keys and values in each token's
// cache. It needs no causal mask, because kv has only a token itself and those before it.
func (d *Decoder) selfAttention(pool *linalg.WorkerPool, m *DecoderMemory, i int, tokens []*Token, kv []linalg.Rows) {
	layer := &d.Layers[i]
	qDim, kvDim := d.Attention.QDim(), d.Attention.KVDim()
	cacheOffset := i * d.kvPerLayer()

	layer.QKV.Apply(pool, &m.qkv, &m.normed)
	pool.For(len(tokens), func(r int) {
		qkv := m.qkv.Row(r)
		d.normHeads(qkv[:qDim], layer.QueryNorm)
		d.normHeads(qkv[qDim:qDim+kvDim], layer.KeyNorm)
		queriesAndKeys, keysAndValues := qkv[:qDim+kvDim], qkv[qDim:]
		applyRoPE(queriesAndKeys, m.cosSin.Row(r))
		copy(tokens[r].kvCache[cacheOffset:], keysAndValues)
	})

	// This is a loop of its own, because a token may attend to others in the batch, whose keys must be stored first.
	// A task is one head of keys and values, so that even a single token has work for several cores.
	groupSize := d.Attention.Heads / d.Attention.KVHeads
	pool.For(d.Attention.KVHeads*len(tokens), func(task int) {
		r, kvHead := task/d.Attention.KVHeads, task%d.Attention.KVHeads
		scratch := kv[r].NewScratch()
		to := attended{rows: kv[r], offset: cacheOffset}
		for head := kvHead * groupSize; head < (kvHead+1)*groupSize; head++ {
			d.Attention.attend(head, m.attended.Row(r), m.qkv.Row(r), to, scratch)
		}
	})

	layer.Out.Apply(pool, &m.blockOutput, &m.attended)
}

func (d *Decoder) normHeads(heads, weight []float32) {
	if weight == nil {
		return
	}
	for head := range slices.Chunk(heads, d.Attention.HeadDim) {
		linalg.RMSNorm(head, head, weight, d.Eps)
	}
}

// mlp sets blockOutput to Down(SiLU(gate(normed))·up(normed)), for n tokens.
func (d *Decoder) mlp(pool *linalg.WorkerPool, m *DecoderMemory, n int, layer *DecoderLayer) {
	layer.GateUp.Apply(pool, &m.gateUp, &m.normed)
	pool.For(n, func(r int) {
		row := m.gateUp.Row(r)
		gate, up := row[:d.IntermediateSize], row[d.IntermediateSize:]
		linalg.SwiGLU(m.intermediate.Row(r), gate, up)
	})
	layer.Down.Apply(pool, &m.blockOutput, &m.intermediate)
}

// addAndNorm adds blockOutput to the residual of n tokens, and normalises the sum for the next block. Doing both in
// one loop reads each row from memory once.
func (d *Decoder) addAndNorm(pool *linalg.WorkerPool, m *DecoderMemory, n int, nextNorm []float32) {
	pool.For(n, func(r int) {
		linalg.Add(m.residual.Row(r), m.blockOutput.Row(r))
		linalg.RMSNorm(m.normed.Row(r), m.residual.Row(r), nextNorm, d.Eps)
	})
}

// Logits returns a row for each token, with the logits of what follows it. The rows are valid until the next call.
func (d *Decoder) Logits(pool *linalg.WorkerPool, m *DecoderMemory, hidden [][]float32) *linalg.Matrix {
	m.normed.Resize(len(hidden), d.HiddenSize)
	for r, state := range hidden {
		copy(m.normed.Row(r), state)
	}
	d.Head.Apply(pool, &m.logits, &m.normed)
	return &m.logits
}
