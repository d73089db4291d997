package report

// This file shows the effects of a sweep's axes, as tables and as a figure.

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/langkern/langkern/core/internal/report/internal/chart"
	"github.com/langkern/langkern/core/internal/store"
)

func effectTestCells(e store.Effect) []Cell {
	return []Cell{
		differenceCell(e.Difference.Value),
		differenceCell(e.Difference.Low),
		differenceCell(e.Difference.High),
		pValueCell(e.Adjusted),
	}
}

func (v *view) effectsTable() Table {
	t := Table{Name: "effects", Title: "The effect of each choice"}
	t.Header = []string{"axis", "value", "against", "pairs", "effect", "low", "high", "adjusted p", "verdict"}
	for _, e := range v.Effects {
		names := []Cell{textCell(e.Axis), textCell(e.Value), textCell(e.Against), countCell(e.Pairs)}
		verdict := verdictCell(e.Significant, e.Difference.Value)
		t.Rows = append(t.Rows, slices.Concat(names, effectTestCells(e), []Cell{verdict}))
	}
	return t
}

// interactionsTable has the clearest interactions first.
func (v *view) interactionsTable() Table {
	t := Table{Name: "interactions", Title: "Interactions"}
	t.Header = []string{
		"axis", "value", "against", "with", "largest at", "largest effect", "least at", "least effect",
		"gap", "low", "high", "adjusted p",
	}
	for _, i := range v.clearestInteractions() {
		row := []Cell{
			textCell(i.Axis), textCell(i.Value), textCell(i.Against), textCell(i.With),
			textCell(i.Largest.At), differenceCell(i.Largest.Effect),
			textCell(i.Least.At), differenceCell(i.Least.Effect),
		}
		t.Rows = append(t.Rows, append(row, effectTestCells(i.Effect)...))
	}
	return t
}

func (v *view) clearestInteractions() []store.Interaction {
	clearerFirst := func(a, b store.Interaction) int { return cmp.Compare(a.P, b.P) }
	return slices.SortedStableFunc(slices.Values(v.Interactions), clearerFirst)
}

// largestEffects has the significant effects before the others, and the larger first among each.
func (v *view) largestEffects() []store.Effect {
	return slices.SortedStableFunc(slices.Values(v.Effects), func(a, b store.Effect) int {
		switch {
		case a.Significant == b.Significant:
			return cmp.Compare(math.Abs(b.Difference.Value), math.Abs(a.Difference.Value))
		case a.Significant:
			return -1
		}
		return 1
	})
}

// effectsFigure needs at least one effect.
func (v *view) effectsFigure() figure {
	const title = "Which choice mattered"
	caption := "Each effect is a mean over the other axes and the tasks, with a 95% interval that counts " +
		"both the rows and the repeats. Green is a clear gain, and orange a clear loss."
	effects := v.Effects
	if len(effects) > maxVariants {
		caption += fmt.Sprintf(" These are the largest %d of %d.", maxVariants, len(effects))
		effects = v.largestEffects()[:maxVariants]
	}

	rows := chart.Rows{
		Title: title,
		X:     chart.Axis{Label: "change in the score (points)"},
		Rules: []chart.Rule{{X: 0, Name: "no effect"}},
	}
	for _, e := range effects {
		rows.Rows = append(rows.Rows, chart.Row{
			Name:   fmt.Sprintf("%s: %s vs %s", e.Axis, e.Value, e.Against),
			Colour: verdictColour(e.Significant, e.Difference.Value),
			Value:  100 * e.Difference.Value,
			Low:    100 * e.Difference.Low,
			High:   100 * e.Difference.High,
			Text:   differenceCell(e.Difference.Value).Text,
		})
	}
	return newFigure("effects", title, caption, rows)
}
