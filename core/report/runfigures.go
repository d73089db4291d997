package report

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"

	"github.com/langkern/langkern/core/eval"
	"github.com/langkern/langkern/core/machine"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/report/internal/chart"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/trace"
)

const (
	// mostChains are drawn, each at no more than mostSteps of its steps.
	mostChains, mostSteps = 8, 200
	// notedSpikes is how many sentences of each side Fig. 1 spells out.
	notedSpikes = 4
	tipLength   = 120
)

// record is what a finished run's folder holds.
type record struct {
	result.Run
	labels      []string
	trace       []trace.Proposal
	support     []trace.Support
	predictions []trace.Prediction
	// saved is nil for a run that has no figures.json.
	saved *result.Figures
}

func readRecord(f result.Folder, r result.Run) (*record, error) {
	f = f.In(r.Dir)
	proposals, err := result.ReadTable[trace.Proposal](f, result.TraceFile)
	support, unread := result.ReadTable[trace.Support](f, result.SupportFile)
	predictions, other := result.ReadTable[trace.Prediction](f, result.PredictionsFile)
	saved, absent := result.Read[result.Figures](f, result.FiguresFile)
	if errors.Is(absent, fs.ErrNotExist) {
		absent = nil
	}
	return &record{r, support.Labels, proposals.Rows, support.Rows, predictions.Rows, saved}, errors.Join(err, unread, other, absent)
}

func (r *record) figures() (out []figure) {
	if r.saved != nil && len(r.saved.Plane.Points) > 0 {
		out = append(out, r.spikes(r.saved.Plane), r.plane(r.saved.Plane))
	}
	if r.saved != nil && len(r.saved.Curve) > 1 {
		out = append(out, r.learning())
	}
	if len(r.trace) > 0 {
		out = append(out, r.reasons(), r.acceptance(),
			r.byStep("c", "C", "The C in force after each step. C = C₀/n falls as examples join, and C₀ is chosen again when the chains meet.", func(p trace.Proposal) float64 { return p.C }),
			r.byStep("entropy", "entropy of α (nats)", "The entropy of α/‖α‖₁ in each chain's fit.", func(p trace.Proposal) float64 { return p.Entropy }),
			r.byStep("support-count", "support vectors", "The support vectors of each chain's fit.", func(p trace.Proposal) float64 { return float64(p.NSupport) }))
	}
	if r.saved != nil && len(r.saved.Agreement) > 1 {
		out = append(out, r.agreement())
	}
	if len(r.predictions) > 0 {
		out = append(out, r.confusion())
	}
	return out
}

func (r *record) label(i int) string {
	if i < 0 || i >= len(r.labels) {
		return "the rest"
	}
	return r.labels[i]
}

func joined(first string, second *string) string {
	if second == nil {
		return first
	}
	return first + " → " + *second
}

// sides returns a series for each side of the plane's problem, and the index of a point's.
func (r *record) sides(p machine.Plane, style chart.Style) ([]chart.Series, func(machine.PlanePoint) int) {
	if eval.TypeOf(r.Metric) != plugin.Classification {
		return []chart.Series{{Colour: chart.Colour(0), Style: style}}, func(machine.PlanePoint) int { return 0 }
	}
	return []chart.Series{{Name: r.label(p.Plus), Colour: chart.Colour(0), Style: style}, {Name: r.label(p.Minus), Colour: chart.Colour(1), Style: style}},
		func(point machine.PlanePoint) int { return map[bool]int{true: 0, false: 1}[point.Label == p.Plus] }
}

func (r *record) problem(p machine.Plane) (words string) {
	if len(r.labels) > 2 && eval.TypeOf(r.Metric) == plugin.Classification {
		words = fmt.Sprintf(" The problem is %s against %s, which has the most support vectors.", r.label(p.Plus), r.label(p.Minus))
	}
	if len(p.Points) < p.Of {
		words += fmt.Sprintf(" It shows %d of %d examples.", len(p.Points), p.Of)
	}
	return words
}

