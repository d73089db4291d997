package engine

import (
	"sync"

	"github.com/langkern/langkern/internal/linalg"
	"github.com/langkern/langkern/plugins/local/internal/tokenizer"
)

// Encoder is a BERT model. It is safe for concurrent use.
type Encoder struct {
	Tokenizer tokenizer.Tokenizer
	// Pooling is the pooling that the model was trained with, or "" if this engine lacks that one.
	Pooling Pooling
	// MaxTokens is the length of text that the model was trained to read.
	MaxTokens int
	// MaxPositions is the most tokens that the model can read.
	MaxPositions int

	hiddenSize int
	attention  attentionShape
	eps        float64

	tokenEmbedding    *linalg.Linear // [vocabSize, hiddenSize]
	positionEmbedding *linalg.Linear // [maxPositions, hiddenSize]
	typeEmbedding     *linalg.Linear // [typeVocabSize, hiddenSize]
	embeddingNorm     layerNorm
	layers            []encoderLayer

	// mu lets one call at a time have all the cores.
	mu sync.Mutex
	// buffers holds *encoderActivations for reuse. Each core needs its own.
	buffers sync.Pool
}

type encoderLayer struct {
	qkvProj       *linalg.Linear // [3·hiddenSize, hiddenSize]
	outProj       *linalg.Linear // [hiddenSize, hiddenSize]
	attentionNorm layerNorm

	upProj   *linalg.Linear // [intermediateSize, hiddenSize]
	downProj *linalg.Linear // [hiddenSize, intermediateSize]
	mlpNorm  layerNorm
}

type layerNorm struct{ weight, bias []float32 }

// Sequence is a text or a pair of texts, as at most [Encoder.MaxPositions] token IDs.
type Sequence = tokenizer.Encoding

// encoderActivations is the working memory of one forward pass. Nothing is padded: each matrix has a row for each of
// the batch's tokens, one sequence after another.
type encoderActivations struct {
	// Sequence s has the rows from starts[s] up to starts[s+1].
	starts []int
	// kv refers to each sequence's rows of qkv, which are the tokens that it attends to.
	kv []linalg.Rows

	hidden       linalg.Matrix // [tokens, hiddenSize]
	qkv          linalg.Matrix // [tokens, 3·hiddenSize]
	attended     linalg.Matrix // [tokens, hiddenSize]
	intermediate linalg.Matrix // [tokens, intermediateSize]
	// blockOutput is the output of an attention or MLP block, before it is added to hidden.
	blockOutput linalg.Matrix // [tokens, hiddenSize]
}

func (a *encoderActivations) tokens() int { return a.starts[len(a.starts)-1] }

// reset lays the activations out for a batch.
func (a *encoderActivations) reset(batch []Sequence, hiddenSize int) {
	a.starts = make([]int, len(batch)+1)
	for s, sequence := range batch {
		a.starts[s+1] = a.starts[s] + len(sequence.IDs)
	}
	a.hidden.Resize(a.tokens(), hiddenSize)
	a.attended.Resize(a.tokens(), hiddenSize)
	a.qkv.Resize(a.tokens(), 3*hiddenSize)

	a.kv = make([]linalg.Rows, len(batch))
	for s, sequence := range batch {
		rows := make([][]float32, len(sequence.IDs))
		for i := range rows {
			rows[i] = a.qkv.Row(a.starts[s] + i)
		}
		a.kv[s] = linalg.NewRows(rows)
	}
}

// forward runs a batch through the model, and leaves the last layer's states in a.hidden. The pool may be nil.
func (e *Encoder) forward(pool *linalg.WorkerPool, a *encoderActivations, batch []Sequence) {
	a.reset(batch, e.hiddenSize)
	e.embedTokens(a, batch)
	for i := range e.layers {
		layer := &e.layers[i]
		e.selfAttention(pool, a, layer)
		e.addAndNorm(pool, a, layer.attentionNorm)
		e.mlp(pool, a, layer)
		e.addAndNorm(pool, a, layer.mlpNorm)
	}
}

// embedTokens sets a.hidden to the normalised sum of each token's embeddings for its ID, its type and its position.
func (e *Encoder) embedTokens(a *encoderActivations, batch []Sequence) {
	tokenType := make([]float32, e.hiddenSize)
	position := make([]float32, e.hiddenSize)

	for s, sequence := range batch {
		for i, id := range sequence.IDs {
			// A model may have only one type.
			e.typeEmbedding.Row(tokenType, min(int(sequence.TypeIDs[i]), e.typeEmbedding.Outputs()-1))
			e.positionEmbedding.Row(position, i)

			x := a.hidden.Row(a.starts[s] + i)
			e.tokenEmbedding.Row(x, int(id))
			linalg.Add(x, tokenType)
			linalg.Add(x, position)
			linalg.LayerNorm(x, e.embeddingNorm.weight, e.embeddingNorm.bias, e.eps)
		}
	}
}

// selfAttention computes a.blockOutput from a.hidden. Each token attends to all the tokens of its own sequence.
func (e *Encoder) selfAttention(pool *linalg.WorkerPool, a *encoderActivations, layer *encoderLayer) {
	layer.qkvProj.Apply(pool, &a.qkv, &a.hidden)

	// One task is one head of one sequence, whose keys and values then stay in the core's cache.
	heads := e.attention.heads
	keyOffset := e.attention.qDim() // a row of qkv has the queries first
	pool.For(len(a.kv)*heads, func(task int) {
		s, head := task/heads, task%heads
		scratch := a.kv[s].NewScratch()
		for r := a.starts[s]; r < a.starts[s+1]; r++ {
			e.attention.attend(head, a.attended.Row(r), a.qkv.Row(r), a.kv[s], keyOffset, scratch)
		}
	})

	layer.outProj.Apply(pool, &a.blockOutput, &a.attended)
}

// mlp sets a.blockOutput to down(GELU(up(a.hidden))).
func (e *Encoder) mlp(pool *linalg.WorkerPool, a *encoderActivations, layer *encoderLayer) {
	layer.upProj.Apply(pool, &a.intermediate, &a.hidden)
	pool.For(a.tokens(), func(r int) { linalg.GELU(a.intermediate.Row(r)) })
	layer.downProj.Apply(pool, &a.blockOutput, &a.intermediate)
}

// addAndNorm sets a.hidden to LayerNorm(a.hidden + a.blockOutput).
func (e *Encoder) addAndNorm(pool *linalg.WorkerPool, a *encoderActivations, norm layerNorm) {
	pool.For(a.tokens(), func(r int) {
		x := a.hidden.Row(r)
		linalg.Add(x, a.blockOutput.Row(r))
		linalg.LayerNorm(x, norm.weight, norm.bias, e.eps)
	})
}
