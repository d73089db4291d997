package tokenizer

import (
	"fmt"
	"strings"

	"github.com/nikolalohinski/gonja/v2"
	"github.com/nikolalohinski/gonja/v2/config"
	"github.com/nikolalohinski/gonja/v2/exec"
	"github.com/nikolalohinski/gonja/v2/loaders"
)

// The template is rendered with these in place of the messages, so that what it adds can be told
// from what the user wrote.
const (
	slot       = "\uE000"
	systemSlot = slot + "system" + slot
	userSlot   = slot + "user" + slot
)

// Chat lays out a system and a user message as a model's chat template does.
type Chat struct {
	withSystem, userOnly layout
}

type layout struct {
	parts []string
	err   error
}

// NewChat renders a Jinja chat template, which may refer to bos_token and eos_token. A template
// that fails does so in [Chat.Segments], so that the model can still continue plain text.
func NewChat(source, bos, eos string) *Chat {
	user := map[string]any{"role": "user", "content": userSlot}
	system := map[string]any{"role": "system", "content": systemSlot}
	return &Chat{withSystem: render(source, bos, eos, system, user), userOnly: render(source, bos, eos, user)}
}

func render(source, bos, eos string, messages ...any) layout {
	settings := config.New()
	settings.TrimBlocks, settings.LeftStripBlocks = true, true
	template, err := exec.NewTemplate("/chat", settings, loaders.MustNewMemoryLoader(map[string]string{"/chat": source}), gonja.DefaultEnvironment)
	var text string
	if err == nil {
		text, err = template.ExecuteToString(exec.NewContext(map[string]any{
			"messages": messages, "add_generation_prompt": true, "bos_token": bos, "eos_token": eos,
		}))
	}
	if parts := strings.Split(text, slot); err == nil && len(parts) == 2*len(messages)+1 {
		return layout{parts: parts}
	} else if err == nil {
		err = fmt.Errorf("it does not show each of %d messages once", len(messages))
	}
	return layout{err: fmt.Errorf("the model's chat template cannot be used: %w", err)}
}

// Segments returns the prompt up to the start of the assistant's reply.
func (c *Chat) Segments(system, user string) ([]Segment, error) {
	l := c.withSystem
	if system == "" {
		l = c.userOnly
	}
	out := make([]Segment, len(l.parts))
	for i, part := range l.parts {
		switch {
		case i%2 == 0:
			out[i] = Segment{Text: part, Markup: true}
		case part == "system":
			out[i] = Segment{Text: system}
		default:
			out[i] = Segment{Text: user}
		}
	}
	return out, l.err
}
