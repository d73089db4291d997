package proposers

import (
	"context"
	"math"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/edit"
)

type attackOptions struct {
	sides
	edit.Rules
	MaxEdits int `json:"max_edits" jsonschema:"minimum=0" jsonschema_description:"Decline to edit a text that is this many edits from its seed; 0 means no limit"`
}

var (
	synonyms = [][]string{
		{"film", "movie"}, {"big", "large"}, {"small", "little"}, {"quick", "fast"}, {"good", "fine", "decent"}, {"great", "excellent", "superb"},
		{"bad", "poor"}, {"terrible", "awful", "dreadful"}, {"dull", "boring"}, {"funny", "amusing"}, {"story", "tale"}, {"begin", "start"},
		{"buy", "purchase"}, {"help", "assist"}, {"hard", "difficult"}, {"easy", "simple"}, {"very", "really"}, {"often", "frequently"},
		{"maybe", "perhaps"}, {"almost", "nearly"}, {"happy", "glad"}, {"wrong", "incorrect"}, {"whole", "entire"}, {"strange", "odd"},
	}
	fillers = []string{"just", "really", "quite", "actually", "still"}
)

// attack makes one edit.
type attack struct{ attackOptions }

func openAttack(_ context.Context, _ plugin.Env, o attackOptions) (plugin.Proposer, error) {
	return attack{o}, nil
}

func (attack) Traits() plugin.Traits { return plugin.Traits{Q: plugin.QExact, Scores: true} }

func (a attack) Propose(_ context.Context, moves []plugin.Move) ([]plugin.Candidate, error) {
	out := make([]plugin.Candidate, len(moves))
	for i, m := range moves {
		side := a.draw(m)
		text, ok := a.Draw(side.moving, m.Seed)
		if out[i].Fault = plugin.FaultDeclined; ok && (a.MaxEdits == 0 || m.Edits < a.MaxEdits) {
			out[i] = plugin.Candidate{Item: side.with(text), Edit: true}
		}
	}
	return out, nil
}

func (a attack) Density(_ context.Context, transitions []plugin.Transition) ([]plugin.Density, error) {
	out := make([]plugin.Density, len(transitions))
	for i, t := range transitions {
		from, to, logChance := a.moved(t)
		out[i].Forward.Sum, out[i].Backward.Sum = logChance+math.Log(a.Chance(from.moving, to.moving)), logChance+math.Log(a.Chance(to.moving, from.moving))
	}
	return out, nil
}
