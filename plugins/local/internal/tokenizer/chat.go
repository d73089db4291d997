package tokenizer

import (
	"fmt"
	"strings"

	"github.com/nikolalohinski/gonja/v2"
	jinjaconfig "github.com/nikolalohinski/gonja/v2/config"
	"github.com/nikolalohinski/gonja/v2/exec"
	"github.com/nikolalohinski/gonja/v2/loaders"
)

// marker is a private-use character, which no template has. A template is rendered with a placeholder for each
// message, which is its role between two markers. So the template's own text can be told from the user's.
const marker = "\uE000"

// ChatTemplate lays out a system message and a user's message as a model's chat template does.
type ChatTemplate struct {
	withSystem, userOnly renderedTemplate
}

// renderedTemplate is a template's output for some placeholders, or the error that rendering it gave.
type renderedTemplate struct {
	// parts has the template's own text at the even indices, and the role of a message at the odd ones.
	parts []string
	err   error
}

// NewChatTemplate renders a Jinja chat template, which may refer to bos_token and eos_token. If that fails, the error
// comes from [ChatTemplate.Segments], so that the model can still continue plain text.
func NewChatTemplate(source, bos, eos string) *ChatTemplate {
	render := func(roles ...string) renderedTemplate {
		parts, err := renderParts(source, bos, eos, roles)
		if err != nil {
			return renderedTemplate{err: fmt.Errorf("the model's chat template cannot be used: %w", err)}
		}
		return renderedTemplate{parts: parts}
	}
	return &ChatTemplate{withSystem: render("system", "user"), userOnly: render("user")}
}

// renderParts renders a template with a placeholder message for each role, and splits the result at the markers.
func renderParts(source, bos, eos string, roles []string) ([]string, error) {
	// These are the settings with which transformers renders a template.
	settings := jinjaconfig.New()
	settings.TrimBlocks = true
	settings.LeftStripBlocks = true
	loader := loaders.MustNewMemoryLoader(map[string]string{"/chat": source})
	template, err := exec.NewTemplate("/chat", settings, loader, gonja.DefaultEnvironment)
	if err != nil {
		return nil, err
	}

	var messages []any
	for _, role := range roles {
		messages = append(messages, map[string]any{"role": role, "content": marker + role + marker})
	}
	text, err := template.ExecuteToString(exec.NewContext(map[string]any{
		"messages":              messages,
		"add_generation_prompt": true,
		"bos_token":             bos,
		"eos_token":             eos,
	}))
	if err != nil {
		return nil, err
	}

	parts := strings.Split(text, marker)
	if len(parts) != 2*len(messages)+1 {
		return nil, fmt.Errorf("it does not show each of %d messages once", len(messages))
	}
	return parts, nil
}

// Segments returns the prompt up to the start of the assistant's reply. An empty system message is left out.
func (c *ChatTemplate) Segments(system, user string) ([]Segment, error) {
	rendered := c.withSystem
	if system == "" {
		rendered = c.userOnly
	}
	if rendered.err != nil {
		return nil, rendered.err
	}

	segments := make([]Segment, len(rendered.parts))
	for i, part := range rendered.parts {
		switch {
		case i%2 == 0:
			segments[i] = Segment{Text: part, ParseSpecial: true}
		case part == "system":
			segments[i] = Segment{Text: system}
		default:
			segments[i] = Segment{Text: user}
		}
	}
	return segments, nil
}
