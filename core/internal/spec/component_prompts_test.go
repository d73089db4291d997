package spec

import (
	"testing"

	"github.com/langkern/langkern/internal/check"
)

func TestAComponentsPromptGetsTheDescriptionAndOnlyTheLinesThatTheTaskHas(t *testing.T) {
	const prompt = "{description}\n1: {text}\n2: {text2}\nBoth: {text} {text2}"
	for pair, want := range map[bool]string{
		true:  "Same?\n1: {text}\n2: {text2}\nBoth: {text} {text2}",
		false: "Same?\n1: {text}\nBoth: {text} {text2}",
	} {
		shared := map[string]any{"user": prompt, "prefix": "{description}"}
		s := Spec{
			Task:     Task{Description: "Same?", Pair: pair},
			Features: []Feature{{Embedder: Component{Options: shared}}},
			Judge:    &Judge{Component: Component{Options: shared}},
		}
		s.fillComponentPrompts()
		check.DeepEqual(t, "the embedder's options", s.Features[0].Embedder.Options,
			map[string]any{"user": want, "prefix": "{description}"})
		check.Equal[any](t, "the judge's prompt", s.Judge.Options["user"], want)
		check.Equal[any](t, "the prompt that other specs share", shared["user"], prompt)
	}
}
