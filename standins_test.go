package main

// This file has the stand-ins for a language model and for the HTTP services, which the samples run against.

import (
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/langkern/langkern/core/plugin"
)

// standInModel gives proposers replies and scores that change with anything in their requests.
type standInModel struct{}

func openStandInModel(context.Context, plugin.Env, struct{}) (any, error) { return standInModel{}, nil }

func hashOf(values ...any) uint32 { return crc32.ChecksumIEEE(fmt.Appendln(nil, values...)) }

func (standInModel) Generate(_ context.Context, batch []plugin.Generation) ([]plugin.Completion, error) {
	var replies []plugin.Completion
	for _, g := range batch {
		s := g.Sampling
		hash := hashOf(g.Prompt.System, g.Prompt.User, g.Prompt.Start, s.Temperature, s.MaxTokens, s.Stop, g.Seed)
		replies = append(replies, plugin.Completion{Text: fmt.Sprint("reply ", hash), Finish: plugin.FinishStop})
	}
	return replies, nil
}

func (standInModel) Score(_ context.Context, batch []plugin.Continuation) ([]plugin.Score, error) {
	var scores []plugin.Score
	for _, c := range batch {
		hash := hashOf(c.Prompt.System, c.Prompt.User, c.Prompt.Start, c.Text, c.Temperature, c.Ends, c.Stop)
		scores = append(scores, plugin.Score{LogProbs: []float64{-1 - float64(hash%1000)/100}})
	}
	return scores, nil
}

// standInService records each request, and has one reply for each route.
type standInService struct {
	mu   sync.Mutex
	seen []any
}

func (s *standInService) requests() []any {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.seen
}

func (s *standInService) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body)
	route := strings.TrimPrefix(r.URL.Path, "/api/")
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seen = append(s.seen, route+" "+string(body))

	if route == "completion" && strings.Contains(string(body), "grammar") {
		route = "forced completion"
	}
	space := ""
	if strings.Contains(string(body), "It was") {
		space = " "
	}
	_, _ = io.WriteString(w, strings.ReplaceAll(standInReplies[route], "SPACE", space))
}

// standInReplies has the reply for each route. SPACE becomes a space if the scored text follows the prompt "It was",
// and is otherwise dropped.
var standInReplies = map[string]string{
	"chat/completions": `{"choices": [{"message": {"content": "“Fine.” More"}, "finish_reason": "length"}]}`,
	"completions": `{"usage": {"prompt_tokens": 3}, "choices": [{"text": " fine\nMore", "finish_reason": "length",
		"logprobs": {"tokens": ["before", "SPACEok", "\"", "!"], "token_logprobs": [null, -1, -2, -3]}}]}`,
	"embeddings":     `{"data": [{"index": 1, "embedding": [3, 4]}, {"index": 0, "embedding": [1, 2]}]}`,
	"apply-template": `{"prompt": "<chat>"}`,
	"tokenize":       `{"tokens": [7, 8]}`,
	"completion":     `{"content": " fine\nMore", "stop_type": "limit"}`,
	"forced completion": `{"content": "SPACEok\"",
		"completion_probabilities": [{"id": 7, "logprob": -1}, {"id": 8, "logprob": -2}]}`,
	"messages": `{"content": [{"type": "text", "text": "\"Fine.\" More"}], "stop_reason": "max_tokens"}`,
	"models/m:generateContent": `{"candidates": [{"finishReason": "MAX_TOKENS",
		"content": {"parts": [{"text": "Hm.", "thought": true}, {"text": "\"Fine.\" More"}]}}]}`,
	"models/m:batchEmbedContents": `{"embeddings": [{"values": [1, 2]}, {"values": [3, 4]}]}`,
}
