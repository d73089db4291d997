package proposers

import (
	"context"
	"fmt"
	"io/fs"
	"math"
	"os"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/dataset"
	"github.com/langkern/langkern/internal/random"
)

type poolOptions struct {
	File  string   `json:"file" jsonschema:"required,minLength=1" jsonschema_extras:"$comment=file" jsonschema_description:"A data file; without labels it may also be .txt, with a text on each line"`
	Text  []string `json:"text" jsonschema:"maxItems=2" jsonschema_description:"The text columns; by default text, and for pairs text2"`
	Label string   `json:"label" jsonschema_description:"The column of labels' names, if there is one"`
	Sheet string   `json:"sheet,omitempty" jsonschema_description:"The sheet of a workbook, if several have the columns"`
	dataset.Options
}

// pool ignores the parent, and draws uniformly from the rows of a file, which are its prior. If the file has labels,
// it draws from the rows of the move's label.
type pool struct {
	// groups has the rows of each label. If the file has no labels, it is one group of all the rows.
	groups   []rowGroup
	revision plugin.Revision
}

type rowGroup struct {
	rows []plugin.Item
	// shares has the probability of each item. An item may be in several rows.
	shares map[plugin.Item]float64
}

func newRowGroup(rows []plugin.Item) rowGroup {
	shares := map[plugin.Item]float64{}
	for _, item := range rows {
		shares[item] += 1 / float64(len(rows))
	}
	return rowGroup{rows: rows, shares: shares}
}

func openPool(ctx context.Context, env plugin.Env, o poolOptions) (plugin.Proposer, error) {
	data, err := readPool(ctx, env.Task, o)
	if err != nil {
		return nil, err
	}

	labelled := o.Label != ""
	rowsByLabel := [][]plugin.Item{data.Items}
	if labelled {
		rowsByLabel = make([][]plugin.Item, len(env.Task.Labels))
		for i, label := range data.Labels {
			if label != contract.Outside {
				rowsByLabel[label] = append(rowsByLabel[label], data.Items[i])
			}
		}
	}

	p := pool{revision: poolRevision(data.SHA256, len(data.Items), labelled)}
	for label, rows := range rowsByLabel {
		if len(rows) == 0 {
			return nil, plugin.Invalid("file", "%s has no row labelled %s", o.File, env.Task.Labels[label])
		}
		p.groups = append(p.groups, newRowGroup(rows))
	}
	return p, nil
}

// readPool checks the options, and reads the file.
func readPool(ctx context.Context, task plugin.Task, o poolOptions) (*dataset.Data, error) {
	if option, err := o.Check(); err != nil {
		return nil, plugin.Invalid(option, "%v", err)
	}
	source := dataset.Source{
		File:    o.File,
		Text:    o.Text,
		Label:   o.Label,
		Sheet:   o.Sheet,
		Options: o.Options,
		Pair:    task.Pair,
	}
	if source.Pairs() != task.Pair {
		return nil, plugin.Invalid("text", "must name two columns for a task of pairs, and one for any other")
	}

	var labels *dataset.Labels
	if o.Label != "" {
		var err error
		labels, err = dataset.NewLabels(task.Labels, make([]string, len(task.Labels)))
		if err != nil {
			return nil, err
		}
	}

	reader := dataset.Reader{Open: func(name string) (fs.File, error) { return os.Open(name) }}
	data, err := reader.Read(ctx, source, labels)
	if err != nil {
		return nil, plugin.Invalid("file", "%v", err)
	}
	return data, nil
}

// poolRevision says how many of the user's rows the run could draw from, which a reader of its score should know.
func poolRevision(sha256 string, rows int, labelled bool) plugin.Revision {
	if labelled {
		note := fmt.Sprintf("proposals were drawn from %d labelled rows", rows)
		return plugin.Revision{ID: sha256, LabelledRows: rows, Notes: []string{note}}
	}
	note := fmt.Sprintf("proposals were drawn from %d unlabelled rows", rows)
	return plugin.Revision{ID: sha256, UnlabelledRows: rows, Notes: []string{note}}
}

func (p pool) Load(context.Context, func(plugin.Progress)) (plugin.Revision, error) {
	return p.revision, nil
}

func (p pool) Traits() plugin.ProposerTraits {
	return plugin.ProposerTraits{
		Q:          plugin.QPrior,
		Scores:     true,
		OwnPrior:   true,
		Unlabelled: p.revision.UnlabelledRows > 0,
	}
}

// groupOf returns the rows of a label. If there is only one group, it serves every label.
func (p pool) groupOf(label int) rowGroup { return p.groups[label%len(p.groups)] }

func (p pool) Propose(_ context.Context, moves []plugin.Move) ([]plugin.Candidate, error) {
	candidates := make([]plugin.Candidate, len(moves))
	for i, move := range moves {
		rows := p.groupOf(move.Label).rows
		candidates[i].Item = rows[random.New(move.Seed, "row").IntN(len(rows))]
	}
	return candidates, nil
}

func (p pool) Density(_ context.Context, transitions []plugin.Transition) ([]plugin.Density, error) {
	densities := make([]plugin.Density, len(transitions))
	for i, t := range transitions {
		densities[i].Forward.Sum = math.Log(p.probability(t.To, t.ToLabel))
		densities[i].Backward.Sum = math.Log(p.probability(t.From, t.FromLabel))
	}
	return densities, nil
}

// probability returns the probability of drawing an item for a label.
func (p pool) probability(item plugin.Item, label int) float64 {
	if label != plugin.AnyLabel {
		return p.groupOf(label).shares[item]
	}
	var mean float64
	for _, group := range p.groups {
		mean += group.shares[item] / float64(len(p.groups))
	}
	return mean
}
