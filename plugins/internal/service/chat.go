package service

import (
	"slices"
	"strings"

	"github.com/langkern/langkern/core/plugin"
)

// Chat is a prompt for a service that takes only messages, and does not let the caller begin the reply.
type Chat struct {
	System, User string
	// Stop has the stop strings that the service may apply. It lacks any that is in the start of the reply, where the
	// service would stop too early.
	Stop []string
	// start is how the model was asked to begin its reply.
	start string
}

const continueInstruction = "Continue the text below from exactly where it ends. Reply with the continuation alone.\n\n"

// AsChat turns a request into messages. The user's message asks in words for the prompt's start.
func AsChat(g plugin.Generation) Chat {
	prompt := g.Prompt
	chat := Chat{System: prompt.System, User: prompt.User, start: prompt.Start}
	switch {
	case prompt.System == "" && prompt.User == "":
		chat.User = continueInstruction + prompt.Start
	case prompt.Start != "":
		chat.User = strings.TrimSpace(prompt.User + "\n\nBegin your reply with: " + prompt.Start)
	}

	inStart := func(stop string) bool { return strings.Contains(prompt.Start, stop) }
	chat.Stop = slices.DeleteFunc(slices.Clone(g.Sampling.Stop), inStart)
	return chat
}

// straightQuotes makes curly quotation marks plain, since prompts and stop strings have the plain one.
var straightQuotes = strings.NewReplacer("“", `"`, "”", `"`)

// TrimStart returns the part of a reply that follows the start that was asked for. If the model left the start out,
// that is the whole reply.
func (c Chat) TrimStart(reply string) string {
	if c.start == "" {
		return reply
	}
	if strings.Contains(c.start, `"`) {
		reply = straightQuotes.Replace(reply)
	}
	if rest, found := strings.CutPrefix(strings.TrimSpace(reply), c.start); found {
		return rest
	}
	return reply
}
