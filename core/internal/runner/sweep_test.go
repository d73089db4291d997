package runner

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/check"
)

func TestSpecsThatCannotWorkAreRefusedBeforeAnyRun(t *testing.T) {
	cases := map[string]struct {
		sets []string
		want string
	}{
		"mh with a proposer that has no density": {
			sets: []string{"chain.accept=mh"},
			want: "mh needs q",
		},
		"more seeds than fit in memory": {
			sets: []string{"seeds.per_class=100000", "chain.count=256", "chain.steps=100000"},
			want: "lower chain.steps or chain.count",
		},
		"a label whose only seed is an evaluation row": {
			sets: []string{"seeds.per_class=0", "seeds.texts={aaa: [aab], zzz: [zz]}"},
			want: "each of these is also in task.eval",
		},
		"a threshold on a score that will not exist": {
			sets: []string{"task.eval=null", "thresholds=[score >= 0.5]"},
			want: "has no task.eval, so it has no score",
		},
	}
	p := newProject(t)
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			_, err := p.plan(c.sets...)
			check.Fails(t, err, c.want)
		})
	}
}

func TestARunsIDChangesOnlyWithWhatDecidesItsResult(t *testing.T) {
	p := newProject(t)
	idWith := func(sets ...string) string { return p.sweep(sets...).Summary.Runs[0].ID }
	original := idWith()

	for _, set := range []string{"name=other", "kernel.limits.retries=3", "budget.tokens=1000"} {
		check.Equal(t, "the ID with "+set, idWith(set), original)
	}
	for _, set := range []string{"seed=99", "chain.steps=5", "task.description=Other."} {
		if idWith(set) == original {
			t.Errorf("%s does not change the ID", set)
		}
	}
	check.File(t, p.dir, "eval.csv", fakeEvalRows+"zzx,zzz\n")
	if idWith() == original {
		t.Error("another evaluation row does not change the ID")
	}
}

func TestAnIDOfVersion1LeavesOutEveryComponentsLimits(t *testing.T) {
	p := newProject(t)
	idWith := func(sets ...string) string {
		return check.Must(p.sweep(sets...).Plan(t.Context(), 0))(t).RunIDV1(0)
	}
	original := idWith()
	if original == "" {
		t.Fatal("the run has no ID of version 1")
	}
	for _, key := range []string{"models.writer", "features.0.embedder", "proposer", "kernel", "solver"} {
		check.Equal(t, "the ID with limits for "+key, idWith(key+".limits.retries=3"), original)
	}
}

func TestABudgetStopsARunAndALargerOneFinishesIt(t *testing.T) {
	p := newProject(t)
	summary, err := p.sweep("repeats=2", "budget.tokens=10").Run(t.Context(), p.options("out"))
	budget, ok := errors.AsType[*BudgetError](err)
	if !ok {
		t.Fatalf("got the error %v, want a budget's", err)
	}
	check.Equal(t, "the budget's key", budget.Key, "tokens")
	check.Equal(t, "the second run's status", summary.Runs[1].Status, store.Stopped)

	summary = check.Must(p.sweep("repeats=2", "budget.tokens=1000").Run(t.Context(), p.options("out")))(t)
	for i, run := range summary.Runs {
		check.Equal(t, fmt.Sprint("the status of run ", i), run.Status, store.Done)
	}
}

func TestADryRunCountsTheCallsThatTheRunMakes(t *testing.T) {
	p := newProject(t)
	estimates := check.Must(p.sweep().Estimate(t.Context(), p.options("out")))(t)
	check.Equal(t, "done before the run", estimates[0].Done, false)

	run := p.run("out")
	check.Equal(t, "calls", estimates[0].NoRetries.Calls, run.Usage.Calls)

	estimates = check.Must(p.sweep().Estimate(t.Context(), p.options("out")))(t)
	check.Equal(t, "done after the run", estimates[0].Done, true)
}

func TestShardsCoverEveryRunOnce(t *testing.T) {
	for _, runs := range []int{0, 1, 7, 100} {
		for count := 1; count <= 9; count++ {
			next := 0
			for index := 1; index <= count; index++ {
				from, to := Shard{Index: index, Count: count}.bounds(runs)
				check.Equal(t, fmt.Sprintf("the start of shard %d/%d of %d runs", index, count, runs), from, next)
				next = to
			}
			check.Equal(t, fmt.Sprintf("the end of %d shards", count), next, runs)
		}
	}
}

// variantGrid returns the variants of two tasks, each with two rules and two kernels.
func variantGrid() []store.Variant {
	var variants []store.Variant
	for _, task := range []string{"sst2", "rte"} {
		for _, kernel := range []string{"rbf", "linear"} {
			for _, rule := range []string{"mh", "none"} {
				params := spec.Params{"use": "glue/" + task, "kernel": kernel, "rule": rule}
				variants = append(variants, store.Variant{Task: task, Params: params})
			}
		}
	}
	return variants
}

func TestAKeyThatOnlyChoosesTheTaskIsLeftOutOfNames(t *testing.T) {
	variants := variantGrid()
	keys := nameVariants(variants, []string{"use", "kernel", "rule"})
	if want := []string{"kernel", "rule"}; !slices.Equal(keys, want) {
		t.Errorf("keys: got %v, want %v", keys, want)
	}
	check.Equal(t, "the same variant's name in the second task", variants[4].Name, variants[0].Name)
}

func TestEachVariantsBaselineIsTheClosestMatchInItsTask(t *testing.T) {
	const none = -1
	cases := map[string]struct {
		wanted spec.Params
		want   []int
	}{
		"by default, the first":     {nil, []int{none, 0, 0, 0, none, 4, 4, 4}},
		"the match with its kernel": {spec.Params{"rule": "none"}, []int{1, none, 3, none, 5, none, 7, none}},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			variants := variantGrid()
			chooseBaselines(variants, c.wanted)
			for i, v := range variants {
				got := none
				if v.Baseline != nil {
					got = *v.Baseline
				}
				check.Equal(t, fmt.Sprint("the baseline of variant ", i), got, c.want[i])
			}
		})
	}
}
