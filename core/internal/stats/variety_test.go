package stats

import (
	"testing"

	"github.com/langkern/langkern/internal/check"
)

func TestDistinctBigramsCountsTheSameNumberInBothSets(t *testing.T) {
	repetitive := []string{"A good film.", "a GOOD film", "and this text comes too late to count"}
	varied := []string{"The plot was dull", "Fine acting"}
	ofRepetitive, ofVaried, ok := DistinctBigrams(repetitive, varied)
	check.Equal(t, "whether there is a result", ok, true)
	check.Equal(t, "the share in the repetitive texts", ofRepetitive, 0.5)
	check.Equal(t, "the share in the varied texts", ofVaried, 1.0)

	_, _, ok = DistinctBigrams(varied, []string{"one", "word"})
	check.Equal(t, "whether single words give a result", ok, false)
}
