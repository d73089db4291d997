package spec

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

func experiment(t *testing.T, text string, sets ...string) (*Experiment, error) {
	t.Helper()
	return Load(check.File(t, t.TempDir(), "t.yaml", least+text), sets)
}

func specs(t *testing.T, e *Experiment) (out []Spec) {
	t.Helper()
	for _, v := range e.Variants {
		out = append(out, check.Must(v.Document())(t).Spec)
	}
	return out
}

func TestASweepExpandsInTheOrderWritten(t *testing.T) {
	for _, c := range []struct{ sweep, set, want string }{
		{"{grid: {seed: [2, 1], chain: {accept: [all, mh]}}}", "", "seed=2, chain.accept=all|seed=2, chain.accept=mh|seed=1, chain.accept=all|seed=1, chain.accept=mh"},
		{"{zip: {chain.steps: [1, 2], chain.count: [3, 4]}, grid: {seed: 7}}", "", "seed=7, chain.steps=1, chain.count=3|seed=7, chain.steps=2, chain.count=4"},
		{"{grid: {seed: [1, 2], chain.steps: [3, 4]}, exclude: [{seed: 1, chain.steps: 4}, {seed: 2}], include: [{seed: 9}]}", "", "seed=1, chain.steps=3|seed=9"},
		{"{include: [{}, {kernel: {plugin: rbf, gamma: 2}}]}", "", "|kernel=rbf (gamma: 2)"},
		{"{grid: {kernel: [{plugin: rbf, gamma: 2}, {plugin: linear}]}, exclude: {kernel.plugin: rbf}}", "", "kernel=linear"},
		{"{cases: {plain: {}, long: {chain.steps: 99}}}", "", "plain|long"},
		{"{grid: {chain.accept: [all, mh], seed: [1, 2]}}", "chain.accept=none", "chain.accept=none, seed=1|chain.accept=none, seed=2"},
		{"{grid: {chain.accept: [all, mh], seed: [1, 2]}}", "sweep.grid.chain.accept=[margin]", "chain.accept=margin, seed=1|chain.accept=margin, seed=2"},
		{"{grid: {chain.accept: [all, mh], seed: [1, 2]}}", "sweep.grid.seed=null", "chain.accept=all|chain.accept=mh"},
		{"{grid: {seed: [1, 2]}}", "sweep=null", ""},
	} {
		e := check.Must(experiment(t, "sweep: "+c.sweep, strings.Fields(c.set)...))(t)
		var names []string
		for _, v := range e.Variants {
			names = append(names, v.Params.Name(e.Keys))
		}
		if got := strings.Join(names, "|"); got != c.want {
			t.Errorf("%s with %q gives %s", c.sweep, c.set, got)
		}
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
	s := specs(t, check.Must(Load(check.File(t, dir, "t.yaml", least+"use: [parts/sweep]\nchain: {steps: 3}"), nil))(t))[0]
	for what, ok := range map[string]bool{
		"a plugin is changed before its options": len(s.Kernel.Options) == 1 && s.Kernel.Options["width"] != nil,
		"a path starts from its own file":        s.Task.Eval.File == filepath.Join(dir, "parts/rows.csv"),
		"text stays as typed":                    slices.Equal(s.Task.Names(), []string{"no", "1.10"}),
		"a null removes a key":                   s.Chain.Steps == 40,
		"a number addresses a list":              s.Features[0].Weight == 2,
	} {
		if !ok {
			t.Errorf("not so: %s", what)
		}
	}
}

func TestSweptPartsComeBeforeTheFileThatSweepsThem(t *testing.T) {
	e := check.Must(Load(check.File(t, t.TempDir(), "t.yaml", `name: mine
chain: {count: 2}
sweep:
  grid: {use.task: [tasks/sst2, glue/mrpc], use.stack: [stacks/local, stacks/paper]}`), []string{"chain.refresh=3"}))(t)
	var got []string
	for _, s := range specs(t, e) {
		got = append(got, fmt.Sprint(s.Name, " ", s.Task.Name, " ", s.Proposer.Plugin, " ", s.Chain.Count, s.Chain.Refresh))
	}
	if want := []string{"mine sst2 fresh 2 3", "mine sst2 completion 2 3", "mine mrpc fresh 2 3", "mine mrpc completion 2 3"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestFaultsInASweepNameTheLine(t *testing.T) {
	ten := "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]"
	var huge string
	for i := range 40 {
		huge += fmt.Sprintf("k%d: %s, ", i, ten)
	}
	for _, c := range [][2]string{
		{"sweep:\n  grid:\n    chain.accept:\n      - mh\n      - often", "t.yaml:9: chain.accept: unknown value \"often\""},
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
		{"sweep: {grid: {seed: [1]}, exclude: [{sed: 1}]}", "sweep.exclude.0: matches no variant; the swept keys are seed"},
		{"sweep: {grid: {seed: [1]}, exclude: [{seed: 1}]}", "leaves no run"},
		{"sweep: {grid: {seed: [1]}, baseline: {seed: 2}}", "sweep.baseline: matches no variant"},
		{"sweep: {grid: {" + huge + "}}", "makes 1e+40 variants, and a sweep may have 10000 runs"},
		{"repeats: 1001\nsweep: {grid: {seed: " + ten + "}}", "over 10000 runs"},
		{"sweep: {grid: {seed: " + ten + ", repeats: [10000]}}", "over 10000 runs"},
		{"budget: {time: 30}", `budget.time: "30" is not a time`},
		{"budget: {dolars: 3}", "did you mean dollars?"},
		{"thresholds: [accuracy > 85]", "t.yaml:5: thresholds.0: scores are fractions; write 85% or 0.85"},
		{"thresholds: [accurcy > 0.5]", "did you mean accuracy?"},
		{"thresholds: [accuracy = 0.5]", "is not a check"},
		{"thresholds: [accuracy > baseline 0.5]", "is not a check"},
		{"thresholds: [tokens < seeds_only]", "tokens cannot be compared"},
		{"thresholds: [score > earlier]", "go together"},
	} {
		_, err := experiment(t, c[0])
		if check.Fails(t, err, c[1]); !errors.As(err, new(*Error)) {
			t.Errorf("%q is not reported as a fault in the spec", c[0])
		}
	}
}

func TestPartsCannotMultiplyASpecPastItsLimit(t *testing.T) {
	dir := t.TempDir()
	check.File(t, dir, "wide.yaml", "seeds: {stop: ["+strings.Repeat("a, ", 50_000)+"]}")
	_, err := Load(check.File(t, dir, "t.yaml", least+"use: [wide, wide, wide, wide, wide]"), nil)
	check.Fails(t, err, "over 200000 values")
}

func TestChecksAreRead(t *testing.T) {
	for text, want := range map[string]Condition{
		"accuracy >= 0.85":          {"accuracy", ">=", "", 0.85},
		"mcc>-.1":                   {"mcc", ">", "", -0.1},
		"score >= baseline - 2%":    {"score", ">=", "baseline", -0.02},
		"f1 > seeds_only":           {"f1", ">", "seeds_only", 0},
		" support_vectors <= 1e2  ": {"support_vectors", "<=", "", 100},
	} {
		if got := check.Must(parseCondition(text))(t); got != want {
			t.Errorf("%q reads as %+v", text, got)
		}
	}
	// 0.1 + 0.2 is a little over 0.3.
	tenth := 0.1
	for operator, want := range map[string][3]bool{">=": {false, true, true}, ">": {false, false, true}, "<=": {true, true, false}, "<": {true, false, false}} {
		c := Condition{Operator: operator}
		if got := [3]bool{c.Holds(0.2, tenth+0.2), c.Holds(0.3, tenth+0.2), c.Holds(0.4, tenth+0.2)}; got != want {
			t.Errorf("%s gives %v", operator, got)
		}
	}
}
