package proposers

import (
	"context"
	"fmt"
	"io/fs"
	"math"
	"os"

	"github.com/langkern/langkern/core/dataset"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/random"
)

type poolOptions struct {
	File  string   `json:"file" jsonschema:"required,minLength=1" jsonschema_extras:"$comment=file" jsonschema_description:"A data file; without labels it may also be .txt, with a text on each line"`
	Text  []string `json:"text" jsonschema:"maxItems=2" jsonschema_description:"The text columns; by default text, and for pairs text2"`
	Label string   `json:"label" jsonschema_description:"The column of labels' names, if there is one"`
	Sheet string   `json:"sheet,omitempty" jsonschema_description:"The sheet of a workbook, if several have the columns"`
	dataset.Options
}

// pool draws uniformly from a label's rows or, without labels, from all. They are its prior.
type pool struct {
	rows [][]plugin.Item
	// shares has, for each label, the share of its rows that each item makes up.
	shares   []map[plugin.Item]float64
	revision plugin.Revision
}

func openPool(ctx context.Context, env plugin.Env, o poolOptions) (plugin.Proposer, error) {
	source := dataset.Source{
		File: o.File, Text: o.Text, Label: o.Label, Sheet: o.Sheet, Options: o.Options, Pair: env.Task.Pair,
	}
	names := env.Task.Labels
	if key, err := o.Check(); err != nil {
		return nil, plugin.Invalid(key, "%v", err)
	}
	if source.Pairs() != env.Task.Pair {
		return nil, plugin.Invalid("text", "must name two columns for a task of pairs, and one for any other")
	}
	var labels *dataset.Labels
	var err error
	if o.Label != "" {
		if labels, err = dataset.NewLabels(names, make([]string, len(names))); err != nil {
			return nil, err
		}
	}
	data, err := dataset.Reader{Open: func(name string) (fs.File, error) { return os.Open(name) }}.Read(ctx, source, labels)
	if err != nil {
		return nil, plugin.Invalid("file", "%v", err)
	}

	p := pool{rows: [][]plugin.Item{data.Items}, revision: plugin.Revision{ID: data.SHA256, UnlabelledRows: len(data.Items)}}
	kind := "unlabelled"
	if labels != nil {
		kind, p.rows, p.revision.LabelledRows, p.revision.UnlabelledRows = "labelled", make([][]plugin.Item, len(names)), len(data.Items), 0
		for i, label := range data.Labels {
			if label != plugin.Outside {
				p.rows[label] = append(p.rows[label], data.Items[i])
			}
		}
	}
	p.revision.Notes = []string{fmt.Sprintf("proposals were drawn from %d %s rows", len(data.Items), kind)}
	for label, rows := range p.rows {
		if len(rows) == 0 {
			return nil, plugin.Invalid("file", "%s has no row labelled %s", o.File, names[label])
		}
		p.shares = append(p.shares, map[plugin.Item]float64{})
		for _, item := range rows {
			p.shares[label][item] += 1 / float64(len(rows))
		}
	}
	return p, nil
}

func (p pool) Load(context.Context, func(plugin.Progress)) (plugin.Revision, error) {
	return p.revision, nil
}

func (p pool) Traits() plugin.Traits {
	return plugin.Traits{Q: plugin.QPrior, Scores: true, OwnPrior: true, Unlabelled: p.revision.UnlabelledRows > 0}
}

func (p pool) Propose(_ context.Context, moves []plugin.Move) ([]plugin.Candidate, error) {
	out := make([]plugin.Candidate, len(moves))
	for i, m := range moves {
		rows := p.rows[m.Label%len(p.rows)]
		out[i].Item = rows[random.New(m.Seed, "row").IntN(len(rows))]
	}
	return out, nil
}

func (p pool) Density(_ context.Context, transitions []plugin.Transition) ([]plugin.Density, error) {
	out := make([]plugin.Density, len(transitions))
	for i, t := range transitions {
		out[i].Forward.Sum, out[i].Backward.Sum = p.logShare(t.To, t.ToLabel), p.logShare(t.From, t.FromLabel)
	}
	return out, nil
}

func (p pool) logShare(item plugin.Item, label int) float64 {
	if label != plugin.AnyLabel {
		return math.Log(p.shares[label%len(p.shares)][item])
	}
	var mean float64
	for _, shares := range p.shares {
		mean += shares[item] / float64(len(p.shares))
	}
	return math.Log(mean)
}
