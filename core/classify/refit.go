package classify

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/machine"
	"github.com/langkern/langkern/core/plugin"
)

// OwnWeight is that of a sentence which was added or relabelled, and given none. One from the user is
// worth several generated ones, and a small C would otherwise leave it little say.
const OwnWeight = 5

// Changes counts what a refit was given, beside the model's own sentences.
type Changes struct {
	Kept, Relabelled, Removed, Added int
	// Truncated counts new sentences that were longer than an embedder reads.
	Truncated int
	// Unreadable counts new sentences that an embedder could mostly not read. They are added all the same.
	Unreadable int
}

// key ignores what a spreadsheet may do to white space.
func key(text, text2 string) plugin.Item {
	plain := func(text string) string {
		return strings.Join(strings.Fields(strings.ReplaceAll(text, "\x00", " ")), " ")
	}
	return plugin.Item{Text: plain(text), Text2: plain(text2)}
}

// Refit returns the model fitted to these sentences in place of [Model.Support]. Of two with the same
// text, the later counts. A fault in them wraps [ErrInput].
func (m *Model) Refit(ctx context.Context, sentences []Sentence, o Options) (*Model, Changes, error) {
	texts, changes, err := m.compare(sentences)
	if err != nil {
		return nil, changes, err
	}
	c, err := m.start(ctx, o)
	if err != nil {
		return nil, changes, err
	}
	defer c.Close()
	saved, counts, err := m.saved.Refit(ctx, c.session, texts)
	if err != nil {
		return nil, changes, m.blame(err)
	}
	changes.Truncated = counts.Truncated
	changes.Unreadable = counts.Unreadable
	noteRemoved(saved, m.saved, texts)
	return &Model{saved: saved, ShowPrivate: m.ShowPrivate}, changes, nil
}

func (m *Model) compare(sentences []Sentence) (texts []machine.SavedText, c Changes, _ error) {
	old, last := map[plugin.Item]machine.SavedText{}, map[plugin.Item]int{}
	byStandIn := map[string]machine.SavedText{}
	for _, s := range m.saved.Support {
		old[key(s.Text, s.Text2)] = s
		if s.StandIn != "" {
			byStandIn[s.StandIn] = s
		}
	}
	hasPrivate := m.saved.HasPrivate()
	newStandIn := m.saved.NewStandIns()
	sentences = slices.Clone(sentences)
	for i := range sentences {
		s := &sentences[i]
		if private, found := byStandIn[s.Text]; found {
			s.Text = private.Text
			s.Text2 = private.Text2
		}
		last[key(s.Text, s.Text2)] = i
	}
	for i, s := range sentences {
		label := slices.Index(m.saved.Labels, s.Label)
		if err := (Input{Text: s.Text, Text2: s.Text2}).Check(m.saved.Pair); err != nil {
			return nil, c, fmt.Errorf("sentence %d: %w", i+1, err)
		} else if label < 0 || !(s.Weight >= 0) || math.IsInf(s.Weight, 0) {
			return nil, c, fmt.Errorf("sentence %d: %w: it needs one of the model's labels, and a weight that is not negative", i+1, ErrInput)
		} else if last[key(s.Text, s.Text2)] != i {
			continue
		}
		t, known := old[key(s.Text, s.Text2)]
		switch {
		case !known && machine.IsStandIn(s.Text):
			return nil, c, fmt.Errorf("sentence %d: %w: %s is not a row of this model", i+1, ErrInput, s.Text)
		case !known:
			c.Added++
			t = machine.SavedText{Text: strings.TrimSpace(s.Text), Text2: strings.TrimSpace(s.Text2), Weight: OwnWeight}
			if s.FromList && hasPrivate {
				t.StandIn = newStandIn()
			}
		case *t.Label != label:
			t.Weight, t.Value, t.Anchor, c.Relabelled = OwnWeight, nil, false, c.Relabelled+1
		default:
			c.Kept++
		}
		t.Label, t.Weight = &label, cmp.Or(s.Weight, t.Weight)
		texts = append(texts, t)
	}
	for label, name := range m.saved.Labels {
		if !slices.ContainsFunc(texts, func(t machine.SavedText) bool { return *t.Label == label }) {
			return nil, c, fmt.Errorf("%w: no sentence is left for the label %s", ErrInput, name)
		}
	}
	c.Removed = len(old) - c.Kept - c.Relabelled
	return texts, c, nil
}
