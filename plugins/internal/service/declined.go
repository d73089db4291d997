package service

// This file recognises the errors that concern one text, and not the service. They must not end a run.

import (
	"errors"
	"net/http"
	"regexp"
	"strings"
)

// IsDeclined reports whether a service turned a text down, for its content or for its length.
func IsDeclined(err error) bool {
	e, ok := errors.AsType[*apiError](err)
	return ok && (e.filtered() || e.tooLong())
}

func (e *apiError) filtered() bool {
	return e.flagged ||
		e.hasCode("content_filter", "content_policy_violation", "invalid_prompt") ||
		strings.Contains(e.message, "blocked by content filtering policy")
}

// isTooLong reports whether a service found its input too long.
func isTooLong(err error) bool {
	e, ok := errors.AsType[*apiError](err)
	return ok && e.tooLong()
}

// tooLongMessage matches the words of the services that have no code for it.
var tooLongMessage = regexp.MustCompile(strings.Join([]string{
	`maximum (context|input) length`,             // OpenAI and vLLM
	`max \d+ tokens per request`,                 // OpenAI, for a batch of embeddings
	`prompt is too long`,                         // Anthropic
	`input token count .*exceeds`,                // Gemini
	`input length exceeds the context length`,    // Ollama
	`input (\(\d+ tokens\) )?is too large to`,    // llama.cpp, with the status 500
	`must have less than \d+ (tokens|character)`, // Text Embeddings Inference
	`max_new_tokens. must be <=`,                 // Together
}, "|"))

func (e *apiError) tooLong() bool {
	return e.status == http.StatusRequestEntityTooLarge ||
		e.hasCode("context_length_exceeded", "string_too_long", "string_above_max_length") ||
		e.hasCode("exceed_context_size_error") ||
		tooLongMessage.MatchString(e.message)
}

// ranOutOfTokens is true of the error that OpenAI and Azure give if a model thinks until it reaches its limit.
func ranOutOfTokens(err error) bool {
	e, ok := errors.AsType[*apiError](err)
	return ok && (e.hasCode("max_tokens_exceeded") || strings.Contains(e.message, "model output limit was reached"))
}
