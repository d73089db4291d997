package analysis

// This file builds small result folders for the other tests.

import (
	"fmt"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/internal/identity"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/check"
)

// sweep is a result folder under construction.
type sweep struct {
	t      *testing.T
	folder store.Folder
	*store.Summary
}

func newSweep(t *testing.T) *sweep {
	return &sweep{
		t:       t,
		folder:  store.Folder{Dir: t.TempDir()},
		Summary: &store.Summary{Format: store.ResultFormat, Name: "mine"},
	}
}

// addVariant adds a variant of the task "mine", whose baseline is the first variant. Each repeat is a string with
// a character for each evaluation row: "+" if the run got it right, and "-" if not.
func (s *sweep) addVariant(name string, repeats ...string) *sweep {
	s.t.Helper()
	v := store.Variant{
		Task:     "mine",
		Name:     name,
		Params:   spec.Params{"case": name},
		Metric:   "accuracy",
		Identity: identity.Record{"case": name},
	}
	if len(s.Variants) > 0 {
		v.Baseline = new(0)
	}
	for seed, marks := range repeats {
		id := fmt.Sprintf("%x%02x", name, seed)
		score := float64(strings.Count(marks, "+")) / float64(len(marks))
		r := store.Run{
			ID:        id,
			Dir:       store.RunDir(id),
			Task:      v.Task,
			Seed:      uint64(seed),
			Status:    store.Done,
			NEval:     len(marks),
			Metric:    v.Metric,
			Score:     &score,
			Metrics:   map[string]float64{"accuracy": score},
			Baselines: store.Baselines{SeedsOnly: new(0.5)},
		}
		s.writePredictions(r, predictionRows(marks))
		v.Runs = append(v.Runs, id)
		s.Runs = append(s.Runs, r)
	}
	s.Variants = append(s.Variants, v)
	return s
}

var labels = []string{"no", "yes"}

// predictionRows alternates the true label. The seeds alone always predict "no", so they get half of the rows right.
func predictionRows(marks string) []store.PredictionRow {
	var rows []store.PredictionRow
	for i, mark := range marks {
		row := store.PredictionRow{Text: fmt.Sprint("row ", i), Gold: labels[i%2], SeedsOnly: "no"}
		row.Label = row.Gold
		if mark == '-' {
			row.Label = labels[1-i%2]
		}
		rows = append(rows, row)
	}
	return rows
}

func (s *sweep) writePredictions(r store.Run, rows []store.PredictionRow) {
	s.t.Helper()
	check.OK(s.t, store.WriteTable(s.folder.In(r.Dir), store.PredictionsFile, rows, store.LabelsMetadata(labels)))
}

// finishRuns gives each run that is done the rest of its files, and records that it loaded some weights.
func (s *sweep) finishRuns(revision string) *sweep {
	s.t.Helper()
	for _, r := range s.Runs {
		if r.Status != store.Done {
			continue
		}
		f := s.folder.In(r.Dir)
		for _, name := range []string{
			store.SpecFile, store.TraceFile, store.SupportFile, store.ModelFile, store.ProvenanceFile,
		} {
			check.File(s.t, f.Dir, name, "only its checksum matters")
		}
		check.OK(s.t, store.Finish(f, r, map[string]string{"models.writer": revision}))
	}
	return s
}

// save writes the summary, and returns the folder.
func (s *sweep) save() store.Folder {
	s.t.Helper()
	check.OK(s.t, s.folder.WriteJSON(store.SummaryFile, s.Summary))
	return s.folder
}

func (s *sweep) complete() *store.Summary {
	s.t.Helper()
	check.OK(s.t, Complete(s.folder, s.Summary))
	return s.Summary
}
