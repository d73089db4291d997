package spec

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

func TestASweepExpandsInTheOrderWritten(t *testing.T) {
	const twoByTwo = "{grid: {chain.accept: [all, mh], seed: [1, 2]}}"
	for _, c := range []struct{ sweep, set, want string }{
		{
			sweep: "{grid: {seed: [2, 1], chain: {accept: [all, mh]}}}",
			want:  "seed=2, chain.accept=all|seed=2, chain.accept=mh|seed=1, chain.accept=all|seed=1, chain.accept=mh",
		},
		{
			sweep: "{zip: {chain.steps: [1, 2], chain.count: [3, 4]}, grid: {seed: 7}}",
			want:  "seed=7, chain.steps=1, chain.count=3|seed=7, chain.steps=2, chain.count=4",
		},
		{
			sweep: "{grid: {seed: [1, 2], chain.steps: [3, 4]}, " +
				"exclude: [{seed: 1, chain.steps: 4}, {seed: 2}], include: [{seed: 9}]}",
			want: "seed=1, chain.steps=3|seed=9",
		},
		{sweep: "{include: [{}, {kernel: {plugin: rbf, gamma: 2}}]}", want: "|kernel=rbf (gamma: 2)"},
		{
			sweep: "{grid: {kernel: [{plugin: rbf, gamma: 2}, {plugin: linear}]}, exclude: {kernel.plugin: rbf}}",
			want:  "kernel=linear",
		},
		{sweep: "{cases: {plain: {}, long: {chain.steps: 99}}}", want: "plain|long"},
		{sweep: twoByTwo, set: "chain.accept=none", want: "chain.accept=none, seed=1|chain.accept=none, seed=2"},
		{
			sweep: twoByTwo,
			set:   "sweep.grid.chain.accept=[margin]",
			want:  "chain.accept=margin, seed=1|chain.accept=margin, seed=2",
		},
		{sweep: twoByTwo, set: "sweep.grid.seed=null", want: "chain.accept=all|chain.accept=mh"},
		{sweep: "{grid: {seed: [1, 2]}}", set: "sweep=null", want: ""},
	} {
		e := check.Must(loadExperiment(t, "sweep: "+c.sweep, strings.Fields(c.set)...))(t)
		check.DeepEqual(t, c.sweep+" "+c.set, variantNames(e), c.want)
	}
}

func TestSweptValuesMeanWhatTheyWouldInTheSpec(t *testing.T) {
	dir := t.TempDir()
	check.File(t, dir, "parts/sweep.yaml", `sweep:
  grid:
    kernel.width: [3]
    kernel.plugin: [mine]
    task.eval.file: [rows.csv]
    task.labels: [[no, 1.10]]
  cases: {whole: {chain.steps: null, features.0.weight: 2}}`)
	top := check.File(t, dir, "t.yaml", minimalSpec+"use: [parts/sweep]\nchain: {steps: 3}")

	s := check.Must(loadFirst(top, nil))(t).Spec
	check.DeepEqual(t, "a new plugin's options", s.Kernel.Options, map[string]any{"width": json.Number("3")})
	check.DeepEqual(t, "a path, from its own file", s.Task.Eval.File, filepath.Join(dir, "parts/rows.csv"))
	check.DeepEqual(t, "the labels, as typed", s.Task.Names(), []string{"no", "1.10"})
	check.DeepEqual(t, "chain.steps, set to null", s.Chain.Steps, 40)
	check.DeepEqual(t, "features.0.weight", s.Features[0].Weight, 2)
}

func TestSweptPartsComeBeforeTheFileThatSweepsThem(t *testing.T) {
	top := check.File(t, t.TempDir(), "t.yaml", `name: mine
chain: {count: 2}
sweep:
  grid: {use.task: [tasks/sst2, glue/mrpc], use.stack: [stacks/local, stacks/paper]}`)
	e := check.Must(Load(top, []string{"chain.refresh=3"}))(t)

	var got []string
	for _, s := range variantSpecs(t, e) {
		summary := fmt.Sprintf("%s %s %s %d %d", s.Name, s.Task.Name, s.Proposer.Plugin, s.Chain.Count, s.Chain.Refresh)
		got = append(got, summary)
	}
	want := []string{
		"mine sst2 fresh 2 3", "mine sst2 completion 2 3", "mine mrpc fresh 2 3", "mine mrpc completion 2 3",
	}
	check.DeepEqual(t, "each variant's name, task, proposer, count and refresh", got, want)
}

