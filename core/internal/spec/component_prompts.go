package spec

// This file adapts the prompts of embedders and of the judge to the task, so that one stack can serve any task.
// The spec does that, and not the plugin, so that a saved model has the whole prompt and needs no task.

import (
	"maps"
	"slices"
	"strings"
)

// promptOptions are the options in which a component has a prompt.
var promptOptions = []string{"system", "user", "start"}

func (s *Spec) fillComponentPrompts() {
	for i := range s.Features {
		s.Features[i].Embedder.fillPrompt(s.Task)
	}
	if s.Judge != nil {
		s.Judge.fillPrompt(s.Task)
	}
}

func (c *Component) fillPrompt(task Task) {
	c.Options = maps.Clone(c.Options) // Other specs may share the options.
	for _, name := range promptOptions {
		text, isText := c.Options[name].(string)
		if !isText {
			continue
		}
		if !task.Pair {
			text = withoutSecondText(text)
		}
		c.Options[name] = strings.ReplaceAll(text, "{description}", strings.TrimSpace(task.Description))
	}
}

// withoutSecondText leaves out the lines of a prompt that are only for the second text of a pair.
func withoutSecondText(prompt string) string {
	isForSecond := func(line string) bool {
		return strings.Contains(line, "{text2}") && !strings.Contains(line, "{text}")
	}
	return strings.Join(slices.DeleteFunc(strings.Split(prompt, "\n"), isForSecond), "\n")
}
