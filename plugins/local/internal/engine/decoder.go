package engine

import (
	"context"
	"slices"
	"sync"

	"github.com/langkern/langkern/internal/linalg"
	"github.com/langkern/langkern/plugins/local/internal/tokenizer"
)

const (
	// decoderBatchTokens is the most tokens that go through a decoder's layers together.
	decoderBatchTokens = 192
	// logitBatchTokens is the most tokens whose logits are in memory at once.
	logitBatchTokens = 64
)

// Decoder is a Llama-style language model. It implements the Generator and Scorer of package plugin, and is safe for
// concurrent use.
type Decoder struct {
	Tokenizer tokenizer.Tokenizer
	// chatTemplate is nil for a model that has none.
	chatTemplate *tokenizer.ChatTemplate
	// bosToken is the text of the token that begins an empty prompt. eosIDs are the tokens that end a reply.
	bosToken string
	eosIDs   []int32

	hiddenSize       int
	intermediateSize int
	maxPositions     int
	attention        attentionShape
	eps              float64
	ropeFrequencies  []float64 // [headDim/2]

	tokenEmbedding *linalg.Linear // [vocabSize, hiddenSize]
	layers         []decoderLayer
	outputNorm     []float32      // [hiddenSize]
	lmHead         *linalg.Linear // [vocabSize, hiddenSize]; often the same as tokenEmbedding

	// mu guards all the fields below. See [Decoder.acquire].
	mu          sync.Mutex
	pool        *linalg.WorkerPool
	activations decoderActivations
	prefixes    prefixTree
	// extensions remembers the results of [Decoder.tokensStartingWith].
	extensions map[int32][]int32
}

type decoderLayer struct {
	attentionNorm []float32      // [hiddenSize]
	qkvProj       *linalg.Linear // [qDim + 2·kvDim, hiddenSize]
	outProj       *linalg.Linear // [hiddenSize, qDim]

	mlpNorm    []float32      // [hiddenSize]
	gateUpProj *linalg.Linear // [2·intermediateSize, hiddenSize]
	downProj   *linalg.Linear // [hiddenSize, intermediateSize]
}

// decoderActivations is the working memory of a forward pass. Each matrix has a row for each token of the batch.
type decoderActivations struct {
	residual linalg.Matrix // [tokens, hiddenSize]
	// normed is the residual after RMSNorm, which is the input of the next block.
	normed linalg.Matrix // [tokens, hiddenSize]
	// blockOutput is the output of an attention or MLP block, before it is added to the residual.
	blockOutput linalg.Matrix // [tokens, hiddenSize]

	cosSin   linalg.Matrix // [tokens, headDim]
	qkv      linalg.Matrix // [tokens, qDim + 2·kvDim]
	attended linalg.Matrix // [tokens, qDim]

	gateUp       linalg.Matrix // [tokens, 2·intermediateSize]
	intermediate linalg.Matrix // [tokens, intermediateSize]

	logits linalg.Matrix // [tokens, vocabSize]
}

// acquire gives the caller the decoder and all the cores, until it calls release.
func (d *Decoder) acquire() {
	d.mu.Lock()
	d.pool = linalg.NewWorkerPool()
}

func (d *Decoder) release() {
	d.pool.Close()
	d.mu.Unlock()
}

// kvPerLayer is the number of values that a token's cache has for one layer: its keys, and then its values.
func (d *Decoder) kvPerLayer() int { return 2 * d.attention.kvDim() }

// bytesPerToken is the memory that a token keeps once it has been computed.
func (d *Decoder) bytesPerToken() int { return 4 * (len(d.layers)*d.kvPerLayer() + d.hiddenSize) }

// forward runs tokens through the first depth layers, and fills in the cache and the hidden state of each. They may
// belong to different sequences, but every token before one of them must be computed already or be among them.
func (d *Decoder) forward(tokens []*token, depth int) {
	a, n := &d.activations, len(tokens)
	a.residual.Resize(n, d.hiddenSize)
	a.normed.Resize(n, d.hiddenSize)
	a.cosSin.Resize(n, d.attention.headDim)
	a.attended.Resize(n, d.attention.qDim())
	a.intermediate.Resize(n, d.intermediateSize)
	for _, t := range tokens {
		t.kvCache = make([]float32, depth*d.kvPerLayer())
	}

	// kv[r] refers to the caches of the tokens that token r attends to.
	kv := make([]linalg.Rows, n)
	d.pool.For(n, func(r int) {
		t := tokens[r]
		kv[r] = t.sequenceCaches()
		ropeCosSin(a.cosSin.Row(r), d.ropeFrequencies, t.position)
		d.tokenEmbedding.Row(a.residual.Row(r), int(t.id))
		linalg.RMSNorm(a.normed.Row(r), a.residual.Row(r), d.normBefore(0), d.eps)
	})

	for i := range depth {
		d.selfAttention(i, tokens, kv)
		d.addAndNorm(n, d.layers[i].mlpNorm)
		d.mlp(i, n)
		d.addAndNorm(n, d.normBefore(i+1))
	}

	// As in the hidden_states of transformers, only the last layer's output is normalised.
	output := &a.residual
	if depth == len(d.layers) {
		output = &a.normed
	}
	for r, t := range tokens {
		t.hidden = slices.Clone(output.Row(r))
	}
}

