package runner

// This file keeps the evaluation texts out of everything that a run learns from.

import (
	"context"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/langkern/langkern/core/internal/chain"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/dataset"
)

// evalTexts is the set of evaluation texts. The zero value is empty.
type evalTexts struct {
	items map[contract.Item]bool
	// halves has each text of a pair by itself.
	halves map[string]bool
}

func newEvalTexts(items []contract.Item) evalTexts {
	h := evalTexts{items: map[contract.Item]bool{}, halves: map[string]bool{}}
	for _, item := range items {
		plain := plainItem(item)
		h.items[plain] = true
		if plain.Text2 != "" {
			h.items[contract.Item{Text: plain.Text2, Text2: plain.Text}] = true
			h.halves[plain.Text] = true
			h.halves[plain.Text2] = true
		}
	}
	return h
}

// has reports whether a text or a pair is among the evaluation rows. A pair counts in either order.
// In a task of pairs, a single text counts if it is one half of a pair.
func (h evalTexts) has(item contract.Item) bool {
	if len(h.items) == 0 {
		return false
	}
	plain := plainItem(item)
	return h.items[plain] || (plain.Text2 == "" && h.halves[plain.Text])
}

func plainItem(item contract.Item) contract.Item {
	return contract.Item{Text: plainText(item.Text), Text2: plainText(item.Text2)}
}

// plainText returns the form in which texts are compared. Letter case, spacing and punctuation do not count, because
// data sets are often passed around with those changed. A text of nothing but punctuation stays as it is.
func plainText(text string) string {
	folded := chain.Key(contract.Item{Text: norm.NFKC.String(text)}).Text
	words := strings.FieldsFunc(folded, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsPunct(r)
	})
	if len(words) == 0 {
		return folded
	}
	return strings.Join(words, "")
}

// overlap finds the evaluation texts in a plan's other data.
type overlap struct {
	evalTexts evalTexts
	// shared counts the evaluation texts that were found in each source, by the source's key in the spec.
	shared map[string]int

	evalData *dataset.Data
	// inputs remembers the answers, since most variants of a sweep have the same data.
	inputs *inputs
}

// newOverlap takes the evaluation data, which may be nil.
func newOverlap(evalData *dataset.Data, in *inputs) overlap {
	o := overlap{shared: map[string]int{}, evalData: evalData, inputs: in}
	if evalData != nil {
		type heldOutKey struct{ data *dataset.Data }
		o.evalTexts = memo(in, heldOutKey{evalData}, func() evalTexts {
			return newEvalTexts(evalData.Items)
		})
	}
	return o
}

// usableRows returns the indices of the rows that a run may learn from. It counts the other rows under the key.
func (o overlap) usableRows(key string, data *dataset.Data) []int {
	type usableKey struct{ evalData, data *dataset.Data }
	usable := memo(o.inputs, usableKey{o.evalData, data}, func() []int {
		var rows []int
		for i, item := range data.Items {
			if !o.evalTexts.has(item) {
				rows = append(rows, i)
			}
		}
		return rows
	})
	if shared := len(data.Items) - len(usable); shared > 0 {
		o.shared[key] = shared
	}
	return usable
}

// screenedProposer is a proposer whose candidates are declined if they are evaluation texts, or echoes.
type screenedProposer struct {
	chain.Proposer
	evalTexts evalTexts
	// isEcho may be nil.
	isEcho func(text string, label int) bool
}

func (s screenedProposer) Propose(ctx context.Context, moves []contract.Move) ([]contract.Candidate, error) {
	candidates, err := s.Proposer.Propose(ctx, moves)
	for i, c := range candidates {
		switch {
		case c.Fault != "":
		case s.evalTexts.has(c.Item):
			candidates[i].Fault = contract.Fault(chain.ReasonHeldOut)
		case s.isEcho != nil && s.isEcho(c.Text, moves[i].Label):
			candidates[i].Fault = contract.Fault(chain.ReasonEcho)
		}
	}
	return candidates, err
}

// countProposedEvalTexts returns how many different evaluation texts a trace has, and how many other proposals.
func countProposedEvalTexts(trace []store.TraceRow) (evalTexts, others int) {
	texts := map[contract.Item]bool{}
	for _, row := range trace {
		if row.Reason != string(chain.ReasonHeldOut) {
			others++
			continue
		}
		item := contract.Item{Text: row.Text, Text2: store.OrEmpty(row.Text2)}
		texts[item] = true
	}
	return len(texts), others
}
