package e2e

// These tests are of the method as a whole: that a run can be repeated, that its trace follows the acceptance rule,
// and that it learns only from what it declares.

import (
	"fmt"
	"math"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/check"
)

func TestTheSameSeedGivesTheSameTrace(t *testing.T) {
	t.Parallel()
	for _, spec := range []string{offlineSpec, tinySpec} {
		t.Run(filepath.Base(spec), func(t *testing.T) {
			repeats := runSpecInto(t, t.TempDir(), spec, "repeats=2")
			first, second := repeats[0], repeats[1]
			wantAbove(t, "the accepted proposals", first.Accepted, 0)
			if reflect.DeepEqual(first.trace(t), second.trace(t)) {
				t.Error("got the same trace from seeds 1 and 2, want different ones")
			}

			alone := runSpec(t, spec, "seed=2")
			check.Equal(t, "the ID of seed 2 alone", alone.ID, second.ID)
			wantSameRows(t, "the trace of seed 2 alone", alone.trace(t), second.trace(t))

			again := runSpec(t, filepath.Join(first.dir, store.SpecFile))
			wantSameRows(t, "the trace of the resolved spec", again.trace(t), first.trace(t))
		})
	}
}

func TestEveryChainKeyRunsAndItsTraceAddsUp(t *testing.T) {
	t.Parallel()
	const noPrior = "chain.prior=false"
	for _, tc := range []struct {
		name string
		sets []string
		// noRatio is set if the rule never computes an acceptance ratio.
		noRatio bool
	}{
		{name: "the defaults"},
		{name: "the alpha rule", sets: []string{"chain.accept=alpha"}},
		{name: "the margin rule", sets: []string{"chain.accept=margin"}, noRatio: true},
		{name: "accept all", sets: []string{"chain.accept=all"}, noRatio: true},
		{name: "no prior", sets: []string{noPrior}},
		{name: "label probabilities", sets: []string{"chain.probability=true"}},
		{name: "parents by alpha", sets: []string{"chain.parent=alpha"}},
		{name: "its own reference", sets: []string{"chain.reference=own"}},
		{name: "inherited labels", sets: []string{"chain.label=inherited"}},
		{name: "predicted labels", sets: []string{"chain.label=predicted", noPrior}},
		{name: "completions", sets: []string{completionProposer}},
		{
			name: "completions with predicted labels",
			sets: []string{completionProposer, noPrior, "chain.probability=true", "chain.label=predicted"},
		},
		{name: "density per token", sets: []string{completionProposer, "chain.density=per-token"}},
		{
			name: "symmetric density",
			sets: []string{completionProposer, "chain.density=symmetric", "chain.parent=alpha"},
		},
		{name: "a linear kernel", sets: []string{"kernel.plugin=linear", "search.c=5", "solver.class_weight=none"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			run := runSpec(t, tinySpec, tc.sets...)
			check.Equal(t, "the chains' scores", len(run.ChainScores), 2)
			ratios := wantTraceAddsUp(t, run)
			if tc.noRatio {
				check.Equal(t, "the rows with an acceptance ratio", ratios, 0)
			} else {
				wantAbove(t, "the rows with an acceptance ratio", ratios, 0)
			}
		})
	}
}

// wantTraceAddsUp recomputes each decision in the trace of a run of two chains, and the summary's counts.
// It returns the number of rows that were decided by an acceptance ratio.
func wantTraceAddsUp(t *testing.T, run finishedRun) (ratios int) {
	t.Helper()
	trace := run.trace(t)
	accepted := 0
	examplesInChain := map[int64]int64{0: int64(run.Seeds), 1: int64(run.Seeds)}
	for i, row := range trace {
		where := fmt.Sprintf("row %d of the trace: ", i)
		if row.Accepted {
			accepted++
			examplesInChain[row.Chain]++
		}
		check.Equal(t, where+"n", row.N, examplesInChain[row.Chain])

		passes := row.LogAccept != nil && row.U < math.Exp(min(0, *row.LogAccept))
		check.Equal(t, where+"accepted", row.Accepted, passes)
		if row.Reason == "accepted" || row.Reason == "rejected" {
			check.Near(t, where+"log_accept", *row.LogAccept, logAcceptanceRatio(row), 1e-9)
			ratios++
		}
	}
	check.Equal(t, "the summary's proposals", run.Proposals, len(trace))
	check.Equal(t, "the summary's accepted proposals", run.Accepted, accepted)
	return ratios
}

