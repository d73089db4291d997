package proposers

import (
	"context"
	"math"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/random"
)

type attackOptions struct {
	sides
	Moves    []string   `json:"moves" jsonschema:"minItems=1,uniqueItems=true,enum=swap-letters,enum=swap-words,enum=slip,enum=synonym,enum=insert,enum=delete" jsonschema_description:"The kinds of edit; the last two change the length, and need chain.prior to keep texts from growing"`
	Synonyms [][]string `json:"synonyms" jsonschema_description:"Groups of words that may stand for each other"`
	Fillers  []string   `json:"fillers" jsonschema_description:"The words that insert adds"`
	MaxEdits int        `json:"max_edits" jsonschema:"minimum=0" jsonschema_description:"Decline to edit a text that is this many edits from its seed; 0 means no limit"`
}

// attack draws a kind of move uniformly from those that the text allows, and then one such edit.
type attack struct{ attackOptions }

func openAttack(_ context.Context, _ plugin.Env, o attackOptions) (plugin.Proposer, error) {
	return attack{o}, nil
}

func (attack) Traits() plugin.Traits { return plugin.Traits{Q: plugin.QExact, Scores: true} }

func (a attack) Propose(_ context.Context, moves []plugin.Move) ([]plugin.Candidate, error) {
	out := make([]plugin.Candidate, len(moves))
	for i, m := range moves {
		side := a.draw(m)
		kinds := a.edits(side.moving)
		if len(kinds) == 0 || (a.MaxEdits > 0 && m.Edits >= a.MaxEdits) {
			out[i].Fault = plugin.FaultDeclined
			continue
		}
		rng := random.New(m.Seed, "edit")
		edits := kinds[rng.IntN(len(kinds))]
		out[i] = plugin.Candidate{Item: side.with(edits[rng.IntN(len(edits))].apply(side.moving)), Edit: true}
	}
	return out, nil
}

func (a attack) Density(_ context.Context, transitions []plugin.Transition) ([]plugin.Density, error) {
	out := make([]plugin.Density, len(transitions))
	for i, t := range transitions {
		from, to, logChance := a.moved(t)
		out[i].Forward.Sum, out[i].Backward.Sum = logChance+a.logQ(from.moving, to.moving), logChance+a.logQ(to.moving, from.moving)
	}
	return out, nil
}

// logQ counts the edits that lead from one text to the other.
func (a attack) logQ(from, to string) float64 {
	kinds, q := a.edits(from), 0.0
	for _, edits := range kinds {
		for _, e := range edits {
			if e.leads(from, to) {
				q += 1 / float64(len(kinds)*len(edits))
			}
		}
	}
	return math.Log(q)
}
