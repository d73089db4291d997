package proposers

import (
	"cmp"
	"context"
	"strings"

	"github.com/langkern/langkern/core/plugin"
)

type writerOptions struct {
	Model  string `json:"model" jsonschema_description:"An entry of the spec's models; by default the one that writes the seeds"`
	Scorer string `json:"scorer" jsonschema_description:"The entry that scores in its place, which makes q approximate"`
}

// writer is a model that generates, with the one that scores for it.
type writer struct {
	generator, scorer *plugin.Remote
	borrowed          bool
}

func (o writerOptions) open(ctx context.Context, env plugin.Env) (w writer, err error) {
	prior := env.Task.Prior
	name, scorer := cmp.Or(o.Model, prior.Model), o.Scorer
	if name == "" {
		return w, plugin.Invalid("model", "name the entry of models that writes the proposals")
	}
	if name == prior.Model {
		scorer = cmp.Or(scorer, prior.Scorer)
	}
	if w.generator, err = env.Core.Model(ctx, name); err != nil {
		return w, err
	}
	if !w.generator.Traits().Generates {
		return w, plugin.Invalid("model", "%s cannot generate text", name)
	}
	if w.scorer, w.borrowed = w.generator, scorer != "" && scorer != name; w.borrowed {
		if w.scorer, err = env.Core.Model(ctx, scorer); err != nil || !w.scorer.Traits().Scores {
			return w, plugin.Invalid("scorer", "%s is no entry of models that can score text", scorer)
		}
	}
	return w, nil
}

// traits are those of a proposer whose q is the writer's probability under some sampling.
func (w writer) traits(s plugin.Sampling) plugin.Traits {
	if !w.scorer.Traits().Scores {
		return plugin.Traits{Q: plugin.QUnknown}
	}
	return plugin.Traits{Q: plugin.QExact, Scores: true, Approximate: s.Truncated() || w.borrowed || w.scorer.Traits().Approximate}
}

// template is a prompt with placeholders.
type template struct {
	System string `json:"system" jsonschema_description:"The system message"`
	User   string `json:"user" jsonschema_description:"The user's message; with neither message, start is continued as plain text"`
	Start  string `json:"start" jsonschema_description:"How the reply begins. One of the three must hold {text}"`
}

func (t template) check() error {
	if !strings.Contains(t.System+t.User+t.Start, "{text}") {
		return plugin.Invalid("start", "one of system, user and start must hold {text}, the current text")
	}
	return nil
}

// fill takes pairs of placeholder and value. It makes one pass, so that braces in a text stay text.
func (t template) fill(pairs ...string) plugin.Prompt {
	r := strings.NewReplacer(pairs...)
	return plugin.Prompt{System: r.Replace(t.System), User: r.Replace(t.User), Start: r.Replace(t.Start)}
}
