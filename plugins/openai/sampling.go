package openai

// This file decides which sampling parameters a request has.

import (
	"maps"
	"regexp"
	"slices"

	"github.com/langkern/langkern/core/plugin"
)

// neutralSampling has the values that turn each of vLLM's samplers off. That server takes whatever a request leaves
// out from the model's generation_config.json.
var neutralSampling = map[string]any{
	"top_p":              1,
	"top_k":              -1,
	"min_p":              0,
	"repetition_penalty": 1,
	"presence_penalty":   0,
	"frequency_penalty":  0,
}

// parameters returns the sampling parameters for a request, without any that the service has refused.
func (m model) parameters(g plugin.Generation, stop []string) map[string]any {
	parameters := map[string]any{}
	if m.options.ExactSampling {
		maps.Copy(parameters, neutralSampling)
	}
	maps.Copy(parameters, m.options.Parameters(g, stop, nil))
	for name := range m.refused.Range {
		delete(parameters, name.(string))
	}
	return parameters
}

// reasoningName matches OpenAI's reasoning models. Many of them refuse any temperature but their own.
var reasoningName = regexp.MustCompile(`^(openai/)?(o\d|gpt-[5-9])`)

// canDoWithout reports whether a parameter may be left out once the service has refused it. langkern applies the stop
// strings itself. The temperature changes the result, so it may go only if the run has a note that says so.
func (m model) canDoWithout(parameter string) bool {
	switch parameter {
	case "stop", "seed":
		return true
	case "temperature", "top_p":
		return reasoningName.MatchString(m.Model)
	}
	return false
}

// notes returns what the reader of a run should know about these options.
func (o modelOptions) notes() []string {
	if slices.Contains(o.Send, "temperature") && reasoningName.MatchString(o.Model) {
		return []string{"a reasoning model may refuse the temperature and top_p, and the service's own then apply"}
	}
	return o.Notes()
}
