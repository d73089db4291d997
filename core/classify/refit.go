package classify

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/internal/contract"
)

// OwnWeight is the weight of a sentence that was added or relabelled, unless it is given another. A sentence from
// the user is worth several generated ones, and under a small C it would otherwise have little influence.
const OwnWeight = 5

// Changes counts how the sentences given to [Model.Refit] differ from the model's own.
type Changes struct {
	Kept, Relabelled, Removed, Added int
	// Truncated counts the new sentences that were longer than an embedder reads.
	Truncated int
	// Unreadable counts the new sentences that an embedder could mostly not read. They are added all the same.
	Unreadable int
}

// Refit returns a new model that is fitted to these sentences, in place of those from [Model.Support]. It starts
// the model's plugins, and stops them again.
//
// Every label needs at least one sentence. If two sentences have the same text, the later one counts. An error in
// the sentences wraps [ErrInput].
func (m *Model) Refit(ctx context.Context, sentences []Sentence, o Options) (*Model, Changes, error) {
	texts, changes, err := m.applyCorrections(sentences)
	if err != nil {
		return nil, changes, err
	}
	h, session, err := m.startHost(ctx, o)
	if err != nil {
		return nil, changes, err
	}
	defer h.Close()

	refitted, counts, err := m.saved.Refit(ctx, session, texts)
	if err != nil {
		return nil, changes, m.asModelError(err)
	}
	changes.Truncated = counts.Truncated
	changes.Unreadable = counts.Unreadable
	refitted.Training.Removed = removedChecksums(m.saved, texts)
	return &Model{saved: refitted, ShowPrivate: m.ShowPrivate}, changes, nil
}

// applyCorrections compares the sentences with the model's own, and returns the texts to fit to.
func (m *Model) applyCorrections(sentences []Sentence) ([]machine.SavedText, Changes, error) {
	sentences = m.resolvePlaceholders(sentences)
	lastIndex := map[contract.Item]int{}
	for i, s := range sentences {
		lastIndex[matchKey(s.Text, s.Text2)] = i
	}

	c := newCorrector(m.saved)
	for i, s := range sentences {
		err := m.checkSentence(s)
		if err == nil && lastIndex[matchKey(s.Text, s.Text2)] == i {
			err = c.add(s)
		}
		if err != nil {
			return nil, c.changes, fmt.Errorf("sentence %d: %w", i+1, err)
		}
	}
	for label, name := range m.saved.Labels {
		if !slices.ContainsFunc(c.texts, func(t machine.SavedText) bool { return *t.Label == label }) {
			return nil, c.changes, fmt.Errorf("%w: no sentence is left for the label %s", ErrInput, name)
		}
	}
	c.changes.Removed = len(c.known) - c.changes.Kept - c.changes.Relabelled
	return c.texts, c.changes, nil
}

// resolvePlaceholders returns a copy of the sentences, with each of the model's placeholders replaced by its text.
func (m *Model) resolvePlaceholders(sentences []Sentence) []Sentence {
	private := map[string]machine.SavedText{}
	for _, text := range m.saved.Support {
		if text.Placeholder != "" {
			private[text.Placeholder] = text
		}
	}
	resolved := slices.Clone(sentences)
	for i, s := range sentences {
		if text, found := private[s.Text]; found {
			resolved[i].Text = text.Text
			resolved[i].Text2 = text.Text2
		}
	}
	return resolved
}

func (m *Model) checkSentence(s Sentence) error {
	input := Input{Text: s.Text, Text2: s.Text2}
	if err := input.Check(m.saved.Pair); err != nil {
		return err
	}
	validWeight := s.Weight >= 0 && !math.IsInf(s.Weight, 0)
	if !validWeight || !slices.Contains(m.saved.Labels, s.Label) {
		return fmt.Errorf("%w: it needs one of the model's labels, and a weight that is not negative", ErrInput)
	}
	return nil
}

// corrector collects the texts for a refit, and counts how they differ from a model's own.
type corrector struct {
	labels []string
	// known has the model's support texts by their matchKey.
	known          map[contract.Item]machine.SavedText
	hasPrivate     bool
	newPlaceholder func() string

	texts   []machine.SavedText
	changes Changes
}

func newCorrector(m *machine.Model) *corrector {
	known := map[contract.Item]machine.SavedText{}
	for _, text := range m.Support {
		known[matchKey(text.Text, text.Text2)] = text
	}
	return &corrector{
		labels:         m.Labels,
		known:          known,
		hasPrivate:     m.HasPrivate(),
		newPlaceholder: m.UnusedPlaceholders(),
	}
}

// add takes a sentence that has been checked.
func (c *corrector) add(s Sentence) error {
	label := slices.Index(c.labels, s.Label)
	text, isKnown := c.known[matchKey(s.Text, s.Text2)]
	switch {
	case !isKnown && machine.IsPlaceholder(s.Text):
		return fmt.Errorf("%w: %s is not a row of this model", ErrInput, s.Text)
	case !isKnown:
		c.changes.Added++
		text = machine.SavedText{Text: strings.TrimSpace(s.Text), Text2: strings.TrimSpace(s.Text2), Weight: OwnWeight}
		if s.FromList && c.hasPrivate {
			text.Placeholder = c.newPlaceholder()
		}
	case *text.Label != label:
		c.changes.Relabelled++
		text.Weight = OwnWeight
		text.Value = nil
		text.Anchor = false
	default:
		c.changes.Kept++
	}

	text.Label = &label
	if s.Weight != 0 {
		text.Weight = s.Weight
	}
	c.texts = append(c.texts, text)
	return nil
}

// matchKey is equal for two sentences that differ only in white space, which a spreadsheet may have changed.
func matchKey(text, text2 string) contract.Item {
	return contract.Item{Text: collapseSpace(text), Text2: collapseSpace(text2)}
}

func collapseSpace(text string) string {
	return strings.Join(strings.Fields(replaceZeroBytes(text)), " ")
}