func (r *record) spikes(p machine.Plane) figure {
	const title = "Support vectors and their weights (Fig. 1)"
	series, side := r.sides(p, chart.Spikes)
	// Many share the bound on α. Among those, the farthest from the boundary are the most typical.
	heaviest := slices.SortedStableFunc(slices.Values(p.Points), func(a, b machine.PlanePoint) int {
		toward := func(point machine.PlanePoint) float32 { return float32(1-2*side(point)) * point.X }
		return cmp.Or(cmp.Compare(b.Alpha, a.Alpha), cmp.Compare(toward(b), toward(a)))
	})
	for _, point := range heaviest {
		s, sentence := &series[side(point)], joined(point.Text, trace.OrNull(point.Text2))
		spike := chart.Point{X: float64(point.Y), Y: float64(1-2*side(point)) * float64(point.Alpha), Tip: chart.Cut(sentence, tipLength)}
		if len(s.Points) < notedSpikes {
			spike.Note = sentence
		}
		if point.Alpha > 0 {
			s.Points = append(s.Points, spike)
		}
	}
	plot := chart.Plot{Title: title, X: chart.Axis{Label: "position along the boundary"}, Y: chart.Axis{Label: "α, signed by class", Zero: true}, Series: series}
	return drawn("support-vectors", title, "Each spike is a sentence, with height α, at its height in Fig. 2."+r.problem(p), plot.SVG())
}

func (r *record) plane(p machine.Plane) figure {
	const title = "The examples and the margin (Fig. 2)"
	series, side := r.sides(p, chart.Dots)
	for _, point := range p.Points {
		s := &series[side(point)]
		s.Points = append(s.Points, chart.Point{X: float64(point.X), Y: float64(point.Y), Ringed: point.Alpha > 0, Tip: chart.Cut(joined(point.Text, trace.OrNull(point.Text2)), tipLength)})
	}
	plot := chart.Plot{Title: title, X: chart.Axis{Label: "f(x)"}, Y: chart.Axis{Label: "position along the boundary"}, Series: series}
	switch eval.TypeOf(r.Metric) {
	case plugin.Classification:
		plot.Rules = []chart.Rule{{X: -1, Name: "f = −1", Dashed: true}, {Name: "0"}, {X: 1, Name: "+1", Dashed: true}}
	case plugin.OneClass:
		plot.Rules = []chart.Rule{{Name: "f = 0"}}
	}
	return drawn("plane", title, "Support vectors are circled. The plane lies in the kernel's feature space: across is f(x) itself, so the contours are exact and straight; "+
		"up is the first kernel principal component that is uncorrelated with f."+r.problem(p), plot.SVG())
}

func (r *record) learning() figure {
	const title = "Learning curve"
	curve := chart.Series{Colour: chart.Colour(0), Style: chart.Marked}
	for _, p := range r.saved.Curve {
		curve.Points = append(curve.Points, chart.Point{X: float64(p.Steps), Y: 100 * p.Score, Tip: fmt.Sprintf("%.1f%% from %d examples", 100*p.Score, p.Examples)})
	}
	plot := chart.Plot{Title: title, X: chart.Axis{Label: "steps of each chain", Whole: true}, Y: chart.Axis{Label: r.Metric + " (%)"}, Series: []chart.Series{curve}}
	return drawn("learning-curve", title, "From the seeds alone to the final classifier. Between them, the chains' examples so far are refitted with the final C₀, after the run.", plot.SVG())
}

func (r *record) reasons() figure {
	const title = "What became of the proposals"
	counts, accepted := map[string]int{}, map[string]bool{}
	for _, p := range r.trace {
		counts[p.Reason]++
		accepted[p.Reason] = p.Accepted
	}
	rows := chart.Rows{Title: title, X: chart.Axis{Label: "proposals", Zero: true, Whole: true}}
	for _, reason := range slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) }) {
		colour := map[bool]string{true: chart.Colour(2), false: chart.Grey}[accepted[reason]]
		rows.Rows = append(rows.Rows, chart.Row{Name: reason, Colour: colour, Value: float64(counts[reason]), Text: strconv.Itoa(counts[reason])})
	}
	return drawn("reasons", title, fmt.Sprintf("The reasons in the trace. Green ones accept: %d of %d.", r.Accepted, r.Proposals), rows.SVG())
}

func (r *record) acceptance() figure {
	const title, bins = "Acceptance rate", 20
	steps := r.trace[len(r.trace)-1].Step + 1
	span := max(2, (steps+bins-1)/bins)
	rate := chart.Series{Colour: chart.Colour(2), Style: chart.Marked}
	var accepted, all float64
	for i, p := range r.trace {
		if all++; p.Accepted {
			accepted++
		}
		if i+1 == len(r.trace) || r.trace[i+1].Step/span != p.Step/span {
			rate.Points = append(rate.Points, chart.Point{X: float64(p.Step + 1), Y: 100 * accepted / all, Tip: fmt.Sprintf("%.0f of %.0f", accepted, all)})
			accepted, all = 0, 0
		}
	}
	plot := chart.Plot{Title: title, X: chart.Axis{Label: "step", Whole: true}, Y: chart.Axis{Label: "accepted (%)", Zero: true}, Series: []chart.Series{rate}}
	return drawn("acceptance", title, fmt.Sprintf("The share of all chains' proposals that were accepted, in each %d steps.", span), plot.SVG())
}

