package report

// This file draws the paper's Figs. 1 and 2 for a run. Both show one of its two-class problems, with the examples
// projected on a plane: X is the decision value f(x), and Y is a position along the boundary.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/core/internal/report/internal/chart"
	"github.com/langkern/langkern/core/internal/stats"
	"github.com/langkern/langkern/internal/contract"
)

const (
	// sentencesPerSide is how many sentences of each class are written out below Fig. 1.
	sentencesPerSide = 4
	maxTooltipLength = 120
)

// weightsFigure draws a spike for each support vector, upwards for one class and downwards for the other.
func (r *runData) weightsFigure() figure {
	const title = "Support vectors and their weights (Fig. 1)"
	// Many points share the bound on α. Among those, the farthest from the boundary are the most typical.
	margin := func(p machine.PlanePoint) float32 { return r.sign(p) * p.X }
	byWeight := slices.SortedStableFunc(slices.Values(r.Plane.Points), func(a, b machine.PlanePoint) int {
		return cmp.Or(cmp.Compare(b.Alpha, a.Alpha), cmp.Compare(margin(b), margin(a)))
	})

	series := r.classSeries(chart.Spikes)
	for _, p := range byWeight {
		if p.Alpha <= 0 {
			continue
		}
		s := &series[r.seriesIndex(p)]
		spike := chart.Point{X: float64(p.Y), Y: float64(r.sign(p) * p.Alpha), Tooltip: tooltip(p)}
		if len(s.Points) < sentencesPerSide {
			spike.Footnote = sentence(p)
		}
		s.Points = append(s.Points, spike)
	}

	plot := chart.Plot{
		Title:  title,
		X:      chart.Axis{Label: "position along the boundary"},
		Y:      chart.Axis{Label: "α, signed by class", IncludeZero: true},
		Series: series,
	}
	caption := "Each spike is a sentence, with height α, at its height in Fig. 2." + r.problemCaption()
	return newFigure("support-vectors", title, caption, plot)
}

// planeFigure draws every example as a dot, with the boundary and the margins.
func (r *runData) planeFigure() figure {
	const title = "The examples and the margin (Fig. 2)"
	series := r.classSeries(chart.Dots)
	for _, p := range r.Plane.Points {
		s := &series[r.seriesIndex(p)]
		dot := chart.Point{X: float64(p.X), Y: float64(p.Y), Circled: p.Alpha > 0, Tooltip: tooltip(p)}
		s.Points = append(s.Points, dot)
	}

	plot := chart.Plot{
		Title:  title,
		X:      chart.Axis{Label: "f(x)"},
		Y:      chart.Axis{Label: "position along the boundary"},
		Series: series,
	}
	switch stats.TypeOf(r.Metric) {
	case contract.Classification:
		plot.Rules = []chart.Rule{
			{X: -1, Name: "f = −1", Dashed: true},
			{X: 0, Name: "0"},
			{X: 1, Name: "+1", Dashed: true},
		}
	case contract.OneClass:
		plot.Rules = []chart.Rule{{X: 0, Name: "f = 0"}}
	}
	caption := "Support vectors are circled. The plane lies in the kernel's feature space: " +
		"across is f(x) itself, so the contours are exact and straight; " +
		"up is the first kernel principal component that is uncorrelated with f." + r.problemCaption()
	return newFigure("plane", title, caption, plot)
}

func (r *runData) isClassification() bool { return stats.TypeOf(r.Metric) == contract.Classification }

// classSeries returns an empty series for the positive class, and one for the negative class. Outside classification
// there is only the first.
func (r *runData) classSeries(style chart.Style) []chart.Series {
	if !r.isClassification() {
		return []chart.Series{{Colour: chart.Blue, Style: style}}
	}
	return []chart.Series{
		{Name: r.className(r.Plane.Plus), Colour: chart.Blue, Style: style},
		{Name: r.className(r.Plane.Minus), Colour: chart.Orange, Style: style},
	}
}

func (r *runData) isNegative(p machine.PlanePoint) bool {
	return r.isClassification() && p.Label != r.Plane.Plus
}

// seriesIndex returns the index of a point's series in classSeries.
func (r *runData) seriesIndex(p machine.PlanePoint) int {
	if r.isNegative(p) {
		return 1
	}
	return 0
}

func (r *runData) sign(p machine.PlanePoint) float32 {
	if r.isNegative(p) {
		return -1
	}
	return 1
}

// className names a side of the problem. In a one-against-the-rest problem, the negative side has the label -1.
func (r *runData) className(label int) string {
	if label < 0 || label >= len(r.labels) {
		return "the rest"
	}
	return r.labels[label]
}

// problemCaption says what the figures leave out. It is empty or begins with a space.
func (r *runData) problemCaption() string {
	var caption string
	p := r.Plane
	if len(r.labels) > 2 && r.isClassification() {
		caption += fmt.Sprintf(" The problem is %s against %s, which has the most support vectors.",
			r.className(p.Plus), r.className(p.Minus))
	}
	if len(p.Points) < p.Total {
		caption += fmt.Sprintf(" It shows %d of %d examples.", len(p.Points), p.Total)
	}
	return caption
}

func sentence(p machine.PlanePoint) string {
	if p.Text2 == "" {
		return p.Text
	}
	return p.Text + " → " + p.Text2
}

func tooltip(p machine.PlanePoint) string { return chart.Truncate(sentence(p), maxTooltipLength) }
