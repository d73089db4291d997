package classify

import (
	"context"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/internal/stats"
	"github.com/langkern/langkern/internal/contract"
)

// Assessment is a prediction, with what else it takes to score the model fairly.
type Assessment struct {
	Prediction
	// Seen says that the model was given this text's true label, so that the text is no test of it.
	Seen bool
	// Similar is the answer of a baseline, which takes the label whose name is most like the text. It is set only in
	// classification of single texts.
	Similar string
}

// Assess is like [Classifier.Predict], but gives no explanations.
func (c *Classifier) Assess(ctx context.Context, inputs []Input) ([]Assessment, error) {
	if err := c.check(inputs); err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	names, err := c.embedLabelNames(ctx)
	if err != nil {
		return nil, err
	}

	var assessments []Assessment
	for batch := range slices.Chunk(itemsOf(inputs), batchSize) {
		answers, err := c.answer(ctx, batch)
		if err != nil {
			return nil, err
		}
		for i, seen := range c.wereLabelled(answers) {
			assessment := Assessment{Prediction: c.newPrediction(answers[i]), Seen: seen}
			if names != nil {
				nearest, _ := stats.Nearest(answers[i].point, names)
				assessment.Similar = c.labels[nearest]
			}
			assessments = append(assessments, assessment)
		}
	}
	return assessments, nil
}

func (c *Classifier) embedLabelNames(ctx context.Context) ([]contract.Point, error) {
	if c.model.Type != contract.Classification || c.model.Pair {
		return nil, nil
	}
	var names []contract.Item
	for _, label := range c.labels {
		names = append(names, contract.Item{Text: strings.ReplaceAll(label, "_", " ")})
	}
	return c.model.Features.Embed(ctx, names)
}

func (c *Classifier) wereLabelled(answers []answer) []bool {
	vectors := make([][]float32, len(answers))
	for i, a := range answers {
		vectors[i] = a.point.Vector
	}
	return c.model.WasLabelled(vectors)
}
