package machine

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/plugin"
)

// embedItems bounds the items of one request to an embedder.
const embedItems = 128

// Block is one embedder's part of the features.
type Block struct {
	Embedder    *host.Component
	Standardize Standardize
	Shape
}

// Shape is what becomes of an embedder's vectors: x ↦ Weight·Scale·(x − Mean), after a pair's two
// have been made one.
type Shape struct {
	// Pair is empty for single texts.
	Pair   string    `json:"pair,omitempty"`
	Weight float64   `json:"weight"`
	Mean   []float64 `json:"mean,omitempty"`
	Scale  []float64 `json:"scale,omitempty"`
}

// apart reports whether a pair's texts are embedded one by one.
func (s Shape) apart() bool { return pairForms[s.Pair] != nil }

// inputs returns what the embedder reads of the items.
func (s Shape) inputs(items []plugin.Item) (out []plugin.Item) {
	if !s.apart() {
		return items
	}
	for _, item := range items {
		out = append(out, plugin.Item{Text: item.Text}, plugin.Item{Text: item.Text2})
	}
	return out
}

// Standardize says how a block is scaled, after it has been centred, to a mean square length of 1.
type Standardize string

const (
	// StandardizeBlock scales all coordinates alike. That suits an embedding, whose quiet coordinates
	// would be blown up on any text that is unlike the seeds.
	StandardizeBlock Standardize = "block"
	// StandardizeCoordinates gives each the same variance, for measures in unlike units. One that never
	// varies is scaled as in a block.
	StandardizeCoordinates Standardize = "coordinates"
)

func (s *Shape) standardize(how Standardize, vectors [][]float32) {
	width := len(vectors[0])
	s.Mean, s.Scale = make([]float64, width), make([]float64, width)
	column, variances, varying := make([]float64, len(vectors)), make([]float64, width), 0.0
	for j := range width {
		for i, v := range vectors {
			column[i] = float64(v[j])
		}
		if s.Mean[j] = column[0]; slices.Min(column) != slices.Max(column) {
			s.Mean[j], variances[j] = stat.PopMeanVariance(column, nil)
			varying++
		}
	}
	total := cmp.Or(floats.Sum(variances), 1)
	for j, variance := range variances {
		if s.Scale[j] = 1 / math.Sqrt(total); how == StandardizeCoordinates && variance > 0 {
			s.Scale[j] = 1 / math.Sqrt(variance*varying)
		}
	}
}

func (s Shape) appendShaped(dst, v []float32) []float32 {
	for j, x := range v {
		value := float64(x)
		if s.Mean != nil {
			value = (value - s.Mean[j]) * s.Scale[j]
		}
		dst = append(dst, float32(s.Weight*value))
	}
	return dst
}

// Features is φ: the blocks, joined.
type Features struct {
	blocks []Block
	width  int
	// Counts covers all the items so far.
	Counts
}

// Flags say what any of the embedders missed of an item.
type Flags struct {
	// Truncated says that it was longer than an embedder reads.
	Truncated bool
	// Unreadable says that an embedder made mostly unknown tokens of it.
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

// FitFeatures fits the blocks to training items, and returns those with their features.
func FitFeatures(ctx context.Context, blocks []Block, items []plugin.Item) (f *Features, points []plugin.Point, err error) {
	f = &Features{blocks: slices.Clone(blocks)}
	for i, b := range blocks {
		var inputs []plugin.Point
		for _, item := range b.inputs(items) {
			inputs = append(inputs, plugin.Point{Item: item})
		}
		if f.blocks[i].Embedder, err = b.Embedder.Fitted(ctx, inputs); err != nil {
			return nil, nil, err
		}
	}
	vectors, _, err := f.raw(ctx, items)
	if err != nil {
		return nil, nil, err
	}
	for i := range f.blocks {
		if how := f.blocks[i].Standardize; how != "" {
			f.blocks[i].standardize(how, vectors[i])
		}
	}
	points, err = f.join(items, vectors)
	return f, points, err
}

// Rehearse makes the calls that embedding the items would, and no use of their replies.
func Rehearse(ctx context.Context, blocks []Block, items []plugin.Item) error {
	_, _, err := (&Features{blocks: blocks}).raw(ctx, items)
	return err
}

// Embed returns the items with their features.
func (f *Features) Embed(ctx context.Context, items []plugin.Item) ([]plugin.Point, error) {
	points, _, err := f.EmbedWithFlags(ctx, items)
	return points, err
}

// EmbedWithFlags also returns each item's flags.
func (f *Features) EmbedWithFlags(ctx context.Context, items []plugin.Item) ([]plugin.Point, []Flags, error) {
	vectors, flags, err := f.raw(ctx, items)
	if err != nil {
		return nil, nil, err
	}
	points, err := f.join(items, vectors)
	return points, flags, err
}

// raw returns each block's vector of each item, before it is scaled. Blocks that would make the
// same calls share them.
func (f *Features) raw(ctx context.Context, items []plugin.Item) ([][][]float32, []Flags, error) {
	embeddings := make([][]plugin.Embedding, len(f.blocks))
	vectors := make([][][]float32, len(f.blocks))
	flags := make([]Flags, len(items))
	for k, b := range f.blocks {
		same := slices.IndexFunc(f.blocks, func(other Block) bool {
			return other.apart() == b.apart() && reflect.DeepEqual(other.Embedder.Choice, b.Embedder.Choice)
		})
		if embeddings[k] = embeddings[same]; same == k {
			for batch := range slices.Chunk(b.inputs(items), embedItems) {
				got, err := b.Embedder.Embed(ctx, batch)
				if err != nil {
					return nil, nil, err
				}
				embeddings[k] = append(embeddings[k], got...)
			}
		}
		for i := range items {
			first, last := embeddings[k][i], embeddings[k][i]
			vector := first.Vector
			if b.apart() {
				first, last = embeddings[k][2*i], embeddings[k][2*i+1]
				vector = pairForms[b.Pair](first.Vector, last.Vector)
			}
			vectors[k] = append(vectors[k], vector)
			flags[i].Truncated = flags[i].Truncated || first.Truncated || last.Truncated
			flags[i].Unreadable = flags[i].Unreadable || first.Unreadable || last.Unreadable
			if len(vector) != len(vectors[k][0]) || (b.Mean != nil && len(vector) != len(b.Mean)) {
				return nil, nil, fmt.Errorf("embedder %s changed the length of its vectors", b.Embedder.Choice.Plugin)
			}
		}
	}
	f.add(flags)
	return vectors, flags, nil
}

func (f *Features) join(items []plugin.Item, vectors [][][]float32) ([]plugin.Point, error) {
	out := make([]plugin.Point, len(items))
	for i, item := range items {
		out[i] = plugin.Point{Item: item, Vector: make([]float32, 0, f.width)}
		for k, b := range f.blocks {
			out[i].Vector = b.appendShaped(out[i].Vector, vectors[k][i])
		}
		if f.width != 0 && f.width != len(out[i].Vector) {
			return nil, fmt.Errorf("the embedders returned %d features after returning %d", len(out[i].Vector), f.width)
		}
		f.width = len(out[i].Vector)
	}
	return out, nil
}
