package e2e

// This file has a fake of the hosted model services, which listens on loopback.

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// plantedKey is the API key that the fake services expect. It must never appear in a log, a result or a cache.
const plantedKey = "sk-planted-0123456789abcdef"

// fakeService answers in the published formats of OpenAI, vLLM, Together, llama.cpp, Anthropic and Gemini. The first
// element of a request's path names the provider to imitate, as in URL+"/anthropic/messages".
// It reports 10 input tokens and 5 output tokens for each text that it generates.
type fakeService struct {
	URL string
	// intercept, if it is set, sees each authorized request with the reply that the service would send.
	// It returns true if it has answered the request itself.
	intercept func(w http.ResponseWriter, r *http.Request, reply []byte) bool

	mu         sync.Mutex
	bodies     []string    // of all requests, in their order of arrival
	arrivals   []time.Time // of the same requests
	active     int
	mostActive int // the most requests that were under way at once
}

func newFakeService(t *testing.T) *fakeService {
	service := &fakeService{}
	server := httptest.NewServer(service)
	t.Cleanup(server.Close)
	service.URL = server.URL
	return service
}

// component returns, in YAML, a component that reaches the imitation of a provider through a plugin.
// The options are further keys of the component, such as "api: completions".
func (s *fakeService) component(plugin, provider string, options ...string) string {
	const format = `{plugin: %s, model: m, base_url: "%s/%s", api_key_env: MY_KEY, limits: {backoff: 1ms}, %s}`
	return fmt.Sprintf(format, plugin, s.URL, provider, strings.Join(options, ", "))
}

// asWriter returns an override that makes the service write the seeds and the proposals.
func (s *fakeService) asWriter(plugin, provider string, options ...string) string {
	return "models.writer=" + s.component(plugin, provider, options...)
}

// asEmbedder returns an override that makes the service the only embedder.
func (s *fakeService) asEmbedder(plugin, provider string) string {
	return "features=[{embedder: " + s.component(plugin, provider, "batch: 5") + "}]"
}

// commandArgs returns the arguments of generate, score or embed that make the command use the service.
func (s *fakeService) commandArgs(command, plugin, provider string, sets ...string) []string {
	args := []string{command, "--model=m"}
	args = withSets(args, "plugin="+plugin, "api_key_env=MY_KEY", "base_url="+s.URL+"/"+provider)
	return withSets(args, sets...)
}

// alwaysReply makes the service give one answer to every request.
func (s *fakeService) alwaysReply(status int, body string) {
	s.intercept = func(w http.ResponseWriter, _ *http.Request, _ []byte) bool {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
		return true
	}
}

// calls returns the number of requests so far.
func (s *fakeService) calls() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.bodies)
}

func (s *fakeService) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	number := s.record(string(body))

	provider, route, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	if !hasKey(r, provider) {
		const refusal = `{"error": {"message": "Incorrect API key provided", "code": "invalid_api_key"}}`
		http.Error(w, refusal, http.StatusUnauthorized)
		return
	}

	var request serviceRequest
	_ = json.Unmarshal(body, &request)
	reply, _ := json.Marshal(replyTo(provider, route, request, uint64(number)))
	if s.intercept != nil && s.intercept(w, r, reply) {
		return
	}
	_, _ = w.Write(reply)
}

// record notes a request, and returns its number, counting from 1. It holds the request for a moment, so that
// requests that are sent together are seen to overlap.
func (s *fakeService) record(body string) int {
	s.mu.Lock()
	s.bodies = append(s.bodies, body)
	s.arrivals = append(s.arrivals, time.Now())
	s.active++
	s.mostActive = max(s.mostActive, s.active)
	number := len(s.bodies)
	s.mu.Unlock()

	time.Sleep(2 * time.Millisecond)

	s.mu.Lock()
	s.active--
	s.mu.Unlock()
	return number
}

// hasKey reports whether a request has the key in the header that its provider reads.
func hasKey(r *http.Request, provider string) bool {
	switch provider {
	case "anthropic":
		return r.Header.Get("X-Api-Key") == plantedKey
	case "gemini":
		return r.Header.Get("X-Goog-Api-Key") == plantedKey
	case "azure":
		return r.Header.Get("Api-Key") == plantedKey
	default:
		return r.Header.Get("Authorization") == "Bearer "+plantedKey
	}
}

// serviceRequest has every field that one of the providers reads.
type serviceRequest struct {
	// OpenAI, the servers that copy its API, and Anthropic.
	Messages []struct{ Role, Content string }
	Prompt   string
	Echo     bool
	Seed     uint64
	Input    []string

	// The routes of llama.cpp's own API.
	Content string
	Grammar string

	// Gemini.
	Contents         []geminiContent
	Requests         []struct{ Content geminiContent }
	GenerationConfig struct{ Seed uint64 }
}

type geminiContent struct {
	Parts []struct{ Text string }
}

func (r serviceRequest) lastMessage() string {
	return r.Messages[len(r.Messages)-1].Content
}

