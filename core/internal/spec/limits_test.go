package spec

import (
	"testing"

	"github.com/langkern/langkern/internal/check"
)

func TestErrorsInABudgetOrAThresholdAreExplained(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"budget: {time: 30}", `budget.time: "30" is not a time`},
		{"budget: {dolars: 3}", "did you mean dollars?"},
		{"thresholds: [accuracy > 85]", "t.yaml:5: thresholds.0: scores are fractions; write 85% or 0.85"},
		{"thresholds: [accurcy > 0.5]", "did you mean accuracy?"},
		{"thresholds: [accuracy = 0.5]", "is not a check"},
		{"thresholds: [accuracy > baseline 0.5]", "is not a check"},
		{"thresholds: [tokens < seeds_only]", "tokens cannot be compared"},
		{"thresholds: [score > earlier]", "go together"},
	} {
		_, err := loadExperiment(t, c.text)
		wantSpecError(t, err, c.want)
	}
}

func TestAThresholdTellsVariantsApartByHowTheyWereTyped(t *testing.T) {
	const text = "sweep: {grid: {task.name: [1.1, 1.10]}}\nthresholds: [{check: score > 0, where: {task.name: 1.10}}]"
	e := check.Must(loadChecked(t, minimalSpec+text))(t)
	threshold := e.Thresholds[0]
	check.DeepEqual(t, "it applies to 1.1", threshold.AppliesTo("", e.Variants[0].Params), false)
	check.DeepEqual(t, "it applies to 1.10", threshold.AppliesTo("", e.Variants[1].Params), true)
	check.DeepEqual(t, "the dropped thresholds", e.DroppedThresholds, nil)
}

func TestChecksAreParsed(t *testing.T) {
	for text, want := range map[string]Condition{
		"accuracy >= 0.85":          {"accuracy", ">=", "", 0.85},
		"mcc>-.1":                   {"mcc", ">", "", -0.1},
		"score >= baseline - 2%":    {"score", ">=", "baseline", -0.02},
		"f1 > seeds_only":           {"f1", ">", "seeds_only", 0},
		" support_vectors <= 1e2  ": {"support_vectors", "<=", "", 100},
	} {
		check.DeepEqual(t, text, check.Must(parseCondition(text))(t), want)
	}
}

func TestRoundingDoesNotDecideACheck(t *testing.T) {
	tenth := 0.1
	bound := tenth + 0.2 // This is a little over 0.3.
	for operator, want := range map[string][3]bool{
		">=": {false, true, true},
		">":  {false, false, true},
		"<=": {true, true, false},
		"<":  {true, false, false},
	} {
		c := Condition{Operator: operator}
		got := [3]bool{c.Holds(0.2, bound), c.Holds(0.3, bound), c.Holds(0.4, bound)}
		check.DeepEqual(t, "0.2, 0.3 and 0.4 "+operator+" 0.3", got, want)
	}
}
