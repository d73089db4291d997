package analysis

import (
	"fmt"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/check"
)

// rightOf100 returns a repeat that gets its first so many rows right.
func rightOf100(right int) string { return strings.Repeat("+", right) + strings.Repeat("-", 100-right) }

// addCell adds a variant with values of the keys a and b. Each repeat has so many of 100 rows right.
func (s *sweep) addCell(a, b string, repeats ...int) *sweep {
	var marks []string
	for _, right := range repeats {
		marks = append(marks, rightOf100(right))
	}
	s.addVariant(fmt.Sprint(len(s.Variants)), marks...)
	s.Keys = []string{"a", "b"}
	s.Variants[len(s.Variants)-1].Params = spec.Params{"a": a, "b": b}
	return s
}

// effectsText gives each effect as "AXIS: VALUE - AGAINST = DIFFERENCE", with a star if it is significant.
func effectsText(effects []store.Effect) []string {
	var texts []string
	for _, e := range effects {
		text := fmt.Sprintf("%s: %s - %s = %.0f", e.Axis, e.Value, e.Against, 100*e.Difference.Value)
		if e.Significant {
			text += "*"
		}
		texts = append(texts, text)
	}
	return texts
}

func TestAnEffectIsAveragedOverTheOtherAxis(t *testing.T) {
	s := newSweep(t).addCell("x", "p", 50).addCell("x", "q", 51).addCell("y", "p", 70).addCell("y", "q", 71).complete()
	check.DeepEqual(t, "the effects", effectsText(s.Effects), []string{"a: y - x = 20*", "b: q - p = 1"})
	check.Equal(t, "the pairs of the first", s.Effects[0].Pairs, 2)
	check.Equal(t, "whether the axes interact", s.Interactions[0].Significant, false)
}

func TestOppositeEffectsAreAnInteraction(t *testing.T) {
	s := newSweep(t).addCell("x", "p", 50).addCell("x", "q", 80).addCell("y", "p", 80).addCell("y", "q", 50).complete()
	check.DeepEqual(t, "the effects", effectsText(s.Effects), []string{"a: y - x = 0", "b: q - p = 0"})

	check.Equal(t, "the interactions", len(s.Interactions), 1)
	found := s.Interactions[0]
	check.DeepEqual(t, "the interaction", effectsText([]store.Effect{found.Effect}), []string{"a: y - x = 60*"})
	check.DeepEqual(t, "its places", []string{found.With, found.Largest.At, found.Least.At}, []string{"b", "p", "q"})
	check.Near(t, "the least effect", found.Least.Effect, -0.3, 1e-12)
}

// The plain means of x and y differ by 20 points here, which is all due to b.
func TestAMissingCombinationDoesNotLendOneAxisTheEffectOfAnother(t *testing.T) {
	s := newSweep(t).addCell("x", "p", 50).addCell("x", "q", 90).addCell("y", "p", 50).complete()
	check.DeepEqual(t, "the effects", effectsText(s.Effects), []string{"a: y - x = 0", "b: q - p = 40*"})
	check.Equal(t, "the interactions", len(s.Interactions), 0)
}

func TestTheSpreadOverSeedsWidensAnEffectsInterval(t *testing.T) {
	steady := newSweep(t).addCell("x", "p", 50, 50, 50).addCell("y", "p", 65, 65, 65).complete()
	unsteady := newSweep(t).addCell("x", "p", 50, 50, 50).addCell("y", "p", 45, 65, 85).complete()
	check.DeepEqual(t, "the steady effect", effectsText(steady.Effects), []string{"a: y - x = 15*"})
	check.DeepEqual(t, "the unsteady effect", effectsText(unsteady.Effects), []string{"a: y - x = 15"})

	// With one pair, an effect is a comparison, and that test is checked against SciPy.
	check.Equal(t, "the interval", unsteady.Effects[0].Difference, unsteady.Comparisons[0].Difference)
}

func TestKeysThatChangeTogetherAreOneAxis(t *testing.T) {
	s := newSweep(t).addCell("x", "p", 50).addCell("x", "q", 52).addCell("y", "r", 80).complete()
	check.DeepEqual(t, "the effects", effectsText(s.Effects), []string{
		"a with b: a=x, b=q - a=x, b=p = 2",
		"a with b: a=y, b=r - a=x, b=p = 30*",
	})
}

func TestTheChosenBaselineGivesTheValuesToCompareWith(t *testing.T) {
	s := newSweep(t).addCell("x", "p", 50).addCell("y", "p", 70)
	s.Variants[1].IsChosenBaseline = true
	check.DeepEqual(t, "the effects", effectsText(s.complete().Effects), []string{"a: x - y = -20*"})
}

func TestAnEffectIsAveragedOverTasksAndMayDependOnThem(t *testing.T) {
	s := newSweep(t).addCell("x", "p", 50).addCell("y", "p", 90)
	for _, cell := range []string{"x", "y"} {
		s.addVariant("other "+cell, "++--")
		other := &s.Variants[len(s.Variants)-1]
		other.Task = "other"
		other.Params = spec.Params{"a": cell, "b": "p"}
	}
	done := s.complete()
	check.DeepEqual(t, "the effects", effectsText(done.Effects), []string{"a: y - x = 20*"})
	found := done.Interactions[0]
	check.DeepEqual(t, "the places", []string{found.With, found.Largest.At}, []string{"task", "mine"})
	check.Equal(t, "whether it is significant", found.Significant, true)
}

func TestAShardHasNoEffects(t *testing.T) {
	s := newSweep(t).addCell("x", "p", 50).addCell("y", "p", 70)
	s.Shard = "1/2"
	check.Equal(t, "the effects", len(s.complete().Effects), 0)
}
