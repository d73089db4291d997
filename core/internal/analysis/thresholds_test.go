package analysis

import (
	"strings"
	"testing"

	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/check"
)

// twoVariants has a baseline that scores 0.25, and a variant whose repeats score 0.5 and 1. Its seeds score 0.5.
func twoVariants() *store.Summary {
	run := func(id string, score float64) store.Run {
		return store.Run{ID: id, Status: store.Done, Score: &score, Baselines: store.Baselines{SeedsOnly: new(0.5)}}
	}
	return &store.Summary{
		Variants: []store.Variant{
			{Task: "mine", Name: "a", Runs: []string{"a0"}},
			{Task: "mine", Name: "b", Runs: []string{"b0", "b1"}, Baseline: new(0)},
		},
		Runs: []store.Run{run("a0", 0.25), run("b0", 0.5), run("b1", 1)},
	}
}

// checkOne checks a threshold on the second variant, and returns it with its outcome.
func checkOne(s *store.Summary, g store.Gate) store.Gate {
	g.Variant = 1
	s.Gates = []store.Gate{g}
	checkThresholds(s, s.Finished())
	return s.Gates[0]
}

func scoreMustBe(operator, reference string, offset float64) store.Gate {
	condition := spec.Condition{Quantity: spec.Score, Operator: operator, Reference: reference, Offset: offset}
	return store.Gate{Condition: condition}
}

func TestAThresholdComparesTheMeanWithItsBound(t *testing.T) {
	earlier := scoreMustBe(">=", spec.ReferenceEarlier, -0.125)
	earlier.Earlier = new(1.0)

	for what, c := range map[string]struct {
		gate    store.Gate
		bound   float64
		outcome store.Outcome
	}{
		"score >= 0.75":             {scoreMustBe(">=", "", 0.75), 0.75, store.Passed},
		"score > 0.75":              {scoreMustBe(">", "", 0.75), 0.75, store.Missed},
		"score < 0.5":               {scoreMustBe("<", "", 0.5), 0.5, store.Missed},
		"score > baseline + 0.25":   {scoreMustBe(">", spec.ReferenceBaseline, 0.25), 0.5, store.Passed},
		"score >= seeds_only + 0.5": {scoreMustBe(">=", spec.ReferenceSeedsOnly, 0.5), 1, store.Missed},
		"score >= earlier - 0.125":  {earlier, 0.875, store.Missed},
	} {
		t.Run(what, func(t *testing.T) {
			got := checkOne(twoVariants(), c.gate)
			check.DeepEqual(t, "the observed value", *got.Observed, 0.75)
			check.DeepEqual(t, "the bound", *got.Bound, c.bound)
			check.DeepEqual(t, "the outcome", got.Outcome, c.outcome)
			check.DeepEqual(t, "the explanation", got.Why, "")
		})
	}
}

func TestAThresholdThatCannotBeMeasuredSaysWhy(t *testing.T) {
	for _, c := range []struct {
		why     string
		gate    store.Gate
		change  func(*store.Summary)
		outcome store.Outcome
	}{{
		why:     "1 of the 2 runs of mine: b finished",
		gate:    scoreMustBe(">", "", 0),
		change:  func(s *store.Summary) { s.Runs[1].Status = store.Failed },
		outcome: store.Missed,
	}, {
		why:     "0 of the 1 runs of mine: a finished",
		gate:    scoreMustBe(">", spec.ReferenceBaseline, 0),
		change:  func(s *store.Summary) { s.Runs[0].Status = store.Stopped },
		outcome: store.Missed,
	}, {
		why:     "mine: b has no label_similarity",
		gate:    scoreMustBe(">", spec.ReferenceLabelSimilarity, 0),
		outcome: store.Missed,
	}, {
		why:     "its cost is not known",
		gate:    store.Gate{Condition: spec.Condition{Quantity: "dollars", Operator: "<", Offset: 1}},
		change:  func(s *store.Summary) { s.Runs[2].Usage.UnpricedCalls = 1 },
		outcome: store.Missed,
	}, {
		why:     "the earlier result does not have it",
		gate:    scoreMustBe(">", spec.ReferenceEarlier, 0),
		outcome: store.Skipped,
	}, {
		why:     "applied by merge",
		gate:    scoreMustBe(">", "", 0),
		change:  func(s *store.Summary) { s.Shard = "1/2" },
		outcome: store.Skipped,
	}} {
		t.Run(c.why, func(t *testing.T) {
			s := twoVariants()
			if c.change != nil {
				c.change(s)
			}
			c.gate.Bound = new(0.5) // A stored summary may have one from an earlier check.
			got := checkOne(s, c.gate)
			check.DeepEqual(t, "the outcome", got.Outcome, c.outcome)
			check.DeepEqual(t, "the bound", got.Bound, nil)
			if !strings.Contains(got.Why, c.why) {
				t.Errorf("got the explanation %q, want one with %q", got.Why, c.why)
			}
		})
	}
}
