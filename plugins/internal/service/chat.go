package service

import (
	"context"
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
	// TokenLimit is the most tokens that the model may write, its thinking included.
	TokenLimit int
	// start is how the model was asked to begin its reply.
	start string
}

// ChatReply is a service's reply to a [Chat].
type ChatReply struct {
	plugin.Completion
	// Thought says that the model spent tokens on thinking, which is not part of the text.
	Thought bool
}

// SendChat makes one request to a service.
type SendChat func(context.Context, plugin.Generation, Chat) (ChatReply, error)

// thinkingTokens is the room that a model gets once it is seen to think. Only the tokens that it uses are paid for.
const thinkingTokens = 4000

// Converse gets the reply to a request from a chat service.
//
// A model that thinks first may use up its tokens, or meet a stop string, before its answer begins. It is then asked
// again with room to think, and gets that room at once from then on.
func (c *Client) Converse(
	ctx context.Context, o ModelOptions, g plugin.Generation, send SendChat,
) (plugin.Completion, error) {
	chat := asChat(g)
	chat.TokenLimit = g.Sampling.MaxTokens
	switch {
	case o.ExtraTokens > 0:
		chat = chat.withRoom(o.ExtraTokens)
	case c.thinks.Load():
		chat = chat.withRoom(thinkingTokens)
	}
	first, err := chat.ask(ctx, g, send)
	hadRoom := chat.TokenLimit > g.Sampling.MaxTokens
	if err != nil || hadRoom || !first.mayNeedRoom() {
		return chat.finish(first, g), err
	}

	second, err := chat.withRoom(thinkingTokens).ask(ctx, g, send)
	if err != nil {
		return plugin.Completion{}, err
	}
	if second.Thought {
		c.thinks.Store(true)
	}
	second.PromptTokens += first.PromptTokens
	second.OutputTokens += first.OutputTokens
	return chat.finish(second, g), nil
}

const continueInstruction = "Continue the text below from exactly where it ends. Reply with the continuation alone.\n\n"

// asChat turns a request into messages. The user's message asks in words for the prompt's start.
func asChat(g plugin.Generation) Chat {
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

// withRoom raises the limit, and drops the stop strings, which some servers would apply to the thinking too.
func (c Chat) withRoom(tokens int) Chat {
	c.TokenLimit += tokens
	c.Stop = nil
	return c
}

// ask sends the chat once. An error that concerns only this reply becomes the reason why the reply ended.
func (c Chat) ask(ctx context.Context, g plugin.Generation, send SendChat) (ChatReply, error) {
	reply, err := send(ctx, g, c)
	switch {
	case IsDeclined(err):
		return ChatReply{Completion: plugin.Completion{Finish: plugin.FinishRefused}}, nil
	case ranOutOfTokens(err):
		cutOff := plugin.Completion{Finish: plugin.FinishLength, OutputTokens: c.TokenLimit}
		return ChatReply{Completion: cutOff, Thought: true}, nil
	case err != nil:
		return ChatReply{}, err
	}

	// A server that does not separate the thinking leaves it in the text. The template may have opened it already.
	if _, answer, found := strings.Cut(reply.Text, "</think>"); found {
		reply.Text = answer
		reply.Thought = true
	} else if strings.HasPrefix(strings.TrimSpace(reply.Text), "<think>") {
		reply.Text = ""
		reply.Thought = true
	}
	if reply.Thought {
		reply.Text = strings.TrimLeft(reply.Text, "\n")
	}
	return reply, nil
}

// mayNeedRoom reports whether thinking may have kept the reply from being written.
func (r ChatReply) mayNeedRoom() bool {
	if r.Finish == plugin.FinishRefused {
		return false
	}
	return strings.TrimSpace(r.Text) == "" || (r.Thought && r.Finish == plugin.FinishLength)
}

// finish returns the part of a reply between the start that was asked for and the first stop string.
func (c Chat) finish(reply ChatReply, g plugin.Generation) plugin.Completion {
	reply.Text = c.trimStart(reply.Text)
	return CutAtStop(reply.Completion, g.Sampling.Stop)
}

// straightQuotes makes curly quotation marks plain, since prompts and stop strings have the plain one.
var straightQuotes = strings.NewReplacer("“", `"`, "”", `"`)

// trimStart returns the part of a reply that follows the start. If the model left the start out, that is all of it.
func (c Chat) trimStart(reply string) string {
	if c.start == "" {
		return reply
	}
	if strings.Contains(c.start, `"`) {
		reply = straightQuotes.Replace(reply)
	}
	trimmed := strings.TrimSpace(reply)
	if rest, found := strings.CutPrefix(trimmed, c.start); found {
		return rest
	}

	// A model may repeat only the end of a start that opens a quotation, such as the mark alone.
	if strings.HasSuffix(c.start, `"`) {
		for i := range len(c.start) {
			if rest, found := strings.CutPrefix(trimmed, c.start[i:]); found {
				return rest
			}
		}
	}
	return reply
}
