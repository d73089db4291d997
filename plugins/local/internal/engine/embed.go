package engine

import (
	"context"
	"runtime"
	"slices"

	"github.com/langkern/langkern/internal/linalg"
)

// encoderBatchTokens is about how many tokens go through an encoder's layers together.
const encoderBatchTokens = 160

// Pooling is how the states of a text's tokens become one vector.
type Pooling string

const (
	// PoolMean takes the mean over all the tokens.
	PoolMean Pooling = "mean"
	// PoolCLS takes the state of the first token, which is [CLS].
	PoolCLS Pooling = "cls"
)

// Embed returns a vector for each sequence.
func (e *Encoder) Embed(ctx context.Context, sequences []Sequence, pooling Pooling) ([][]float32, error) {
	e.mu.Lock()
	defer e.mu.Unlock()

	batches := splitIntoBatches(sequences)
	vectors := make([][][]float32, len(batches))
	run := func(pool *linalg.WorkerPool, i int) {
		if ctx.Err() == nil {
			vectors[i] = e.embedBatch(pool, batches[i], pooling)
		}
	}

	// A core is fastest with a batch of its own, which stays in its cache. So most batches run that way, in whole
	// rounds of one for each core. The last few would leave cores idle, so all cores work together on each of those.
	cores := runtime.GOMAXPROCS(0)
	rounds := max(0, len(batches)-1) / cores
	firstShared := rounds * cores
	linalg.Parallel(firstShared, func(i int) { run(nil, i) })

	pool := linalg.NewWorkerPool()
	defer pool.Close()
	for i := firstShared; i < len(batches); i++ {
		run(pool, i)
	}
	return slices.Concat(vectors...), ctx.Err()
}

// splitIntoBatches keeps the sequences in order, and ends each batch once it has encoderBatchTokens tokens.
func splitIntoBatches(sequences []Sequence) [][]Sequence {
	var batches [][]Sequence
	first, tokens := 0, 0
	for i, sequence := range sequences {
		tokens += len(sequence.IDs)
		if tokens >= encoderBatchTokens || i == len(sequences)-1 {
			batches = append(batches, sequences[first:i+1])
			first, tokens = i+1, 0
		}
	}
	return batches
}

func (e *Encoder) embedBatch(pool *linalg.WorkerPool, batch []Sequence, pooling Pooling) [][]float32 {
	a := e.buffers.Get().(*encoderActivations)
	defer e.buffers.Put(a)
	e.forward(pool, a, batch)

	vectors := make([][]float32, len(batch))
	for s, sequence := range batch {
		count := len(sequence.IDs)
		if pooling == PoolCLS {
			count = 1
		}
		vectors[s] = e.meanState(a, a.starts[s], count)
	}
	return vectors
}

// meanState returns the mean of count rows of a.hidden, from the row first on.
func (e *Encoder) meanState(a *encoderActivations, first, count int) []float32 {
	mean := make([]float32, e.hiddenSize)
	for i := range count {
		linalg.Add(mean, a.hidden.Row(first+i))
	}
	for j := range mean {
		mean[j] /= float32(count)
	}
	return mean
}