func (r *record) byStep(name, label, caption string, value func(trace.Proposal) float64) figure {
	title, last := "By step: "+label, r.trace[len(r.trace)-1].Step
	plot := chart.Plot{Title: title, X: chart.Axis{Label: "step", Whole: true}, Y: chart.Axis{Label: label, Log: name == "c", Whole: name == "support-count"}}
	for i, p := range r.trace {
		settled := i+1 == len(r.trace) || r.trace[i+1].Attempt == 0
		if p.Chain < 0 || p.Chain >= mostChains || !settled || (p.Step%max(1, 1+last/mostSteps) != 0 && p.Step != last) {
			continue
		}
		for n := len(plot.Series); n <= int(p.Chain); n++ {
			plot.Series = append(plot.Series, chart.Series{Name: fmt.Sprint("chain ", n), Colour: chart.Colour(n)})
		}
		plot.Series[p.Chain].Points = append(plot.Series[p.Chain].Points, chart.Point{X: float64(p.Step + 1), Y: value(p)})
	}
	return drawn(name, title, caption, plot.SVG())
}

func (r *record) agreement() figure {
	const title, most = "Agreement between chains", 32
	grid := chart.Grid{Title: title, Down: "chain", Across: "chain"}
	shown := min(len(r.saved.Agreement), most)
	for a, row := range r.saved.Agreement[:shown] {
		grid.Names = append(grid.Names, strconv.Itoa(a))
		for b, share := range row[:min(len(row), shown)] {
			cell := chart.Cell{Row: a, Column: b, Shade: max(0, 2*share-1), Text: fmt.Sprintf("%.0f", 100*share), Tip: fmt.Sprintf("chains %d and %d: %.1f%%", a, b, 100*share)}
			if a != b {
				grid.Cells = append(grid.Cells, cell)
			}
		}
	}
	caption := "The percentage of evaluation rows to which two chains' own fits give the same label."
	if len(r.ChainScores) > 0 {
		caption += fmt.Sprintf(" They score from %.1f to %.1f.", 100*slices.Min(r.ChainScores), 100*slices.Max(r.ChainScores))
	}
	return drawn("agreement", title, caption, grid.SVG())
}

func (r *record) confusion() figure {
	const title = "Confusion matrix"
	grid := chart.Grid{Title: title, Down: "true", Across: "predicted", Names: slices.Clone(r.labels)}
	index := func(label string) int {
		if !slices.Contains(grid.Names, label) {
			grid.Names = append(grid.Names, label) // what lies outside a one-class task's label
		}
		return slices.Index(grid.Names, label)
	}
	counts, totals := map[[2]int]int{}, map[int]int{}
	for _, p := range r.predictions {
		counts[[2]int{index(p.Gold), index(p.Label)}]++
		totals[index(p.Gold)]++
	}
	for _, at := range slices.SortedFunc(maps.Keys(counts), func(a, b [2]int) int { return slices.Compare(a[:], b[:]) }) {
		grid.Cells = append(grid.Cells, chart.Cell{
			Row: at[0], Column: at[1], Shade: float64(counts[at]) / float64(totals[at[0]]), Text: strconv.Itoa(counts[at]),
			Tip: fmt.Sprintf("%d rows of %s taken for %s", counts[at], grid.Names[at[0]], grid.Names[at[1]]),
		})
	}
	return drawn("confusion", title, "Evaluation rows, shaded by their share of each true label.", grid.SVG())
}

// sentences lists the support vectors, heaviest first.
func (r *record) sentences() Table {
	t := Table{Name: "support", Title: "Support sentences", Header: []string{"label", "alpha", "margin", "source", "text", "text2"}}
	for _, s := range r.support {
		t.Rows = append(t.Rows, []Cell{text(s.Label), number("%.3g", &s.Alpha), number("%.2f", &s.Margin), text(s.Source), text(s.Text), text(*cmp.Or(s.Text2, new("")))})
	}
	return t
}
