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

// harder shows the model some of the chain's support vectors, and asks for a new example like them. That prompt is
// its own prior, so under chain.prior q cancels, as it does for fresh.
type harder struct {
	task     plugin.Task
	writer   writer
	template template
	// perLabel is how many support vectors of each label the prompt shows.
	perLabel int
	// line is the format of one example in the prompt, such as `{label}: "{text}"`. lineStart is its part before the
	// text that the model is to write, such as `{label}: "`.
	line, lineStart string
}

func openHarder(ctx context.Context, env plugin.Env, o harderOptions) (plugin.Proposer, error) {
	line := o.Line
	lineOption := "line"
	placeholder := "{text}"
	if env.Task.Pair {
		line = o.PairLine
		lineOption = "pair_line"
		placeholder = "{text2}"
	}
	lineStart, _, found := strings.Cut(line, placeholder)
	if !found {
		return nil, plugin.Invalid(lineOption, "must hold %s", placeholder)
	}

	prompt := template{System: o.System, User: o.User, Start: o.Start}
	if !prompt.has("{support}") {
		return nil, plugin.Invalid("start", "one of system, user and start must hold {support}, the support vectors")
	}

	w, err := openWriter(ctx, env, writerOptions{Model: o.Model})
	if err != nil {
		return nil, err
	}
	return harder{
		task:      env.Task,
		writer:    w,
		template:  prompt,
		perLabel:  o.Show,
		line:      line,
		lineStart: lineStart,
	}, nil
}

func (h harder) Traits() plugin.ProposerTraits {
	// A pair's first text still comes from the seed prompts.
	return plugin.ProposerTraits{Q: plugin.QPrior, OwnPrior: !h.task.Pair, Shows: h.perLabel}
}

func (h harder) Propose(ctx context.Context, moves []plugin.Move) ([]plugin.Candidate, error) {
	return h.task.Prior.Write(ctx, h.writer.generator, moves, h.prompt)
}

// prompt returns the prompt for a move. In a task of pairs, first is the first text of the new pair.
func (h harder) prompt(move plugin.Move, first string) plugin.Prompt {
	// Within a mixture, the move may have more support vectors than this proposer asked for.
	shown := min(len(move.Support), h.perLabel*len(h.task.Labels))
	lines := make([]string, shown)
	for i := range lines {
		lines[i] = h.format(h.line, move.Support[i])
	}

	unfinished := plugin.Example{Item: plugin.Item{Text: first}, Label: move.Label}
	return h.template.fill(
		"{support}", strings.Join(lines, "\n"),
		"{line}", h.format(h.lineStart, unfinished),
		"{description}", h.task.Description,
		"{label}", h.task.Labels[move.Label],
		"{text}", first,
	)
}

// format fills in a line with an example.
func (h harder) format(line string, example plugin.Example) string {
	return strings.NewReplacer(
		"{label}", h.task.Labels[example.Label],
		"{text}", example.Text,
		"{text2}", example.Text2,
	).Replace(line)
}

func (harder) Density(context.Context, []plugin.Transition) ([]plugin.Density, error) {
	return nil, errors.ErrUnsupported
}
