package store

// These tests read what releases of langkern wrote. Those files are never rewritten.

import (
	"os"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/langkern/langkern/internal/check"
)

var released = Folder{Dir: "../e2e/testdata/stored"}

// releasedRun is a finished run of the released sweep.
var releasedRun = released.In("sweep-1/runs/343aed0c0af2")

// copyOf returns a copy of a folder on the disk, for a test to change.
func copyOf(t *testing.T, f Folder) Folder {
	t.Helper()
	copied := onDisk(t)
	check.OK(t, os.CopyFS(copied.Dir, os.DirFS(f.Dir)))
	return copied
}

func TestTheFilesOfAReleasedResultAgree(t *testing.T) {
	for _, name := range []string{"format-1", "sweep-1"} {
		t.Run(name, func(t *testing.T) {
			f := released.In(name)
			run := check.Must(OpenSummary(f))(t).Runs[0]
			row := check.Must(ReadTable[ResultRow](f, TableFile))(t).Rows[0]
			check.DeepEqual(t, "the score in results.parquet", row.Score, run.Score)

			own := f.In(run.Dir)
			finished := check.Must(ReadFinished(own))(t)
			if finished == nil {
				t.Fatal("the run does not count as finished")
			}
			check.DeepEqual(t, "the ID in result.json", finished.ID, run.ID)

			provenance := check.Must(Read[Provenance](own, ProvenanceFile))(t)
			check.DeepEqual(t, "the rows in provenance.json", provenance.Data[0].Rows, run.NEval)
			trace := check.Must(ReadTable[TraceRow](own, TraceFile))(t)
			check.DeepEqual(t, "the rows of the trace", len(trace.Rows), run.Proposals)
			support := check.Must(ReadTable[SupportRow](own, SupportFile))(t)
			check.DeepEqual(t, "the support vectors", len(support.Rows), run.SupportVectors)
			predictions := check.Must(ReadTable[PredictionRow](own, PredictionsFile))(t)
			check.DeepEqual(t, "the predictions", len(predictions.Rows), run.NEval)
		})
	}
}

// A table may gain columns, but only after those that were released.
func TestTablesAreWrittenWithTheReleasedSchemas(t *testing.T) {
	testSchema[ResultRow](t, released.In("sweep-1"), TableFile)
	testSchema[TraceRow](t, releasedRun, TraceFile)
	testSchema[SupportRow](t, releasedRun, SupportFile)
	testSchema[PredictionRow](t, releasedRun, PredictionsFile)
}

func testSchema[T any](t *testing.T, from Folder, name string) {
	t.Helper()
	schemaIn := func(f Folder) string {
		content := get(t, f, name)
		file := check.Must(parquet.OpenFile(strings.NewReader(content), int64(len(content))))(t)
		return file.Schema().String()
	}
	written := inBucket()
	check.OK(t, WriteTable(written, name, make([]T, 1)))
	if got, want := schemaIn(written), strings.TrimSuffix(schemaIn(from), "}"); !strings.HasPrefix(got, want) {
		t.Errorf("the schema of %s: got %s, want it to begin with %s", name, got, want)
	}
}

func TestAReleasedSummaryWithoutVariantsGetsOne(t *testing.T) {
	s := check.Must(OpenSummary(released.In("format-1")))(t)
	if len(s.Variants) != 1 {
		t.Fatalf("got %d variants, want 1", len(s.Variants))
	}
	check.DeepEqual(t, "its runs", s.Variants[0].Runs, []string{"987fe590a98d"})
}

func TestReleasedFiguresStillOpen(t *testing.T) {
	figures := check.Must(Read[Figures](releasedRun, FiguresFile))(t)
	run := check.Must(Read[Finished](releasedRun, RunFile))(t)
	check.DeepEqual(t, "the points on the plane", len(figures.Plane.Points), run.Examples)
}

func TestAReleasedLedgerStillAddsUp(t *testing.T) {
	total, _ := check.Must(OpenLedger(released.In("sweep-1")))(t).Spent("")
	check.DeepEqual(t, "the calls", total.Calls, 28)
	check.DeepEqual(t, "the tokens", total.Tokens, 892)
}

func TestReleasedCheckpointsOfEachFormatStillOpen(t *testing.T) {
	for _, c := range []struct {
		dir           string
		format, width int
	}{
		{"sweep-1/runs/c66b6d69db12", 1, 16},
		{"checkpoint-2/runs/4d56f6e33061", 2, 32},
	} {
		t.Run(c.dir, func(t *testing.T) {
			data := check.Must(released.In(c.dir).ReadFile(CheckpointFile))(t)
			got := check.Must(DecodeCheckpoint(data))(t)
			check.DeepEqual(t, "the format", got.Format, c.format)
			check.DeepEqual(t, "the chains", len(got.Chains), 2)
			check.DeepEqual(t, "the length of a vector", len(got.Points[0].Vector), c.width)
			check.DeepEqual(t, "the last step of the trace", int(got.Trace[len(got.Trace)-1].Step), got.Steps-1)
		})
	}
}
