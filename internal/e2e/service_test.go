package e2e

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

// plantedKey is what the fake services expect, and what must appear nowhere else.
const plantedKey = "sk-planted-0123456789abcdef"

type object = map[string]any

// request has the fields that any of the services reads.
type request struct {
	Messages []struct{ Role, Content string }
	Prompt   string
	Content  string
	Grammar  string
	Echo     bool
	Seed     uint64
	Input    []string
	Contents []struct{ Parts []struct{ Text string } }
	Requests []struct {
		Content struct{ Parts []struct{ Text string } }
	}
	GenerationConfig struct{ Seed uint64 }
}

// fakeService answers in the published formats of OpenAI, vLLM, Together, llama.cpp, Anthropic and
// Gemini. Like them, it takes the key in a header.
type fakeService struct {
	URL string
	// sabotage may answer in the service's place.
	sabotage func(w http.ResponseWriter, r *http.Request, honest []byte) bool

	mu             sync.Mutex
	bodies         []string
	times          []time.Time
	active, widest int
}

func newFakeService(t *testing.T) *fakeService {
	s := &fakeService{}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

func (s *fakeService) calls() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.bodies)
}

func (s *fakeService) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	s.mu.Lock()
	s.active++
	s.bodies, s.times, s.widest = append(s.bodies, string(body)), append(s.times, time.Now()), max(s.widest, s.active)
	number := len(s.bodies)
	s.mu.Unlock()
	time.Sleep(2 * time.Millisecond)
	s.mu.Lock()
	s.active--
	s.mu.Unlock()

	route := strings.SplitN(r.URL.Path, "/", 3)
	header := map[string]string{"anthropic": "X-Api-Key", "gemini": "X-Goog-Api-Key", "azure": "Api-Key"}[route[1]]
	if (header == "" && r.Header.Get("Authorization") != "Bearer "+plantedKey) || (header != "" && r.Header.Get(header) != plantedKey) {
		http.Error(w, `{"error": {"message": "Incorrect API key provided", "code": "invalid_api_key"}}`, http.StatusUnauthorized)
		return
	}
	var in request
	_ = json.Unmarshal(body, &in)
	honest, _ := json.Marshal(answer(route[1], route[2], in, uint64(number)))
	if s.sabotage == nil || !s.sabotage(w, r, honest) {
		_, _ = w.Write(honest)
	}
}

// sentence is about the label that the prompt names.
func sentence(prompt string, seed uint64) string {
	words := strings.Fields("parcel courier address late box tracking arrived my the is")
	if strings.Contains(prompt, "billing") || strings.Contains(prompt, "invoice") {
		words = strings.Fields("invoice payment refund charged price card twice my the is")
	}
	rng := rand.New(rand.NewPCG(seed, uint64(crc32.ChecksumIEEE([]byte(prompt)))))
	rng.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
	return strings.Join(words[:4], " ") + `" and some more`
}

func bagOfWords(text string) []float32 {
	vector := make([]float32, 64)
	for word := range strings.FieldsSeq(strings.ToLower(text)) {
		vector[crc32.ChecksumIEEE([]byte(word))%64]++
	}
	return vector
}

// echoOf has each character as a token with log-probability −1, but for the first.
func echoOf(text string) object {
	values := slices.Repeat([]any{-1.0}, len([]rune(text)))
	values[0] = nil
	return object{"tokens": strings.Split(text, ""), "token_logprobs": values}
}

func answer(service, route string, in request, number uint64) object {
	usage := object{"prompt_tokens": 10, "completion_tokens": 5}
	switch {
	case route == "chat/completions":
		text := "“" + sentence(in.Messages[len(in.Messages)-1].Content, in.Seed)
		return object{"choices": []object{{"message": object{"role": "assistant", "content": text, "refusal": nil}, "finish_reason": "stop"}}, "usage": usage}
	case route == "completions" && in.Echo && service == "vllm":
		return object{"choices": []object{{"text": in.Prompt + "!", "logprobs": echoOf(in.Prompt + "!"), "finish_reason": "length"}}, "usage": object{"prompt_tokens": len([]rune(in.Prompt))}}
	case route == "completions" && in.Echo && service == "together":
		return object{"prompt": []object{{"text": in.Prompt, "logprobs": echoOf(in.Prompt)}}, "choices": []object{{"text": "!", "logprobs": echoOf("!"), "finish_reason": "length"}}}
	case route == "completions":
		return object{"choices": []object{{"text": sentence(in.Prompt, in.Seed), "logprobs": echoOf("!"), "finish_reason": "length"}}, "usage": usage}
	case route == "embeddings":
		var data []object
		for _, i := range rand.New(rand.NewPCG(number, 0)).Perm(len(in.Input)) {
			data = append(data, object{"object": "embedding", "index": i, "embedding": bagOfWords(in.Input[i])})
		}
		return object{"data": data, "usage": object{"prompt_tokens": 3 * len(data)}}
	case route == "messages":
		blocks := []object{{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": `"` + sentence(in.Messages[0].Content, number)}}
		return object{"type": "message", "content": blocks, "stop_reason": "end_turn", "usage": object{"input_tokens": 10, "output_tokens": 5}}
	case route == "models/m:generateContent":
		parts := []object{{"text": "Hm.", "thought": true}, {"text": `"` + sentence(in.Contents[0].Parts[0].Text, in.GenerationConfig.Seed)}}
		return object{
			"candidates":    []object{{"content": object{"parts": parts}, "finishReason": "STOP"}},
			"usageMetadata": object{"promptTokenCount": 10, "candidatesTokenCount": 3, "thoughtsTokenCount": 2},
		}
	case route == "models/m:batchEmbedContents":
		var embeddings []object
		for _, r := range in.Requests {
			embeddings = append(embeddings, object{"values": bagOfWords(r.Content.Parts[0].Text)})
		}
		return object{"embeddings": embeddings}
	}
	return llamaAnswer(route, in)
}

func llamaAnswer(route string, in request) object {
	switch {
	case route == "apply-template":
		return object{"prompt": "<user>" + in.Messages[len(in.Messages)-1].Content + "<assistant>"}
	case route == "tokenize":
		return object{"tokens": []rune(in.Content)}
	case in.Grammar == "":
		return object{"content": sentence(in.Prompt, in.Seed), "stop_type": "limit", "tokens_evaluated": 10, "tokens_predicted": 5}
	}
	text, probabilities := "", []object{}
	for _, token := range strings.Fields(in.Grammar)[2:] {
		var id rune
		_, _ = fmt.Sscanf(token, "<[%d]>", &id)
		text, probabilities = text+string(id), append(probabilities, object{"id": id, "logprob": -1.0})
	}
	return object{"content": text, "stop_type": "limit", "completion_probabilities": probabilities}
}
