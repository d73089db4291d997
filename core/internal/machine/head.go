package machine

// This file gives the package head what it needs from a classifier.

import (
	"context"
	"slices"

	"github.com/langkern/langkern/core/internal/head"
	"github.com/langkern/langkern/internal/contract"
)

// NewHead returns the head of a classifier that has no corrections. The task must be a classification.
func (c *Classifier) NewHead(ctx context.Context, calibration head.Calibration) (*head.Head, error) {
	var examples []head.Example
	for _, e := range c.ordinaryExamples() {
		examples = append(examples, head.Example{Vector: e.Vector, Label: e.Label})
	}
	typical, err := c.ForHead(ctx, c.typicalPoints())
	if err != nil {
		return nil, err
	}
	var scores [][]float64
	for _, text := range typical {
		scores = append(scores, text.Scores)
	}
	return head.New(c.scheme.Classes, examples, scores, calibration), nil
}

// ForHead classifies some points, and returns them as a head takes them.
func (c *Classifier) ForHead(ctx context.Context, points []contract.Point) ([]head.Text, error) {
	var texts []head.Text
	for batch := range slices.Chunk(points, maxEmbedItems) {
		predictions, err := c.Classify(ctx, batch)
		if err != nil {
			return nil, err
		}
		for i, p := range predictions {
			texts = append(texts, c.HeadText(batch[i], p))
		}
	}
	return texts, nil
}

// HeadText returns a point that has been classified as a head takes it.
func (c *Classifier) HeadText(point contract.Point, p Prediction) head.Text {
	text := head.Text{Vector: point.Vector, Scores: p.Margins, Label: p.Label}
	if c.scheme.oneVsRest() {
		text.Scores = p.decisions
	}
	return text
}

// ordinaryExamples leaves out the anchors, which are unlike any real text, unless there is nothing else.
func (c *Classifier) ordinaryExamples() []Example {
	ordinary := slices.DeleteFunc(slices.Clone(c.support), func(e Example) bool { return e.Source == SourceAnchor })
	if len(ordinary) == 0 {
		return c.support
	}
	return ordinary
}

// typicalPoints returns a sample of the examples, as points that the kernel does not keep.
func (c *Classifier) typicalPoints() []contract.Point {
	points := plainPoints(head.Sample(c.ordinaryExamples()))
	for i := range points {
		points[i].Key = 0
	}
	return points
}
