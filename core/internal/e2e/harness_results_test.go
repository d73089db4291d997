package e2e

// This file reads result folders, and compares them.

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/check"
)

// finishedRun is a run's entry in summary.json, with the path of the run's own folder.
type finishedRun struct {
	store.Run
	dir string
}

// runsIn returns the runs that a result folder's summary.json lists.
func runsIn(t *testing.T, out string) []finishedRun {
	t.Helper()
	summary := check.Must(store.Read[store.Summary](store.Folder{Dir: out}, store.SummaryFile))(t)
	var runs []finishedRun
	for _, run := range summary.Runs {
		runs = append(runs, finishedRun{Run: run, dir: filepath.Join(out, run.Dir)})
	}
	return runs
}

// summaryOf opens a result folder's summary as the commands do.
func summaryOf(t *testing.T, out string) *store.Summary {
	t.Helper()
	return check.Must(store.OpenSummary(store.Folder{Dir: out}))(t)
}

// statusesOf returns the status of each run in a result folder.
func statusesOf(t *testing.T, out string) []store.Status {
	t.Helper()
	var statuses []store.Status
	for _, run := range summaryOf(t, out).Runs {
		statuses = append(statuses, run.Status)
	}
	return statuses
}

// spentIn returns the total of a result folder's ledger.
func spentIn(t *testing.T, out string) component.Usage {
	t.Helper()
	ledger := check.Must(store.OpenLedger(store.Folder{Dir: out}))(t)
	total, _ := ledger.Spent("")
	return total
}

// logsOf returns the logs of all runs in a result folder, one after another.
func logsOf(t *testing.T, out string) string {
	t.Helper()
	var logs strings.Builder
	for _, path := range check.Must(filepath.Glob(out + "/runs/*/" + store.LogFile))(t) {
		logs.WriteString(readFile(t, path))
	}
	return logs.String()
}

func (r finishedRun) folder() store.Folder {
	return store.Folder{Dir: r.dir}
}

// trace returns the run's proposals, with their timings set to zero so that two traces can be compared.
func (r finishedRun) trace(t *testing.T) []store.TraceRow {
	t.Helper()
	rows := check.Must(store.ReadTable[store.TraceRow](r.folder(), store.TraceFile))(t).Rows
	for i := range rows {
		rows[i].ProposeMS = 0
		rows[i].EmbedMS = 0
		rows[i].SolveMS = 0
		rows[i].ScoreMS = 0
	}
	return rows
}

// predictions returns what the run predicted for its evaluation rows.
func (r finishedRun) predictions(t *testing.T) []store.PredictionRow {
	t.Helper()
	return check.Must(store.ReadTable[store.PredictionRow](r.folder(), store.PredictionsFile))(t).Rows
}

// support returns the run's support sentences, those of the largest weight first.
func (r finishedRun) support(t *testing.T) []store.SupportRow {
	t.Helper()
	return check.Must(store.ReadTable[store.SupportRow](r.folder(), store.SupportFile))(t).Rows
}

// outcome is all of a result folder that the same spec must always give, however it was run. It leaves out times
// and the numbers of calls, which depend on the machine and the cache.
type outcome struct {
	summary *store.Summary
	runs    []runOutcome
}

type runOutcome struct {
	trace       []store.TraceRow
	predictions []store.PredictionRow
	model       string
	figures     string
	fileNames   []string
}

func outcomeOf(t *testing.T, out string) outcome {
	t.Helper()
	result := outcome{summary: summaryOf(t, out)}
	for i := range result.summary.Runs {
		entry := &result.summary.Runs[i]
		entry.Seconds = 0
		entry.Usage = component.Usage{Tokens: entry.Usage.Tokens}

		run := finishedRun{Run: *entry, dir: filepath.Join(out, entry.Dir)}
		result.runs = append(result.runs, runOutcome{
			trace:       run.trace(t),
			predictions: run.predictions(t),
			model:       readFile(t, run.dir, store.ModelFile),
			figures:     readFile(t, run.dir, store.FiguresFile),
			fileNames:   fileNamesIn(t, run.dir),
		})
	}
	return result
}

func fileNamesIn(t *testing.T, dir string) []string {
	t.Helper()
	var names []string
	for _, entry := range check.Must(os.ReadDir(dir))(t) {
		names = append(names, entry.Name())
	}
	return names
}

// wantOutcome expects a result folder to have the given outcome.
func wantOutcome(t *testing.T, out string, want outcome) {
	t.Helper()
	got := outcomeOf(t, out)
	if !reflect.DeepEqual(got.summary, want.summary) {
		t.Errorf("the summary of %s:\ngot  %s\nwant %s", out, toJSON(t, got.summary), toJSON(t, want.summary))
	}
	for i := range min(len(got.runs), len(want.runs)) {
		where := fmt.Sprintf("run %d of %s: ", i+1, out)
		gotRun, wantRun := got.runs[i], want.runs[i]
		wantSameRows(t, where+"the trace", gotRun.trace, wantRun.trace)
		wantSameRows(t, where+"the predictions", gotRun.predictions, wantRun.predictions)
		wantSameRows(t, where+"the file names", gotRun.fileNames, wantRun.fileNames)
		wantSameFile(t, where+store.ModelFile, gotRun.model, wantRun.model)
		wantSameFile(t, where+store.FiguresFile, gotRun.figures, wantRun.figures)
	}
}

// wantSameFile compares two long texts, and shows only where they begin to differ.
func wantSameFile(t *testing.T, what, got, want string) {
	t.Helper()
	if got == want {
		return
	}
	same := 0
	for same < min(len(got), len(want)) && got[same] == want[same] {
		same++
	}
	t.Errorf("%s, from byte %d: got %.80q, want %.80q", what, same, got[same:], want[same:])
}

// object is a JSON object.
type object = map[string]any

func toJSON(t *testing.T, value any) string {
	t.Helper()
	return string(check.Must(json.Marshal(value))(t))
}
