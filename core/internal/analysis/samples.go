package analysis

// This file turns a variant's runs into a statistical sample, and samples into means and paired tests.

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/stats"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/contract"
)

// sample is a variant's finished repeats, with the bootstrapped scores of two classifiers.
type sample struct {
	runs []store.Run
	// final is for the classifiers that the runs ended with, and seedsOnly for those fitted to the seeds alone.
	final, seedsOnly stats.Sample
	// rowsHash identifies the evaluation rows and their true answers.
	rowsHash string
}

// readSample reads the predictions of a variant's finished runs. It returns nil if no run was scored.
func readSample(f store.Folder, runs []store.Run) (*sample, error) {
	if !hasScores(runs) {
		return nil, nil
	}
	const advice = "delete that file, and run the spec again"
	var first predictions
	var final, seedsOnly [][]float64
	for i, r := range runs {
		folder := f.In(r.Dir)
		p, err := readPredictions(folder, r)
		if err != nil {
			return nil, fmt.Errorf("%w; %s", err, advice)
		}
		if i == 0 {
			first = p
		}
		if p.rowsHash != first.rowsHash {
			return nil, fmt.Errorf("%s has other rows than its variant's other repeats; %s",
				folder.Path(store.PredictionsFile), advice)
		}
		final = append(final, p.final)
		seedsOnly = append(seedsOnly, p.seedsOnly)
	}
	return &sample{
		runs:      runs,
		final:     first.task.Sample(final...),
		seedsOnly: first.task.Sample(seedsOnly...),
		rowsHash:  first.rowsHash,
	}, nil
}

// hasScores reports whether a variant has a finished run, and had evaluation data.
func hasScores(finished []store.Run) bool { return len(finished) > 0 && finished[0].Score != nil }

func (s *sample) metric() string { return s.runs[0].Metric }

// mean returns the summary's entry for a variant, which has the given index. Its intervals are percentile bootstraps
// over the evaluation rows.
func (s *sample) mean(index int, v store.Variant) store.Mean {
	m := store.Mean{
		Variant: index,
		Task:    v.Task,
		Params:  v.Params,
		NEval:   s.runs[0].NEval,
		Metric:  s.metric(),
		Score:   s.final.Mean(),
		Gain:    s.final.Minus(s.seedsOnly),
		Baselines: store.Baselines{
			Constant:        store.Average(s.runs, spec.ReferenceConstant),
			LabelSimilarity: store.Average(s.runs, spec.ReferenceLabelSimilarity),
			SeedsOnly:       store.Average(s.runs, spec.ReferenceSeedsOnly),
			Judge:           store.Average(s.runs, spec.ReferenceJudge),
			PlainSVM:        store.Average(s.runs, spec.ReferencePlainSVM),
		},
	}
	for _, r := range s.runs {
		m.Runs = append(m.Runs, r.ID)
	}
	if len(s.runs) > 1 {
		m.StdDev = new(stat.StdDev(s.final.Scores, nil))
	}
	return m
}

// term returns the part of a sample that effects need. It is small enough to keep for every variant.
func (s *sample) term() *stats.Term {
	var seeds []uint64
	for _, r := range s.runs {
		seeds = append(seeds, r.Seed)
	}
	return &stats.Term{Sample: s.final.WithoutRows(), Rows: s.rowsHash + " " + s.metric(), Seeds: fmt.Sprint(seeds)}
}

// canPair reports whether two samples exist, and were scored on the same rows by the same metric. The paired tests
// assume both.
func canPair(a, b *sample) bool {
	return a != nil && b != nil && a.rowsHash == b.rowsHash && a.metric() == b.metric()
}

// pairedTests runs [stats.BootstrapTest] on the samples of a pair of variants and, for classification,
// [stats.McNemar]. It does not adjust the p-values.
func pairedTests(p pair, variant, reference *sample) store.Comparison {
	sameSeeds := slices.EqualFunc(variant.runs, reference.runs, func(a, b store.Run) bool { return a.Seed == b.Seed })
	c := store.Comparison{Variant: p.variant, Against: p.reference}
	c.Difference, c.Bootstrap.P = stats.BootstrapTest(variant.final, reference.final, sameSeeds)

	if stats.TypeOf(variant.metric()) == contract.Classification {
		wins, losses, pValue := stats.McNemar(variant.final, reference.final)
		c.McNemar = &store.McNemar{Wins: wins, Losses: losses, PValue: store.PValue{P: pValue}}
	}
	return c
}
