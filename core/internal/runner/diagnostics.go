package runner

// This file measures how a run's chains behaved. It reads no evaluation row, and calls no plugin.

import (
	"math"
	"slices"

	"github.com/langkern/langkern/core/internal/chain"
	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/core/internal/stats"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/contract"
)

// diagnose takes the chains' trace, and all the examples that they ended with.
func diagnose(
	config chain.Config, trainer *chain.Trainer, trace []store.TraceRow, examples []machine.Example,
) *store.Diagnostics {
	d := &store.Diagnostics{Rule: config.Accept, Reasons: map[chain.Reason]int{}}
	for _, row := range trace {
		d.Reasons[chain.Reason(row.Reason)]++
	}
	fits := trainer.ChainFits()
	// Only a sparse solver, such as the SVM, limits α. Ridge regression takes the bounds as its examples' weights.
	if trainer.Sparse() {
		d.AtBound = shareAtBound(fits)
	}

	isSeed := func(e machine.Example) bool { return e.Source != chain.SourceProposal }
	accepted := slices.DeleteFunc(slices.Clone(examples), isSeed)
	if ofAccepted, ofSeeds, ok := stats.DistinctBigrams(textsOf(accepted), textsOf(trainer.Seeds)); ok {
		d.Variety = &ofAccepted
		d.SeedVariety = &ofSeeds
	}
	if len(fits) > 1 && len(accepted) > 0 {
		d.Agreement = new(stats.MeanAgreement(stats.Agreement(labelsByFit(fits, accepted))))
	}

	draws := marginDraws(config, trace, seedFitMargins(trainer))
	d.Draws = len(draws) * len(draws[0])
	d.RHat = ifFinite(stats.RHat(draws))
	d.EffectiveSampleSize = ifFinite(stats.EffectiveSampleSize(draws))
	return d
}

func shareAtBound(fits []*machine.Fit) *float64 {
	var atBound, total int
	for _, fit := range fits {
		own, nonzero := fit.CountAtBound()
		atBound += own
		total += nonzero
	}
	return ifFinite(float64(atBound) / float64(total))
}

func textsOf(examples []machine.Example) []string {
	var texts []string
	for _, e := range examples {
		texts = append(texts, e.Text, e.Text2)
	}
	return texts
}

func labelsByFit(fits []*machine.Fit, examples []machine.Example) [][]int {
	labels := make([][]int, len(fits))
	for k, fit := range fits {
		for _, e := range examples {
			labels[k] = append(labels[k], fit.Predict(e.Point).Label)
		}
	}
	return labels
}

// seedFitMargins measures every chain's examples with the same fit, since the chains' own fits change as they go.
func seedFitMargins(trainer *chain.Trainer) map[contract.Item]float64 {
	margins := map[contract.Item]float64{}
	for _, fit := range trainer.ChainFits() {
		for _, e := range fit.Examples {
			if _, known := margins[e.Item]; !known {
				margins[e.Item] = trainer.SeedFit().Margin(e)
			}
		}
	}
	return margins
}

// marginDraws returns the margin of each chain's current point, step by step. If a chain uses several current points
// in turn, a draw is the mean of one turn of them all.
func marginDraws(config chain.Config, trace []store.TraceRow, margins map[contract.Item]float64) [][]float64 {
	points := config.CurrentPoints()
	turns := config.Steps / points
	draws := make([][]float64, config.Count)
	for i := range draws {
		draws[i] = make([]float64, turns)
	}
	for _, row := range trace {
		if turn := int(row.Step) / points; row.Attempt == 0 && turn < turns {
			parent := contract.Item{Text: row.Parent, Text2: store.OrEmpty(row.Parent2)}
			draws[row.Chain][turn] += margins[parent] / float64(points)
		}
	}
	return draws
}

// ifFinite returns nil for a number that JSON cannot hold.
func ifFinite(x float64) *float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return nil
	}
	return &x
}
