package report

// This file draws those of a run's figures that need evaluation data.

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/langkern/langkern/core/internal/report/internal/chart"
)

func (r *runData) learningCurveFigure() figure {
	const title = "Learning curve"
	curve := chart.Series{Colour: chart.Blue, Style: chart.LineWithDots}
	for _, p := range r.Curve {
		curve.Points = append(curve.Points, chart.Point{
			X:       float64(p.Steps),
			Y:       100 * p.Score,
			Tooltip: fmt.Sprintf("%.1f%% from %d examples", 100*p.Score, p.Examples),
		})
	}
	plot := chart.Plot{
		Title:  title,
		X:      chart.Axis{Label: "steps of each chain", Integers: true},
		Y:      chart.Axis{Label: r.Metric + " (%)"},
		Series: []chart.Series{curve},
	}
	const caption = "From the seeds alone to the final classifier. " +
		"Between them, the chains' examples so far are refitted with the final C₀, after the run."
	return newFigure("learning-curve", title, caption, plot)
}

func (r *runData) agreementFigure() figure {
	const (
		title    = "Agreement between chains"
		maxShown = 32
	)
	grid := chart.Grid{Title: title, RowLabel: "chain", ColumnLabel: "chain"}
	rows := firstN(r.Agreement, maxShown)
	for a, row := range rows {
		grid.Names = append(grid.Names, strconv.Itoa(a))
		for b, share := range firstN(row, len(rows)) {
			if a == b {
				continue
			}
			grid.Cells = append(grid.Cells, chart.Cell{
				Row:     a,
				Column:  b,
				Shade:   max(0, 2*share-1), // Shading starts from 50%.
				Text:    fmt.Sprintf("%.0f", 100*share),
				Tooltip: fmt.Sprintf("chains %d and %d: %.1f%%", a, b, 100*share),
			})
		}
	}

	caption := "The percentage of evaluation rows to which two chains' own fits give the same label."
	if scores := r.ChainScores; len(scores) > 0 {
		caption += fmt.Sprintf(" They score from %.1f to %.1f.", 100*slices.Min(scores), 100*slices.Max(scores))
	}
	return newFigure("agreement", title, caption, grid)
}

func (r *runData) confusionFigure() figure {
	const title = "Confusion matrix"
	labels := slices.Clone(r.labels)
	// A one-class task's predictions also have "not LABEL", which is not among its labels.
	indexOf := func(label string) int {
		if !slices.Contains(labels, label) {
			labels = append(labels, label)
		}
		return slices.Index(labels, label)
	}

	type outcome struct{ gold, predicted int }
	counts := map[outcome]int{}
	goldTotals := map[int]int{}
	for _, p := range r.answers {
		gold := indexOf(p.Gold)
		predicted := indexOf(p.Label)
		counts[outcome{gold, predicted}]++
		goldTotals[gold]++
	}
	outcomes := slices.SortedFunc(maps.Keys(counts), func(a, b outcome) int {
		return cmp.Or(cmp.Compare(a.gold, b.gold), cmp.Compare(a.predicted, b.predicted))
	})

	grid := chart.Grid{Title: title, RowLabel: "true", ColumnLabel: "predicted", Names: labels}
	for _, o := range outcomes {
		grid.Cells = append(grid.Cells, chart.Cell{
			Row:     o.gold,
			Column:  o.predicted,
			Shade:   float64(counts[o]) / float64(goldTotals[o.gold]),
			Text:    strconv.Itoa(counts[o]),
			Tooltip: fmt.Sprintf("%d rows of %s taken for %s", counts[o], labels[o.gold], labels[o.predicted]),
		})
	}
	return newFigure("confusion", title, "Evaluation rows, shaded by their share of each true label.", grid)
}
