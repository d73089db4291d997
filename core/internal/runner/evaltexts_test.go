package runner

import (
	"fmt"
	"testing"

	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

func TestEvaluationTextsAreRecognisedInAnotherSpelling(t *testing.T) {
	singles := newEvalTexts([]contract.Item{{Text: "It's a fine film."}, {Text: "?!"}})
	for text, want := range map[string]bool{
		"it 's a FINE film": true,
		"It’s a ﬁne film":   true,
		"?!":                true,
		"It's a fine play.": false,
		"...":               false,
	} {
		check.Equal(t, fmt.Sprintf("%q is held out", text), singles.has(contract.Item{Text: text}), want)
	}
}

func TestAPairIsHeldOutInEitherOrderAndSoAreItsHalves(t *testing.T) {
	pairs := newEvalTexts([]contract.Item{{Text: "one", Text2: "two"}})
	for item, want := range map[contract.Item]bool{
		{Text: "one", Text2: "two"}:   true,
		{Text: "two", Text2: "one"}:   true,
		{Text: "two"}:                 true,
		{Text: "one", Text2: "three"}: false,
	} {
		check.Equal(t, fmt.Sprintf("%q is held out", item), pairs.has(item), want)
	}
}
