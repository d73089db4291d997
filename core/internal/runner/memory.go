package runner

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/internal/chain"
	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/core/internal/spec"
)

const (
	// usualWidth stands in for the width of an embedder that tells it only once it is loaded.
	usualWidth = 768
	// usualRank stands in for the number of features of a kernel that has no option called rank.
	usualRank = 1024
	// keptShare is the share of proposals that a rule is assumed to keep, if it can reject any. It is at the high end
	// of the reference results, because a run that outgrows its memory fails late.
	keptShare = 0.85
)

// memoryCheck refuses a run that would not fit in memory. It describes the run as a [machine.Workload], which knows
// what each part takes.
type memoryCheck struct {
	spec     spec.Spec
	document *spec.Document
	resolved resolved
	// rows counts the user's rows that are learned from. It is 0 until they have been read.
	rows float64
}

func (p *Plan) memory() memoryCheck {
	return memoryCheck{spec: p.Spec, document: p.document, resolved: p.resolved, rows: float64(len(p.rows))}
}

// checkSpec checks a run before its models are loaded, as far as the spec tells its size.
func (m memoryCheck) checkSpec() error {
	return m.check(mostSeeds(m.spec), expectedWidth(m.spec))
}

// check checks a run that has so many seeds with so many features. Its error names the keys to lower.
func (m memoryCheck) check(seeds float64, width int) error {
	w := m.withChains(m.singleFit(seeds+m.rows, width))
	err := w.Check()
	if err == nil {
		return nil
	}
	if m.rows > seeds+w.Proposals {
		return m.document.Errorf(spec.UnlabelledKey, "%v; lower its sample", err)
	}
	key := "seeds"
	if w.Proposals > w.Seeds {
		key = "chain"
	}
	return m.document.Errorf(key, "%v; lower %s", err, keysToLower(w))
}

// singleFit describes one fit of the plan's kernels and solver, with no chains.
func (m memoryCheck) singleFit(seeds float64, width int) machine.Workload {
	kernelOptions := m.spec.Kernel.Options
	// No trait says how much memory a solver takes, so an outside one is assumed to be like svr.
	solver := m.spec.Solver.Plugin
	return machine.Workload{
		Settings:     m.spec.Settings(),
		Seeds:        seeds,
		Width:        width,
		ExactKernels: m.resolved.exactKernels,
		Ranks:        m.ranks(seeds),
		Nested:       kernelOptions["kernel"] != nil || kernelOptions["kernels"] != nil,
		Sparse:       solver == "svm",
		Variance:     solver == "gp",
		Factorises:   solver == "ridge" || solver == "gp" || solver == "falkon",
	}
}

// ranks returns the number of features of each kernel that needs no Gram matrix.
func (m memoryCheck) ranks(seeds float64) []int {
	// The plan knows how many of its kernels are exact, but not which. Those with a rank are not, so they go last.
	kernels := slices.Clone(m.resolved.kernels)
	slices.SortStableFunc(kernels, func(a, b spec.KernelChoice) int {
		return intOption(a.Component, "rank", 0) - intOption(b.Component, "rank", 0)
	})

	solver := m.spec.Solver.Component
	var ranks []int
	for _, kernel := range kernels[m.resolved.exactKernels:] {
		kernelRank := intOption(kernel.Component, "rank", usualRank)
		rank := intOption(solver, "landmarks", kernelRank)
		if usesLandmarks := kernel.Plugin != "fourier" || solver.Plugin == "falkon"; usesLandmarks {
			rank = int(min(float64(rank), seeds)) // Landmarks are drawn from the seeds.
		}
		ranks = append(ranks, rank)
	}
	return ranks
}

// withChains adds the plan's chains to a workload.
func (m memoryCheck) withChains(w machine.Workload) machine.Workload {
	options := m.spec.Chain
	if !options.Runs() {
		return w
	}
	w.Chains = options.Count
	w.ConcurrentChains = chain.Parallelism(options.Count)
	w.ChainsSearch = options.Steps > options.Refresh || options.Combine == chain.CombineAverage
	w.Proposals = float64(options.Count) * float64(options.Steps)
	w.Kept = w.Proposals
	if options.Accept != chain.AcceptAll {
		w.Kept *= keptShare
	}
	return w
}

// keysToLower names the keys that the largest part of a run's memory grows with.
func keysToLower(w machine.Workload) string {
	var keys []string
	add := func(format string, args ...any) {
		keys = append(keys, fmt.Sprintf(format, args...))
	}
	mostlyProposals := w.Proposals > w.Seeds
	if mostlyProposals {
		add("chain.steps or chain.count (%.0f proposals)", w.Proposals)
	} else {
		add("seeds.per_class or seeds.few_shot (%.0f seeds)", w.Seeds)
	}

	m := w.Memory()
	switch max(m.Gram, m.Features, m.Problems, m.Chains) {
	case m.Gram:
		if w.ExactKernels > 1 {
			add("the values under %s (%d kernels)", spec.GridKey, w.ExactKernels)
		}
	case m.Features:
		add("the embedders' dimensions (%d features)", w.Width)
		if len(w.Ranks) > 0 {
			add("kernel.rank or solver.landmarks")
		}
	case m.Problems:
		add("the number of task.labels (%d)", w.Classes)
		if len(w.Search.C0) > 1 {
			add("the values under search.c0 (%d)", len(w.Search.C0))
		}
		fallthrough // Each chain has its own problems.
	case m.Chains:
		if w.Chains > 1 && !mostlyProposals {
			add("chain.count (%d)", w.Chains)
		}
	}
	return strings.Join(keys, ", or ")
}

// mostSeeds returns how many seeds a spec asks for. It is a float, so that an absurd spec cannot overflow it.
func mostSeeds(s spec.Spec) float64 {
	perLabel := float64(s.Seeds.PerClass) + float64(s.Seeds.FewShot)
	count := perLabel * float64(len(s.Task.Labels))
	for _, texts := range s.Seeds.Texts {
		count += float64(len(texts))
	}
	return count
}

// expectedWidth returns the number of features, as far as the spec tells.
func expectedWidth(s spec.Spec) int {
	width := 0
	for _, feature := range s.Features {
		dimensions := intOption(feature.Embedder, "dimensions", usualWidth)
		switch feature.Pair {
		case machine.PairCosine:
			width++
		case machine.PairConcat:
			width += 2 * dimensions
		default:
			width += dimensions
		}
	}
	return width
}

// intOption returns a component's option if it is a positive whole number, and otherwise the fallback.
func intOption(c spec.Component, name string, fallback int) int {
	number, _ := c.Options[name].(json.Number)
	if n, err := number.Int64(); err == nil && n > 0 {
		return int(n)
	}
	return fallback
}
