package judges

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/dataset"
	"github.com/langkern/langkern/internal/random"
)

// dataVariable names the folder of the known data sets.
const dataVariable = "LANGKERN_DATA"

type answersOptions struct {
	File    string   `json:"file,omitempty" jsonschema_extras:"$comment=file" jsonschema_description:"A labelled data file"`
	Text    []string `json:"text,omitempty" jsonschema:"maxItems=2" jsonschema_description:"Its text columns; by default text, and for pairs text2"`
	Label   string   `json:"label,omitempty" jsonschema_description:"Its column of labels; by default label"`
	Sheet   string   `json:"sheet,omitempty" jsonschema_description:"The sheet of a workbook, if several have the columns"`
	Dataset string   `json:"dataset,omitempty" jsonschema_description:"A known data set, in place of a file"`
	Split   string   `json:"split,omitempty" jsonschema_description:"That data set's split"`
	Noise   float64  `json:"noise" jsonschema:"minimum=0,maximum=1" jsonschema_description:"The share of texts that get a wrong label"`
	dataset.Options
}

// answers stands in for a person. It declines a text that its file lacks.
type answers struct {
	labels  map[plugin.Item]int
	classes int
	noise   float64
	// checksum is that of the file.
	checksum string
}

func openAnswers(ctx context.Context, env plugin.Env, o answersOptions) (plugin.Judge, error) {
	source := dataset.Source{
		File: o.File, Text: o.Text, Label: o.Label, Sheet: o.Sheet, Options: o.Options,
		Dataset: o.Dataset, Split: o.Split, Pair: env.Task.Pair,
	}
	if key, err := source.Check(); err != nil {
		return nil, plugin.Invalid(cmp.Or(key, "file"), "%v", err)
	}
	if source.Pairs() != env.Task.Pair {
		return nil, plugin.Invalid("text", "must name two columns for a task of pairs, and one for any other")
	}
	values := make([]string, len(env.Task.Labels))
	copy(values, env.Task.LabelValues)
	labels, err := dataset.NewLabels(env.Task.Labels, values)
	if err != nil {
		return nil, err
	}

	reader := dataset.Reader{
		Open:   func(name string) (fs.File, error) { return os.Open(name) },
		Getenv: func(name string) string { return env.Vars[name] },
	}
	data, err := reader.Read(ctx, source, labels)
	if err != nil {
		return nil, plugin.Invalid("file", "%v", err)
	}
	a := answers{labels: map[plugin.Item]int{}, classes: len(env.Task.Labels), noise: o.Noise, checksum: data.SHA256}
	for i, item := range data.Items {
		if _, seen := a.labels[item]; !seen {
			a.labels[item] = data.Labels[i]
		}
	}
	return a, nil
}

func (answers) Traits() plugin.JudgeTraits { return plugin.JudgeTraits{Trusted: true} }

func (a answers) Load(context.Context, func(plugin.Progress)) (plugin.Revision, error) {
	revision := plugin.Revision{ID: a.checksum}
	if a.noise > 0 {
		revision.Notes = []string{fmt.Sprintf("about %.3g%% of its labels were made wrong", 100*a.noise)}
	}
	return revision, nil
}

func (a answers) Judge(_ context.Context, questions []plugin.Question) ([]plugin.Answer, error) {
	replies := make([]plugin.Answer, len(questions))
	for i, q := range questions {
		if label, found := a.labels[q.Item]; found {
			replies[i] = q.Certain(a.withNoise(q.Item, label))
		}
	}
	return replies, nil
}

// withNoise sometimes returns another label. The text decides that, so it gets the same answer whenever it is asked.
func (a answers) withNoise(item plugin.Item, label int) int {
	hash := fnv.New64a()
	_, _ = fmt.Fprint(hash, item.Text, "\x00", item.Text2)
	rng := random.New(hash.Sum64(), "noise")
	if rng.Float64() >= a.noise {
		return label
	}
	return (label + 1 + rng.IntN(a.classes-1)) % a.classes
}
