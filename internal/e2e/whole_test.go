package e2e

import (
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/trace"
	"github.com/langkern/langkern/internal/check"
)

const (
	pairs      = "testdata/pairs.yaml"
	tinyBERT   = "{plugin: local, model: ../../plugins/local/testdata/tiny-bert}"
	tinyModel  = "model: ../../plugins/local/testdata/tiny-smol"
	regression = "task.type=regression;task.eval.label=score;task.labels=[{name: low, value: 0}, {name: mid, value: 2.5}, {name: high, value: 5}]"
	oneClass   = "task.type=one-class;task.labels=[billing];seeds.texts.delivery=null;solver.plugin=one-class"
)

func split(sets string) []string {
	return strings.FieldsFunc(sets, func(r rune) bool { return r == ';' })
}

func TestEveryChoiceRunsInTheChainAndIsSavedWithTheModel(t *testing.T) {
	choices := map[string][]string{
		offline: {
			"kernel={plugin: sum, kernels: [{plugin: probe}, {plugin: scale, factor: 2, kernel: {plugin: tfidf}}]}",
			"kernel={plugin: nystrom, rank: 6, kernel: {plugin: probe}}",
			"kernel.plugin=nystrom;solver.plugin=gp", "kernel.plugin=nystrom;solver.plugin=smoother;chain.combine=average",
			"solver.plugin=falkon;solver.landmarks=9;chain.combine=average;chain.max_support=12",
			"search.kernel={plugin: [linear, nystrom, tfidf]}", "search.kernel.gamma=[0.01, scale];chain.combine=average",
			"solver.class_weight={billing: 3};solver.plugin=gp;chain.max_support=8",
			"proposer={plugin: mixture, proposers: [{plugin: text-attack, moves: [synonym, insert, slip]}, {plugin: pool, file: testdata/pool.txt}]};chain.label=predicted",
			"proposer={plugin: pool, file: testdata/pool.txt};chain.label=predicted;chain.prior=true",
			oneClass, oneClass + ";kernel.plugin=nystrom;chain.combine=average",
		},
		tiny: {
			"features=[{embedder: {plugin: hidden-state, " + tinyModel + ", user: 'Is {text} good?', depth: 0.5}, standardize: true, weight: 2}," +
				"{embedder: {plugin: surprisal, " + tinyModel + "}, standardize: coordinates}, {embedder: {plugin: lexical, dimensions: 32}}]",
		},
		pairs: {
			"", "solver.multiclass=ovo;chain.probability=true;chain.label=predicted;chain.prior=false", "solver.plugin=ridge;chain.combine=average",
			completion, completion + ";proposer.side=either;chain.prior=false", "proposer.plugin=text-attack;chain.prior=false;kernel.plugin=spectrum",
			"seeds.first.from={file: testdata/messages.csv}", "proposer={plugin: back-translation, temperature: 1, max_tokens: 12, stop: [a, o]};chain.prior=false",
			"features=[{embedder: {plugin: overlap}}, {embedder: {plugin: hidden-state, " + tinyModel + ", start: '{text} or {text2}'}}]",
			regression + ";solver.plugin=svr", regression + ";solver.plugin=gp;seeds.few_shot=1;task.train={file: testdata/other-pairs.csv, text: [first, second], label: score}",
			regression + ";solver.plugin=svr;kernel.plugin=nystrom;chain.max_support=9",
		},
	}
	for kernel := range strings.FieldsSeq("linear polynomial laplace matern periodic attention ntk tfidf spectrum sum product scale nystrom fourier") {
		choices[offline] = append(choices[offline], "features.0.embedder.dimensions=256;kernel.plugin="+kernel)
	}
	for solver := range strings.FieldsSeq("ridge gp smoother falkon") {
		choices[offline] = append(choices[offline], "solver.plugin="+solver)
	}
	for form := range strings.FieldsSeq("absolute product cosine concat joint") {
		choices[pairs] = append(choices[pairs], "features=[{embedder: "+tinyBERT+", pair: "+form+"}, {embedder: "+tinyBERT+", weight: 0.5}]")
	}
	for spec, all := range choices {
		for _, sets := range all {
			t.Run(filepath.Base(spec)+" "+strings.ReplaceAll(sets, "/", ""), func(t *testing.T) {
				t.Parallel()
				f := run(t, spec, split(sets)...)
				refitted := slices.ContainsFunc(f.proposals(t), func(p trace.Proposal) bool { return p.AlphaParent != nil })
				if !refitted || (spec == offline && (f.Accepted == 0 || *f.Score < 0.6)) {
					t.Errorf("refitted: %t; accepted %d; score %g", refitted, f.Accepted, *f.Score)
				}
				predictsAsRecorded(t, f, 0)
			})
		}
	}
}

