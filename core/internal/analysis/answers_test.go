package analysis

import (
	"testing"

	"github.com/langkern/langkern/internal/check"
)

func TestAVariantsAnswerIsTheCommonestOfItsRepeats(t *testing.T) {
	s := newSweep(t).addVariant("a", "-+-+", "+--+", "++-+")
	var marks string
	for _, answer := range check.Must(ReadAnswers(s.folder, s.Runs))(t) {
		marks += map[bool]string{true: "+", false: "-"}[answer.Label == answer.Gold]
	}
	check.Equal(t, "the rows that are right", marks, "++-+")
}

func TestRunsAreFoundByTheirIDOrTheirVariantsName(t *testing.T) {
	s := newSweep(t).addVariant("a, x", "++", "+-").addVariant("b, x", "--")
	for name, want := range map[string]int{"a": 2, "mine: a, x": 2, "x,b": 1, s.Runs[1].ID: 1} {
		check.Equal(t, "the runs of "+name, len(check.Must(FindRuns(s.Summary, name))(t)), want)
	}

	_, err := FindRuns(s.Summary, "x")
	check.Fails(t, err, "choose one of these 2 variants", "mine: a, x")
	_, err = FindRuns(s.Summary, "zzzzzzzz")
	check.Fails(t, err, `no variant or finished run "zzzzzzzz"`, "mine: b")
}
