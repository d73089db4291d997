package report

// This file draws the figures that come from a run's trace. The trace is sorted by step, then chain, then attempt,
// and is not empty.

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/langkern/langkern/core/internal/report/internal/chart"
	"github.com/langkern/langkern/core/internal/store"
)

// A figure by step shows at most maxChains chains, each at about maxSteps of its steps.
const (
	maxChains = 8
	maxSteps  = 200
)

var stepAxis = chart.Axis{Label: "step", Integers: true}

func (r *runData) lastStep() int64 { return r.trace[len(r.trace)-1].Step }

// reasonsFigure has a bar for each reason for accepting or rejecting a proposal, with the commonest first.
func (r *runData) reasonsFigure() figure {
	const title = "What became of the proposals"
	counts := map[string]int{}
	accepts := map[string]bool{}
	for _, p := range r.trace {
		counts[p.Reason]++
		accepts[p.Reason] = p.Accepted
	}
	reasons := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})

	bars := chart.Rows{Title: title, X: chart.Axis{Label: "proposals", IncludeZero: true, Integers: true}}
	for _, reason := range reasons {
		bar := chart.Row{
			Name:   reason,
			Colour: chart.Grey,
			Value:  float64(counts[reason]),
			Text:   strconv.Itoa(counts[reason]),
		}
		if accepts[reason] {
			bar.Colour = chart.Green
		}
		bars.Rows = append(bars.Rows, bar)
	}
	caption := fmt.Sprintf("The reasons in the trace. Green ones accept: %d of %d.", r.Accepted, r.Proposals)
	return newFigure("reasons", title, caption, bars)
}

func (r *runData) acceptanceFigure() figure {
	const (
		title   = "Acceptance rate"
		maxBins = 20
	)
	steps := r.lastStep() + 1
	stepsPerBin := max(2, (steps+maxBins-1)/maxBins)

	rate := chart.Series{Colour: chart.Green, Style: chart.LineWithDots}
	var accepted, proposed float64
	for i, p := range r.trace {
		proposed++
		if p.Accepted {
			accepted++
		}
		endsBin := i+1 == len(r.trace) || r.trace[i+1].Step/stepsPerBin != p.Step/stepsPerBin
		if !endsBin {
			continue
		}
		rate.Points = append(rate.Points, chart.Point{
			X:       float64(p.Step + 1),
			Y:       100 * accepted / proposed,
			Tooltip: fmt.Sprintf("%.0f of %.0f", accepted, proposed),
		})
		accepted, proposed = 0, 0
	}

	plot := chart.Plot{
		Title:  title,
		X:      stepAxis,
		Y:      chart.Axis{Label: "accepted (%)", IncludeZero: true},
		Series: []chart.Series{rate},
	}
	caption := fmt.Sprintf("The share of all chains' proposals that were accepted, in each %d steps.", stepsPerBin)
	return newFigure("acceptance", title, caption, plot)
}

// stepFigures draws how each chain's fit changed from step to step.
func (r *runData) stepFigures() []figure {
	quantities := []struct {
		name    string
		axis    chart.Axis
		caption string
		value   func(store.TraceRow) float64
	}{{
		name: "c",
		axis: chart.Axis{Label: "C", Log: true},
		caption: "The C in force after each step. " +
			"C = C₀/n falls as examples join, and C₀ is chosen again when the chains meet.",
		value: func(p store.TraceRow) float64 { return p.C },
	}, {
		name:    "entropy",
		axis:    chart.Axis{Label: "entropy of α (nats)"},
		caption: "The entropy of α/‖α‖₁ in each chain's fit.",
		value:   func(p store.TraceRow) float64 { return p.Entropy },
	}, {
		name:    "support-count",
		axis:    chart.Axis{Label: "support vectors", Integers: true},
		caption: "The support vectors of each chain's fit.",
		value:   func(p store.TraceRow) float64 { return float64(p.NSupport) },
	}}

	var figures []figure
	for _, q := range quantities {
		plot := chart.Plot{Title: "By step: " + q.axis.Label, X: stepAxis, Y: q.axis, Series: r.chainSeries(q.value)}
		figures = append(figures, newFigure(q.name, plot.Title, q.caption, plot))
	}
	return figures
}

// chainSeries returns a line for each chain, with a value of the trace after each step.
func (r *runData) chainSeries(value func(store.TraceRow) float64) []chart.Series {
	last := r.lastStep()
	stride := max(1, 1+last/maxSteps)
	var series []chart.Series
	for i, p := range r.trace {
		isLastAttempt := i+1 == len(r.trace) || r.trace[i+1].Attempt == 0
		chainIsShown := 0 <= p.Chain && p.Chain < maxChains
		stepIsShown := p.Step%stride == 0 || p.Step == last
		if !isLastAttempt || !chainIsShown || !stepIsShown {
			continue
		}
		for n := len(series); n <= int(p.Chain); n++ {
			series = append(series, chart.Series{Name: fmt.Sprint("chain ", n), Colour: chart.Colour(n)})
		}
		s := &series[p.Chain]
		s.Points = append(s.Points, chart.Point{X: float64(p.Step + 1), Y: value(p)})
	}
	return series
}
