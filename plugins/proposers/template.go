package proposers

import (
	"strings"

	"github.com/langkern/langkern/core/plugin"
)

// template is a prompt with placeholders, such as {text}.
type template struct {
	System string `json:"system" jsonschema_description:"The system message"`
	User   string `json:"user" jsonschema_description:"The user's message; with neither message, start is continued as plain text"`
	Start  string `json:"start" jsonschema_description:"How the reply begins. One of the three must hold {text}"`
}

func (t template) has(placeholder string) bool {
	return strings.Contains(t.System+t.User+t.Start, placeholder)
}

func (t template) checkHasText() error {
	if !t.has("{text}") {
		return plugin.Invalid("start", "one of system, user and start must hold {text}, the current text")
	}
	return nil
}

// fill takes pairs of a placeholder and its value. It makes one pass, so braces within a value stay as they are.
func (t template) fill(pairs ...string) plugin.Prompt {
	r := strings.NewReplacer(pairs...)
	return plugin.Prompt{System: r.Replace(t.System), User: r.Replace(t.User), Start: r.Replace(t.Start)}
}
