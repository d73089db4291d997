package e2e

// These tests run each choice of kernel, solver, proposer, features and type of task, from its spec to its saved model.

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/check"
)

// scoredPairs is an override that gives pairsSpec training rows for regression.
const scoredPairs = "task.train={file: testdata/other-pairs.csv, text: [first, second], label: score}"

// singleTextChoices returns the choices that are tried on a task of single texts.
func singleTextChoices() []specCase {
	const average = "chain.combine=average"
	const pool = "{plugin: pool, file: testdata/pool.txt}"
	const edits = "{plugin: text-attack, moves: [synonym, insert, slip]}"
	cases := []specCase{
		{"nested kernels", offlineSpec, []string{
			"kernel={plugin: sum, kernels: [{plugin: probe}, {plugin: scale, factor: 2, kernel: {plugin: tfidf}}]}",
		}},
		{"nystrom of a plugin", offlineSpec, []string{"kernel={plugin: nystrom, rank: 6, kernel: {plugin: probe}}"}},
		{"gp on nystrom", offlineSpec, []string{"kernel.plugin=nystrom", "solver.plugin=gp"}},
		{"smoother on nystrom", offlineSpec, []string{"kernel.plugin=nystrom", "solver.plugin=smoother", average}},
		{"falkon with few landmarks", offlineSpec, []string{
			"solver.plugin=falkon", "solver.landmarks=9", average, "chain.max_support=12",
		}},
		{"a search among kernels", offlineSpec, []string{"search.kernel={plugin: [linear, nystrom, tfidf]}"}},
		{"a search for gamma", offlineSpec, []string{"search.kernel.gamma=[0.01, scale]", average}},
		{"weighted classes", offlineSpec, []string{
			"solver.class_weight={billing: 3}", "solver.plugin=gp", "chain.max_support=8",
		}},
		{"a mixture of proposers", offlineSpec, []string{
			"proposer={plugin: mixture, proposers: [" + edits + ", " + pool + "]}",
			"chain.label=predicted",
		}},
		{"a pool", offlineSpec, []string{"proposer=" + pool, "chain.label=predicted", "chain.prior=true"}},
		{"one class", offlineSpec, asOneClass()},
		{"one class on nystrom", offlineSpec, asOneClass("kernel.plugin=nystrom", average)},
		{"features from a language model", tinySpec, []string{
			"features=[" +
				"{embedder: {plugin: hidden-state, model: " + tinyWriter + ", user: 'Is {text} good?', depth: 0.5}, " +
				"standardize: true, weight: 2}, " +
				"{embedder: {plugin: surprisal, model: " + tinyWriter + "}, standardize: coordinates}, " +
				"{embedder: {plugin: lexical, dimensions: 32}}]",
		}},
	}
	for _, kernel := range []string{
		"linear", "polynomial", "laplace", "matern", "periodic", "attention", "ntk",
		"tfidf", "spectrum", "sum", "product", "scale", "nystrom", "fourier",
	} {
		sets := []string{"features.0.embedder.dimensions=256", "kernel.plugin=" + kernel}
		cases = append(cases, specCase{"the kernel " + kernel, offlineSpec, sets})
	}
	for _, solver := range []string{"ridge", "gp", "smoother", "falkon"} {
		cases = append(cases, specCase{"the solver " + solver, offlineSpec, []string{"solver.plugin=" + solver}})
	}
	return cases
}

// pairChoices returns the choices that are tried on a task of pairs.
func pairChoices() []specCase {
	const noPrior = "chain.prior=false"
	cases := []specCase{
		{"pairs", pairsSpec, nil},
		{"one against one", pairsSpec, []string{
			"solver.multiclass=ovo", "chain.probability=true", "chain.label=predicted", noPrior,
		}},
		{"ridge on pairs", pairsSpec, []string{"solver.plugin=ridge", "chain.combine=average"}},
		{"completions", pairsSpec, []string{completionProposer}},
		{"completions of either text", pairsSpec, []string{completionProposer, "proposer.side=either", noPrior}},
		{"edits of pairs", pairsSpec, []string{"proposer.plugin=text-attack", noPrior, "kernel.plugin=spectrum"}},
		{"first texts from a file", pairsSpec, []string{"seeds.first.from={file: testdata/messages.csv}"}},
		{"back-translation", pairsSpec, []string{
			"proposer={plugin: back-translation, temperature: 1, max_tokens: 12, stop: [a, o]}", noPrior,
		}},
		{"embedders that read both texts", pairsSpec, []string{
			"features=[{embedder: {plugin: overlap}}, " +
				"{embedder: {plugin: hidden-state, model: " + tinyWriter + ", start: '{text} or {text2}'}}]",
		}},
		{"svr", pairsSpec, asRegression("solver.plugin=svr")},
		{"few-shot regression", pairsSpec, asRegression("solver.plugin=gp", "seeds.few_shot=1", scoredPairs)},
		{"nystrom svr", pairsSpec, asRegression("solver.plugin=svr", "kernel.plugin=nystrom", "chain.max_support=9")},
	}
	const embedder = "{plugin: local, model: " + tinyEmbedder + "}"
	const secondBlock = "{embedder: " + embedder + ", weight: 0.5}"
	for _, form := range []string{"absolute", "product", "cosine", "concat", "joint"} {
		features := "features=[{embedder: " + embedder + ", pair: " + form + "}, " + secondBlock + "]"
		cases = append(cases, specCase{"the pair form " + form, pairsSpec, []string{features}})
	}
	return cases
}

