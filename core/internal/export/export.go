// Package export hands a sweep's results to other tools. It reads a result folder, and changes nothing in it.
//
// tables.go joins the runs' tables into tidy Parquet files, and mlflow.go copies the runs to an MLflow server.
// This file has what both need: the list of runs, and their numbers.
package export

import (
	"maps"
	"slices"

	"github.com/langkern/langkern/core/internal/store"
)

// variantRun is a finished run, as one variant's. Two variants may share a run, and it is then exported for each.
type variantRun struct {
	store.Run
	variant store.Variant
}

func finishedRuns(s *store.Summary) []variantRun {
	var runs []variantRun
	for i, finished := range s.Finished() {
		for _, r := range finished {
			runs = append(runs, variantRun{Run: r, variant: s.Variants[i]})
		}
	}
	return runs
}

// measure is one of a run's numbers.
type measure struct {
	name  string
	value float64
}

// measures lists the numbers that a run has, under the names that they have in summary.json.
func (r variantRun) measures() []measure {
	var list []measure
	add := func(name string, value *float64) {
		if value != nil {
			list = append(list, measure{name: name, value: *value})
		}
	}
	count := func(name string, n int) { add(name, new(float64(n))) }

	add("score", r.Score)
	for _, name := range slices.Sorted(maps.Keys(r.Metrics)) {
		add(name, new(r.Metrics[name]))
	}
	add("seeds_only", r.Baselines.SeedsOnly)
	add("label_similarity", r.Baselines.LabelSimilarity)
	add("constant", r.Baselines.Constant)
	add("plain_svm", r.Baselines.PlainSVM)
	add("judge_alone", r.Baselines.Judge)

	count("n_eval", r.NEval)
	count("proposals", r.Proposals)
	count("accepted", r.Accepted)
	count("judged", r.Judged)
	count("examples", r.Examples)
	count("support_vectors", r.SupportVectors)
	add("entropy", &r.Entropy)
	if d := r.Diagnostics; d != nil {
		add("at_bound", d.AtBound)
		add("variety", d.Variety)
		add("seed_variety", d.SeedVariety)
		add("r_hat", d.RHat)
		add("ess", d.EffectiveSampleSize)
		add("agreement", d.Agreement)
	}

	count("tokens", r.Usage.Tokens)
	add("dollars", store.Average([]store.Run{r.Run}, "dollars"))
	add("seconds", &r.Seconds)
	return list
}
