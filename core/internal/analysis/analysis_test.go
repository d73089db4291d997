package analysis

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/check"
)

func TestAMeanIsOverTheFinishedRepeats(t *testing.T) {
	s := newSweep(t).addVariant("a", "++++++++--", "++++++----", "----------")
	s.Runs[2].Status = store.Failed
	m := s.complete().Means[0]

	check.DeepEqual(t, "the runs", m.Runs, s.Variants[0].Runs[:2])
	check.Near(t, "the score", m.Score.Value, 0.7, 1e-12)
	check.Near(t, "the standard deviation", *m.StdDev, math.Sqrt(0.1*0.1+0.1*0.1), 1e-12)
	check.Near(t, "the gain over the seeds", m.Gain.Value, 0.2, 1e-12)
	check.DeepEqual(t, "the baselines", m.Baselines, store.Baselines{SeedsOnly: new(0.5)})
}

func TestASingleRepeatHasNoStandardDeviation(t *testing.T) {
	m := newSweep(t).addVariant("a", "+++-").complete().Means[0]
	check.DeepEqual(t, "the standard deviation", m.StdDev, nil)
}

func TestAVariantWithoutScoresHasNoMeanAndNoComparison(t *testing.T) {
	s := newSweep(t).addVariant("a", "+++-").addVariant("b", "++--")
	s.Runs[1].Score = nil
	s.complete()
	check.DeepEqual(t, "the number of means", len(s.Means), 1)
	check.DeepEqual(t, "the number of comparisons", len(s.Comparisons), 0)
}

func TestRegressionIsScoredByValuesAndGetsNoMcNemarTest(t *testing.T) {
	s := newSweep(t).addVariant("a", "++++").addVariant("b", "++++")
	for i, decisions := range [][]float64{{2, 4, 6, 8}, {1, 3, 2, 4}} {
		rows := predictionRows("++++")
		for j := range rows {
			rows[j].GoldValue = new(float64(j))
			rows[j].Decision = decisions[j]
		}
		s.Runs[i].Metric = "pearson"
		s.writePredictions(s.Runs[i], rows)
	}
	s.complete()
	check.Near(t, "the first correlation", s.Means[0].Score.Value, 1, 1e-12)
	check.Near(t, "the second correlation", s.Means[1].Score.Value, 0.8, 1e-12)
	check.DeepEqual(t, "McNemar's test", s.Comparisons[0].McNemar, nil)
}

func TestAOneClassTaskRanksMembersAgainstOtherRows(t *testing.T) {
	s := newSweep(t).addVariant("a", "++++")
	s.Runs[0].Metric = "auc"
	// Three of the four pairs of a member and another row are in order.
	rows := []store.PredictionRow{
		{Gold: "spam", Decision: 4},
		{Gold: "not spam", Decision: 3},
		{Gold: "spam", Decision: 2},
		{Gold: "not spam", Decision: 1},
	}
	f := s.folder.In(s.Runs[0].Dir)
	check.OK(t, store.WriteTable(f, store.PredictionsFile, rows, store.LabelsMetadata([]string{"spam"})))
	check.Near(t, "the AUC", s.complete().Means[0].Score.Value, 0.75, 1e-12)
}

func TestPredictionsThatDoNotFitAreAnError(t *testing.T) {
	type rows = []store.PredictionRow
	for what, c := range map[string]struct {
		spoil   func(rows) rows
		message string
	}{
		"a missing row": {func(r rows) rows { return r[1:] }, "does not fit its run"},
		"an unknown label": {func(r rows) rows {
			r[0].Label = "maybe"
			return r
		}, "does not fit its run"},
		"another text": {func(r rows) rows {
			r[0].Text = "edited"
			return r
		}, "has other rows than its variant's other repeats"},
	} {
		t.Run(what, func(t *testing.T) {
			s := newSweep(t).addVariant("a", "++++", "++++")
			s.writePredictions(s.Runs[1], c.spoil(predictionRows("++++")))
			check.Fails(t, Complete(s.folder, s.Summary), s.Runs[1].ID, c.message, "delete that file")
		})
	}
}

// variantsOf returns n variants of one task, each of which has the given baseline unless it is that one.
func variantsOf(task string, n, baseline int) []store.Variant {
	variants := make([]store.Variant, n)
	for i := range variants {
		variants[i].Task = task
		if i != baseline {
			variants[i].Baseline = &baseline
		}
	}
	return variants
}

