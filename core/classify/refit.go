package classify

import (
	"context"

	"github.com/langkern/langkern/core/internal/machine"
)

// OwnWeight is the weight of a text that the user has labelled, unless it is given another.
const OwnWeight = machine.OwnWeight

// Changes says how a model from [Model.Refit] differs from the one that it was made from.
type Changes struct {
	// These count sentences.
	Kept, Relabelled, Removed, Added int
	// Truncated counts the new sentences that were longer than an embedder reads.
	Truncated int
	// Unreadable counts the new sentences that an embedder could mostly not read. They are added all the same.
	Unreadable int

	// Before and After are the two models' scores on all the texts that the user has labelled.
	Before, After Score
	// Missed counts those texts that do not get the user's label from the new model. That happens only if the embedder
	// cannot tell a text from one with another label.
	Missed int
}

// Score is cross-validated: each text is classified by a model that was not given its label.
type Score struct{ Right, Rows int }

// Refit returns a new model that has these sentences, in place of those from [Model.Support]. It starts the model's
// plugins, and stops them again.
//
// A sentence that was added or relabelled gets its label from the new model, and may have a label that is new. The
// kernel machine itself is fitted again only if one of its own sentences was changed or left out.
//
// Every label needs at least one sentence. If two sentences have the same text, the later one counts. An error in
// the sentences wraps [ErrInput].
func (m *Model) Refit(ctx context.Context, sentences []Sentence, o Options) (*Model, Changes, error) {
	edit, changes, err := m.editFor(sentences)
	if err != nil {
		return nil, changes, err
	}
	h, session, err := m.startHost(ctx, o)
	if err != nil {
		return nil, changes, err
	}
	defer h.Close()

	refitted, err := m.saved.Refit(ctx, session, edit)
	if err != nil {
		return nil, changes, m.asModelError(err)
	}
	changes.Truncated = refitted.Truncated
	changes.Unreadable = refitted.Unreadable
	changes.Before = Score(refitted.Before)
	changes.After = Score(refitted.After)
	changes.Missed = refitted.Missed
	refitted.Model.Training.Removed = removedChecksums(m.saved, edit)
	return &Model{saved: refitted.Model, ShowPrivate: m.ShowPrivate}, changes, nil
}
