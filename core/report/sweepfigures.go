package report

import (
	"cmp"
	"fmt"
	"html/template"
	"regexp"
	"slices"

	"github.com/langkern/langkern/core/report/internal/chart"
	"github.com/langkern/langkern/core/result"
)

const (
	// A sweep's figures show at most so many tasks, variants of one, and curves side by side.
	mostTasks, mostRows, mostCurves = 20, 40, 8
)

// figure is a drawing with the words that go with it.
type figure struct {
	// Name is that of its file.
	Name, Title, Caption string
	SVG                  template.HTML
}

// drawn trusts its SVG, in which package chart has escaped all text.
func drawn(name, title, caption, svg string) figure {
	return figure{name, title, caption, template.HTML(svg)}
}

var unsafeInName = regexp.MustCompile(`[^\pL\pN_-]+`)

// FileName returns text as the name of a file.
func FileName(text string) string {
	return fmt.Sprintf("%.60s", unsafeInName.ReplaceAllString(text, "-"))
}

func (s *study) figures() (out []figure) {
	for _, task := range s.tasks[:min(len(s.tasks), mostTasks)] {
		var means []*result.Mean
		for _, m := range s.means {
			if m != nil && m.Task == task {
				means = append(means, m)
			}
		}
		if len(means) > 1 {
			out = append(out, s.intervals(task, means))
			for _, key := range s.Keys {
				out = append(out, s.curves(task, key, means)...)
			}
		}
	}
	taken := map[string]int{}
	for i, f := range out {
		if taken[f.Name]++; taken[f.Name] > 1 {
			out[i].Name += fmt.Sprint("-", taken[f.Name])
		}
	}
	return out
}

func percentage(fraction *float64) *float64 {
	if fraction == nil {
		return nil
	}
	return new(100 * *fraction)
}

func (s *study) intervals(task string, means []*result.Mean) figure {
	caption := "Mean scores with 95% intervals over the rows. Green is better than its baseline, and orange worse, by the adjusted paired test."
	if len(means) > mostRows {
		caption += fmt.Sprintf(" These are the best %d of %d.", mostRows, len(means))
		means = slices.SortedStableFunc(slices.Values(means), func(a, b *result.Mean) int { return cmp.Compare(b.Score.Value, a.Score.Value) })[:mostRows]
	}
	rows := chart.Rows{Title: task, X: chart.Axis{Label: means[0].Metric + " (%)"}, Beside: "seeds only"}
	lowest := means[0].Score.Low
	for _, m := range means {
		colour := chart.Colour(0)
		if c := s.versus[m.Variant]; c != nil && c.Significant {
			colour = chart.Colour(map[bool]int{true: 2, false: 1}[c.Difference.Value > 0])
		}
		lowest, rows.Rows = min(lowest, m.Score.Low), append(rows.Rows, chart.Row{
			Name: cmp.Or(s.Variants[m.Variant].Name, "as written"), Colour: colour, Value: 100 * m.Score.Value, Low: 100 * m.Score.Low, High: 100 * m.Score.High,
			Text: fmt.Sprintf("%.1f", 100*m.Score.Value), Beside: percentage(m.Baselines.SeedsOnly),
		})
	}
	// Far below the rest, it would only squeeze them together.
	if constant := means[0].Baselines.Constant; constant != nil && *constant > lowest-0.1 {
		rows.Rules = []chart.Rule{{X: 100 * *constant, Name: "constant answer"}}
	}
	return drawn(FileName(task), task, caption, rows.SVG())
}

// curves draws a task's results against a swept number: one curve for each combination of the other keys.
func (s *study) curves(task, key string, means []*result.Mean) (out []figure) {
	others := slices.DeleteFunc(slices.Clone(s.Keys), func(other string) bool { return other == key })
	var names []string
	var values []float64
	groups := map[string]map[float64][]*result.Mean{}
	add := func(name string, x float64, m *result.Mean) {
		if groups[name] == nil {
			names, groups[name] = append(names, name), map[float64][]*result.Mean{}
		}
		groups[name][x] = append(groups[name][x], m)
	}
	for _, m := range means {
		if x, ok := asNumber(m.Params[key]); ok {
			add(m.Params.Name(others), x, m)
			values = append(values, x)
		}
	}
	caption := ""
	if len(names) > mostCurves || len(names) == len(values) {
		caption, names, groups = " Each point is the mean over the other swept keys.", nil, map[string]map[float64][]*result.Mean{}
		for _, m := range means {
			if x, ok := asNumber(m.Params[key]); ok {
				add("", x, m)
			}
		}
	}
	if values = slices.Compact(slices.Sorted(slices.Values(values))); len(values) < 2 {
		return nil
	}

	x := chart.Axis{Label: key, Log: values[0] > 0 && values[len(values)-1] >= 30*values[0], Whole: !slices.ContainsFunc(values, func(v float64) bool { return v != float64(int(v)) })}
	for _, quantity := range []struct{ name, label string }{{"score", means[0].Metric + " (%)"}, {"support_vectors", "support vectors"}, {"entropy", "entropy of α (nats)"}} {
		title := fmt.Sprintf("%s: %s against %s", task, quantity.label, key)
		plot := chart.Plot{Title: title, X: x, Y: chart.Axis{Label: quantity.label}}
		for i, name := range names {
			plot.Series = append(plot.Series, chart.Series{Name: name, Colour: chart.Colour(i), Style: chart.Marked, Points: s.curve(values, groups[name], quantity.name)})
		}
		said := caption
		if quantity.name == "score" && len(names) == 1 {
			plot.Series[0].Name = cmp.Or(names[0], "langkern")
			plot.Series = append(plot.Series, chart.Series{Name: "seeds only", Colour: chart.Grey, Style: chart.Dashed, Points: s.curve(values, groups[names[0]], "seeds_only")})
		}
		if quantity.name == "score" && caption == "" {
			said = " Bars are 95% intervals over the rows."
		}
		out = append(out, drawn(FileName(task)+"-"+FileName(key)+"-"+quantity.name, title, "Means over repeats."+said, plot.SVG()))
	}
	return out
}

func (s *study) curve(values []float64, at map[float64][]*result.Mean, quantity string) (out []chart.Point) {
	for _, x := range values {
		var runs []result.Run
		for _, m := range at[x] {
			runs = append(runs, s.finished[m.Variant]...)
		}
		y := result.Average(runs, quantity)
		if quantity == "score" || quantity == "seeds_only" {
			y = percentage(y)
		}
		if y == nil {
			continue
		}
		p := chart.Point{X: x, Y: *y, Tip: fmt.Sprintf("%g: %.4g", x, *y)}
		if quantity == "score" && len(at[x]) == 1 {
			p.Low, p.High = 100*at[x][0].Score.Low, 100*at[x][0].Score.High
		}
		out = append(out, p)
	}
	return out
}
