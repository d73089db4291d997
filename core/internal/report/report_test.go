package report

import (
	"encoding/xml"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/stats"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/check"
)

// twoTasks is a sweep in which one run failed, and one threshold was therefore missed.
func twoTasks() *store.Summary {
	return &store.Summary{
		Name: "<i>mine</i>",
		Variants: []store.Variant{
			{Task: "sst2", Metric: "accuracy", Runs: []string{"a1"}},
			{Task: "cola", Metric: "mcc", Runs: []string{"b2", "c3"}},
		},
		Runs: []store.Run{
			{ID: "a1", Dir: "runs/a1", Task: "sst2", Status: store.Done, Score: new(0.75), SupportVectors: 10},
			{ID: "b2", Dir: "runs/b2", Task: "cola", Status: store.Done, Score: new(0.25), SupportVectors: 20},
			{ID: "c3", Dir: "runs/c3", Task: "cola", Status: store.Failed, Error: "no <i>memory</i>\nat all"},
		},
		Means: []store.Mean{
			{Variant: 0, Task: "sst2", Score: stats.Estimate{Value: 0.75, Low: 0.7, High: 0.8}},
			{Variant: 1, Task: "cola", Score: stats.Estimate{Value: 0.25, Low: 0.2, High: 0.3}},
		},
		Gates: []store.Gate{{
			Check:     "score > 0.5",
			Variant:   1,
			Condition: spec.Condition{Quantity: spec.Score, Operator: ">", Offset: 0.5},
			Outcome:   store.Missed,
			Why:       "1 of the 2 runs of cola finished",
		}},
	}
}

func render(t *testing.T, s *store.Summary, name string) string {
	t.Helper()
	files := check.Must(renderer{}.Render(store.Folder{Dir: t.TempDir()}, s))(t)
	return string(files[name])
}

func TestTheHeadlineCountsRunsAndThresholds(t *testing.T) {
	wantText(t, "the headline", newView(twoTasks()).headline(), "2 of 3 runs done, 1 failed; 1 of 1 thresholds missed.")
}

func TestTheBriefScoresTableLeavesOutCosts(t *testing.T) {
	want := `  task  metric    repeats  score  low   high  support vectors
  sst2  accuracy  1        75.0   70.0  80.0  10
  cola  mcc       1 of 2   25.0   20.0  30.0  20
`
	wantText(t, "the table", newView(twoTasks()).briefScoresTable().Text(), want)
}

func TestTheTasksTableHasAMeanOnlyWhereEveryTaskHasAScore(t *testing.T) {
	s := twoTasks()
	s.Means[0].Baselines.Constant = new(0.5)
	wantText(t, "the table", render(t, s, "tables/tasks.csv"), `variant,sst2,cola,mean
langkern,0.75,0.25,0.5
constant answer,0.5,,
`)
}

func TestJUnitCountsFailedRunsAsErrorsAndMissedThresholdsAsFailures(t *testing.T) {
	var got junitReport
	check.OK(t, xml.Unmarshal([]byte(render(t, twoTasks(), store.JUnitFile)), &got))
	if want := (junitCounts{Name: "<i>mine</i>", Tests: 4, Failures: 1, Errors: 1}); got.junitCounts != want {
		t.Errorf("got %+v, want %+v", got.junitCounts, want)
	}
}

func TestNamesAndErrorsAreEscapedInEveryDocument(t *testing.T) {
	for _, name := range []string{store.PageFile, store.MarkdownFile, store.JUnitFile} {
		got := render(t, twoTasks(), name)
		if strings.Contains(got, "<i>") {
			t.Errorf("%s has the user's markup:\n%s", name, got)
		}
		if want := "no &lt;i&gt;memory"; !strings.Contains(got, want) {
			t.Errorf("%s lacks %q:\n%s", name, want, got)
		}
	}
}

func TestRunsWhoseFilesAreMissingDoNotSpoilThePage(t *testing.T) {
	page := render(t, twoTasks(), store.PageFile)
	if got := strings.Count(page, "Its files could not be read"); got != 2 {
		t.Errorf("%d runs say that their files could not be read, want 2", got)
	}
}

func TestOnlyAFinishedRunCanBeRendered(t *testing.T) {
	_, err := renderer{}.RenderRun(store.Folder{Dir: t.TempDir()}, twoTasks(), "c3")
	check.Fails(t, err, `has no finished run "c3"`, "a1")
}
