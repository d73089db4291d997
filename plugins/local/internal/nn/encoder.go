package nn

import (
	"github.com/langkern/langkern/internal/linalg"
	"github.com/langkern/langkern/plugins/local/internal/safetensors"
	"github.com/langkern/langkern/plugins/local/internal/tokenizer"
)

// Encoder is a transformer in which each token attends to those on both sides of it. It is safe for concurrent use.
type Encoder struct {
	Sizes
	Attention Attention
	Eps       float64

	TokenEmbedding *safetensors.Table // [VocabSize, HiddenSize]
	// These two are added to the token's embedding. Either may be nil.
	PositionEmbedding, TypeEmbedding *safetensors.Table
	// FirstPosition is the row of PositionEmbedding that the first token gets.
	FirstPosition int
	EmbeddingNorm *LayerNorm

	// RelativeBias may be nil. For each head, it has what is added to the score of a key that is d places after the
	// query. That is at the index d + MaxPositions.
	RelativeBias [][]float32

	Layers []EncoderLayer
	// FinalNorm is set if each block normalises its input, as in ModernBERT. If it is nil, each block normalises the
	// sum of its input and its output, as in BERT.
	FinalNorm *LayerNorm
}

// EncoderLayer is an attention block followed by an MLP block.
type EncoderLayer struct {
	AttentionNorm *LayerNorm     // may be nil
	QKV           *linalg.Linear // [3·HiddenSize, HiddenSize]
	Out           *linalg.Linear // [HiddenSize, HiddenSize]
	// RoPE has the frequencies of rotary positions, or is nil.
	RoPE []float64
	// Window is how many tokens on each side are attended to. 0 means all.
	Window int

	MLPNorm *LayerNorm
	// Up may have twice IntermediateSize outputs. The second half is then a gate that multiplies the first.
	Up   *linalg.Linear // [IntermediateSize, HiddenSize]
	Down *linalg.Linear // [HiddenSize, IntermediateSize]
}

// isRough reports whether the layer rounds its inputs to 8 bits. Its attention and GELU then need only a few digits,
// and take faster forms. Other layers must keep the exact forms, since stored vectors depend on their bits.
func (l *EncoderLayer) isRough() bool { return l.QKV.Format() == linalg.W8A8 }

// LayerNorm has the parameters of a layer normalisation.
type LayerNorm struct{ weight, bias []float32 }

func (n *LayerNorm) apply(x []float32, eps float64) {
	if n != nil {
		linalg.LayerNorm(x, n.weight, n.bias, eps)
	}
}

// MaxTokens returns the length of the longest sequence that the encoder can read.
func (e *Encoder) MaxTokens() int { return e.MaxPositions - e.FirstPosition }

// EncoderMemory is the working memory of one forward pass. Nothing is padded: each matrix has a row for each of the
// batch's tokens, one sequence after another. The zero value is ready for use.
type EncoderMemory struct {
	// Sequence s has the rows from starts[s] up to starts[s+1]. positions has each row's place in its sequence.
	starts, positions []int
	// kv refers to each sequence's rows of qkv, which are the tokens that it attends to.
	kv []linalg.Rows

	hidden       linalg.Matrix // [tokens, HiddenSize]
	normed       linalg.Matrix // [tokens, HiddenSize]
	qkv          linalg.Matrix // [tokens, 3·HiddenSize]
	attended     linalg.Matrix // [tokens, HiddenSize]
	intermediate linalg.Matrix // [tokens, outputs of Up]
	gated        linalg.Matrix // [tokens, IntermediateSize]
	// blockOutput is the output of an attention or MLP block, before it is added to hidden.
	blockOutput linalg.Matrix // [tokens, HiddenSize]
}

func (m *EncoderMemory) tokens() int { return len(m.positions) }

// reset lays the memory out for a batch.
func (m *EncoderMemory) reset(batch []tokenizer.Encoding, hiddenSize int) {
	m.starts = make([]int, len(batch)+1)
	m.positions = m.positions[:0]
	for s, sequence := range batch {
		m.starts[s+1] = m.starts[s] + len(sequence.IDs)
		for position := range sequence.IDs {
			m.positions = append(m.positions, position)
		}
	}
	m.hidden.Resize(m.tokens(), hiddenSize)
	m.attended.Resize(m.tokens(), hiddenSize)
	m.qkv.Resize(m.tokens(), 3*hiddenSize)

	m.kv = make([]linalg.Rows, len(batch))
	for s := range batch {
		m.kv[s] = linalg.NewRows(m.rowsOf(&m.qkv, s))
	}
}

func (m *EncoderMemory) rowsOf(matrix *linalg.Matrix, sequence int) [][]float32 {
	rows := make([][]float32, m.starts[sequence+1]-m.starts[sequence])
	for i := range rows {
		rows[i] = matrix.Row(m.starts[sequence] + i)
	}
	return rows
}

// States returns the last layer's state for each token of one sequence. They are valid until the next forward pass.
func (m *EncoderMemory) States(sequence int) [][]float32 { return m.rowsOf(&m.hidden, sequence) }

