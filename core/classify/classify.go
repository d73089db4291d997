package classify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/internal/contract"
)

// batchSize is how many texts are embedded and classified at once.
const batchSize = 128

// Classifier is an open model. It is safe for concurrent use, and works on one batch of texts at a time.
type Classifier struct {
	model *machine.Model
	// texts has the support sentences and then the landmarks, as an explanation shows them.
	texts   []Sentence
	host    *host.Host
	session *host.Session

	// mu guards features and machine.
	mu       sync.Mutex
	features *machine.Features
	machine  *machine.Classifier
}

// Close stops the plugins.
func (c *Classifier) Close() { c.host.Close() }

// CallsService reports whether the classifier sends texts to a server, so that each answer may cost money.
func (c *Classifier) CallsService() bool { return c.session.CallsService() }

// ErrCrashed is wrapped by the error for a batch on which a plugin crashed or hung each time that it was tried.
// The classifier still takes other batches.
var ErrCrashed = host.ErrCrashed

// ErrInput is wrapped by the error for an [Input] or a [Sentence] that the model cannot take.
var ErrInput = errors.New("bad input")

// Input is a text to classify.
type Input struct {
	// Text is the text. Text2 is the second one, for a model that classifies pairs.
	Text, Text2 string
	// Explain is the most support sentences to list in the answer's [Explanation]. With 0 there is no explanation.
	Explain int
}

// Check returns an error that wraps [ErrInput] if a model of single texts, or of pairs, cannot take the input.
func (in Input) Check(pair bool) error {
	hasSecond := strings.TrimSpace(in.Text2) != ""
	var reason string
	switch {
	case strings.TrimSpace(in.Text) == "":
		reason = "the text is empty"
	case pair && !hasSecond:
		reason = "this model reads pairs, and the second text is missing"
	case !pair && hasSecond:
		reason = "this model reads single texts, and there is a second"
	case !utf8.ValidString(in.Text) || !utf8.ValidString(in.Text2):
		reason = "the text is not UTF-8"
	case in.Explain < 0:
		reason = "explain cannot be negative"
	default:
		return nil
	}
	return fmt.Errorf("%w: %s", ErrInput, reason)
}

// Classify returns a prediction for each text. For pairs of texts, or for explanations, use [Classifier.Predict].
func (c *Classifier) Classify(ctx context.Context, texts ...string) ([]Prediction, error) {
	inputs := make([]Input, len(texts))
	for i, text := range texts {
		inputs[i].Text = text
	}
	return c.Predict(ctx, inputs)
}

// Predict returns a prediction for each input. A prediction does not depend on the other inputs.
func (c *Classifier) Predict(ctx context.Context, inputs []Input) ([]Prediction, error) {
	for i, in := range inputs {
		if err := in.Check(c.model.Pair); err != nil {
			return nil, fmt.Errorf("input %d: %w", i+1, err)
		}
	}
	all := make([]Prediction, 0, len(inputs))
	for batch := range slices.Chunk(inputs, batchSize) {
		predictions, err := c.predictBatch(ctx, batch)
		if err != nil {
			return nil, err
		}
		all = append(all, predictions...)
	}
	return all, nil
}

func (c *Classifier) predictBatch(ctx context.Context, inputs []Input) ([]Prediction, error) {
	items := make([]contract.Item, len(inputs))
	explain := make([]bool, len(inputs))
	for i, in := range inputs {
		items[i] = contract.Item{Text: strings.TrimSpace(in.Text), Text2: strings.TrimSpace(in.Text2)}
		explain[i] = in.Explain > 0
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	points, flags, err := c.features.EmbedWithFlags(ctx, items)
	if err != nil {
		return nil, err
	}
	answers, err := c.machine.Explain(ctx, points, explain)
	if err != nil {
		return nil, err
	}

	predictions := make([]Prediction, len(inputs))
	for i, answer := range answers {
		predictions[i] = c.newPrediction(answer, flags[i], inputs[i].Explain)
	}
	return predictions, nil
}
