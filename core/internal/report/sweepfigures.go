package report

// This file draws the figures that compare variants.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/langkern/langkern/core/internal/report/internal/chart"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/store"
)

const (
	// Only the first maxTasks tasks get figures.
	maxTasks = 20
	// One figure shows at most maxVariants intervals, or maxCurves curves.
	maxVariants = 40
	maxCurves   = 8
)

// figures returns all the sweep's figures, with the one that says most first.
func (v *view) figures() []figure {
	var figures []figure
	if len(v.Effects) > 0 {
		figures = append(figures, v.effectsFigure())
	}
	if len(v.Means) > 0 && len(v.Variants) == len(v.tasks) {
		figures = append(figures, v.baselinesFigure())
	}
	for _, task := range firstN(v.tasks, maxTasks) {
		figures = append(figures, v.taskFigures(task)...)
	}
	numberDuplicateNames(figures)
	return figures
}

// taskFigures returns nil unless the task has several scored variants.
func (v *view) taskFigures(task string) []figure {
	var means []*store.Mean
	for _, m := range v.means {
		if m != nil && m.Task == task {
			means = append(means, m)
		}
	}
	if len(means) < 2 {
		return nil
	}
	figures := append([]figure{v.intervalsFigure(task, means)}, v.costFigures(task, means)...)
	for _, key := range v.Keys {
		figures = append(figures, v.curveFigures(task, key, means)...)
	}
	return figures
}

// baselinesFigure is for a sweep with one variant for each task.
func (v *view) baselinesFigure() figure {
	const title = "Scores"
	rows := chart.Rows{Title: title, X: chart.Axis{Label: "score (%)"}, ReferenceName: "seeds only"}
	for _, m := range firstN(v.Means, maxVariants) {
		rows.Rows = append(rows.Rows, scoreRow(m.Task+", "+m.Metric, chart.Blue, &m))
	}
	if constant := v.Means[0].Baselines.Constant; constant != nil && len(v.Means) == 1 {
		rows.Rules = []chart.Rule{{X: *toPercent(constant), Name: "constant answer"}}
	}
	return newFigure("scores", title, "Mean scores with 95% intervals over the rows.", rows)
}

func scoreRow(name, colour string, m *store.Mean) chart.Row {
	return chart.Row{
		Name:      name,
		Colour:    colour,
		Value:     100 * m.Score.Value,
		Low:       100 * m.Score.Low,
		High:      100 * m.Score.High,
		Text:      scoreCell(&m.Score.Value).Text,
		Reference: toPercent(m.Baselines.SeedsOnly),
	}
}

// numberDuplicateNames adds "-2", "-3" and so on, since two tasks or keys may give the same file name.
func numberDuplicateNames(figures []figure) {
	seen := map[string]int{}
	for i, f := range figures {
		seen[f.Name]++
		if n := seen[f.Name]; n > 1 {
			figures[i].Name += fmt.Sprint("-", n)
		}
	}
}

// intervalsFigure has a row for each variant, with its mean score and the interval around it.
func (v *view) intervalsFigure(task string, means []*store.Mean) figure {
	caption := "Mean scores with 95% intervals over the rows. " +
		"Green is better than its baseline, and orange worse, by the adjusted paired test."
	if len(means) > maxVariants {
		caption += fmt.Sprintf(" These are the best %d of %d.", maxVariants, len(means))
		bestFirst := func(a, b *store.Mean) int { return cmp.Compare(b.Score.Value, a.Score.Value) }
		means = slices.SortedStableFunc(slices.Values(means), bestFirst)[:maxVariants]
	}

	rows := chart.Rows{Title: task, X: chart.Axis{Label: means[0].Metric + " (%)"}, ReferenceName: "seeds only"}
	lowest := means[0].Score.Low
	for _, m := range means {
		lowest = min(lowest, m.Score.Low)
		colour := chart.Blue
		if c := v.vsBaseline[m.Variant]; c != nil {
			colour = verdictColour(c.Significant, c.Difference.Value)
		}
		rows.Rows = append(rows.Rows, scoreRow(v.variantName(m.Variant), colour, m))
	}
	// If the constant answer is far below the rest, showing it would only squeeze them together.
	if constant := means[0].Baselines.Constant; constant != nil && *constant > lowest-0.1 {
		rows.Rules = []chart.Rule{{X: *toPercent(constant), Name: "constant answer"}}
	}
	return newFigure(FileName(task), task, caption, rows)
}

func verdictColour(significant bool, difference float64) string {
	switch {
	case !significant:
		return chart.Blue
	case difference > 0:
		return chart.Green
	}
	return chart.Orange
}

// curve has the variants behind one line of a figure, by their value of the swept key on its x axis.
type curve struct {
	name  string
	means map[float64][]*store.Mean
}

