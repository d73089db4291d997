package report

// This file plots the variants' scores against what they cost.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/langkern/langkern/core/internal/report/internal/chart"
	"github.com/langkern/langkern/core/internal/store"
)

// maxNamedPoints is how many of the variants that are worth their cost get their names below the figure.
const maxNamedPoints = 8

// costFigures plots against tokens, since those do not depend on the cache, and against dollars if any were spent.
// Variants that use no tokens are plotted against seconds.
func (v *view) costFigures(task string, means []*store.Mean) []figure {
	figures := v.costFigure(task, means, "tokens", "Tokens count the replies from the cache too.")
	if figures == nil {
		figures = v.costFigure(task, means, "seconds", "Seconds depend on the machine and on the cache.")
	}
	dollars := v.costFigure(task, means, "dollars", "A reply from the cache costs nothing, which favours later runs.")
	return append(figures, dollars...)
}

// costFigure returns one figure, or nil if the cost is unknown or always 0.
func (v *view) costFigure(task string, means []*store.Mean, quantity, caveat string) []figure {
	var points []chart.Point
	for _, m := range means {
		cost := store.Average(v.finished[m.Variant], quantity)
		if cost == nil {
			return nil
		}
		points = append(points, chart.Point{X: *cost, Y: 100 * m.Score.Value, Tooltip: v.variantName(m.Variant)})
	}
	slices.SortStableFunc(points, func(a, b chart.Point) int {
		return cmp.Or(cmp.Compare(a.X, b.X), cmp.Compare(b.Y, a.Y))
	})
	lowest, highest := points[0].X, points[len(points)-1].X
	if highest == 0 {
		return nil
	}
	markParetoFront(points)

	plot := chart.Plot{
		Title:  fmt.Sprintf("%s: score against %s", task, quantity),
		X:      chart.Axis{Label: quantity + " for each run", Log: needsLogScale(lowest, highest)},
		Y:      chart.Axis{Label: means[0].Metric + " (%)"},
		Series: []chart.Series{{Colour: chart.Blue, Style: chart.Dots, Points: points}},
	}
	caption := "Means over repeats. A circled variant scores higher than every cheaper one. " + caveat
	return []figure{newFigure(FileName(task)+"-"+quantity, plot.Title, caption, plot)}
}

// markParetoFront takes points in order of cost, and marks each that is higher than all before it.
func markParetoFront(points []chart.Point) {
	var front []*chart.Point
	for i := range points {
		if len(front) == 0 || points[i].Y > front[len(front)-1].Y {
			points[i].Circled = true
			front = append(front, &points[i])
		}
	}
	for _, p := range firstN(front, maxNamedPoints) {
		p.Footnote = p.Tooltip
	}
}
