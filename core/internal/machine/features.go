package machine

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/internal/contract"
)

// maxEmbedItems is the most items in one request to an embedder.
const maxEmbedItems = 128

// Features is the feature map φ. It turns an item into one vector, by joining the vectors of its blocks.
type Features struct {
	blocks []Block
	// width is the length of the joined vector. It is 0 until something has been embedded.
	width int
	// Counts covers all the items that have been embedded so far.
	Counts
}

// Block is one embedder's part of the features.
type Block struct {
	Embedder component.Embedder
	// Standardize is empty for a block that is neither centred nor scaled.
	Standardize Standardize
	FeatureTransform
}

// Flags say whether any of the embedders could not read all of an item.
type Flags struct {
	// Truncated says that the item was longer than an embedder reads.
	Truncated bool
	// Unreadable says that an embedder did not know most of the item's tokens, or its script.
	Unreadable bool
}

// Counts has the number of items with each of the [Flags].
type Counts struct{ Truncated, Unreadable int }

func (c *Counts) add(items []Flags) {
	for _, flags := range items {
		if flags.Truncated {
			c.Truncated++
		}
		if flags.Unreadable {
			c.Unreadable++
		}
	}
}

// FitFeatures fits each block's embedder and scaling to training items. It also returns those items as points.
func FitFeatures(ctx context.Context, blocks []Block, items []contract.Item) (*Features, []contract.Point, error) {
	f := &Features{blocks: slices.Clone(blocks)}
	for k, block := range blocks {
		var inputs []contract.Point
		for _, item := range block.embedderInputs(items) {
			inputs = append(inputs, contract.Point{Item: item})
		}
		fitted, err := block.Embedder.Fitted(ctx, inputs)
		if err != nil {
			return nil, nil, err
		}
		f.blocks[k].Embedder = fitted
	}

	vectors, _, err := f.rawVectors(ctx, items)
	if err != nil {
		return nil, nil, err
	}
	for k, block := range blocks {
		if block.Standardize != "" {
			f.blocks[k].standardize(block.Standardize, vectors[k])
		}
	}
	points, err := f.transformAndJoin(items, vectors)
	return f, points, err
}

// EmbedForDryRun makes the calls that embedding the items would make, and discards the replies. A dry run counts them.
func EmbedForDryRun(ctx context.Context, blocks []Block, items []contract.Item) error {
	f := &Features{blocks: blocks}
	_, _, err := f.rawVectors(ctx, items)
	return err
}

// Embed returns the items with their features.
func (f *Features) Embed(ctx context.Context, items []contract.Item) ([]contract.Point, error) {
	points, _, err := f.EmbedWithFlags(ctx, items)
	return points, err
}

// EmbedWithFlags is like [Features.Embed], and also returns each item's flags.
func (f *Features) EmbedWithFlags(ctx context.Context, items []contract.Item) ([]contract.Point, []Flags, error) {
	vectors, flags, err := f.rawVectors(ctx, items)
	if err != nil {
		return nil, nil, err
	}
	points, err := f.transformAndJoin(items, vectors)
	return points, flags, err
}

// rawVectors returns the vectors before they are centred and scaled, indexed by block and then by item.
func (f *Features) rawVectors(ctx context.Context, items []contract.Item) ([][][]float32, []Flags, error) {
	embeddings := make([][]contract.Embedding, len(f.blocks))
	vectors := make([][][]float32, len(f.blocks))
	flags := make([]Flags, len(items))
	for k, block := range f.blocks {
		var err error
		if earlier := slices.IndexFunc(f.blocks[:k], block.makesSameCalls); earlier >= 0 {
			embeddings[k] = embeddings[earlier]
		} else {
			embeddings[k], err = block.embed(ctx, items)
		}
		if err != nil {
			return nil, nil, err
		}

		for i := range items {
			vector, own := block.itemEmbedding(embeddings[k], i)
			vectors[k] = append(vectors[k], vector)
			flags[i].Truncated = flags[i].Truncated || own.Truncated
			flags[i].Unreadable = flags[i].Unreadable || own.Unreadable
		}
		if err := block.checkLengths(vectors[k]); err != nil {
			return nil, nil, err
		}
	}
	f.add(flags)
	return vectors, flags, nil
}

// makesSameCalls reports whether two blocks would send the same requests, and so can share the replies.
func (b Block) makesSameCalls(other Block) bool {
	return other.splitsPairs() == b.splitsPairs() && reflect.DeepEqual(other.Embedder.Choice(), b.Embedder.Choice())
}

func (b Block) embed(ctx context.Context, items []contract.Item) ([]contract.Embedding, error) {
	var all []contract.Embedding
	for batch := range slices.Chunk(b.embedderInputs(items), maxEmbedItems) {
		embeddings, err := b.Embedder.Embed(ctx, batch)
		if err != nil {
			return nil, err
		}
		all = append(all, embeddings...)
	}
	return all, nil
}

// checkLengths requires vectors to be as long as each other, and as those that the block was standardised on.
func (b Block) checkLengths(vectors [][]float32) error {
	for _, vector := range vectors {
		fitsMean := b.Mean == nil || len(vector) == len(b.Mean)
		if len(vector) != len(vectors[0]) || !fitsMean {
			return fmt.Errorf("embedder %s changed the length of its vectors", b.Embedder.Choice().Plugin)
		}
	}
	return nil
}

// transformAndJoin makes a point of each item from the result of rawVectors.
func (f *Features) transformAndJoin(items []contract.Item, vectors [][][]float32) ([]contract.Point, error) {
	points := make([]contract.Point, len(items))
	for i, item := range items {
		joined := make([]float32, 0, f.width)
		for k, block := range f.blocks {
			joined = block.appendTransformed(joined, vectors[k][i])
		}
		if f.width != 0 && f.width != len(joined) {
			return nil, fmt.Errorf("the embedders returned %d features after returning %d", len(joined), f.width)
		}
		f.width = len(joined)
		points[i] = contract.Point{Item: item, Vector: joined}
	}
	return points, nil
}

// UnreadableAdvice tells a user what to do about texts that an embedder could not read.
const UnreadableAdvice = "for texts in other languages, set task.language in the spec, " +
	"or give it a multilingual embedder, and run it again"
