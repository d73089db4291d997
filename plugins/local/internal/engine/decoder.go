package engine

import (
	"context"
	"sync"

	"github.com/langkern/langkern/internal/linalg"
	"github.com/langkern/langkern/plugins/local/internal/nn"
	"github.com/langkern/langkern/plugins/local/internal/tokenizer"
)

const (
	// decoderBatchTokens is the most tokens that go through a decoder's layers together.
	decoderBatchTokens = 192
	// logitBatchTokens is the most tokens whose logits are in memory at once.
	logitBatchTokens = 64
)

// Decoder is a language model. It implements the Generator and Scorer of package plugin, and is safe for concurrent
// use.
type Decoder struct {
	Tokenizer *tokenizer.Tokenizer
	// chatTemplate is nil for a model that has none.
	chatTemplate *tokenizer.ChatTemplate
	// bosToken is the text of the token that begins an empty prompt. eosIDs are the tokens that end a reply.
	bosToken string
	eosIDs   []int32

	network *nn.Decoder
	// fill reads the network's weights, the first time that it is called.
	fill func() error

	// mu guards all the fields below. See [Decoder.acquire].
	mu       sync.Mutex
	pool     *linalg.WorkerPool
	memory   nn.DecoderMemory
	prefixes prefixTree
	// extensions remembers the results of [Decoder.tokensStartingWith].
	extensions map[int32][]int32
}

func (d *Decoder) setNetwork(network *nn.Decoder, fill func() error) {
	d.network = network
	d.fill = fill
	d.prefixes.limit = prefixCacheBytes / max(1, network.BytesPerToken())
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

// compute runs the given tokens through the first depth layers, along with all the tokens before them. It skips those
// that are computed already.
func (d *Decoder) compute(ctx context.Context, tokens []*token, depth int) error {
	if err := d.fill(); err != nil {
		return err
	}
	queue := uncomputed(tokens)
	// The batches are of about equal size, because a small last one would be slow.
	batches := (len(queue) + decoderBatchTokens - 1) / decoderBatchTokens
	for i := range batches {
		if err := ctx.Err(); err != nil {
			return err
		}
		first := i * len(queue) / batches
		end := (i + 1) * len(queue) / batches
		d.network.Forward(d.pool, &d.memory, queue[first:end], depth)
	}
	return ctx.Err()
}

// predictNext calls use with the logits of what follows each of the tokens. The calls run on all cores, and the logits
// are valid only during the call.
func (d *Decoder) predictNext(ctx context.Context, tokens []*token, use func(i int, logits []float32)) error {
	if err := d.compute(ctx, tokens, len(d.network.Layers)); err != nil {
		return err
	}
	for first := 0; first < len(tokens); first += logitBatchTokens {
		var hidden [][]float32
		for _, t := range tokens[first:min(len(tokens), first+logitBatchTokens)] {
			hidden = append(hidden, t.Hidden)
		}
		logits := d.network.Logits(d.pool, &d.memory, hidden)
		d.pool.For(len(hidden), func(r int) { use(first+r, logits.Row(r)) })
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}
