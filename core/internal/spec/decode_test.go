package spec

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

func TestANameAndATaskMakeASpec(t *testing.T) {
	s := check.Must(load(t, minimalSpec))(t).Spec
	check.DeepEqual(t, "seed", s.Seed, 1)
	check.DeepEqual(t, "repeats", s.Repeats, 1)
	check.DeepEqual(t, "task.name", s.Task.Name, "t")
	check.DeepEqual(t, "proposer.plugin", s.Proposer.Plugin, "fresh")
	check.DeepEqual(t, "chain.prior", s.Chain.Prior, true)
	check.DeepEqual(t, "models.writer.plugin", s.Models["writer"].Plugin, "local")
}

func TestErrorsNameTheLineAndTheChoices(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{
			"chain:\n  steps: 3\n  acept: mh",
			"t.yaml:7: chain.acept: unknown key; did you mean accept? (the choices are accept, ",
		},
		{
			"chain: {accept: sometimes}",
			`t.yaml:5: chain.accept: unknown value "sometimes"; the choices are mh, alpha, margin, all, none`,
		},
		{"chain: {steps: 2.9}", `t.yaml:5: chain.steps: must be a whole number, not "2.9"`},
		{"chain: {prior: 1}", "chain.prior: must be true or false"},
		{"chain: {count: 0}", "must be at least 1"},
		{"chain: [mh]", "t.yaml:5: chain: must be a mapping, not a list"},
		{"Seed: 2", "Seed: unknown key; did you mean seed?"},
		{"seed: 1\nseed: 2", "t.yaml:6: seed: is set twice"},
		{
			"use: [stacks/locl]",
			`t.yaml:5: use: "stacks/locl" is neither a file beside this one nor a built-in part; ` +
				"did you mean stacks/local?",
		},
		{"use: [t]", "uses itself"},
		{"use: [stacks/offline]", "the label bad has no seeds"},
		{"seeds: {texts: {god: [Fine.]}}", "t.yaml:5: seeds.texts.god: unknown label; did you mean good?"},
		{"seeds: {texts: {good: [Fine.], bad: [fine.]}}", "is also a seed of bad"},
		{"seeds: {edit: {god: {moves: [slip]}}}", "t.yaml:5: seeds.edit.god: unknown label; did you mean good?"},
		{"seeds: {edit: {bad: {moves: [insert]}}}", "insert needs fillers"},
		{"seeds: {edit: {bad: {moves: [shuffle]}}}", `unknown value "shuffle"`},
		{"seeds: {few_shot: 4}", "needs task.train"},
		{"seeds: {model: author}", `"author" is none; the choices are writer`},
		{"seeds: {prompts: [{user: 'Write {lable}'}]}", "{lable} has no value; did you mean label?"},
		{"search: {c0: [1, -1]}", "above 0"},
		{"chain:\n\tsteps: 3", "t.yaml:6: not valid YAML"},
		{"---\nseed: 2", "a second YAML document"},
	} {
		_, err := load(t, minimalSpec+c.text)
		wantSpecError(t, err, c.want)
	}
	_, err := load(t, minimalSpec, "chain.steps=many")
	check.Fails(t, err, "--set chain.steps=many: chain.steps: must be a whole number")
	_, err = load(t, "name: t\ntask: {labels: [a, b]}")
	check.Fails(t, err, "t.yaml:2: task.description: is missing")
}

func TestLabelsStayAsTyped(t *testing.T) {
	for _, labels := range [][]string{{"no", "yes"}, {"false", "True"}, {"007", "1.10"}} {
		s := check.Must(load(t, minimalSpec, "task.labels=["+strings.Join(labels, ", ")+"]"))(t).Spec
		if !slices.Equal(s.Task.Names(), labels) {
			t.Errorf("%q became %q", labels, s.Task.Names())
		}
	}
}

func TestEmbeddersOfUnlikeScaleAreStandardizedUnlessTheSpecSaysOtherwise(t *testing.T) {
	const none = "use: [stacks/offline, stacks/none]\nseeds: {texts: {bad: [x], good: [y]}}\n"
	for text, want := range map[string]machine.Standardize{
		"features: [{embedder: {plugin: hidden-state}}]":                     machine.StandardizeBlock,
		"features: [{embedder: {plugin: overlap}}]":                          machine.StandardizeCoordinates,
		"features: [{embedder: {plugin: hidden-state}, standardize: false}]": "",
		"features: [{embedder: {plugin: local}}]":                            "",
		none + "features: [{embedder: {plugin: surprisal}}]":                 "",
	} {
		got := check.Must(mustLoad(t, text).Variants[0].Document())(t).Spec.Features[0].Standardize
		if machine.Standardize(got) != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestPromptsExpandOverLabelsAndVariables(t *testing.T) {
	d := check.Must(load(t, minimalSpec+`seeds:
  prompts:
    - {user: "{description} {label}, {how}", vars: {how: [short, "{label}"], unused: [a, b]}}
    - {start: "Only {labels}", labels: [good]}`))(t)
	want := [][]contract.Prompt{
		{{User: "Reviews. bad, short"}, {User: "Reviews. bad, {label}"}},
		{{User: "Reviews. good, short"}, {User: "Reviews. good, {label}"}, {Start: "Only bad, good"}},
	}
	if got := check.Must(d.PluginTask())(t).Prior.Prompts; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
