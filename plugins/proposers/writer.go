package proposers

import (
	"cmp"
	"context"

	"github.com/langkern/langkern/core/plugin"
)

// writerOptions choose the language model that writes a proposer's texts.
type writerOptions struct {
	Model  string `json:"model" jsonschema_description:"An entry of the spec's models; by default the one that writes the seeds"`
	Scorer string `json:"scorer" jsonschema_description:"The entry that scores in its place, which makes q approximate"`
}

// writer is the model that generates a proposer's texts, and the model that scores them. Those are usually the same.
type writer struct {
	generator plugin.RemoteModel
	scorer    plugin.RemoteModel
	// separateScorer says that they are not the same.
	separateScorer bool
}

// openWriter asks the core for the models. By default they are those of the seeds.
func openWriter(ctx context.Context, env plugin.Env, o writerOptions) (writer, error) {
	prior := env.Task.Prior
	generatorName := cmp.Or(o.Model, prior.Model)
	if generatorName == "" {
		return writer{}, plugin.Invalid("model", "name the entry of models that writes the proposals")
	}
	generator, err := env.Core.Model(ctx, generatorName)
	if err != nil {
		return writer{}, err
	}
	if !generator.Traits().Generates {
		return writer{}, plugin.Invalid("model", "%s cannot generate text", generatorName)
	}

	scorerName := o.Scorer
	if scorerName == "" && generatorName == prior.Model {
		scorerName = prior.Scorer
	}
	if scorerName == "" || scorerName == generatorName {
		return writer{generator: generator, scorer: generator}, nil
	}
	scorer, err := env.Core.Model(ctx, scorerName)
	if err != nil || !scorer.Traits().Scores {
		return writer{}, plugin.Invalid("scorer", "%s is no entry of models that can score text", scorerName)
	}
	return writer{generator: generator, scorer: scorer, separateScorer: true}, nil
}

// proposerTraits returns the traits of a proposer whose q is the writer's probability under some sampling.
func (w writer) proposerTraits(sampling plugin.Sampling) plugin.ProposerTraits {
	scorer := w.scorer.Traits()
	if !scorer.Scores {
		return plugin.ProposerTraits{Q: plugin.QUnknown}
	}
	approximate := sampling.Truncated() || w.separateScorer || scorer.Approximate
	return plugin.ProposerTraits{Q: plugin.QExact, Scores: true, Approximate: approximate}
}
