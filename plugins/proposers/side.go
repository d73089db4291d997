package proposers

import (
	"math"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/random"
)

// sides says which text of a pair may move. The other stays: two unrelated draws would destroy the label.
type sides struct {
	Side string `json:"side" jsonschema:"enum=second,enum=first,enum=either" jsonschema_description:"The text of a pair that moves"`
}

// side is an item, seen as the text that moves and the one that stays.
type side struct {
	moving, other string
	second        bool
}

func (s side) with(text string) plugin.Item {
	if s.second {
		return plugin.Item{Text: s.other, Text2: text}
	}
	return plugin.Item{Text: text, Text2: s.other}
}

func (o sides) of(item plugin.Item) []side {
	first, second := side{item.Text, item.Text2, false}, side{item.Text2, item.Text, true}
	switch {
	case item.Text2 == "" || o.Side == "first":
		return []side{first}
	case o.Side == "second":
		return []side{second}
	}
	return []side{first, second}
}

func (o sides) draw(m plugin.Move) side {
	all := o.of(m.Parent)
	return all[random.New(m.Seed, "side").IntN(len(all))]
}

// moved returns both ends of a transition by the side that moved, and the logarithm of the chance
// that this side was drawn: -Inf if no side leads from one to the other.
func (o sides) moved(t plugin.Transition) (from, to side, logChance float64) {
	froms, tos := o.of(t.From), o.of(t.To)
	for i := range min(len(froms), len(tos)) {
		if froms[i].other == tos[i].other {
			return froms[i], tos[i], math.Log(1 / float64(len(froms)))
		}
	}
	return froms[0], tos[0], math.Inf(-1)
}
