package runner

// This file refuses a run that would not fit in memory.

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/machine"
	"github.com/langkern/langkern/core/spec"
	"github.com/langkern/langkern/core/svg"
)

const (
	// usualWidth stands in for the width of an embedder that tells it only once it is loaded.
	usualWidth = 768
	// usualRank stands in for the number of features of a kernel that has no option rank.
	usualRank = 1024
	// keptShare is how many proposals a rule that can reject is taken to keep. It is at the high end of
	// the reference results, since a run that outgrows its memory fails late.
	keptShare = 0.85
)

// checkMemory checks a run before its models are loaded.
func (p *Plan) checkMemory() error {
	seeds := p.Spec.Seeds
	count := (float64(seeds.PerClass) + float64(seeds.FewShot)) * float64(len(p.task.Labels))
	for _, texts := range seeds.Texts {
		count += float64(len(texts))
	}
	return p.checkWorkload(p.workload(count, expectedWidth(p.Spec)))
}

// checkWorkload returns an error that names the keys to lower, if a run would not fit.
func (p *Plan) checkWorkload(w machine.Workload) error {
	err := w.Check()
	if err == nil {
		return nil
	}
	key := "seeds"
	if w.Proposals > w.Seeds {
		key = "chain"
	}
	return p.document.Errorf(key, "%v; lower %s", err, keysToLower(w))
}

// keysToLower names the keys that the largest part of a run's memory grows with.
func keysToLower(w machine.Workload) string {
	keys := []string{fmt.Sprintf("seeds.per_class or seeds.few_shot (%.0f seeds)", w.Seeds)}
	if w.Proposals > w.Seeds {
		keys[0] = fmt.Sprintf("chain.steps or chain.count (%.0f proposals)", w.Proposals)
	}
	m := w.Memory()
	switch max(m.Gram, m.Features, m.Problems, m.Chains) {
	case m.Gram:
		if w.ExactKernels > 1 {
			keys = append(keys, fmt.Sprintf("the values under %s (%d kernels)", spec.GridKey, w.ExactKernels))
		}
	case m.Features:
		keys = append(keys, fmt.Sprintf("the embedders' dimensions (%d features)", w.Width))
		if len(w.Ranks) > 0 {
			keys = append(keys, "kernel.rank or solver.landmarks")
		}
	case m.Problems:
		keys = append(keys, fmt.Sprintf("the number of task.labels (%d)", w.Classes))
		if len(w.Search.C0) > 1 {
			keys = append(keys, fmt.Sprintf("the values under search.c0 (%d)", len(w.Search.C0)))
		}
		fallthrough
	case m.Chains:
		if w.Chains > 1 && w.Proposals <= w.Seeds {
			keys = append(keys, fmt.Sprintf("chain.count (%d)", w.Chains))
		}
	}
	return strings.Join(keys, ", or ")
}

// workload describes the plan's run, from so many seeds with so many features.
func (p *Plan) workload(seeds float64, width int) machine.Workload {
	w := p.fitWorkload(seeds, width)
	if chain := p.Spec.Chain; chain.Runs() {
		w.Chains = chain.Count
		w.SideBySide = svg.SideBySide(chain.Count)
		w.ChainsSearch = chain.Steps > chain.Refresh || chain.Combine == svg.CombineAverage
		w.Proposals = float64(chain.Count) * float64(chain.Steps)
		w.Kept = w.Proposals
		if chain.Accept != svg.AcceptAll {
			w.Kept *= keptShare
		}
	}
	return w
}

// fitWorkload describes one fit of the plan's kernels and solver, with no chains.
func (p *Plan) fitWorkload(seeds float64, width int) machine.Workload {
	w := machine.Workload{Settings: p.Spec.Settings(), Seeds: seeds, Width: width, ExactKernels: p.exact}
	w.Nested = p.Spec.Kernel.Options["kernel"] != nil || p.Spec.Kernel.Options["kernels"] != nil

	// No trait says how much memory a solver takes, so an outside one is taken to be like svr.
	solver := p.Spec.Solver.Component
	w.Sparse = solver.Plugin == "svm"
	w.Variance = solver.Plugin == "gp"
	w.Factorises = solver.Plugin == "ridge" || solver.Plugin == "gp" || solver.Plugin == "falkon"
	// The plan knows how many of its kernels are exact, and not which. Those with a rank are not.
	kernels := slices.Clone(p.kernels)
	slices.SortStableFunc(kernels, func(a, b spec.KernelChoice) int {
		return intOption(a.Component, "rank", 0) - intOption(b.Component, "rank", 0)
	})
	for _, kernel := range kernels[p.exact:] {
		rank := intOption(solver, "landmarks", intOption(kernel.Component, "rank", usualRank))
		if kernel.Plugin != "fourier" || solver.Plugin == "falkon" {
			rank = int(min(float64(rank), seeds)) // Landmarks are drawn from the seeds.
		}
		w.Ranks = append(w.Ranks, rank)
	}
	return w
}

// expectedWidth is the number of features, as far as the spec tells.
func expectedWidth(s spec.Spec) (width int) {
	for _, f := range s.Features {
		switch own := intOption(f.Embedder, "dimensions", usualWidth); f.Pair {
		case machine.PairCosine:
			width++
		case machine.PairConcat:
			width += 2 * own
		default:
			width += own
		}
	}
	return width
}

// intOption returns a component's option if it is a positive whole number, and else the fallback.
func intOption(c spec.Component, name string, fallback int) int {
	number, _ := c.Options[name].(json.Number)
	if n, err := number.Int64(); err == nil && n > 0 {
		return int(n)
	}
	return fallback
}
