package runner

import (
	"strings"
	"testing"

	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/internal/check"
)

func TestOnlyALabelWithEnoughSeedsAndALowRecallIsWarnedOf(t *testing.T) {
	labels := []string{"no", "yes"}
	warningFor := func(right, examples int) string {
		return separationWarning([]machine.Confusion{
			{Label: 0, Examples: examples, Correct: right, MistakenFor: 1},
			{Label: 1, Examples: 20, Correct: 20},
		}, labels)
	}

	// With two labels, a recall should reach 0.65.
	const want = "no (12 of 20; mostly taken for yes);"
	if got := warningFor(12, 20); !strings.Contains(got, want) {
		t.Errorf("got the warning %q, want it to have %q", got, want)
	}
	check.Equal(t, "the warning for a recall of 0.7", warningFor(14, 20), "")
	check.Equal(t, "the warning for seven seeds", warningFor(0, 7), "")
}
