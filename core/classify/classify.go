package classify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/langkern/langkern/core/internal/head"
	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/internal/contract"
)

// batchSize is how many texts are embedded and classified at once.
const batchSize = 128

// Classifier is an open model. It is safe for concurrent use, and works on one batch of texts at a time.
type Classifier struct {
	labels []string
	// texts has an entry for each of the model's texts, as an explanation shows it.
	texts   []Sentence
	host    *host.Host
	session *host.Session

	// mu guards the model's plugins, and directions.
	mu    sync.Mutex
	model *machine.OpenModel
	// directions has an entry for each of texts, once an explanation has needed them.
	directions [][]float32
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
	// Words is the most words of the text to list in that explanation. Finding them takes about as long as classifying
	// the text once for each of its words, up to about 50 times.
	Words int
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
	case in.Explain < 0 || in.Words < 0:
		reason = "explain and words cannot be negative"
	case in.Explain == 0 && in.Words > 0:
		reason = "words are part of an explanation, so they need explain"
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
	if err := c.check(inputs); err != nil {
		return nil, err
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

func (c *Classifier) check(inputs []Input) error {
	for i, in := range inputs {
		if err := in.Check(c.model.Pair); err != nil {
			return fmt.Errorf("input %d: %w", i+1, err)
		}
	}
	return nil
}

func (c *Classifier) predictBatch(ctx context.Context, inputs []Input) ([]Prediction, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	answers, err := c.answer(ctx, itemsOf(inputs))
	if err != nil {
		return nil, err
	}

	predictions := make([]Prediction, len(inputs))
	for i, a := range answers {
		predictions[i] = c.newPrediction(a)
		if inputs[i].Explain == 0 || a.flags.Unreadable {
			continue
		}
		if predictions[i].Explanation, err = c.explain(ctx, a, inputs[i]); err != nil {
			return nil, err
		}
	}
	return predictions, nil
}

func itemsOf(inputs []Input) []contract.Item {
	items := make([]contract.Item, len(inputs))
	for i, in := range inputs {
		items[i] = contract.Item{Text: strings.TrimSpace(in.Text), Text2: strings.TrimSpace(in.Text2)}
	}
	return items
}

// answer is all that the model makes of one text.
type answer struct {
	point   contract.Point
	flags   machine.Flags
	machine machine.Prediction
	// text and decision are set only in classification.
	text     head.Text
	decision head.Decision
}

// answer takes some texts through the embedders, the machine and the head. The caller must hold c.mu.
func (c *Classifier) answer(ctx context.Context, items []contract.Item) ([]answer, error) {
	points, flags, err := c.model.Features.EmbedWithFlags(ctx, items)
	if err != nil {
		return nil, err
	}
	predictions, err := c.model.Classifier.Classify(ctx, points)
	if err != nil {
		return nil, err
	}

	answers := make([]answer, len(items))
	texts := make([]head.Text, len(items))
	for i, point := range points {
		texts[i] = c.model.Classifier.HeadText(point, predictions[i])
		answers[i] = answer{point: point, flags: flags[i], machine: predictions[i], text: texts[i]}
	}
	if c.model.Head != nil {
		for i, decision := range c.model.Head.Decide(texts) {
			answers[i].decision = decision
		}
	}
	return answers, nil
}