// logAcceptanceRatio computes the Metropolis–Hastings ratio from its terms. A term that the rule does not use is null.
func logAcceptanceRatio(row store.TraceRow) float64 {
	orZero := func(term *float64) float64 {
		if term == nil {
			return 0
		}
		return *term
	}
	alphaRatio := math.Log(*row.AlphaNew / *row.AlphaParent)
	proposalRatio := orZero(row.LogQBackward) - orZero(row.LogQForward)
	labelRatio := orZero(row.LogPLabel) - orZero(row.LogPParent)
	return alphaRatio + proposalRatio + labelRatio + orZero(row.LogPriorRatio)
}

func TestWithoutChainsTheResultIsTheSeedsOnlyBaseline(t *testing.T) {
	t.Parallel()
	withChains := sharedRun(t, tinySpec)
	seedsOnly := runSpec(t, tinySpec, "chain.accept=none")

	baseline := withChains.predictions(t)
	for i, row := range seedsOnly.predictions(t) {
		check.Equal(t, fmt.Sprint("the label of row ", i), row.Label, baseline[i].SeedsOnly)
	}
	check.Equal(t, "the proposals", len(seedsOnly.trace(t)), 0)
	check.Equal(t, "the score", *seedsOnly.Score, *withChains.Baselines.SeedsOnly)
	wantBelow(t, "the tokens", seedsOnly.Usage.Tokens, withChains.Usage.Tokens)
}

func TestEvaluationDataReachesNeitherChainNorModel(t *testing.T) {
	t.Parallel()
	usual := sharedRun(t, offlineSpec)
	check.Equal(t, "the score", *usual.Score, 1)
	check.Equal(t, "the score of a constant answer", *usual.Baselines.Constant, 0.5)
	check.Equal(t, "the evaluation rows", usual.NEval, 8)

	otherFile := check.File(t, t.TempDir(), "other.csv", "text,label\nMy parcel is an invoice,billing\n")
	other := runSpec(t, offlineSpec, "task.eval.file="+otherFile)
	wantSameRows(t, "the trace", other.trace(t), usual.trace(t))
	wantSameFile(t, "the model", readFile(t, other.dir, store.ModelFile), readFile(t, usual.dir, store.ModelFile))
	wantNotEqual(t, "the ID", other.ID, usual.ID)
}

func TestFewShotRowsAreDeclared(t *testing.T) {
	t.Parallel()
	fewShot := runSpec(t, offlineSpec, "seeds.texts=null", "seeds.few_shot=1", "task.train.file=testdata/messages.csv",
		"task.eval.skip=2", "task.eval.limit=4")
	check.Equal(t, "the seeds", fewShot.Seeds, 2)
	check.Equal(t, "the labelled rows", fewShot.LabelledRows, 2)
	wantContains(t, "the notes", strings.Join(fewShot.Notes, " "), "2 labelled rows")

	// A run also declares that its densities are not those that its texts were drawn from.
	topK := runSpec(t, tinySpec, "chain.prior=false", "seeds.top_k=50")
	check.Equal(t, "whether a run with top_k is approximate", topK.Approximate, true)
}

func TestUnlabelledTextIsDeclared(t *testing.T) {
	t.Parallel()
	run := runSpec(t, pairsSpec, "seeds.first.from={file: testdata/messages.csv, skip: 6}")
	lastTwoRows := []string{"The tracking number does not work", "It came late in a damaged box"}
	for _, row := range run.support(t) {
		wantAmong(t, "the rows that a pair may begin with", lastTwoRows, row.Text)
	}
	check.Equal(t, "the unlabelled rows", run.UnlabelledRows, 2)
	wantAbove(t, "the notes", len(run.Notes), 0)
}
