// Package proposers is the plugin with the built-in proposers.
package proposers

import (
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/edit"
)

// Components returns the proposers.
func Components() []plugin.Component {
	second := sides{"second"}
	return []plugin.Component{
		plugin.NewProposer("fresh", "A new example from a seed prompt, whatever the current one is", writerOptions{}, openFresh),
		plugin.NewProposer("harder", "A new example, from a prompt that shows the chain's support vectors", harderOptions{
			Show: 2, Line: `{label}: "{text}"`, PairLine: `"{text}" {label}: "{text2}"`,
			Start: "{description} These are hard to tell apart.\n{support}\n{line}",
		}, openHarder),
		plugin.NewProposer("completion", "A model continues a prompt made from the current text", completionOptions{
			sides: second, template: template{Start: `"{text}" as "`},
			Sampling: plugin.Sampling{Temperature: 0.5, MaxTokens: 64, Stop: []string{"\n", ".", `"`}},
		}, openCompletion),
		plugin.NewProposer("back-translation", "The current text, into another language and back", translationOptions{
			sides: second, Language: "English", Pivot: "French",
			template: template{User: "Translate this {from} text into {to}: \"{text}\"", Start: `In {to}: "`},
			Sampling: plugin.Sampling{Temperature: 0.7, MaxTokens: 96, Stop: []string{"\n", `"`}},
		}, openTranslation),
		plugin.NewProposer("text-attack", "Small edits, with no model", attackOptions{
			sides: second, MaxEdits: 3, Rules: edit.Rules{Moves: []string{"swap-letters", "swap-words", "slip"}, Synonyms: synonyms, Fillers: fillers},
		}, openAttack),
		plugin.NewProposer("pool", "A uniform draw from a file of texts", poolOptions{}, openPool),
		plugin.NewProposer("mixture", "One of several proposers, by fixed weights", mixtureOptions{}, openMixture),
	}
}
