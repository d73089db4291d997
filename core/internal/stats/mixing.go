package stats

// This file has the usual diagnostics of Markov chains, as Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021)
// define them. Both take draws[chain][step], with the same number of draws in every chain.

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// fewestDraws leaves each half of a chain enough draws to have a variance.
const fewestDraws = 4

// RHat returns the rank-normalised split R-hat. It is near 1 if the halves of all chains have the same location and
// the same spread, and larger if they do not. It is NaN for a single chain, or if the draws are too few or all equal.
// It is infinite if the halves differ, and yet none of them ever moves.
func RHat(draws [][]float64) float64 {
	if len(draws) < 2 || len(draws[0]) < fewestDraws {
		return math.NaN()
	}
	halves := splitInHalves(draws)
	location := scaleReduction(normalScores(halves))
	spread := scaleReduction(normalScores(distancesFromMedian(halves)))
	// The spread is NaN if all draws are equally far from the median, and max would then return NaN.
	if spread > location {
		return spread
	}
	return location
}

// EffectiveSampleSize returns the bulk effective sample size: how many independent draws would estimate the mean as
// well as these do. It is NaN if the draws are too few or all equal.
func EffectiveSampleSize(draws [][]float64) float64 {
	if len(draws) == 0 || len(draws[0]) < fewestDraws || isConstant(slices.Concat(draws...)) {
		return math.NaN()
	}
	halves := normalScores(splitInHalves(draws))
	total := float64(len(halves) * len(halves[0]))
	// The lower bound keeps the estimate stable when successive draws are anticorrelated.
	return total / max(autocorrelationTime(autocorrelations(halves)), 1/math.Log10(total))
}

// splitInHalves treats each half of a chain as a chain, so that a drift shows as a disagreement. It leaves out the
// middle draw of an odd number.
func splitInHalves(draws [][]float64) [][]float64 {
	var halves [][]float64
	for _, chain := range draws {
		half := len(chain) / 2
		halves = append(halves, chain[:half], chain[len(chain)-half:])
	}
	return halves
}

// normalScores replaces each draw with the normal quantile of its rank among all draws.
func normalScores(draws [][]float64) [][]float64 {
	all := slices.Concat(draws...)
	scores := newOrdering(all).ranks(slices.Repeat([]float64{1}, len(all)))
	for i, midrank := range scores {
		rank := midrank + 0.5 // This counts from 1.
		scores[i] = distuv.UnitNormal.Quantile((rank - 3.0/8) / (float64(len(all)) + 1.0/4))
	}
	return slices.Collect(slices.Chunk(scores, len(draws[0])))
}

// distancesFromMedian takes an even number of draws in all.
func distancesFromMedian(draws [][]float64) [][]float64 {
	all := slices.Concat(draws...)
	sorted := slices.Sorted(slices.Values(all))
	median := (sorted[len(all)/2-1] + sorted[len(all)/2]) / 2
	for i, draw := range all {
		all[i] = math.Abs(draw - median)
	}
	return slices.Collect(slices.Chunk(all, len(draws[0])))
}

// chainVariances returns W, the mean variance within a chain, and var⁺, which adds the variance between chains.
func chainVariances(draws [][]float64) (within, total float64) {
	var means []float64
	for _, chain := range draws {
		mean, variance := stat.MeanVariance(chain, nil)
		means = append(means, mean)
		if !isConstant(chain) { // Rounding could otherwise leave a tiny variance.
			within += variance / float64(len(draws))
		}
	}
	n := float64(len(draws[0]))
	return within, within*(n-1)/n + stat.Variance(means, nil)
}

// scaleReduction returns √(var⁺/W).
func scaleReduction(draws [][]float64) float64 {
	if isConstant(slices.Concat(draws...)) {
		return math.NaN()
	}
	within, total := chainVariances(draws)
	return math.Sqrt(total / within)
}

// autocorrelations returns ρₜ = 1 − (W − the chains' mean autocovariance at lag t) / var⁺, for each lag.
func autocorrelations(draws [][]float64) []float64 {
	within, total := chainVariances(draws)
	rho := slices.Repeat([]float64{1 - within/total}, len(draws[0]))
	for _, chain := range draws {
		floats.AddScaled(rho, 1/(total*float64(len(draws))), autocovariances(chain))
	}
	rho[0] = 1
	return rho
}

// autocovariances uses the Fourier transform, since a chain may have 100,000 steps. The padding keeps the chain's end
// from wrapping around to its start.
func autocovariances(chain []float64) []float64 {
	n := len(chain)
	size := 2
	for size < 2*n {
		size *= 2
	}
	padded := make([]float64, size)
	copy(padded, chain)
	floats.AddConst(-stat.Mean(chain, nil), padded[:n])

	transform := fourier.NewFFT(size)
	power := transform.Coefficients(nil, padded)
	for i, c := range power {
		power[i] = complex(real(c)*real(c)+imag(c)*imag(c), 0)
	}
	covariances := transform.Sequence(nil, power)[:n]
	floats.Scale(1/float64(size*n), covariances)
	return covariances
}

// autocorrelationTime returns τ = −1 + 2 Σ ρₜ. The later ρₜ are mostly noise, so it follows Geyer's rule. It adds
// them in pairs, stops at the first pair that is not positive, and lets no pair exceed the one before.
func autocorrelationTime(rho []float64) float64 {
	tau := -1.0
	smallest := math.Inf(1)
	t := 0
	for ; t+4 < len(rho) && rho[t]+rho[t+1] > 0; t += 2 {
		smallest = min(smallest, rho[t]+rho[t+1])
		tau += 2 * smallest
	}
	// The first term that was left out counts once, which lowers the estimate's variance.
	if rho[t] > 0 || rho[t]+rho[t+1] >= 0 {
		tau += rho[t]
	}
	return tau
}
