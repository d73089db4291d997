package tokenizer

import (
	"testing"

	"github.com/langkern/langkern/internal/check"
)

func TestTemplatesInTheSettingsAreRendered(t *testing.T) {
	for source, want := range map[string]string{
		`[{"name": "tool_use", "template": "x"}, {"name": "default", "template": "{{ messages[0].content }}!"}]`: "Hi!",

		`"{{ strftime_now('%d %b %Y') }} {{ messages[0].content }}"`: "26 Jul 2024 Hi",
		`"{{ messages[0].content }}<think>"`:                         "Hi<think>\n</think>\n\n",
	} {
		template := check.Must(LoadChatTemplate(inFolder(t.TempDir()), Settings{ChatTemplate: []byte(source)}, true))(t)
		got := ""
		for _, segment := range check.Must(template.Segments("", "Hi"))(t) {
			got += segment.Text
		}
		check.Equal(t, "the prompt", got, want)
	}
}
