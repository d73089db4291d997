// Package proposers is the plugin with the built-in proposers. A proposer suggests the next text of a chain, and most
// of these can also give q, the probability of what they suggested.
//
// This file lists them with their defaults, and each has a file of its own. Read completion.go first: it is the
// proposer of the paper.
package proposers

import (
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/edit"
)

// Components returns the proposers.
func Components() []plugin.Component {
	secondText := sideOptions{Side: "second"}
	harderDefaults := harderOptions{
		Show:     2,
		Line:     `{label}: "{text}"`,
		PairLine: `"{text}" {label}: "{text2}"`,
		Start:    "{description} These are hard to tell apart.\n{support}\n{line}",
	}
	completionDefaults := completionOptions{
		sideOptions: secondText,
		template:    template{Start: `"{text}" as "`},
		Sampling:    plugin.Sampling{Temperature: 0.5, MaxTokens: 64, Stop: []string{"\n", ".", `"`}},
	}
	translationDefaults := translationOptions{
		sideOptions: secondText,
		Language:    "English",
		Pivot:       "French",
		template:    template{User: `Translate this {from} text into {to}: "{text}"`, Start: `In {to}: "`},
		Sampling:    plugin.Sampling{Temperature: 0.7, MaxTokens: 96, Stop: []string{"\n", `"`}},
	}
	attackDefaults := attackOptions{
		sideOptions: secondText,
		MaxEdits:    3,
		Rules: edit.Rules{
			Moves:    []string{"swap-letters", "swap-words", "slip"},
			Synonyms: defaultSynonyms,
			Fillers:  defaultFillers,
		},
	}

	return []plugin.Component{
		plugin.NewProposer("fresh", "A new example from a seed prompt, whatever the current one is",
			writerOptions{}, openFresh),
		plugin.NewProposer("harder", "A new example, from a prompt that shows the chain's support vectors",
			harderDefaults, openHarder),
		plugin.NewProposer("completion", "A model continues a prompt made from the current text",
			completionDefaults, openCompletion),
		plugin.NewProposer("back-translation", "The current text, into another language and back",
			translationDefaults, openTranslation),
		plugin.NewProposer("text-attack", "Small edits, with no model",
			attackDefaults, openAttack),
		plugin.NewProposer("pool", "A uniform draw from a file of texts",
			poolOptions{}, openPool),
		plugin.NewProposer("mixture", "One of several proposers, by fixed weights",
			mixtureOptions{}, openMixture),
	}
}