func TestSweptValuesStayAsTypedWhereTheKeyTakesText(t *testing.T) {
	for sweep, want := range map[string]string{
		"{grid: {chain.steps: [005, 010]}}":                           "chain.steps=5|chain.steps=10",
		"{grid: {kernel.gamma: [0.10]}}":                              "kernel.gamma=0.1",
		"{grid: {task.name: [007, 1e3]}, baseline: {task.name: 007}}": "task.name=007|task.name=1e3",
		"{grid: {kernel.revision: [007, 010]}}":                       "kernel.revision=007|kernel.revision=010",
		"{grid: {kernel.revision: [1.1, 1.10]}}":                      "kernel.revision=1.1|kernel.revision=1.10",
		"{grid: {name: [1.1, 1.10, 1.100]}, exclude: {name: 1.10}}":   "name=1.1|name=1.100",
		"{cases: {plain, long: {chain.steps: 99}}}":                   "plain|long",
	} {
		e := check.Must(loadChecked(t, minimalSpec+"sweep: "+sweep))(t)
		check.DeepEqual(t, sweep, variantNames(e), want)
		if !e.hasMatch(e.Baseline) {
			t.Errorf("%s: got the baseline %v, want one that matches a variant", sweep, e.Baseline)
		}
	}
}

func TestErrorsInASweepNameTheLine(t *testing.T) {
	const ten = "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]"
	var huge string
	for i := range 40 {
		huge += fmt.Sprintf("k%d: %s, ", i, ten)
	}
	for _, c := range []struct{ text, want string }{
		{
			"sweep:\n  grid:\n    chain.accept:\n      - mh\n      - often",
			`t.yaml:9: chain.accept: unknown value "often"`,
		},
		{"sweep: {grid: {chain.acept: [mh]}}", "t.yaml:5: chain.acept: unknown key; did you mean accept?"},
		{"sweep: {grid: {seed: [1], chain.count: [1, 0]}}", "That is in the variant seed=1, chain.count=0"},
		{"sweep: {gird: {}}", "sweep.gird: unknown key; did you mean grid?"},
		{"sweeps: {}", "did you mean sweep?"},
		{"sweep: [seed]", "t.yaml:5: sweep: must be a mapping"},
		{"sweep: {grid: {seed: []}}", "sweep.grid.seed: needs at least one value"},
		{"sweep: {zip: {seed: [1, 2], chain.steps: [1]}}", "sweep.zip.chain.steps: has 1 values, and seed has 2"},
		{"sweep: {zip: {seed: [1]}, grid: {seed: [2]}}", "seed is swept twice"},
		{"sweep: {grid: {budget.tokens: [1]}}", "cannot be swept"},
		{"sweep: {grid: {use: [glue/all]}}", "has a sweep of its own"},
		{"sweep: {grid: {use: [t]}}", "has a sweep of its own"},
		{
			"sweep: {grid: {seed: [1]}, exclude: [{sed: 1}]}",
			"sweep.exclude.0: matches no variant; the swept keys are seed",
		},
		{"sweep: {grid: {seed: [1]}, exclude: [{seed: 1}]}", "leaves no run"},
		{"sweep: {grid: {seed: [1]}, baseline: {seed: 2}}", "sweep.baseline: matches no variant"},
		{"sweep: {grid: {" + huge + "}}", "makes 1e+40 variants, and a sweep may have 10000 runs"},
		{"repeats: 1001\nsweep: {grid: {seed: " + ten + "}}", "over 10000 runs"},
		{"sweep: {grid: {seed: " + ten + ", repeats: [10000]}}", "over 10000 runs"},
	} {
		_, err := loadExperiment(t, c.text)
		wantSpecError(t, err, c.want)
	}
}
