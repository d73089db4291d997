package e2e

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/trace"
	"github.com/langkern/langkern/internal/check"
)

const (
	offline    = "testdata/offline.yaml"
	tiny       = "testdata/tiny.yaml"
	completion = "proposer={plugin: completion, temperature: 1, max_tokens: 12, stop: [a, o]}"
)

func TestTheSameSeedGivesTheSameTrace(t *testing.T) {
	for _, spec := range []string{offline, tiny} {
		repeats := runAll(t, spec, "repeats=2")
		first, second := repeats[0].proposals(t), repeats[1].proposals(t)
		if repeats[0].Accepted == 0 || reflect.DeepEqual(first, second) {
			t.Errorf("%s: %d accepted, or two seeds gave one trace", spec, repeats[0].Accepted)
		}
		if alone := run(t, spec, "seed=2"); alone.ID != repeats[1].ID || !reflect.DeepEqual(alone.proposals(t), second) {
			t.Errorf("%s: seed 2 alone differs from the second repeat", spec)
		}
		if again := run(t, filepath.Join(repeats[0].dir, result.SpecFile)); !reflect.DeepEqual(again.proposals(t), first) {
			t.Errorf("%s: the resolved spec does not repeat the run", spec)
		}
	}
}

func TestEveryChainKeyRunsAndItsTraceAddsUp(t *testing.T) {
	for _, sets := range []string{
		"", "chain.accept=alpha", "chain.accept=margin", "chain.accept=all", "chain.prior=false", "chain.probability=true",
		"chain.parent=alpha", "chain.reference=own", "chain.label=inherited", "chain.label=predicted;chain.prior=false",
		completion, completion + ";chain.prior=false;chain.probability=true;chain.label=predicted",
		completion + ";chain.density=per-token", completion + ";chain.density=symmetric;chain.parent=alpha",
		"kernel.plugin=linear;search.c=5;solver.class_weight=none",
	} {
		t.Run(sets, func(t *testing.T) {
			t.Parallel()
			f := run(t, tiny, split(sets)...)
			rows, ruled, accepted := f.proposals(t), 0, 0
			sizes := map[int64]int64{0: int64(f.Seeds), 1: int64(f.Seeds)}
			for _, r := range rows {
				if r.Accepted {
					accepted++
					sizes[r.Chain]++
				}
				if r.N != sizes[r.Chain] || r.Accepted != (r.LogAccept != nil && r.U < math.Exp(min(0, *r.LogAccept))) {
					t.Errorf("this row does not add up: %+v", r)
				}
				if r.Reason == "accepted" || r.Reason == "rejected" {
					want := math.Log(*r.AlphaNew / *r.AlphaParent)
					for sign, terms := range map[float64][]*float64{1: {r.LogQBackward, r.LogPLabel, r.LogPriorRatio}, -1: {r.LogQForward, r.LogPParent}} {
						for _, term := range slices.DeleteFunc(terms, func(p *float64) bool { return p == nil }) {
							want += sign * *term
						}
					}
					check.Near(t, "log_accept", *r.LogAccept, want, 1e-9)
					ruled++
				}
			}
			unconditional := strings.HasSuffix(sets, "=all") || strings.HasSuffix(sets, "=margin")
			if f.Proposals != len(rows) || f.Accepted != accepted || (ruled == 0) != unconditional || len(f.ChainScores) != 2 {
				t.Errorf("%d rows, %d accepted, %d weighed; the summary has %+v", len(rows), accepted, ruled, f.Run)
			}
		})
	}
}

func TestWithoutChainsTheResultIsTheSeedsOnlyBaseline(t *testing.T) {
	with, without := run(t, tiny), run(t, tiny, "chain.accept=none")
	baseline := table[trace.Prediction](t, with, result.PredictionsFile)
	for i, row := range table[trace.Prediction](t, without, result.PredictionsFile) {
		if row.Label != baseline[i].SeedsOnly {
			t.Errorf("row %d differs", i)
		}
	}
	if len(without.proposals(t)) != 0 || *without.Score != *with.Baselines.SeedsOnly || without.Usage.Tokens >= with.Usage.Tokens {
		t.Errorf("got %+v", without.Run)
	}
}

func TestEvaluationDataReachesNeitherChainNorModel(t *testing.T) {
	other := check.File(t, t.TempDir(), "other.csv", "text,label\nMy parcel is an invoice,billing\n")
	a, b := run(t, offline), run(t, offline, "task.eval.file="+other)
	model := func(f finished) string {
		return string(check.Must(os.ReadFile(filepath.Join(f.dir, result.ModelFile)))(t))
	}
	if !reflect.DeepEqual(a.proposals(t), b.proposals(t)) || model(a) != model(b) || a.ID == b.ID {
		t.Error("the data changed the run, or did not change its id")
	}
	if *a.Score != 1 || *a.Baselines.Constant != 0.5 || a.NEval != 8 {
		t.Errorf("got %+v", a.Run)
	}
}

func TestFewShotRowsAreDeclared(t *testing.T) {
	f := run(t, offline, "seeds.texts=null", "seeds.few_shot=1", "task.train.file=testdata/messages.csv",
		"task.eval.skip=2", "task.eval.limit=4")
	if f.Seeds != 2 || f.LabelledRows != 2 || !strings.Contains(strings.Join(f.Notes, " "), "2 labelled rows") {
		t.Errorf("got %+v", f.Run)
	}
	if f := run(t, tiny, "chain.prior=false", "seeds.top_k=50"); !f.Approximate {
		t.Error("top_k did not mark q as approximate")
	}
}