func TestAResolvedSpecOfPairsRepeatsItsRun(t *testing.T) {
	f := run(t, pairs, "search.kernel.gamma=[1, median]", "seeds.texts={same: [[One, 1.0]]}")
	rows := f.proposals(t)
	if again := run(t, filepath.Join(f.dir, result.SpecFile)); !reflect.DeepEqual(again.proposals(t), rows) || f.Seeds != 19 || f.Kernel["gamma"] == nil {
		t.Errorf("got %+v", f.Run)
	}
	if slices.ContainsFunc(rows, func(p trace.Proposal) bool { return p.Parent2 == nil || (p.Accepted && p.Text2 == nil) }) || f.Baselines.LabelSimilarity != nil {
		t.Error("a pair lacks its second text, or there is a baseline with no meaning")
	}
	for _, row := range table[trace.Prediction](t, f, result.PredictionsFile) {
		if check.Near(t, "the probabilities' sum", floats.Sum(row.Probabilities), 1, 1e-9); []string{"same", "opposite", "other"}[floats.MaxIdx(row.Probabilities)] != row.Label {
			t.Errorf("the likeliest label is not the predicted one: %+v", row)
		}
	}
}

func TestUnlabelledTextIsDeclared(t *testing.T) {
	f := run(t, pairs, "seeds.first.from={file: testdata/messages.csv, skip: 6}")
	for _, s := range table[trace.Support](t, f, result.SupportFile) {
		if s.Text != "The tracking number does not work" && s.Text != "It came late in a damaged box" {
			t.Errorf("%q is not from the file", s.Text)
		}
	}
	if f.UnlabelledRows != 2 || len(f.Notes) == 0 {
		t.Errorf("got %+v", f.Run)
	}
}

func TestTheAverageOfOneChainIsThatChain(t *testing.T) {
	pooled, averaged := run(t, offline, "chain.count=1"), run(t, offline, "chain.count=1", "chain.combine=average")
	want := table[trace.Prediction](t, pooled, result.PredictionsFile)
	for i, row := range table[trace.Prediction](t, averaged, result.PredictionsFile) {
		check.Near(t, "the decision value", row.Decision, want[i].Decision, 1e-3)
		check.Near(t, "the probability", row.Probabilities[0], want[i].Probabilities[0], 1e-3)
	}
}

func TestMaxSupportKeepsEachClassesHeaviest(t *testing.T) {
	heaviest, kept := map[string][]string{}, map[string][]string{}
	for _, s := range table[trace.Support](t, run(t, offline, "search.c=100"), result.SupportFile) {
		heaviest[s.Label] = append(heaviest[s.Label], s.Text)
	}
	for _, s := range table[trace.Support](t, run(t, offline, "search.c=100", "chain.max_support=6"), result.SupportFile) {
		kept[s.Label] = append(kept[s.Label], s.Text)
	}
	for label, texts := range heaviest {
		if want := slices.Sorted(slices.Values(texts[:3])); !slices.Equal(slices.Sorted(slices.Values(kept[label])), want) {
			t.Errorf("%s: kept %q, want %q", label, kept[label], want)
		}
	}
}

func TestRegressionAndOneClassHaveTheirOwnMetrics(t *testing.T) {
	f := run(t, pairs, append(split(regression), "solver.plugin=gp", "features=[{embedder: {plugin: overlap}}]", "chain.accept=none",
		"seeds.per_class=0", "seeds.few_shot=2", "task.train={file: testdata/other-pairs.csv, text: [first, second], label: score}")...)
	row := table[trace.Prediction](t, f, result.PredictionsFile)[0]
	if f.Metric != "pearson" || *f.Score < 0.9 || f.Metrics["spearman"] < 0.7 || *f.Baselines.Constant != 0 || *row.GoldValue != 4.8 || math.Abs(row.Decision-4.5) > 1 || *row.Variance <= 0 {
		t.Errorf("got %+v and %+v", f.Run, row)
	}
	f = run(t, offline, split(oneClass)...)
	if rows := table[trace.Prediction](t, f, result.PredictionsFile); f.Metric != "auc" || *f.Score < 0.8 || *f.Baselines.Constant != 0.5 || rows[7].Gold != "not billing" {
		t.Errorf("got %+v", f.Run)
	}
}
