package spec

import (
	"testing"

	"github.com/langkern/langkern/internal/check"
)

func TestALanguageIsACodeOrAnEnglishName(t *testing.T) {
	for written, want := range map[string]string{
		"es": "es", "ES": "es", "spa": "es", "Spanish": "es", " spanish ": "es",
		"pt-BR": "pt-BR", "pt_br": "pt-BR", "Brazilian Portuguese": "pt-BR",
		"no": "no", "Norwegian": "no", "Thai": "th", "Lao": "lo", "Chinese": "zh", "Bengali": "bn", "mul": "mul",
		"en": "", "en-GB": "", "English": "", "British English": "",
	} {
		d := check.Must(load(t, minimalSpec, "task.language="+written))(t)
		check.Equal(t, "the code for "+written, d.Spec.Task.Language, want)
	}
}

func TestAnUnknownLanguageIsRefusedAtItsLine(t *testing.T) {
	for _, written := range []string{"Spansh", "español", "sp", "spn", "und", "x-mine", "es-Spanish-1", "7", "true"} {
		_, err := load(t, minimalSpec+"  language: "+written+"\n")
		wantSpecError(t, err, "t.yaml:5: task.language: unknown language")
	}
}

// embedderModels returns the model of each block of features, or else its plugin.
func embedderModels(s Spec) (models []any) {
	for _, feature := range s.Features {
		model, named := feature.Embedder.Options["model"]
		if !named {
			model = feature.Embedder.Plugin
		}
		models = append(models, model)
	}
	return models
}

func TestALanguageChangesOnlyADefaultEmbedder(t *testing.T) {
	const offline = "use: [stacks/offline]\nseeds: {texts: {bad: [a], good: [b]}}"
	for text, want := range map[string][]any{
		"":                    {multilingualModel},
		"use: [stacks/local]": {multilingualModel},
		"use: [stacks/glue]":  {multilingualModel},
		"use: [stacks/paper]": {"intfloat/e5-small-v2"},
		offline:               {"lexical"},

		"features: {0: {embedder: {precision: int8}}}":           {multilingualModel},
		"features: {0: {embedder: {model: my/own}}}":             {"my/own"},
		"features: {1: {embedder: {plugin: lexical}}}":           {multilingualModel, "lexical"},
		"features: [{embedder: {plugin: local}}]":                {multilingualModel},
		"features: [{embedder: {plugin: local, model: my/own}}]": {"my/own"},
		"features: [{embedder: {plugin: local, revision: abc}}]": {"local"},
	} {
		d := check.Must(load(t, minimalSpec+text, "task.language=es"))(t)
		check.DeepEqual(t, "the embedders with "+text, embedderModels(d.Spec), want)
	}
}

func TestALanguageChangesNothingButTheFeaturesAndTheirAnchors(t *testing.T) {
	specs := variantSpecs(t, mustLoad(t, "sweep: {grid: {task.language: [en, es]}}"))
	english, spanish := specs[0], specs[1]
	check.DeepEqual(t, "the English spec", english, check.Must(load(t, minimalSpec))(t).Spec)
	check.DeepEqual(t, "the Spanish embedders", embedderModels(spanish), []any{multilingualModel})

	spanish.Features = english.Features
	spanish.Seeds.AnchorText = english.Seeds.AnchorText
	spanish.Task.Language = ""
	check.DeepEqual(t, "the rest of the Spanish spec", spanish, english)
}

func TestAStarterHasTheLanguageThatItWasGiven(t *testing.T) {
	starter := Starter{Name: "t", Description: "Reviews.", Labels: []Label{{Name: "bad"}, {Name: "good"}}}
	for written, want := range map[string]string{"": "", "no": "no", "Spanish": "es"} {
		starter.Language = written
		text := check.Must(starter.YAML())(t)
		check.Equal(t, "the code for "+written, check.Must(load(t, string(text)))(t).Spec.Task.Language, want)
	}
	starter.Language = "Spansh"
	_, err := starter.YAML()
	check.Fails(t, err, `unknown language "Spansh"`)
}
