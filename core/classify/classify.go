// Package classify uses a saved classifier from a Go program. It starts the embedders and the kernel
// as plugins of a langkern executable, and loads no writer.
//
//	c, err := classify.Open(ctx, "results/tickets", classify.Options{})
//	if err != nil {
//		return err
//	}
//	defer c.Close()
//	predictions, err := c.Classify(ctx, "I was charged twice")
package classify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/rs/zerolog"

	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/machine"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/trust"
)

// batch is how many texts are embedded and judged at once.
const batch = 128

// maxRestarts is how often a plugin is restarted for one batch. It is lower than a run's, because other
// callers wait meanwhile, and a batch that fails loses little.
const maxRestarts = 2

// Options say how a classifier is opened. The zero value suits most programs.
type Options struct {
	// Executable is langkern's path. By default it is looked for on PATH.
	Executable string
	// Trust lets a model that was made elsewhere start commands and call services, and remembers those
	// on this machine. One whose commands and services have served a run here needs none.
	Trust bool
	// Getenv stands in for [os.Getenv].
	Getenv func(string) string
	// Progress, if set, is told of downloads.
	Progress func(plugin.Progress)
}

// ErrUntrusted is wrapped by the error for a model that needs [Options.Trust].
var ErrUntrusted = errors.New("was not made on this machine")

// Classifier is an open model. It is safe for concurrent use, and works on one batch at a time.
type Classifier struct {
	model *machine.Model
	// texts are the support vectors and then the landmarks.
	texts   []Sentence
	host    *host.Host
	session *host.Session

	mu       sync.Mutex
	features *machine.Features
	machine  *machine.Classifier
}

// Open loads a model.json, given its path, its folder, or a result folder with one variant.
// A fault in that file is a [*ModelError].
func Open(ctx context.Context, path string, o Options) (*Classifier, error) {
	m, err := Read(path)
	if err != nil {
		return nil, err
	}
	return m.Open(ctx, o)
}

// Open starts the model's plugins. The context bounds only that.
func (m *Model) Open(ctx context.Context, o Options) (*Classifier, error) {
	c, err := m.start(ctx, o)
	if err != nil {
		return nil, err
	}
	if c.features, c.machine, err = m.saved.Open(ctx, c.session); err != nil {
		c.Close()
		return nil, m.blame(err)
	}
	return c, nil
}

func (m *Model) start(ctx context.Context, o Options) (*Classifier, error) {
	if o.Getenv == nil {
		o.Getenv = os.Getenv
	}
	config, err := host.ConfigOf(ctx, cmp.Or(o.Executable, "langkern"))
	if err != nil {
		return nil, err
	}
	config.Getenv = o.Getenv
	h, err := host.Start(ctx, config)
	if err != nil {
		return nil, err
	}
	session := h.Session(host.Setting{Log: zerolog.Nop(), Progress: o.Progress, MaxRestarts: maxRestarts})
	if err := m.checkTrust(ctx, session, o); err != nil {
		h.Close()
		return nil, err
	}
	return &Classifier{model: m.saved, texts: slices.Concat(m.Support(), m.landmarks()), host: h, session: session}, nil
}

// checkTrust comes before any of the model's commands is started, and before any text is sent.
func (m *Model) checkTrust(ctx context.Context, session *host.Session, o Options) error {
	reaches := trust.Unapproved(trust.OfModel(ctx, m.saved, session), o.Getenv)
	if len(reaches) == 0 || o.Trust {
		trust.Approve(reaches, o.Getenv)
		return nil
	}
	var lines []string
	for _, reach := range reaches {
		lines = append(lines, host.MaskSecrets(reach.What))
	}
	return &ModelError{fmt.Errorf("%s %w, and it\n  %s", m.Path, ErrUntrusted, strings.Join(lines, "\n  "))}
}

// Close stops the plugins.
func (c *Classifier) Close() { c.host.Close() }

// CallsService reports whether the classifier sends texts to a server, so that each answer may cost money.
func (c *Classifier) CallsService() bool { return c.session.CallsService() }

// ErrCrashed is wrapped by the error for a batch on which a plugin crashed each time, or hung. The
// classifier still takes other batches.
var ErrCrashed = host.ErrCrashed

// Input is a text to classify, or a pair of them.
type Input struct {
	Text, Text2 string
	// Explain is how many support sentences to list with the answer.
	Explain int
}

// UnreadableAdvice tells a user what to do about unreadable texts.
const UnreadableAdvice = "for texts in other languages, give the spec a multilingual embedder, " +
	"such as {plugin: local, model: sentence-transformers/LaBSE}"

// Prediction is the answer for one [Input].
type Prediction struct {
	// Label is, in a regression, the nearest level. Outside a one-class task's label it is "not LABEL".
	Label string `json:"label"`
	// Probabilities has one for each label, in classification.
	Probabilities map[string]float64 `json:"probabilities,omitempty"`
	// Value is a regression's prediction, or a one-class task's score, which is positive inside the class.
	Value *float64 `json:"value,omitempty"`
	// Variance is that of the decision value, if the solver knows it.
	Variance *float64 `json:"variance,omitempty"`
	// Truncated says that the text was longer than an embedder reads.
	Truncated bool `json:"truncated,omitempty"`
	// Unreadable says that an embedder made mostly unknown tokens of the text, or of either text of a pair. Any answer
	// would be arbitrary, so there is no label, probability, value, variance or explanation. See [UnreadableAdvice].
	Unreadable  bool         `json:"unreadable,omitempty"`
	Explanation *Explanation `json:"explanation,omitempty"`
}

