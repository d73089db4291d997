package spec

import (
	"fmt"
	"testing"

	"github.com/langkern/langkern/core/machine"
	"github.com/langkern/langkern/internal/check"
)

func loadWith(t *testing.T, text string, sets ...string) *Experiment {
	t.Helper()
	const task = "name: n\ntask: {description: d, labels: [a, b]}\n"
	return check.Must(Load(check.File(t, t.TempDir(), "spec.yaml", task+text), sets))(t)
}

func TestOnlyWhatTheUserTypedAndLoopbackNeedNoTrust(t *testing.T) {
	at := func(address string) string {
		return fmt.Sprintf("models: {writer: {plugin: openai, base_url: %q}}", address)
	}
	const two = "features: [{embedder: {plugin: lexical}}, {embedder: {plugin: p, command: [theirs]}}]"
	for _, c := range []struct {
		text string
		sets []string
		safe bool
	}{
		{at("http://localhost:8080"), nil, true},
		{at("http://[::1]:8080"), nil, true},
		{at("http://localhost.example.com"), nil, false},
		{at("http://example.com/127.0.0.1"), nil, false},
		{at("https://example.com"), []string{"models.writer.api_key_env=KEY"}, false},
		{at("https://example.com"), []string{"models.writer.base_url=https://example.org"}, true},
		{"use: [providers/openrouter]", nil, false},
		{"", []string{"use=providers/openrouter"}, true},
		{"use: [providers/openrouter]", []string{"use=providers/openrouter"}, true},
		{"", []string{"kernel={plugin: p, command: [mine, --fast]}"}, true},
		{"kernel: {plugin: p, Command: [theirs]}", []string{"kernel.command=null"}, false},
		{"sweep: {grid: {kernel: [{plugin: p, command: [theirs]}]}}", nil, false},
		{"search: {kernel: {command: [[theirs]]}}", nil, false},
		{two, []string{"features.0=null"}, false},
	} {
		reaches := loadWith(t, c.text, c.sets...).Reaches
		if len(reaches) != 1 || reaches[0].Safe != c.safe {
			t.Errorf("%s with %v: got %+v, want one reach with Safe %v", c.text, c.sets, reaches, c.safe)
		}
	}
}

func TestEmbeddersOfUnlikeScaleAreStandardizedUnlessTheSpecSaysOtherwise(t *testing.T) {
	const none = "use: [stacks/offline, stacks/none]\nseeds: {texts: {a: [x], b: [y]}}\n"
	for text, want := range map[string]machine.Standardize{
		"features: [{embedder: {plugin: hidden-state}}]":                     machine.StandardizeBlock,
		"features: [{embedder: {plugin: overlap}}]":                          machine.StandardizeCoordinates,
		"features: [{embedder: {plugin: hidden-state}, standardize: false}]": "",
		"features: [{embedder: {plugin: local}}]":                            "",
		none + "features: [{embedder: {plugin: surprisal}}]":                 "",
	} {
		got := check.Must(loadWith(t, text).Variants[0].Document())(t).Spec.Features[0].Standardize
		if machine.Standardize(got) != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestAProviderOfEmbeddingsKeepsTheFormOfPairs(t *testing.T) {
	got := check.Must(loadWith(t, "", "use=providers/tei").Variants[0].Document())(t).Spec.Features[0]
	if got.Embedder.Plugin != "openai" || got.Pair != "absolute" {
		t.Errorf("got %+v, want the service with the default stack's pair: absolute", got)
	}
}
