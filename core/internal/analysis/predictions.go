package analysis

import (
	"fmt"
	"slices"

	"github.com/langkern/langkern/core/internal/identity"
	"github.com/langkern/langkern/core/internal/stats"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/contract"
)

// unknownLabel is the index of a label that the task does not have.
const unknownLabel = -1

// predictions is one run's predictions.parquet, as the numbers that package stats takes.
type predictions struct {
	task stats.Task
	// final has the predictions of the run's classifier, and seedsOnly those of the one fitted to the seeds alone.
	final, seedsOnly []float64
	// rowsHash identifies the evaluation rows and their true answers.
	rowsHash string
}

// readPredictions reads a run's predictions from its folder, and checks them against its entry in the summary.
func readPredictions(f store.Folder, r store.Run) (predictions, error) {
	table, err := store.ReadTable[store.PredictionRow](f, store.PredictionsFile)
	if err != nil {
		return predictions{}, err
	}
	indexOf := labelIndexer(table.Labels)
	taskType := stats.TypeOf(r.Metric)

	p := predictions{task: stats.Task{Type: taskType, Classes: len(table.Labels), Metric: r.Metric}}
	var items []contract.Item
	for _, row := range table.Rows {
		p.task.Gold = append(p.task.Gold, goldAnswer(taskType, indexOf(row.Gold), row.GoldValue))
		p.final = append(p.final, stats.Answer(taskType, indexOf(row.Label), row.Decision))
		p.seedsOnly = append(p.seedsOnly, stats.Answer(taskType, indexOf(row.SeedsOnly), row.SeedsOnlyDecision))
		items = append(items, contract.Item{Text: row.Text, Text2: store.OrEmpty(row.Text2)})
	}

	if len(table.Rows) == 0 || len(table.Rows) != r.NEval || p.hasUnknownLabel() {
		return predictions{}, fmt.Errorf("%s does not fit its run", f.Path(store.PredictionsFile))
	}
	p.rowsHash = identity.Rows(items, p.task.Gold)
	return p, nil
}

// labelIndexer returns a function that gives a label's index, or unknownLabel.
func labelIndexer(labels []string) func(label string) int {
	indices := map[string]int{}
	for i, label := range labels {
		indices[label] = i
	}
	return func(label string) int {
		if i, known := indices[label]; known {
			return i
		}
		return unknownLabel
	}
}

// goldAnswer returns a row's true answer, in the form that [stats.Task] describes.
func goldAnswer(task contract.TaskType, label int, value *float64) float64 {
	if task == contract.OneClass {
		// A member of the class has the task's only label, and counts as 1. Any other row counts as 0.
		if label == unknownLabel {
			return 0
		}
		return 1
	}
	if value != nil {
		return *value
	}
	return float64(label)
}

func (p predictions) hasUnknownLabel() bool {
	if p.task.Type != contract.Classification {
		return false
	}
	return slices.Contains(slices.Concat(p.task.Gold, p.final, p.seedsOnly), unknownLabel)
}

// IdentityOf returns a variant's identity, given its finished runs. An older result stores none. For that, the entries
// that say what its scores mean (the metric and the rows) are worked out from its first run.
func IdentityOf(f store.Folder, v store.Variant, runs []store.Run) (identity.Record, error) {
	if v.Identity != nil || len(runs) == 0 {
		return v.Identity, nil
	}
	first := runs[0]
	record := identity.Record{}
	record.Set(identity.MetricKey, v.Metric)
	record.Set(identity.RowCountKey, first.NEval)

	if first.Score == nil {
		return record, nil
	}

	// A summary may have been kept without its runs' folders.
	folder := f.In(first.Dir)
	found, err := folder.Exists(store.PredictionsFile)
	if err != nil {
		return nil, err
	}
	if !found {
		return record, nil
	}
	p, err := readPredictions(folder, first)
	if err != nil {
		return nil, err
	}
	record.Set(identity.RowsKey, p.rowsHash)
	return record, nil
}
