package tally

import (
	"fmt"
	"slices"

	"github.com/langkern/langkern/core/eval"
	"github.com/langkern/langkern/core/identity"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/trace"
)

// scored is a variant's finished repeats, scored on resamples of their rows.
type scored struct {
	runs             []result.Run
	final, seedsOnly eval.Sample
	// rows identifies the evaluation rows.
	rows string
}

// score reads some repeats' predictions. It returns nil if there are none.
func score(f result.Folder, runs []result.Run) (*scored, error) {
	if len(runs) == 0 || runs[0].Score == nil {
		return nil, nil
	}
	s := &scored{runs: runs}
	var task eval.Task
	var final, seedsOnly [][]float64
	for i, r := range runs {
		a, err := readAnswers(f.In(r.Dir), r)
		if err == nil && i > 0 && a.rows != s.rows {
			err = fmt.Errorf("%s has other rows than its variant's other repeats", f.In(r.Dir).Path(result.PredictionsFile))
		}
		if err != nil {
			return nil, fmt.Errorf("%w; delete that file, and run the spec again", err)
		}
		task, s.rows, final, seedsOnly = a.task, a.rows, append(final, a.final), append(seedsOnly, a.seedsOnly)
	}
	s.final, s.seedsOnly = task.Sample(final...), task.Sample(seedsOnly...)
	return s, nil
}

// answers are a run's, as package eval takes them.
type answers struct {
	task             eval.Task
	final, seedsOnly []float64
	rows             string
}

func readAnswers(f result.Folder, r result.Run) (a answers, _ error) {
	table, err := result.ReadTable[trace.Prediction](f, result.PredictionsFile)
	if err != nil {
		return a, err
	}
	a.task = eval.Task{Type: eval.TypeOf(r.Metric), Classes: len(table.Labels), Metric: r.Metric}
	index := map[string]int{}
	var items []plugin.Item
	for i, label := range table.Labels {
		index[label] = i + 1
	}
	for _, row := range table.Rows {
		gold := float64(index[row.Gold] - 1)
		if a.task.Type == plugin.OneClass {
			gold++
		} else if row.GoldValue != nil {
			gold = *row.GoldValue
		}
		a.task.Gold = append(a.task.Gold, gold)
		a.final = append(a.final, eval.Answer(a.task.Type, index[row.Label]-1, row.Decision))
		a.seedsOnly = append(a.seedsOnly, eval.Answer(a.task.Type, index[row.SeedsOnly]-1, row.SeedsOnlyDecision))
		item := plugin.Item{Text: row.Text}
		if row.Text2 != nil {
			item.Text2 = *row.Text2
		}
		items = append(items, item)
	}
	if len(table.Rows) == 0 || len(table.Rows) != r.NEval || (a.task.Type == plugin.Classification && slices.Contains(slices.Concat(a.task.Gold, a.final, a.seedsOnly), -1)) {
		return a, fmt.Errorf("%s does not fit its run", f.Path(result.PredictionsFile))
	}
	a.rows = identity.Rows(items, a.task.Gold)
	return a, nil
}

// IdentityOf returns the record of a variant, given its finished runs. An older result has none, so
// the part that says what its scores mean is worked out from its predictions.
func IdentityOf(f result.Folder, v result.Variant, runs []result.Run) (identity.Record, error) {
	if v.Identity != nil || len(runs) == 0 {
		return v.Identity, nil
	}
	record := identity.Record{}
	record.Set(identity.MetricKey, v.Metric)
	record.Set(identity.RowCountKey, runs[0].NEval)
	// A summary may have been kept without its runs' folders.
	if runs[0].Score == nil || !f.In(runs[0].Dir).Has(result.PredictionsFile) {
		return record, nil
	}
	a, err := readAnswers(f.In(runs[0].Dir), runs[0])
	record.Set(identity.RowsKey, a.rows)
	return record, err
}