func TestEveryChoiceRunsInTheChainAndIsSavedWithTheModel(t *testing.T) {
	t.Parallel()
	for _, tc := range slices.Concat(singleTextChoices(), pairChoices()) {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			run := runSpec(t, tc.spec, tc.sets...)
			wasRefitted := func(row store.TraceRow) bool { return row.AlphaParent != nil }
			if !slices.ContainsFunc(run.trace(t), wasRefitted) {
				t.Error("got no proposal that led to a refit, want at least one")
			}
			// The other specs' models have random weights, so nothing can be asked of their scores.
			if tc.spec == offlineSpec {
				wantAbove(t, "the accepted proposals", run.Accepted, 0)
				wantAtLeast(t, "the score", *run.Score, 0.6)
			}
			wantModelMatchesRun(t, run, 0)
		})
	}
}

func TestAResolvedSpecOfPairsRepeatsItsRun(t *testing.T) {
	t.Parallel()
	run := runSpec(t, pairsSpec, "search.kernel.gamma=[1, median]", "seeds.texts={same: [[One, 1.0]]}")
	trace := run.trace(t)
	again := runSpec(t, filepath.Join(run.dir, store.SpecFile))
	wantSameRows(t, "the trace of the resolved spec", again.trace(t), trace)

	check.Equal(t, "the seeds", run.Seeds, 19)
	wantNotEqual(t, "the gamma that the search chose", run.Kernel["gamma"], nil)
	// Similarity to a label's text has no meaning for a pair.
	check.Equal(t, "the baseline of label similarity", run.Baselines.LabelSimilarity, nil)
	for i, row := range trace {
		wantNotEqual(t, fmt.Sprint("the parent's second text in row ", i), row.Parent2, nil)
		if row.Accepted {
			wantNotEqual(t, fmt.Sprint("the proposal's second text in row ", i), row.Text2, nil)
		}
	}

	labels := []string{"same", "opposite", "other"}
	for _, row := range run.predictions(t) {
		check.Near(t, "the probabilities' sum", floats.Sum(row.Probabilities), 1, 1e-9)
		likeliest := labels[floats.MaxIdx(row.Probabilities)]
		check.Equal(t, fmt.Sprint("the label with the probabilities ", row.Probabilities), row.Label, likeliest)
	}
}

func TestTheAverageOfOneChainIsThatChain(t *testing.T) {
	t.Parallel()
	pooled := runSpec(t, offlineSpec, "chain.count=1").predictions(t)
	averaged := runSpec(t, offlineSpec, "chain.count=1", "chain.combine=average").predictions(t)
	for i, row := range averaged {
		check.Near(t, "the decision value", row.Decision, pooled[i].Decision, 1e-3)
		check.Near(t, "the probability", row.Probabilities[0], pooled[i].Probabilities[0], 1e-3)
	}
}

func TestMaxSupportKeepsEachClassesHeaviest(t *testing.T) {
	t.Parallel()
	supportByLabel := func(sets ...string) map[string][]string {
		texts := map[string][]string{}
		for _, row := range runSpec(t, offlineSpec, sets...).support(t) {
			texts[row.Label] = append(texts[row.Label], row.Text)
		}
		return texts
	}
	all := supportByLabel("search.c=100")
	kept := supportByLabel("search.c=100", "chain.max_support=6")

	for label, texts := range all {
		heaviest := texts[:3]
		slices.Sort(heaviest)
		slices.Sort(kept[label])
		wantSameRows(t, "the sentences kept for "+label, kept[label], heaviest)
	}
}

func TestRegressionAndOneClassHaveTheirOwnMetrics(t *testing.T) {
	t.Parallel()
	t.Run("regression", func(t *testing.T) {
		sets := asRegression("solver.plugin=gp", "features=[{embedder: {plugin: overlap}}]", "chain.accept=none",
			"seeds.per_class=0", "seeds.few_shot=2", scoredPairs)
		run := runSpec(t, pairsSpec, sets...)
		check.Equal(t, "the metric", run.Metric, "pearson")
		wantAtLeast(t, "the score", *run.Score, 0.9)
		wantAtLeast(t, "Spearman's correlation", run.Metrics["spearman"], 0.7)
		check.Equal(t, "the score of a constant answer", *run.Baselines.Constant, 0)

		first := run.predictions(t)[0]
		check.Equal(t, "the first row's true value", *first.GoldValue, 4.8)
		check.Near(t, "the first row's prediction", first.Decision, 4.5, 1)
		wantAbove(t, "the first row's variance", *first.Variance, 0)
	})
	t.Run("one class", func(t *testing.T) {
		run := runSpec(t, offlineSpec, asOneClass()...)
		check.Equal(t, "the metric", run.Metric, "auc")
		wantAtLeast(t, "the score", *run.Score, 0.8)
		check.Equal(t, "the score of a constant answer", *run.Baselines.Constant, 0.5)
		check.Equal(t, "the true label of a row of another class", run.predictions(t)[7].Gold, "not billing")
	})
}