func TestWhichPairsAreCompared(t *testing.T) {
	chosen := variantsOf("a", 3, 2)
	chosen[2].IsChosenBaseline = true
	twoTasks := []store.Variant{{Task: "a"}, {Task: "b"}, {Task: "a", Baseline: new(0)}, {Task: "b", Baseline: new(1)}}

	for what, c := range map[string]struct {
		variants []store.Variant
		want     []pair
	}{
		"one variant":       {variantsOf("a", 1, 0), nil},
		"few variants":      {variantsOf("a", 4, 0), []pair{{1, 0}, {2, 0}, {2, 1}, {3, 0}, {3, 1}, {3, 2}}},
		"many variants":     {variantsOf("a", 7, 0), []pair{{1, 0}, {2, 0}, {3, 0}, {4, 0}, {5, 0}, {6, 0}}},
		"a chosen baseline": {chosen, []pair{{0, 2}, {1, 2}}},
		"two tasks":         {twoTasks, []pair{{2, 0}, {3, 1}}},
	} {
		check.DeepEqual(t, what, slices.Concat(pairsToCompare(c.variants)...), c.want)
	}
	pairsOfSix := slices.Concat(pairsToCompare(variantsOf("a", 6, 0))...)
	check.Equal(t, "the number of pairs of 6 variants", len(pairsOfSix), 15)
}

func TestAComparisonIsTheVariantMinusItsBaseline(t *testing.T) {
	s := newSweep(t).addVariant("a", "+--------+").addVariant("b", "+++++++++-").complete()
	c := s.Comparisons[0]
	check.DeepEqual(t, "the pair", pair{c.Variant, c.Against}, pair{1, 0})
	check.Near(t, "the difference", c.Difference.Value, 0.7, 1e-12)
	check.DeepEqual(t, "the wins", c.McNemar.Wins, 8)
	check.DeepEqual(t, "the losses", c.McNemar.Losses, 1)
	check.Near(t, "McNemar's p", c.McNemar.P, 2*(1+9)/512.0, 1e-12)
}

func TestABaselineMayComeAfterItsVariants(t *testing.T) {
	s := newSweep(t).addVariant("a", "+---").addVariant("b", "++--").addVariant("c", "++++")
	s.Variants[0].Baseline = new(2)
	s.Variants[1].Baseline = new(2)
	s.Variants[2].Baseline = nil
	s.Variants[2].IsChosenBaseline = true

	var differences []float64
	for _, c := range s.complete().Comparisons {
		differences = append(differences, c.Difference.Value)
	}
	check.DeepEqual(t, "the differences", differences, []float64{-0.75, -0.5})
}

func TestVariantsThatCannotBePairedAreNotCompared(t *testing.T) {
	for what, change := range map[string]func(*sweep){
		"in a shard":     func(s *sweep) { s.Shard = "1/2" },
		"the same runs":  func(s *sweep) { s.Variants[1].Runs = s.Variants[0].Runs },
		"another metric": func(s *sweep) { s.Runs[1].Metric = "f1" },
		"other rows": func(s *sweep) {
			rows := predictionRows("++--")
			rows[0].Text2 = new("a second text")
			s.writePredictions(s.Runs[1], rows)
		},
	} {
		s := newSweep(t).addVariant("a", "+++-").addVariant("b", "++--")
		change(s)
		s.complete()
		check.DeepEqual(t, "the number of means with "+what, len(s.Means), 2)
		check.DeepEqual(t, "the number of comparisons with "+what, len(s.Comparisons), 0)
	}
}

func TestEachKindOfTestIsAdjustedForItsOwnNumber(t *testing.T) {
	comparisons := []store.Comparison{
		{Bootstrap: store.PValue{P: 0.01}, McNemar: &store.McNemar{PValue: store.PValue{P: 0.2}}},
		{Bootstrap: store.PValue{P: 0.04}, McNemar: &store.McNemar{PValue: store.PValue{P: 0.001}}},
		{Bootstrap: store.PValue{P: 0.03}},
	}
	adjustPValues(comparisons)

	for i, want := range []float64{3 * 0.01, 2 * 0.03, 2 * 0.03} {
		check.Near(t, fmt.Sprint("the bootstrap's adjusted p ", i), comparisons[i].Bootstrap.Adjusted, want, 1e-15)
	}
	for i, want := range []float64{0.2, 2 * 0.001} {
		check.Near(t, fmt.Sprint("McNemar's adjusted p ", i), comparisons[i].McNemar.Adjusted, want, 1e-15)
	}
	// Only the bootstrap's adjusted p decides.
	for i, want := range []bool{true, false, false} {
		check.DeepEqual(t, fmt.Sprint("the significance of comparison ", i), comparisons[i].Significant, want)
	}
}
