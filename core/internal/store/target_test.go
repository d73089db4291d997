package store

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

// fakeReport has a page that lists the summary's runs, and a figure that is named after its first run.
type fakeReport struct{}

func (fakeReport) Render(_ Folder, s *Summary) (Files, error) {
	return Files{
		PageFile:                           []byte(strings.Join(runIDs(s.Runs), " ")),
		"figures/" + s.Runs[0].ID + ".svg": []byte("a figure"),
	}, nil
}

func (fakeReport) RenderRun(_ Folder, _ *Summary, id string) (Files, error) {
	return Files{path.Join(FiguresDir, id, "plane.svg"): []byte("a run's figure")}, nil
}

func (fakeReport) TableFiles() []string { return []string{"tables/scores.csv"} }

func newTarget(f Folder) Target { return Target{Folder: f, Report: fakeReport{}} }

// published returns a target that holds the results of "mine", with the given runs.
func published(t *testing.T, f Folder, ids ...string) Target {
	t.Helper()
	target := newTarget(f)
	check.OK(t, target.Publish(summaryOf("mine", ids...)))
	return target
}

func asInput(t *testing.T, f Folder, name string) []fs.FileInfo {
	t.Helper()
	return []fs.FileInfo{check.Must(os.Stat(f.Path(name)))(t)}
}

func TestPublishingWritesTheSummaryAndTheReport(t *testing.T) {
	inBothPlaces(t, func(t *testing.T, f Folder) {
		published(t, f, "a1", "b2")
		want := []string{"figures/a1.svg", PageFile, TableFile, SummaryFile, writtenFile}
		check.DeepEqual(t, "the files", fileNames(t, f), want)
		check.DeepEqual(t, "the summary", check.Must(OpenSummary(f))(t), summaryOf("mine", "a1", "b2"))
		results := check.Must(ReadTable[ResultRow](f, TableFile))(t)
		check.Equal(t, "the rows of results.parquet", len(results.Rows), 2)
	})
}

func TestTheListOfWrittenFilesKeepsItsKeys(t *testing.T) {
	f := inBucket()
	published(t, f, "a1")
	var list map[string]any
	check.OK(t, json.Unmarshal([]byte(get(t, f, writtenFile)), &list))
	check.DeepEqual(t, "the keys", slices.Sorted(maps.Keys(list)), []string{"files", "format"})
}

func TestADraftLeavesTheTargetAlone(t *testing.T) {
	f := inBucket()
	check.OK(t, published(t, f, "a1").Draft(f.In("staging"), summaryOf("mine", "a1", "b2")))
	check.DeepEqual(t, "the target's page", get(t, f, PageFile), "a1")
	check.DeepEqual(t, "the draft's page", get(t, f.In("staging"), PageFile), "a1 b2")
}

func TestAReportRemovesOnlyItsOwnOutdatedFigures(t *testing.T) {
	inBothPlaces(t, func(t *testing.T, f Folder) {
		target := published(t, f, "a1")
		put(t, f, "figures/mine.svg", "my figure")
		check.OK(t, target.Publish(summaryOf("mine", "b2")))
		put(t, f, "figures/b2.svg", "my edit")
		check.OK(t, target.Publish(summaryOf("mine", "c3")))
		check.DeepEqual(t, "the figures", fileNames(t, f.In(FiguresDir)), []string{"b2.svg", "c3.svg", "mine.svg"})
	})
}

func TestARunsFiguresStayWhileTheSummaryHasTheRun(t *testing.T) {
	f := onDisk(t)
	target := published(t, f, "a1")
	check.OK(t, target.RewriteReport(summaryOf("mine", "a1"), []string{"a1"}))
	check.OK(t, target.Publish(summaryOf("mine", "b2", "a1")))
	check.DeepEqual(t, "having the figure of a listed run", f.Has("figures/a1/plane.svg"), true)
	check.OK(t, target.Publish(summaryOf("mine", "b2")))
	check.DeepEqual(t, "having the folder of a dropped run", f.Has("figures/a1"), false)
}