// normBefore returns the weights of the norm that comes before layer i. After the last layer, that is the output norm.
func (d *Decoder) normBefore(i int) []float32 {
	if i == len(d.layers) {
		return d.outputNorm
	}
	return d.layers[i].attentionNorm
}

// selfAttention computes blockOutput from normed in layer i, and stores that layer's keys and values in each token's
// cache. It needs no causal mask, because kv has only a token itself and those before it.
func (d *Decoder) selfAttention(i int, tokens []*token, kv []linalg.Rows) {
	a, layer := &d.activations, &d.layers[i]
	qDim, kvDim := d.attention.qDim(), d.attention.kvDim()
	cacheOffset := i * d.kvPerLayer()

	layer.qkvProj.Apply(d.pool, &a.qkv, &a.normed)
	d.pool.For(len(tokens), func(r int) {
		qkv := a.qkv.Row(r)
		queriesAndKeys, keysAndValues := qkv[:qDim+kvDim], qkv[qDim:]
		applyRoPE(queriesAndKeys, a.cosSin.Row(r))
		copy(tokens[r].kvCache[cacheOffset:], keysAndValues)
	})

	// This is a loop of its own, because a token may attend to others in the batch, whose keys must be stored first.
	d.pool.For(len(tokens), func(r int) {
		scratch := kv[r].NewScratch()
		for head := range d.attention.heads {
			d.attention.attend(head, a.attended.Row(r), a.qkv.Row(r), kv[r], cacheOffset, scratch)
		}
	})

	layer.outProj.Apply(d.pool, &a.blockOutput, &a.attended)
}

// mlp sets blockOutput to down(SiLU(gate(normed))·up(normed)) in layer i, for n tokens.
func (d *Decoder) mlp(i, n int) {
	a, layer := &d.activations, &d.layers[i]
	layer.gateUpProj.Apply(d.pool, &a.gateUp, &a.normed)
	d.pool.For(n, func(r int) {
		row := a.gateUp.Row(r)
		gate, up := row[:d.intermediateSize], row[d.intermediateSize:]
		linalg.SwiGLU(a.intermediate.Row(r), gate, up)
	})
	layer.downProj.Apply(d.pool, &a.blockOutput, &a.intermediate)
}

// addAndNorm adds blockOutput to the residual of n tokens, and normalises the sum for the next block. Doing both in
// one loop reads each row from memory once.
func (d *Decoder) addAndNorm(n int, nextNorm []float32) {
	a := &d.activations
	d.pool.For(n, func(r int) {
		linalg.Add(a.residual.Row(r), a.blockOutput.Row(r))
		linalg.RMSNorm(a.normed.Row(r), a.residual.Row(r), nextNorm, d.eps)
	})
}

// compute runs the given tokens through the first depth layers, along with all the tokens before them. It skips those
// that are computed already.
func (d *Decoder) compute(ctx context.Context, tokens []*token, depth int) error {
	queue := uncomputed(tokens)
	// The batches are of about equal size, because a small last one would be slow.
	batches := (len(queue) + decoderBatchTokens - 1) / decoderBatchTokens
	for i := range batches {
		if err := ctx.Err(); err != nil {
			return err
		}
		first := i * len(queue) / batches
		end := (i + 1) * len(queue) / batches
		d.forward(queue[first:end], depth)
	}
	return ctx.Err()
}

// predictNext calls use with the logits of what follows each of the tokens. The calls run on all cores, and the logits
// are valid only during the call.
func (d *Decoder) predictNext(ctx context.Context, tokens []*token, use func(i int, logits []float32)) error {
	if err := d.compute(ctx, tokens, len(d.layers)); err != nil {
		return err
	}
	a := &d.activations
	for first := 0; first < len(tokens); first += logitBatchTokens {
		batch := tokens[first:min(len(tokens), first+logitBatchTokens)]
		a.normed.Resize(len(batch), d.hiddenSize)
		for r, t := range batch {
			copy(a.normed.Row(r), t.hidden)
		}
		d.lmHead.Apply(d.pool, &a.logits, &a.normed)
		d.pool.For(len(batch), func(r int) { use(first+r, a.logits.Row(r)) })
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}