// curveSet is a task's variants, arranged along one swept key whose values are numbers.
type curveSet struct {
	// xs has the key's values, in ascending order.
	xs []float64
	// curves has one curve for each combination of the other swept keys.
	curves []curve
	// pooled says that there is instead a single curve, since those would be too many, or have one point each.
	pooled bool
}

func (v *view) arrangeAlong(key string, means []*store.Mean) curveSet {
	otherKeys := slices.DeleteFunc(slices.Clone(v.Keys), func(other string) bool { return other == key })
	var set curveSet
	all := curve{means: map[float64][]*store.Mean{}}
	indexOf := map[string]int{}
	for _, m := range means {
		x, isNumber := asNumber(m.Params[key])
		if !isNumber {
			continue
		}
		name := m.Params.Name(otherKeys)
		if _, known := indexOf[name]; !known {
			indexOf[name] = len(set.curves)
			set.curves = append(set.curves, curve{name: name, means: map[float64][]*store.Mean{}})
		}
		own := set.curves[indexOf[name]]
		own.means[x] = append(own.means[x], m)
		all.means[x] = append(all.means[x], m)
		set.xs = append(set.xs, x)
	}

	set.pooled = len(set.curves) > maxCurves || len(set.curves) == len(set.xs)
	if set.pooled {
		set.curves = []curve{all}
	}
	slices.Sort(set.xs)
	set.xs = slices.Compact(set.xs)
	return set
}

// needsLogScale reports whether some values span a factor of 30 or more.
func needsLogScale(lowest, highest float64) bool { return lowest > 0 && highest >= 30*lowest }

func (s curveSet) axis(key string) chart.Axis {
	lowest, highest := s.xs[0], s.xs[len(s.xs)-1]
	hasFraction := func(x float64) bool { return x != float64(int(x)) }
	return chart.Axis{
		Label:    key,
		Log:      needsLogScale(lowest, highest),
		Integers: !slices.ContainsFunc(s.xs, hasFraction),
	}
}

// curveFigures plots a task's score, its number of support vectors and its entropy against a swept key. It returns
// nil unless the key has several values that are numbers.
func (v *view) curveFigures(task, key string, means []*store.Mean) []figure {
	set := v.arrangeAlong(key, means)
	if len(set.xs) < 2 {
		return nil
	}
	quantities := []struct{ name, label string }{
		{spec.Score, means[0].Metric + " (%)"},
		{"support_vectors", "support vectors"},
		{"entropy", "entropy of α (nats)"},
	}

	var figures []figure
	for _, q := range quantities {
		plot := chart.Plot{
			Title:  fmt.Sprintf("%s: %s against %s", task, q.label, key),
			X:      set.axis(key),
			Y:      chart.Axis{Label: q.label},
			Series: v.curveSeries(set, q.name),
		}
		caption := "Means over repeats."
		if set.pooled {
			caption += " Each point is the mean over the other swept keys."
		} else if q.name == spec.Score {
			caption += " Bars are 95% intervals over the rows."
		}
		name := FileName(task) + "-" + FileName(key) + "-" + q.name
		figures = append(figures, newFigure(name, plot.Title, caption, plot))
	}
	return figures
}

func (v *view) curveSeries(set curveSet, quantity string) []chart.Series {
	var series []chart.Series
	for i, c := range set.curves {
		series = append(series, chart.Series{
			Name:   c.name,
			Colour: chart.Colour(i),
			Style:  chart.LineWithDots,
			Points: v.curvePoints(set.xs, c, quantity),
		})
	}
	// A single curve of scores leaves room for that of the seeds alone.
	if quantity == spec.Score && len(series) == 1 {
		series[0].Name = cmp.Or(series[0].Name, "langkern")
		series = append(series, chart.Series{
			Name:   "seeds only",
			Colour: chart.Grey,
			Style:  chart.Dashed,
			Points: v.curvePoints(set.xs, set.curves[0], spec.ReferenceSeedsOnly),
		})
	}
	return series
}

// curvePoints returns a quantity's mean at each x where the curve has one. A score gets an interval if it is that of
// a single variant.
func (v *view) curvePoints(xs []float64, c curve, quantity string) []chart.Point {
	var points []chart.Point
	for _, x := range xs {
		means := c.means[x]
		var runs []store.Run
		for _, m := range means {
			runs = append(runs, v.finished[m.Variant]...)
		}
		y := store.Average(runs, quantity)
		if y == nil {
			continue
		}
		if quantity == spec.Score || quantity == spec.ReferenceSeedsOnly {
			y = toPercent(y)
		}

		p := chart.Point{X: x, Y: *y, Tooltip: fmt.Sprintf("%g: %.4g", x, *y)}
		if quantity == spec.Score && len(means) == 1 {
			p.Low = 100 * means[0].Score.Low
			p.High = 100 * means[0].Score.High
		}
		points = append(points, p)
	}
	return points
}
