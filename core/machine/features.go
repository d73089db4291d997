package machine

import (
	"context"
	"fmt"
	"slices"

	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/plugin"
)

// embedItems bounds the items of one request to an embedder.
const embedItems = 128

// Features is φ: the vectors of one or more embedders, joined.
type Features struct {
	embedders []*host.Component
	width     int
	// Truncated counts the items so far that were longer than an embedder reads.
	Truncated int
}

// FitFeatures fits those of the embedders that learn from training items.
func FitFeatures(ctx context.Context, embedders []*host.Component, items []plugin.Item) (*Features, error) {
	points := make([]plugin.Point, len(items))
	for i, item := range items {
		points[i].Item = item
	}
	f := &Features{}
	for _, e := range embedders {
		fitted, err := e.Fitted(ctx, points)
		if err != nil {
			return nil, err
		}
		f.embedders = append(f.embedders, fitted)
	}
	return f, nil
}

// Embed returns the items with their features.
func (f *Features) Embed(ctx context.Context, items []plugin.Item) ([]plugin.Point, error) {
	out := make([]plugin.Point, 0, len(items))
	for batch := range slices.Chunk(items, embedItems) {
		vectors, cut := make([][]float32, len(batch)), map[int]bool{}
		for _, e := range f.embedders {
			embeddings, err := e.Embed(ctx, batch)
			if err != nil {
				return nil, err
			}
			for i, embedding := range embeddings {
				if vectors[i] = append(vectors[i], embedding.Vector...); embedding.Truncated {
					cut[i] = true
				}
			}
		}
		if f.width != 0 && f.width != len(vectors[0]) {
			return nil, fmt.Errorf("the embedders returned %d features after returning %d", len(vectors[0]), f.width)
		}
		f.width, f.Truncated = len(vectors[0]), f.Truncated+len(cut)
		for i, item := range batch {
			out = append(out, plugin.Point{Item: item, Vector: vectors[i]})
		}
	}
	return out, nil
}
