package runner

// This file keeps the evaluation texts out of everything that a run learns from.

import (
	"context"
	"maps"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/langkern/langkern/core/dataset"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/spec"
	"github.com/langkern/langkern/core/svg"
)

// heldOut is the set of evaluation texts. The zero value is empty.
type heldOut struct {
	items map[plugin.Item]bool
	// sides has each text of a pair by itself.
	sides map[string]bool
}

// plainForm is the form in which texts are compared. Letter case, spacing and punctuation do not
// count, since data sets are often passed around with those changed.
func plainForm(text string) string {
	folded := svg.Key(plugin.Item{Text: norm.NFKC.String(text)}).Text
	words := strings.FieldsFunc(folded, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsPunct(r) })
	if len(words) == 0 {
		return folded
	}
	return strings.Join(words, "")
}

func plainItem(item plugin.Item) plugin.Item {
	return plugin.Item{Text: plainForm(item.Text), Text2: plainForm(item.Text2)}
}

func newHeldOut(items []plugin.Item) heldOut {
	h := heldOut{items: map[plugin.Item]bool{}, sides: map[string]bool{}}
	for _, item := range items {
		plain := plainItem(item)
		h.items[plain] = true
		if plain.Text2 != "" {
			h.items[plugin.Item{Text: plain.Text2, Text2: plain.Text}] = true
			h.sides[plain.Text] = true
			h.sides[plain.Text2] = true
		}
	}
	return h
}

// has reports whether a text or a pair is among the evaluation rows. A pair counts in either order.
// In a task of pairs, a single text counts if it is one half of a pair.
func (h heldOut) has(item plugin.Item) bool {
	if len(h.items) == 0 {
		return false
	}
	plain := plainItem(item)
	return h.items[plain] || (plain.Text2 == "" && h.sides[plain.Text])
}

// split is some data's rows, told apart by whether they are held out.
type split struct {
	shared int
	// rest has the indices of the other rows.
	rest []int
}

// holdOut collects the evaluation texts. It comes before any other data is checked.
func (p *Plan) holdOut() {
	scored := p.Data[spec.EvalKey]
	if scored == nil {
		return
	}
	type key struct{ *dataset.Data }
	p.heldOut, _ = once(p.inputs, key{scored}, func() (heldOut, error) { return newHeldOut(scored.Items), nil })
}

// usableRows returns the indices of the rows that a run may learn from, and counts the others.
func (p *Plan) usableRows(key string, data *dataset.Data) []int {
	type both struct{ scored, other *dataset.Data }
	s, _ := once(p.inputs, both{p.Data[spec.EvalKey], data}, func() (s split, _ error) {
		for i, item := range data.Items {
			if p.heldOut.has(item) {
				s.shared++
			} else {
				s.rest = append(s.rest, i)
			}
		}
		return s, nil
	})
	if s.shared > 0 {
		p.shared[key] = s.shared
	}
	return s.rest
}

// rowsByLabel counts some of the data's rows for each of the task's labels.
func (p *Plan) rowsByLabel(data *dataset.Data, rows []int) []int {
	counts := make([]int, len(p.task.Labels))
	for _, i := range rows {
		if label := data.Labels[i]; label != plugin.Outside {
			counts[label]++
		}
	}
	return counts
}

// checkGivenSeeds refuses a label whose only seeds are evaluation texts.
func (p *Plan) checkGivenSeeds() error {
	seeds := p.Spec.Seeds
	for _, label := range p.task.Labels {
		left := 0
		for _, text := range seeds.Texts[label] {
			if p.heldOut.has(text.Item()) {
				p.shared["seeds.texts"]++
			} else {
				left++
			}
		}
		if left+seeds.PerClass+seeds.FewShot == 0 {
			return p.document.Errorf("seeds.texts."+label, "each of these is also in task.eval, "+
				"and a run may not learn from the evaluation rows; give other seeds, or score on other rows")
		}
	}
	return nil
}

// checkPools refuses a pool that has only evaluation texts, in all or for some label.
func (p *Plan) checkPools() error {
	if !p.Spec.Chain.Runs() {
		return nil
	}
	for _, pool := range p.pools {
		rows := p.usableRows(pool.key, pool.data)
		if len(rows) == 0 {
			return p.document.Errorf(pool.key, "%s", onlyEvaluationRows)
		}
		if pool.source.Label == "" {
			continue
		}
		if label := slices.Index(p.rowsByLabel(pool.data, rows), 0); label >= 0 {
			return p.document.Errorf(pool.key, "for the label %s, %s", p.task.Labels[label], onlyEvaluationRows)
		}
	}
	return nil
}

const onlyEvaluationRows = "these are the evaluation rows, which a run may not learn from; " +
	"use other texts, or score on other rows"

// noteShared counts some texts that were kept out of training.
func (r *run) noteShared(source string, count int) {
	if count > 0 {
		r.SharedTexts += count
		r.note("%s shares %d of its texts with task.eval; those were kept out of training", source, count)
	}
}

// noteSharedSources counts those of the spec's own sources.
func (r *run) noteSharedSources() {
	for _, key := range slices.Sorted(maps.Keys(r.shared)) {
		r.noteShared(key, r.shared[key])
	}
}

// noteSharedProposals counts the evaluation texts that were proposed, unless a pool's count has them.
func (r *run) noteSharedProposals() error {
	texts := map[[2]string]bool{}
	others := 0
	for _, row := range r.rows {
		if row.Reason != string(svg.ReasonHeldOut) {
			others++
		} else if row.Text2 != nil {
			texts[[2]string{row.Text, *row.Text2}] = true
		} else {
			texts[[2]string{row.Text}] = true
		}
	}
	if len(texts) > 0 && others == 0 {
		return r.document.Errorf("proposer", "%s", onlyEvaluationRows)
	}
	if len(r.pools) == 0 {
		r.noteShared("the proposer", len(texts))
	}
	return nil
}

// screenedProposer declines whatever its proposer takes from the evaluation rows.
type screenedProposer struct {
	plugin.Proposer
	heldOut heldOut
}

func (s screenedProposer) Propose(ctx context.Context, moves []plugin.Move) ([]plugin.Candidate, error) {
	candidates, err := s.Proposer.Propose(ctx, moves)
	for i, c := range candidates {
		if c.Fault == "" && s.heldOut.has(c.Item) {
			candidates[i].Fault = plugin.Fault(svg.ReasonHeldOut)
		}
	}
	return candidates, err
}
