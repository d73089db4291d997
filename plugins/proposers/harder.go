package proposers

import (
	"context"
	"errors"
	"strings"

	"github.com/langkern/langkern/core/plugin"
)

type harderOptions struct {
	Model    string `json:"model" jsonschema_description:"An entry of the spec's models; by default the one that writes the seeds"`
	Show     int    `json:"show" jsonschema:"minimum=1,maximum=32" jsonschema_description:"How many support vectors of each label the prompt holds"`
	Line     string `json:"line" jsonschema_description:"How one is written, with {label} and {text}"`
	PairLine string `json:"pair_line" jsonschema_description:"The same for a pair, with {text2} too"`
	System   string `json:"system" jsonschema_description:"The system message"`
	User     string `json:"user" jsonschema_description:"The user's message; with neither message, start is continued as plain text"`
	Start    string `json:"start" jsonschema_description:"How the reply begins. All three may hold {support}, {description}, {label}, a pair's first {text}, and {line}: the new example's, up to where it is to be written"`
}

// harder writes from a prompt that holds support vectors. That prompt is its own prior, so under
// chain.prior q cancels as it does for fresh.
type harder struct {
	task   plugin.Task
	show   int
	writer writer
	prompt template
	// line writes out an example, and opening is the part of it before the text that the writer supplies.
	line, opening string
}

func openHarder(ctx context.Context, env plugin.Env, o harderOptions) (plugin.Proposer, error) {
	h := harder{task: env.Task, show: o.Show, prompt: template{o.System, o.User, o.Start}, line: o.Line}
	key, written := "line", "{text}"
	if env.Task.Pair {
		h.line, key, written = o.PairLine, "pair_line", "{text2}"
	}
	var found bool
	if h.opening, _, found = strings.Cut(h.line, written); !found {
		return nil, plugin.Invalid(key, "must hold %s", written)
	}
	if !strings.Contains(o.System+o.User+o.Start, "{support}") {
		return nil, plugin.Invalid("start", "one of system, user and start must hold {support}, the support vectors")
	}
	var err error
	h.writer, err = writerOptions{Model: o.Model}.open(ctx, env)
	return h, err
}

func (h harder) Traits() plugin.Traits {
	// A pair's first text still comes from the seed prompts.
	return plugin.Traits{Q: plugin.QPrior, OwnPrior: !h.task.Pair, Shows: h.show}
}

func (h harder) Propose(ctx context.Context, moves []plugin.Move) ([]plugin.Candidate, error) {
	return h.task.Prior.Write(ctx, h.writer.generator, moves, func(m plugin.Move, first string) plugin.Prompt {
		var lines []string
		for _, e := range m.Support[:min(len(m.Support), h.show*len(h.task.Labels))] {
			lines = append(lines, h.spell(h.line, e))
		}
		return h.prompt.fill(
			"{support}", strings.Join(lines, "\n"), "{line}", h.spell(h.opening, plugin.Example{Item: plugin.Item{Text: first}, Label: m.Label}),
			"{description}", h.task.Description, "{label}", h.task.Labels[m.Label], "{text}", first)
	})
}

func (h harder) spell(line string, e plugin.Example) string {
	return strings.NewReplacer("{label}", h.task.Labels[e.Label], "{text}", e.Text, "{text2}", e.Text2).Replace(line)
}

func (harder) Density(context.Context, []plugin.Transition) ([]plugin.Density, error) {
	return nil, errors.ErrUnsupported
}
