package tokenizer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/nikolalohinski/gonja/v2"
	jinjaconfig "github.com/nikolalohinski/gonja/v2/config"
	"github.com/nikolalohinski/gonja/v2/exec"
	"github.com/nikolalohinski/gonja/v2/loaders"

	"github.com/langkern/langkern/plugins/internal/thinking"
	"github.com/langkern/langkern/plugins/local/internal/modelfile"
)

// marker is a private-use character, which no template has. A template is rendered with a placeholder for each
// message, which is its role between two markers. So the template's own text can be told from the user's.
const marker = "\uE000"

// ChatTemplate lays out a system message and a user's message as a model's chat template does, with thinking off.
type ChatTemplate struct {
	withSystem, userOnly renderedTemplate
}

// renderedTemplate is a template's output for some placeholders, or the error that rendering it gave.
type renderedTemplate struct {
	// parts has the template's own text at the even indices, and the role of a message at the odd ones.
	parts []string
	// trims says that the template removes the white space around each message.
	trims bool
	err   error
}

// LoadChatTemplate reads a model's chat template. With forReply, its prompts end where the assistant's reply begins.
//
// It returns nil if the model has none. If the template cannot be rendered, the error comes from
// [ChatTemplate.Segments], so that the model can still continue plain text.
func LoadChatTemplate(files modelfile.Files, settings Settings, forReply bool) (*ChatTemplate, error) {
	content, err := files.Read("chat_template.jinja")
	source := string(content)
	if errors.Is(err, fs.ErrNotExist) {
		source, err = settings.defaultTemplate(), nil
	}
	if err != nil || source == "" {
		return nil, err
	}
	variables := map[string]any{
		"add_generation_prompt": forReply,
		"enable_thinking":       false,
		"bos_token":             settings.BOS.Content,
		"eos_token":             settings.EOS.Content,
		"strftime_now":          fixedDate.Replace,
	}
	return &ChatTemplate{
		withSystem: render(source, variables, "system", "user"),
		userOnly:   render(source, variables, "user"),
	}, nil
}

func (s Settings) defaultTemplate() string {
	var source string
	if json.Unmarshal(s.ChatTemplate, &source) == nil {
		return source
	}
	var named []struct{ Name, Template string }
	_ = json.Unmarshal(s.ChatTemplate, &named) // Anything else counts as no template.
	for _, entry := range named {
		if entry.Name == "default" {
			return entry.Template
		}
	}
	return ""
}

func render(source string, variables map[string]any, roles ...string) renderedTemplate {
	parts, err := renderParts(source, variables, roles, "")
	if err != nil {
		return renderedTemplate{err: fmt.Errorf(
			"the model's chat template cannot be used here, so use plugin: transformers; %w", err)}
	}
	padded, _ := renderParts(source, variables, roles, " ")
	trims := slices.Equal(parts, padded)
	parts[len(parts)-1] += thinking.Closing(parts[len(parts)-1])
	return renderedTemplate{parts: parts, trims: trims}
}

// renderParts renders a template with a placeholder message for each role, and splits the result at the markers.
// Each placeholder has the padding on both sides.
func renderParts(source string, variables map[string]any, roles []string, padding string) ([]string, error) {
	var messages []any
	for _, role := range roles {
		messages = append(messages, map[string]any{"role": role, "content": padding + marker + role + marker + padding})
	}
	variables = maps.Clone(variables)
	variables["messages"] = messages
	text, err := renderJinja(source, variables)
	if err != nil {
		return nil, err
	}

	parts := strings.Split(text, marker)
	if len(parts) != 2*len(messages)+1 {
		return nil, fmt.Errorf("it does not show each of %d messages once", len(messages))
	}
	return parts, nil
}

// These are the two ends of a tag that transformers adds to Jinja. It only marks the assistant's text for training.
var (
	generationTag    = regexp.MustCompile(`(\{%[-+]?\s*)generation(\s*[-+]?%\})`)
	endGenerationTag = regexp.MustCompile(`(\{%[-+]?\s*)endgeneration(\s*[-+]?%\})`)
)

var lastMessage = regexp.MustCompile(`\bmessages\[-1\]`)

// fixedDate stands in for today's, so that a prompt is the same on every day. It is Llama 3's own default.
var fixedDate = strings.NewReplacer(
	"%Y", "2024", "%y", "24", "%m", "07", "%B", "July", "%b", "Jul", "%d", "26", "%-d", "26",
	"%A", "Friday", "%a", "Fri", "%H", "00", "%M", "00", "%S", "00",
)

func renderJinja(source string, variables map[string]any) (string, error) {
	source = generationTag.ReplaceAllString(source, "${1}if true${2}")
	source = endGenerationTag.ReplaceAllString(source, "${1}endif${2}")
	// gonja finds nothing at the index -1 of a list with one element.
	source = lastMessage.ReplaceAllString(source, "messages[(messages|length) - 1]")

	// These are the settings with which transformers renders a template.
	settings := jinjaconfig.New()
	settings.TrimBlocks = true
	settings.LeftStripBlocks = true
	loader := loaders.MustNewMemoryLoader(map[string]string{"/chat": source})
	template, err := exec.NewTemplate("/chat", settings, loader, gonja.DefaultEnvironment)
	if err != nil {
		return "", err
	}
	return template.ExecuteToString(exec.NewContext(variables))
}

// Segments returns the prompt. An empty system message is left out.
func (c *ChatTemplate) Segments(system, user string) ([]Segment, error) {
	rendered := c.withSystem
	if system == "" {
		rendered = c.userOnly
	}
	if rendered.err != nil {
		return nil, rendered.err
	}
	if rendered.trims {
		system = strings.TrimSpace(system)
		user = strings.TrimSpace(user)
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
