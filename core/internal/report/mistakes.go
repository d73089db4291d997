package report

// This file builds the tables of evaluation rows.

import (
	"cmp"
	"slices"

	"github.com/langkern/langkern/core/internal/analysis"
)

// Mistakes lists the rows that got a wrong label. The surest mistakes come first, since they tell the most.
func Mistakes(answers []analysis.Answer) Table {
	wrong := slices.DeleteFunc(slices.Clone(answers), func(a analysis.Answer) bool { return a.Label == a.Gold })
	slices.SortStableFunc(wrong, func(a, b analysis.Answer) int {
		if a.Probability == nil || b.Probability == nil {
			return 0
		}
		return cmp.Compare(*b.Probability, *a.Probability)
	})

	t := Table{Name: "mistakes", Title: "Mistakes"}
	t.Header = []string{"row", "gold", "label", "probability", "text", "text2"}
	for _, a := range wrong {
		t.Rows = append(t.Rows, []Cell{
			countCell(a.Row),
			textCell(a.Gold),
			textCell(a.Label),
			numberCell("%.2f", a.Probability),
			textCell(a.Text),
			textCell(a.Text2),
		})
	}
	return t
}

// Disagreements lists the rows to which two classifiers gave different labels. Both must have answered the same rows.
func Disagreements(own, other []analysis.Answer) Table {
	t := Table{Name: "disagreements", Title: "Disagreements"}
	t.Header = []string{"row", "gold", "label", "other's label", "outcome", "text", "text2"}
	for i, a := range own {
		if a.Label == other[i].Label {
			continue
		}
		outcome := "both wrong"
		switch a.Gold {
		case a.Label:
			outcome = "won"
		case other[i].Label:
			outcome = "lost"
		}
		t.Rows = append(t.Rows, []Cell{
			countCell(a.Row),
			textCell(a.Gold),
			textCell(a.Label),
			textCell(other[i].Label),
			textCell(outcome),
			textCell(a.Text),
			textCell(a.Text2),
		})
	}
	return t
}
