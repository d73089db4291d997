package conformance

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/langkern/langkern/internal/contract"
)

type embedder interface {
	contract.Embedder
	Traits() contract.EmbedderTraits
}

type embedderChecks struct{ embedder embedder }

func embedderPromises(ctx context.Context, open Opener) ([]promise, error) {
	opened, err := openAs[embedder](ctx, open, nil)
	if err != nil {
		return nil, err
	}
	if opened.Traits().Fits {
		opened, err = openFitted(ctx, open, opened, samplePointsFor(opened))
		if err != nil {
			return nil, err
		}
	}

	c := embedderChecks{opened}
	return []promise{{"a vector depends on its own text alone", true, c.independentVectors}}, nil
}

func samplePointsFor(e embedder) []contract.Point {
	return samplePoints(e.Traits().Reads == contract.ReadsPairs)
}

func (c embedderChecks) independentVectors(ctx context.Context) error {
	var items []contract.Item
	for _, point := range samplePointsFor(c.embedder) {
		items = append(items, point.Item)
	}
	together, err := inBatches(ctx, c.embedder.Traits().Batch, c.embedder.Embed, items)
	if err != nil {
		return err
	}

	// The tolerance is wide because a server's arithmetic may change with the size of the batch.
	agree := func(a, b float32) bool { return near(float64(a), float64(b), 1e-2) }
	for _, i := range []int{0, 2, 4} {
		alone, err := c.embedder.Embed(ctx, items[i:i+1])
		if err != nil {
			return err
		}
		if !slices.EqualFunc(alone[0].Vector, together[i].Vector, agree) {
			return fmt.Errorf("%q has another vector alone", items[i].Text)
		}
	}

	differsFromFirst := func(e contract.Embedding) bool { return !slices.Equal(e.Vector, together[0].Vector) }
	if !slices.ContainsFunc(together, differsFromFirst) {
		return errors.New("every text has the same vector")
	}
	return nil
}
