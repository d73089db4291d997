package classify

// This file lets a program find the texts that are most worth labelling, and see at once what their labels do.

import (
	"context"
	"fmt"
	"slices"

	"github.com/langkern/langkern/core/internal/head"
	"github.com/langkern/langkern/core/internal/pick"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/linalg"
	"github.com/langkern/langkern/internal/random"
)

// Pool is a list of texts that have been embedded and classified. It can learn their labels as [Model.Refit] would, in
// a fraction of a second. It needs no plugin, and is not safe for concurrent use.
type Pool struct {
	labels []string
	bare   *head.Head
	// texts has the pool's own texts, of which there are size, and then those of the model's corrections.
	texts      []head.Text
	size       int
	directions [][]float32
	// earlier has the model's corrections. correctionOf maps a text of the pool to its place among them.
	earlier      []head.Labelled
	correctionOf map[int]int
	// notToAsk has the texts that the embedder cannot read, and those whose true labels the model has.
	notToAsk map[int]bool

	answers   []Answer
	decisions []head.Decision
}

// Answer gives a label to one of a pool's texts. If Label is empty, the text was skipped.
type Answer struct {
	Index int
	Label string
}

// NewPool embeds some texts. The model's task must be a classification.
func (c *Classifier) NewPool(ctx context.Context, inputs []Input) (*Pool, error) {
	if c.model.Type != contract.Classification {
		return nil, fmt.Errorf("%w: a pool is for classification, and this is a %s task", ErrInput, c.model.Type)
	}
	if err := c.check(inputs); err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()

	p := &Pool{labels: c.labels, bare: c.model.BareHead, size: len(inputs), notToAsk: map[int]bool{}}
	for batch := range slices.Chunk(itemsOf(inputs), batchSize) {
		answers, err := c.answer(ctx, batch)
		if err != nil {
			return nil, err
		}
		seen := c.wereLabelled(answers)
		for i, a := range answers {
			p.notToAsk[len(p.texts)] = a.flags.Unreadable || seen[i]
			p.texts = append(p.texts, a.text)
			p.decisions = append(p.decisions, a.decision)
		}
	}

	var err error
	if p.earlier, err = c.model.Classifier.AsLabelled(ctx, c.model.Corrected(), c.model.CorrectedPoints()); err != nil {
		return nil, err
	}
	p.correctionOf = c.findCorrections(inputs)
	for _, l := range p.earlier {
		p.texts = append(p.texts, l.Text)
	}
	for _, text := range p.texts {
		p.directions = append(p.directions, p.bare.Direction(text.Vector))
	}
	return p, nil
}

// findCorrections maps each input that the user has already labelled to its place among the model's corrections.
func (c *Classifier) findCorrections(inputs []Input) map[int]int {
	places := map[contract.Item]int{}
	for j, text := range c.model.Corrected() {
		places[matchKey(text.Text, text.Text2)] = j
	}
	found := map[int]int{}
	for i, in := range inputs {
		if j, isCorrected := places[matchKey(in.Text, in.Text2)]; isCorrected {
			found[i] = j
		}
	}
	return found
}

// Learn replaces the answers so far, and classifies the pool again. It returns the score on all the user's labels,
// with those that the model already had.
func (p *Pool) Learn(answers []Answer) (Score, error) {
	labelled := slices.Clone(p.earlier)
	for _, a := range answers {
		label := slices.Index(p.labels, a.Label)
		if a.Index < 0 || a.Index >= p.size || (label < 0 && a.Label != "") {
			return Score{}, fmt.Errorf("%w: there is no text %d, or no label %q", ErrInput, a.Index, a.Label)
		}
		if a.Label == "" {
			continue
		}
		text := head.Labelled{Text: p.texts[a.Index], Answer: label, Weight: 1}
		if j, isCorrected := p.correctionOf[a.Index]; isCorrected {
			labelled[j] = text
		} else {
			labelled = append(labelled, text)
		}
	}
	if len(labelled) > head.MaxLabelled {
		return Score{}, fmt.Errorf("%w: a review can hold at most %d labels", ErrInput, head.MaxLabelled)
	}

	corrected, score := p.bare.Correct(labelled, len(p.labels))
	p.answers = slices.Clone(answers)
	p.decisions = corrected.Decide(p.texts[:p.size])
	return Score(score), nil
}

// Guess is what the model now makes of one of a pool's texts.
type Guess struct {
	// Labels has all the labels, from the likeliest to the least likely.
	Labels     []string
	Confidence float64
}

// Guess returns the model's present guess for a text.
func (p *Pool) Guess(index int) Guess {
	d := p.decisions[index]
	order := make([]int, len(p.labels))
	for label := range order {
		order[label] = label
	}
	sortFalling(order, func(label int) float64 { return d.Beliefs[label] })

	guess := Guess{Labels: []string{p.labels[d.Label]}, Confidence: d.Confidence}
	for _, label := range order {
		if label != d.Label {
			guess.Labels = append(guess.Labels, p.labels[label])
		}
	}
	return guess
}

// WorthLabelling returns the indices of up to count texts, in the order in which to label them. It leaves out those
// that have been labelled or skipped, and those that the embedder cannot read.
//
// Doubtful texts take turns with random ones. Only a random one can show where the model is sure and wrong.
func (p *Pool) WorthLabelling(count int) []int {
	var asked, candidates []int
	for j := range p.earlier {
		asked = append(asked, p.size+j)
	}
	isAsked := map[int]bool{}
	for _, a := range p.answers {
		asked = append(asked, a.Index)
		isAsked[a.Index] = true
	}
	for _, i := range random.New(0, "review").Perm(p.size) {
		if !isAsked[i] && !p.notToAsk[i] {
			candidates = append(candidates, i)
		}
	}

	pool := pick.Pool{
		Margin: func(i int) float64 { return p.decisions[i].Margin() },
		Cosine: func(i, j int) float64 { return linalg.Dot(p.directions[i], p.directions[j]) },
	}
	count = max(0, min(count, len(candidates)))
	randomComesFirst := len(p.answers)%2 == 1
	randomCount := count / 2
	if randomComesFirst {
		randomCount = count - count/2
	}
	atRandom := candidates[:randomCount]
	doubtful := pool.Best(candidates[randomCount:], slices.Concat(asked, atRandom), count-randomCount)
	if randomComesFirst {
		return takeTurns(atRandom, doubtful)
	}
	return takeTurns(doubtful, atRandom)
}
