package report

import (
	"strings"
	"testing"

	"github.com/langkern/langkern/core/internal/chain"
	"github.com/langkern/langkern/core/internal/report/internal/chart"
	"github.com/langkern/langkern/core/internal/stats"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/check"
)

// twoKernels is a sweep of one task, in which the kernel matters and the seeds alone score the same in both variants.
func twoKernels() *store.Summary {
	baselines := store.Baselines{SeedsOnly: new(0.6), Constant: new(0.5)}
	best := stats.Estimate{Value: 0.8, Low: 0.75, High: 0.85}
	gain := store.Effect{
		Axis: "kernel", Value: "linear", Against: "rbf",
		Difference: stats.Estimate{Value: 0.1, Low: 0.05, High: 0.15}, Significant: true,
	}
	return &store.Summary{
		Variants: []store.Variant{{Task: "sst2", Name: "kernel=rbf"}, {Task: "sst2", Name: "kernel=linear"}},
		Means: []store.Mean{
			{Variant: 0, Task: "sst2", Metric: "f1", Score: stats.Estimate{Value: 0.7}, Baselines: baselines},
			{Variant: 1, Task: "sst2", Metric: "f1", Score: best, Baselines: baselines},
		},
		Effects: []store.Effect{
			{Axis: "steps", Value: "9", Against: "1", Difference: stats.Estimate{Value: -0.2, Low: -0.5, High: 0.1}},
			gain,
		},
		Interactions: []store.Interaction{{
			Effect: gain, With: "steps",
			Largest: store.Extreme{At: "9", Effect: 0.25}, Least: store.Extreme{At: "1", Effect: -0.05},
		}},
	}
}

func TestTheFindingsNameTheBestVariantAndThenTheClearEffects(t *testing.T) {
	check.DeepEqual(t, "the findings", newView(twoKernels()).findings(), []string{
		"The highest score is 80.0% in f1 (95% interval 75.0 to 85.0), from kernel=linear. " +
			"Its seeds alone give 60.0%, and a constant answer 50.0%.",
		"The choice of kernel matters: “linear” gives +10.0 points (95% interval +5.0 to +15.0) against “rbf”.",
		"The choice of steps has no clear effect on average: " +
			"“9” gives -20.0 points (95% interval -50.0 to +10.0) against “1”.",
		"The effect of kernel depends on steps: against “rbf”, “linear” gives +25.0 with “9”, and -5.0 with “1”.",
	})
}

func TestScoresByDifferentMetricsHaveNoBest(t *testing.T) {
	s := twoKernels()
	s.Means[0].Metric = "mcc"
	check.Equal(t, "the findings about scores", len(newView(s).scoreFindings()), 0)
}

func TestARuleIsWarnedOfOnlyIfItTakesAllOrNone(t *testing.T) {
	for _, c := range []struct {
		rule                        string
		dropped, rejected, accepted int
		want                        string
	}{
		{rule: "mh", dropped: 60, rejected: 1, accepted: 39, want: "it accepted 39 of the 40 proposals that it saw"},
		{rule: "mh", rejected: 10, accepted: 30},
		{rule: "mh", accepted: 5},
		{rule: "mh", dropped: 10, rejected: 30, want: "accepted none of their 40 proposals"},
		{rule: "all", accepted: 40},
	} {
		reasons := map[chain.Reason]int{"duplicate": c.dropped, "rejected": c.rejected, "accepted": c.accepted}
		run := store.Run{
			Proposals:   c.dropped + c.rejected + c.accepted,
			Accepted:    c.accepted,
			Diagnostics: &store.Diagnostics{Rule: c.rule, Reasons: reasons},
		}
		got := totalsOf([]store.Run{run}).ruleWarning()
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%+v: got the warning %q", c, got)
		}
	}
}

func TestOnlyVariantsThatBeatAllCheaperOnesAreCircled(t *testing.T) {
	points := []chart.Point{{X: 1, Y: 70}, {X: 2, Y: 65}, {X: 3, Y: 80}, {X: 4, Y: 80}}
	markParetoFront(points)
	var circled []bool
	for _, p := range points {
		circled = append(circled, p.Circled)
	}
	check.DeepEqual(t, "the circles", circled, []bool{true, false, true, false})
}

func TestThePageShowsMissedThresholdsAndFoldsTheOthers(t *testing.T) {
	s := twoTasks()
	s.Gates = append(s.Gates, store.Gate{Check: "score > 0.1", Outcome: store.Passed})
	beforeFolds, folds, _ := strings.Cut(render(t, s, store.PageFile), "<details")
	check.Equal(t, "whether the missed one is shown", strings.Contains(beforeFolds, "score &gt; 0.5"), true)
	check.Equal(t, "whether the passed one is shown", strings.Contains(beforeFolds, "score &gt; 0.1"), false)
	check.Equal(t, "whether it is in a closed fold", strings.Contains(folds, `id="gates">`), true)
}

func TestTheTasksTableKeepsTheBaselinesOfASweep(t *testing.T) {
	s := twoKernels()
	s.Variants = append(s.Variants, store.Variant{Task: "cola", Name: "kernel=rbf"})
	s.Means[0].Baselines.LabelSimilarity = new(0.55)
	s.Means[1].Baselines.LabelSimilarity = new(0.65)
	wantText(t, "the table", newView(s).tasksTable().CSV(), `variant,sst2,cola,mean
kernel=rbf,0.7,,
kernel=linear,0.8,,
seeds only,0.6,,
label similarity (kernel=rbf),0.55,,
label similarity (kernel=linear),0.65,,
constant answer,0.5,,
`)
}
