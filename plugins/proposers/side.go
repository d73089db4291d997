package proposers

import (
	"math"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/random"
)

// sideOptions say which text of a pair a proposer may change. The other text stays as it is, because two unrelated
// draws would not have the pair's label.
type sideOptions struct {
	Side string `json:"side" jsonschema:"enum=second,enum=first,enum=either" jsonschema_description:"The text of a pair that moves"`
}

// side is an item, split into the text that a move changes and the one that it keeps. A single text keeps "".
type side struct {
	moving, kept string
	// second says that the moving text is the second of the pair.
	second bool
}

// with returns the item with a new text in place of the moving one.
func (s side) with(text string) plugin.Item {
	if s.second {
		return plugin.Item{Text: s.kept, Text2: text}
	}
	return plugin.Item{Text: text, Text2: s.kept}
}

// sidesOf returns the sides of an item that may move.
func (o sideOptions) sidesOf(item plugin.Item) []side {
	first := side{moving: item.Text, kept: item.Text2}
	second := side{moving: item.Text2, kept: item.Text, second: true}
	switch {
	case item.Text2 == "" || o.Side == "first":
		return []side{first}
	case o.Side == "second":
		return []side{second}
	}
	return []side{first, second}
}

// drawSide draws uniformly the side of the parent that a move changes. The same move always gives the same side.
func (o sideOptions) drawSide(move plugin.Move) side {
	sides := o.sidesOf(move.Parent)
	return sides[random.New(move.Seed, "side").IntN(len(sides))]
}

// sideChange is a transition, seen from the side that it changed.
type sideChange struct {
	from, to side
	// logSide is the log-probability that this side was drawn. It is -Inf if no change of one side explains the
	// transition.
	logSide float64
}

// changedSide works out which side a transition changed.
func (o sideOptions) changedSide(t plugin.Transition) sideChange {
	from := o.sidesOf(t.From)
	to := o.sidesOf(t.To)
	for i := range min(len(from), len(to)) {
		if from[i].kept == to[i].kept {
			return sideChange{from: from[i], to: to[i], logSide: math.Log(1 / float64(len(from)))}
		}
	}
	return sideChange{from: from[0], to: to[0], logSide: math.Inf(-1)}
}
