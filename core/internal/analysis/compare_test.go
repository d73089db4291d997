package analysis

import (
	"strings"
	"testing"

	"github.com/langkern/langkern/core/internal/identity"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/check"
)

func TestEachVariantIsComparedWithItsCounterpart(t *testing.T) {
	before := newSweep(t).addVariant("a", "++++").addVariant("b", "+---").save()
	after := newSweep(t).addVariant("b", "+++-").addVariant("c", "++--").save()
	found := check.Must(Compare(before, after))(t)
	s := found.Summary

	check.DeepEqual(t, "the number of comparisons", len(s.Comparisons), 1)
	c := s.Comparisons[0]
	check.Near(t, "the score before", s.Means[c.Against].Score.Value, 0.25, 1e-12)
	check.Near(t, "the score after", s.Means[c.Variant].Score.Value, 0.75, 1e-12)
	check.Near(t, "the difference", c.Difference.Value, 0.5, 1e-12)
	check.DeepEqual(t, "the notes", found.Notes, []string{
		"Not compared: mine: c is only in " + after.Dir,
		"Not compared: mine: a is only in " + before.Dir,
	})
}

func TestTwoSingleSpecsAreComparedAndTheirDifferencesNamed(t *testing.T) {
	before := newSweep(t).addVariant("a", "+---").finishRuns("v1").save()
	after := newSweep(t).addVariant("b", "+++-").finishRuns("v2").save()
	found := check.Must(Compare(before, after))(t)
	check.DeepEqual(t, "the number of comparisons", len(found.Summary.Comparisons), 1)
	check.DeepEqual(t, "the differences", found.Differences, []identity.Difference{
		{Key: "case", Before: "a", After: "b"},
		{Key: "the weights of models.writer", Before: "v1", After: "v2"},
	})
}

func TestOnlyASignificantFallIsADrop(t *testing.T) {
	high, low := rightOf100(80), rightOf100(50)
	before := newSweep(t).addVariant("a", high).addVariant("b", high).addVariant("c", low)
	after := newSweep(t).addVariant("a", rightOf100(79)).addVariant("b", low).addVariant("c", high)
	found := check.Must(Compare(before.save(), after.save()))(t)
	check.Equal(t, "the drops", len(found.Drops()), 1)
	check.Equal(t, "the variant that dropped", found.Drops()[0].Name, "b")
	check.Equal(t, "whether runs are unfinished", found.Unfinished, false)
}

func TestUnfinishedRunsAreNoted(t *testing.T) {
	before := newSweep(t).addVariant("a", "+---", "++--").addVariant("b", "++--").save()
	after := newSweep(t).addVariant("a", "+---", "++--").addVariant("b", "++--")
	after.Runs[1].Status = store.Failed
	after.Runs[2].Status = store.Failed
	found := check.Must(Compare(before, after.save()))(t)
	check.Equal(t, "whether runs are unfinished", found.Unfinished, true)
	check.DeepEqual(t, "the notes", found.Notes, []string{
		"Only 1 of the 2 runs of mine: a have finished in " + after.folder.Dir,
		"Not compared: mine: b has no scored run on one side",
	})
}

func TestScoresOfOtherRowsOrAnotherMetricCannotBeCompared(t *testing.T) {
	for key, message := range map[string]string{
		identity.RowsKey:   "it was scored on other rows",
		identity.MetricKey: "its " + identity.MetricKey + " is one, then another",
	} {
		before := newSweep(t).addVariant("a", "+---")
		before.Variants[0].Identity[key] = "one"
		after := newSweep(t).addVariant("a", "+++-")
		after.Variants[0].Identity[key] = "another"
		_, err := Compare(before.save(), after.save())
		check.Fails(t, err, "cannot be compared", message)
	}
}

func TestResultsWithoutAnIdentityAreCheckedByTheirPredictions(t *testing.T) {
	before := newSweep(t).addVariant("a", "+---")
	before.Variants[0].Identity = nil
	after := newSweep(t).addVariant("a", "+++-")
	after.Variants[0].Identity = nil
	_, err := Compare(before.save(), after.save())
	check.DeepEqual(t, "the error for the same rows", err, nil)

	rows := predictionRows("+++-")
	rows[0].Gold = "yes"
	after.writePredictions(after.Runs[0], rows)
	_, err = Compare(before.folder, after.folder)
	check.Fails(t, err, "their labels differ")
}

func TestALongListOfDifferencesIsCutShort(t *testing.T) {
	got := joinFirstFew(strings.Fields("j i h g f e d c b a a"))
	check.DeepEqual(t, "the list", got, "a; b; c; d; e; f; g; h; and 2 more")
}