func TestAnEditedReportIsReplacedOnlyWithForce(t *testing.T) {
	f := inBucket()
	target := published(t, f, "a1")
	put(t, f, PageFile, "my edit")
	check.Fails(t, target.Publish(summaryOf("mine", "b2")), "files that you wrote or edited", PageFile)
	check.DeepEqual(t, "the page after the refusal", get(t, f, PageFile), "my edit")

	target.Force = true
	check.OK(t, target.Publish(summaryOf("mine", "b2")))
	check.DeepEqual(t, "the page after forcing", get(t, f, PageFile), "b2")
}

func TestAnInputIsNotReplacedEvenWithForce(t *testing.T) {
	f := onDisk(t)
	target := published(t, f, "a1")
	target.Force = true
	target.Inputs = asInput(t, f, PageFile)
	check.Fails(t, target.CheckWritable(summaryOf("mine", "b2")), "is read by this command")
	check.Fails(t, target.Publish(summaryOf("mine", "b2")), "is read by this command")
}

func TestAnOutdatedFigureStaysIfItIsAnInput(t *testing.T) {
	f := onDisk(t)
	target := published(t, f, "a1")
	target.Inputs = asInput(t, f, "figures/a1.svg")
	check.OK(t, target.Publish(summaryOf("mine", "b2")))
	check.DeepEqual(t, "having the figure", f.Has("figures/a1.svg"), true)
}

func TestAFolderWithoutAListBacksUpOnlyWhatDiffersFromItsReport(t *testing.T) {
	f := inBucket()
	target := published(t, f, "a1")
	check.OK(t, f.Remove(writtenFile))
	put(t, f, PageFile, "my edit")
	check.OK(t, target.Publish(summaryOf("mine", "b2")))
	want := []string{"figures/b2.svg", PageFile, backupName(PageFile, "my edit"), TableFile, SummaryFile, writtenFile}
	check.DeepEqual(t, "the files", fileNames(t, f), want)
}

func TestAnInterruptedReportKeepsTheOldSummaryAndCanBeWrittenAgain(t *testing.T) {
	for _, name := range []string{writtenFile, PageFile, TableFile, SummaryFile} {
		t.Run(name, func(t *testing.T) {
			f := onDisk(t)
			target := published(t, f, "a1")
			wantErrorIs(t, newTarget(failing(f, "rename", name)).Publish(summaryOf("mine", "b2")), errInjected)
			check.DeepEqual(t, "the summary's runs", runIDs(check.Must(OpenSummary(f))(t).Runs), []string{"a1"})
			check.OK(t, target.Publish(summaryOf("mine", "c3")))
		})
	}
}

func TestAFailedCommandDoesNotHideGoodResults(t *testing.T) {
	inBothPlaces(t, func(t *testing.T, f Folder) {
		target := published(t, f, "a1")
		failed := summaryOf("mine", "b2")
		failed.Runs[0].Status = Failed
		check.OK(t, target.Publish(failed))
		check.DeepEqual(t, "the page at the top", get(t, f, PageFile), "a1")
		check.DeepEqual(t, "the failed command's page", get(t, failed.ReportFolder(f), PageFile), "b2")
		check.DeepEqual(t, "the latest summary", check.Must(LatestSummary(f))(t), failed)
		check.DeepEqual(t, "the number of notes", len(LaterFailureNote(f)), 1)

		check.OK(t, target.Publish(summaryOf("mine", "b2")))
		check.DeepEqual(t, "the unfinished files after a success", fileNames(t, f.In(UnfinishedDir)), nil)
		check.DeepEqual(t, "the notes after a success", LaterFailureNote(f), nil)
	})
}

func TestAFailedCommandThatLosesNoResultReplacesTheSummary(t *testing.T) {
	f := inBucket()
	failed := summaryOf("mine", "a1", "b2")
	failed.Runs[1].Status = Failed
	check.OK(t, published(t, f, "a1").Publish(failed))
	check.DeepEqual(t, "the page at the top", get(t, f, PageFile), "a1 b2")
}