// Explanation takes a decision value apart: it is Bias + Rest + the shares in Support.
type Explanation struct {
	Decision float64 `json:"decision"`
	// Toward is the label that positive numbers speak for: the second of two, or else the predicted
	// one. It is empty in a regression.
	Toward string  `json:"toward,omitempty"`
	Bias   float64 `json:"bias"`
	// Support has the sentences that weighed most, for or against, and Rest is the sum of the others' shares.
	Support []Share `json:"support"`
	Rest    float64 `json:"rest"`
}

// Share is what a support sentence adds to a decision value.
type Share struct {
	Text  string  `json:"text"`
	Text2 string  `json:"text2,omitempty"`
	Label string  `json:"label,omitempty"`
	Share float64 `json:"share"`
}

// ErrInput is wrapped by the error for an [Input] that no classifier like this one could take.
var ErrInput = errors.New("bad input")

// Check reports whether an input suits a task of single texts, or of pairs.
func (in Input) Check(pair bool) error {
	why := ""
	switch second := strings.TrimSpace(in.Text2) != ""; {
	case strings.TrimSpace(in.Text) == "":
		why = "the text is empty"
	case pair && !second:
		why = "this model reads pairs, and the second text is missing"
	case !pair && second:
		why = "this model reads single texts, and there is a second"
	case !utf8.ValidString(in.Text) || !utf8.ValidString(in.Text2):
		why = "the text is not UTF-8"
	case in.Explain < 0:
		why = "explain cannot be negative"
	default:
		return nil
	}
	return fmt.Errorf("%w: %s", ErrInput, why)
}

// Classify is [Classifier.Predict] for single texts, with no explanations.
func (c *Classifier) Classify(ctx context.Context, texts ...string) ([]Prediction, error) {
	inputs := make([]Input, len(texts))
	for i, text := range texts {
		inputs[i].Text = text
	}
	return c.Predict(ctx, inputs)
}

// Predict returns an answer for each input, which does not depend on the others.
func (c *Classifier) Predict(ctx context.Context, inputs []Input) ([]Prediction, error) {
	for i, in := range inputs {
		if err := in.Check(c.model.Pair); err != nil {
			return nil, fmt.Errorf("input %d: %w", i+1, err)
		}
	}
	out := make([]Prediction, 0, len(inputs))
	for part := range slices.Chunk(inputs, batch) {
		predictions, err := c.predict(ctx, part)
		if err != nil {
			return nil, err
		}
		out = append(out, predictions...)
	}
	return out, nil
}

func (c *Classifier) predict(ctx context.Context, inputs []Input) ([]Prediction, error) {
	items, explain := make([]plugin.Item, len(inputs)), make([]bool, len(inputs))
	for i, in := range inputs {
		items[i], explain[i] = plugin.Item{Text: strings.TrimSpace(in.Text), Text2: strings.TrimSpace(in.Text2)}, in.Explain > 0
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	points, flags, err := c.features.EmbedWithFlags(ctx, items)
	if err != nil {
		return nil, err
	}
	verdicts, err := c.machine.Explain(ctx, points, explain)
	if err != nil {
		return nil, err
	}
	out, labels := make([]Prediction, len(inputs)), c.model.Labels
	for i, v := range verdicts {
		if flags[i].Unreadable {
			out[i] = Prediction{Truncated: flags[i].Truncated, Unreadable: true}
			continue
		}
		p := Prediction{Label: "not " + labels[0], Variance: v.Variance, Truncated: flags[i].Truncated}
		if v.Label != plugin.Outside {
			p.Label = labels[v.Label]
		}
		if p.Value = new(v.Decision); c.model.Type == plugin.Classification {
			p.Value, p.Probabilities = nil, make(map[string]float64, len(labels))
		}
		for label, lp := range v.LogProbs {
			p.Probabilities[labels[label]] = math.Exp(lp)
		}
		if v.Explanation != nil {
			p.Explanation = c.heaviest(v.Explanation, inputs[i].Explain)
		}
		out[i] = p
	}
	return out, nil
}

func (c *Classifier) heaviest(e *machine.Explanation, n int) *Explanation {
	out := &Explanation{Decision: e.Decision, Bias: e.Bias, Support: []Share{}}
	if c.model.Type != plugin.Regression {
		out.Toward = c.model.Labels[e.Toward]
	}
	var order []int
	for i, share := range e.Shares {
		if share != 0 {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(math.Abs(e.Shares[b]), math.Abs(e.Shares[a])) })
	for rank, i := range order {
		if s := c.texts[i]; rank < n {
			out.Support = append(out.Support, Share{s.Text, s.Text2, s.Label, e.Shares[i]})
		} else {
			out.Rest += e.Shares[i]
		}
	}
	return out
}
