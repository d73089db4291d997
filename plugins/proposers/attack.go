package proposers

import (
	"context"
	"math"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/edit"
)

type attackOptions struct {
	sideOptions
	edit.Rules
	MaxEdits int `json:"max_edits" jsonschema:"minimum=0" jsonschema_description:"Decline to edit a text that is this many edits from its seed; 0 means no limit"`
}

var defaultSynonyms = [][]string{
	{"film", "movie"}, {"big", "large"}, {"small", "little"}, {"quick", "fast"},
	{"good", "fine", "decent"}, {"great", "excellent", "superb"}, {"bad", "poor"}, {"terrible", "awful", "dreadful"},
	{"dull", "boring"}, {"funny", "amusing"}, {"story", "tale"}, {"begin", "start"},
	{"buy", "purchase"}, {"help", "assist"}, {"hard", "difficult"}, {"easy", "simple"},
	{"very", "really"}, {"often", "frequently"}, {"maybe", "perhaps"}, {"almost", "nearly"},
	{"happy", "glad"}, {"wrong", "incorrect"}, {"whole", "entire"}, {"strange", "odd"},
}

var defaultFillers = []string{"just", "really", "quite", "actually", "still"}

// attack is the text-attack proposer. It makes one small edit to the parent. The possible edits can be counted, so
// q is exact and needs no model.
type attack struct{ attackOptions }

func openAttack(_ context.Context, _ plugin.Env, o attackOptions) (plugin.Proposer, error) {
	return attack{o}, nil
}

func (attack) Traits() plugin.ProposerTraits {
	return plugin.ProposerTraits{Q: plugin.QExact, Scores: true}
}

func (a attack) Propose(_ context.Context, moves []plugin.Move) ([]plugin.Candidate, error) {
	candidates := make([]plugin.Candidate, len(moves))
	for i, move := range moves {
		candidates[i] = a.propose(move)
	}
	return candidates, nil
}

func (a attack) propose(move plugin.Move) plugin.Candidate {
	if a.MaxEdits != 0 && move.Edits >= a.MaxEdits {
		return plugin.Candidate{Fault: plugin.FaultDeclined}
	}
	side := a.drawSide(move)
	edited, ok := a.Draw(side.moving, move.Seed)
	if !ok {
		return plugin.Candidate{Fault: plugin.FaultDeclined}
	}
	return plugin.Candidate{Item: side.with(edited), Edit: true}
}

func (a attack) Density(_ context.Context, transitions []plugin.Transition) ([]plugin.Density, error) {
	densities := make([]plugin.Density, len(transitions))
	for i, t := range transitions {
		change := a.changedSide(t)
		from, to := change.from.moving, change.to.moving
		densities[i].Forward.Sum = change.logSide + math.Log(a.Probability(from, to))
		densities[i].Backward.Sum = change.logSide + math.Log(a.Probability(to, from))
	}
	return densities, nil
}