// Forward runs a batch through the encoder. No sequence may be empty. The pool may be nil.
func (e *Encoder) Forward(pool *linalg.WorkerPool, m *EncoderMemory, batch []tokenizer.Encoding) {
	m.reset(batch, e.HiddenSize)
	e.embedTokens(m, batch)
	for i := range e.Layers {
		layer := &e.Layers[i]
		e.selfAttention(pool, m, layer, e.blockInput(pool, m, layer.AttentionNorm))
		e.addBlockOutput(pool, m, layer.AttentionNorm)
		e.mlp(pool, m, layer, e.blockInput(pool, m, layer.MLPNorm))
		e.addBlockOutput(pool, m, layer.MLPNorm)
	}
	for r := range m.tokens() {
		e.FinalNorm.apply(m.hidden.Row(r), e.Eps)
	}
}

// embedTokens sets hidden to the normalised sum of each token's embeddings for its ID, its type and its position.
func (e *Encoder) embedTokens(m *EncoderMemory, batch []tokenizer.Encoding) {
	row := make([]float32, e.HiddenSize)
	for s, sequence := range batch {
		for i, id := range sequence.IDs {
			x := m.hidden.Row(m.starts[s] + i)
			e.TokenEmbedding.Row(x, int(id))
			if e.TypeEmbedding != nil {
				// A model may have only one type.
				e.TypeEmbedding.Row(row, min(int(sequence.TypeIDs[i]), e.TypeEmbedding.Rows()-1))
				linalg.Add(x, row)
			}
			if e.PositionEmbedding != nil {
				e.PositionEmbedding.Row(row, e.FirstPosition+i)
				linalg.Add(x, row)
			}
			e.EmbeddingNorm.apply(x, e.Eps)
		}
	}
}

func (e *Encoder) normalisesInputs() bool { return e.FinalNorm != nil }

// blockInput returns hidden, or a normalised copy of it if that is what a block takes.
func (e *Encoder) blockInput(pool *linalg.WorkerPool, m *EncoderMemory, norm *LayerNorm) *linalg.Matrix {
	if !e.normalisesInputs() {
		return &m.hidden
	}
	m.normed.Resize(m.tokens(), e.HiddenSize)
	pool.For(m.tokens(), func(r int) {
		copy(m.normed.Row(r), m.hidden.Row(r))
		norm.apply(m.normed.Row(r), e.Eps)
	})
	return &m.normed
}

// addBlockOutput adds blockOutput to hidden. It normalises the sum, unless the block's input was normalised.
func (e *Encoder) addBlockOutput(pool *linalg.WorkerPool, m *EncoderMemory, norm *LayerNorm) {
	pool.For(m.tokens(), func(r int) {
		linalg.Add(m.hidden.Row(r), m.blockOutput.Row(r))
		if !e.normalisesInputs() {
			norm.apply(m.hidden.Row(r), e.Eps)
		}
	})
}

// selfAttention computes blockOutput. Each token attends only to tokens of its own sequence.
func (e *Encoder) selfAttention(pool *linalg.WorkerPool, m *EncoderMemory, layer *EncoderLayer, input *linalg.Matrix) {
	layer.QKV.Apply(pool, &m.qkv, input)
	if layer.RoPE != nil {
		pool.For(m.tokens(), func(r int) {
			cosSin := make([]float32, e.Attention.HeadDim)
			ropeCosSin(cosSin, layer.RoPE, m.positions[r])
			applyRoPE(m.qkv.Row(r)[:2*e.HiddenSize], cosSin)
		})
	}

	attend := e.attendByQuery
	if layer.isRough() {
		attend = e.attendByTile
	}
	// One task is one head of one sequence, whose keys and values then stay in the core's cache.
	heads := e.Attention.Heads
	pool.For(len(m.kv)*heads, func(task int) { attend(m, task/heads, task%heads, layer.Window) })

	layer.Out.Apply(pool, &m.blockOutput, &m.attended)
}

// mlp sets blockOutput to Down(GELU(Up(input))), with a gate if Up has one.
func (e *Encoder) mlp(pool *linalg.WorkerPool, m *EncoderMemory, layer *EncoderLayer, input *linalg.Matrix) {
	size := e.IntermediateSize
	layer.Up.Apply(pool, &m.intermediate, input)
	gelu := linalg.GELU
	if layer.isRough() {
		gelu = linalg.RoughGELU
	}
	pool.For(m.tokens(), func(r int) { gelu(m.intermediate.Row(r)[:size]) })
	if layer.Up.Outputs() == size {
		layer.Down.Apply(pool, &m.blockOutput, &m.intermediate)
		return
	}

	m.gated.Resize(m.tokens(), size)
	pool.For(m.tokens(), func(r int) {
		up, gated := m.intermediate.Row(r), m.gated.Row(r)
		for j := range size {
			gated[j] = up[j] * up[size+j]
		}
	})
	layer.Down.Apply(pool, &m.blockOutput, &m.gated)
}
