package engine

import (
	"context"
	"errors"
	"runtime"
	"sync"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/linalg"
	"github.com/langkern/langkern/plugins/local/internal/nn"
	"github.com/langkern/langkern/plugins/local/internal/sentence"
	"github.com/langkern/langkern/plugins/local/internal/tokenizer"
)

// Embedder turns texts into vectors, with an encoder or a decoder. It is safe for concurrent use.
type Embedder struct {
	// Settings has what the model was trained with.
	sentence.Settings
	Tokenizer *tokenizer.Tokenizer
	// MaxPositions is the most tokens that the model can read.
	MaxPositions int

	// chatTemplate is nil unless the model reads each text as a message.
	chatTemplate *tokenizer.ChatTemplate
	states       stateSource
}

// stateSource calls use with the last layer's states for each sequence. They are valid only during that call, and
// several calls may run at once.
type stateSource interface {
	eachStates(ctx context.Context, sequences []tokenizer.Encoding, use func(i int, states [][]float32)) error
}

// IsEncoder is false for a decoder.
func (e *Embedder) IsEncoder() bool {
	_, isEncoder := e.states.(*encoder)
	return isEncoder
}

// Encode returns the model's input for a text or a pair, after a prompt. It has from 1 to limit tokens.
func (e *Embedder) Encode(prompt string, item plugin.Item, limit int) (tokenizer.Encoding, error) {
	if e.chatTemplate != nil {
		segments, err := e.chatTemplate.Segments(prompt, item.Text)
		if err == nil && item.Text2 != "" {
			err = errors.New("the model reads one text as a message, so it cannot read a pair together")
		}
		if err != nil {
			return tokenizer.Encoding{}, err
		}
		return e.Tokenizer.EncodeChat(segments, limit), nil
	}

	sequence := e.Tokenizer.EncodeInput(prompt+item.Text, item.Text2, limit)
	if len(sequence.IDs) == 0 {
		// A decoder may add no special tokens to an empty text.
		return tokenizer.Encoding{IDs: []int32{0}, TypeIDs: []int32{0}}, nil
	}
	return sequence, nil
}

// Embed returns a vector for each sequence. The first promptTokens of each belong to the prompt.
func (e *Embedder) Embed(
	ctx context.Context, sequences []tokenizer.Encoding, head sentence.Head, promptTokens int,
) ([][]float32, error) {
	vectors := make([][]float32, len(sequences))
	err := e.states.eachStates(ctx, sequences, func(i int, states [][]float32) {
		vectors[i] = head.Apply(states, promptTokens)
	})
	return vectors, err
}

// encoderBatchTokens is about how many tokens go through an encoder's layers together.
const encoderBatchTokens = 160

// encoder runs an encoder's batches on all cores.
type encoder struct {
	network *nn.Encoder
	// fill reads the network's weights, the first time that it is called.
	fill func() error
	// mu lets one call at a time have all the cores.
	mu sync.Mutex
	// memories has the working memory of each core.
	memories []nn.EncoderMemory
}

func (e *encoder) eachStates(
	ctx context.Context, sequences []tokenizer.Encoding, use func(i int, states [][]float32),
) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if err := e.fill(); err != nil {
		return err
	}
	if e.memories == nil {
		e.memories = make([]nn.EncoderMemory, runtime.GOMAXPROCS(0))
	}

	starts := batchStarts(sequences)
	batches := len(starts) - 1
	run := func(pool *linalg.WorkerPool, memory *nn.EncoderMemory, b int) {
		if ctx.Err() != nil {
			return
		}
		batch := sequences[starts[b]:starts[b+1]]
		e.network.Forward(pool, memory, batch)
		for s := range batch {
			use(starts[b]+s, memory.States(s))
		}
	}

	// A core is fastest with a batch of its own, which stays in its cache. So most batches run that way, in whole
	// rounds of one for each core. The last few would leave cores idle, so all cores work together on each of those.
	cores := len(e.memories)
	rounds := max(0, batches-1) / cores
	firstShared := rounds * cores
	linalg.ParallelOn(cores, firstShared, func(core, b int) { run(nil, &e.memories[core], b) })

	pool := linalg.NewWorkerPool()
	defer pool.Close()
	for b := firstShared; b < batches; b++ {
		run(pool, &e.memories[0], b)
	}
	return ctx.Err()
}

// batchStarts keeps the sequences in order, and ends each batch once it has encoderBatchTokens tokens. Batch b has the
// sequences from starts[b] up to starts[b+1].
func batchStarts(sequences []tokenizer.Encoding) []int {
	starts := []int{0}
	tokens := 0
	for i, sequence := range sequences {
		tokens += len(sequence.IDs)
		if tokens >= encoderBatchTokens || i == len(sequences)-1 {
			starts = append(starts, i+1)
			tokens = 0
		}
	}
	return starts
}