// replyTo returns the reply to a request. The request's number stands in for a seed where the API takes none.
func replyTo(provider, route string, request serviceRequest, number uint64) object {
	switch route {
	case "chat/completions":
		return chatReply(request)
	case "completions":
		return completionsReply(provider, request)
	case "embeddings":
		return embeddingsReply(request, number)
	case "messages":
		return anthropicReply(request, number)
	case "models/m:generateContent":
		return geminiReply(request)
	case "models/m:batchEmbedContents":
		return geminiEmbeddingsReply(request)
	case "apply-template":
		return object{"prompt": "<user>" + request.lastMessage() + "<assistant>"}
	case "tokenize":
		return object{"tokens": []rune(request.Content)}
	default:
		return llamaCppReply(request)
	}
}

// fakeSentence returns four words about the label that a prompt names, then a closing quote, and then words that
// langkern must cut off.
func fakeSentence(prompt string, seed uint64) string {
	words := strings.Fields("parcel courier address late box tracking arrived my the is")
	if strings.Contains(prompt, "billing") || strings.Contains(prompt, "invoice") {
		words = strings.Fields("invoice payment refund charged price card twice my the is")
	}
	rng := rand.New(rand.NewPCG(seed, uint64(crc32.ChecksumIEEE([]byte(prompt)))))
	rng.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
	return strings.Join(words[:4], " ") + `" and some more`
}

// bagOfWords is the fake services' embedding: the counts of a text's words, hashed into 64 buckets.
func bagOfWords(text string) []float32 {
	vector := make([]float32, 64)
	for word := range strings.FieldsSeq(strings.ToLower(text)) {
		vector[crc32.ChecksumIEEE([]byte(word))%64]++
	}
	return vector
}

// logProbsOf treats each character as a token. The first has no log-probability, and each other has −1.
func logProbsOf(text string) object {
	values := slices.Repeat([]any{-1.0}, len([]rune(text)))
	values[0] = nil
	return object{"tokens": strings.Split(text, ""), "token_logprobs": values}
}

func openAIUsage() object {
	return object{"prompt_tokens": 10, "completion_tokens": 5}
}

func chatReply(request serviceRequest) object {
	text := "“" + fakeSentence(request.lastMessage(), request.Seed)
	message := object{"role": "assistant", "content": text, "refusal": nil}
	return object{"choices": []object{{"message": message, "finish_reason": "stop"}}, "usage": openAIUsage()}
}

// completionsReply scores the prompt if the request asks for an echo. vLLM and Together each have their own format
// for that, and any other provider ignores the request for an echo.
func completionsReply(provider string, request serviceRequest) object {
	choices := func(text, scored string) []object {
		return []object{{"text": text, "logprobs": logProbsOf(scored), "finish_reason": "length"}}
	}
	prompt := request.Prompt
	switch {
	case request.Echo && provider == "vllm":
		return object{"choices": choices(prompt+"!", prompt+"!"), "usage": object{"prompt_tokens": len([]rune(prompt))}}
	case request.Echo && provider == "together":
		echo := []object{{"text": prompt, "logprobs": logProbsOf(prompt)}}
		return object{"prompt": echo, "choices": choices("!", "!")}
	default:
		return object{"choices": choices(fakeSentence(prompt, request.Seed), "!"), "usage": openAIUsage()}
	}
}

// embeddingsReply shuffles its vectors, so that a client must go by their indices.
func embeddingsReply(request serviceRequest, seed uint64) object {
	var data []object
	for _, i := range rand.New(rand.NewPCG(seed, 0)).Perm(len(request.Input)) {
		data = append(data, object{"object": "embedding", "index": i, "embedding": bagOfWords(request.Input[i])})
	}
	return object{"data": data, "usage": object{"prompt_tokens": 3 * len(data)}}
}

func anthropicReply(request serviceRequest, seed uint64) object {
	text := `"` + fakeSentence(request.Messages[0].Content, seed)
	return object{
		"type":        "message",
		"content":     []object{{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": text}},
		"stop_reason": "end_turn",
		"usage":       object{"input_tokens": 10, "output_tokens": 5},
	}
}

func geminiReply(request serviceRequest) object {
	text := `"` + fakeSentence(request.Contents[0].Parts[0].Text, request.GenerationConfig.Seed)
	parts := []object{{"text": "Hm.", "thought": true}, {"text": text}}
	return object{
		"candidates":    []object{{"content": object{"parts": parts}, "finishReason": "STOP"}},
		"usageMetadata": object{"promptTokenCount": 10, "candidatesTokenCount": 3, "thoughtsTokenCount": 2},
	}
}

func geminiEmbeddingsReply(request serviceRequest) object {
	var embeddings []object
	for _, one := range request.Requests {
		embeddings = append(embeddings, object{"values": bagOfWords(one.Content.Parts[0].Text)})
	}
	return object{"embeddings": embeddings}
}

// llamaCppReply generates a text, or scores the tokens that a grammar such as "root ::= <[104]> <[105]>" forces.
func llamaCppReply(request serviceRequest) object {
	if request.Grammar == "" {
		return object{
			"content":          fakeSentence(request.Prompt, request.Seed),
			"stop_type":        "limit",
			"tokens_evaluated": 10,
			"tokens_predicted": 5,
		}
	}

	var text []rune
	probabilities := []object{}
	for _, token := range strings.Fields(request.Grammar)[2:] {
		var id rune
		_, _ = fmt.Sscanf(token, "<[%d]>", &id)
		text = append(text, id)
		probabilities = append(probabilities, object{"id": id, "logprob": -1.0})
	}
	return object{"content": string(text), "stop_type": "limit", "completion_probabilities": probabilities}
}
