package main

// This file has the small, fixed inputs on which each built-in component's outputs are recorded.

import (
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/plugin/plugintest"
	"github.com/langkern/langkern/internal/check"
)

// sampleOptions returns the options that a component is sampled with. SERVER stands for a stand-in service.
func sampleOptions(component string) []string {
	const smol = `"model": "plugins/local/testdata/tiny-smol"`
	const bert = `"model": "plugins/local/testdata/tiny-bert"`
	const service = `"model": "m", "base_url": "SERVER/api"`
	listed := map[string][]string{
		"model local":           {smol, `"model": "plugins/local/testdata/tiny-llama3"`, smol + `, "precision": "int8"`},
		"embedder local":        {bert, bert + `, "pooling": "cls", "max_tokens": 5, "normalize": false`},
		"embedder hidden-state": {smol, smol + `, "user": "Is {text} like {text2}?"`},
		"embedder surprisal":    {smol, smol + `, "statistics": ["spread", "total"]`},
		"embedder lexical":      {`"dimensions": 16`, `"dimensions": 16, "words": [1, 2]`},
		"embedder overlap":      {``, `"measures": ["bigrams", "length"]`},
		"model openai":          {service, service + `, "api": "completions"`, service + `, "api": "llama.cpp"`},
		"model anthropic":       {service},
		"model gemini":          {service},
		"embedder openai":       {service},
		"embedder gemini":       {service},
		"kernel laplace":        {``, `"norm": "l1"`},
		"kernel matern":         {``, `"nu": 0.8`},
		"kernel nystrom":        {``, `"rank": 3`},
		"proposer pool":         {`"file": "testdata/engines/pool.txt"`},
		"proposer mixture":      {`"proposers": [{"plugin": "fresh"}, {"plugin": "text-attack"}]`},
	}[component]
	if listed == nil {
		return []string{"{}"}
	}
	var options []string
	for _, members := range listed {
		options = append(options, "{"+members+"}")
	}
	return options
}

var sampleTexts = []string{
	"A warm and funny film.", "The parcel has not arrived yet", "Crème brûlée, 映画", "It is not a good film",
	"Nobody liked the very long ending.", "The card does not work",
}

var sampleTask = plugin.Task{Description: "Notes.", Labels: []string{"no", "yes"}, Seed: 7, Prior: plugin.Prior{
	Model:    "stand-in",
	Prompts:  [][]plugin.Prompt{{{User: "Say no."}, {User: "Refuse."}}, {{User: "Say yes."}}},
	Sampling: plugin.Sampling{Temperature: 1, MaxTokens: 8},
}}

func samplePoints(pairs bool) []plugin.Point {
	points := make([]plugin.Point, len(sampleTexts))
	for i, text := range sampleTexts {
		points[i].Text = text
		if pairs {
			points[i].Text2 = sampleTexts[(i+3)%len(sampleTexts)]
		}
		for j := range 3 {
			points[i].Vector = append(points[i].Vector, float32((i+1)*(i+2*j+2)%11-5)/8)
		}
	}
	return points
}

// sampleOutput returns what a component computes and, if it is a service's, the requests that it sends.
func sampleOutput(t *testing.T, components []plugin.Component, d plugin.Description, options string) []any {
	service := &standInService{}
	server := httptest.NewServer(service)
	defer server.Close()
	options = strings.ReplaceAll(options, "SERVER", server.URL)
	writer := plugin.NewModel("stand-in", "", struct{}{}, func(context.Context, plugin.Env, struct{}) (any, error) {
		return standInModel{}, nil
	})
	bench := plugintest.New(t, append(slices.Clone(components), writer)...)
	env := plugin.Env{Task: sampleTask}
	remote := bench.Open(d.Kind, d.Name, options, env)
	points := samplePoints(remote.Traits().Reads == plugin.ReadsPairs)
	if remote.Traits().Fits {
		env.State = check.Must(remote.Fit(t.Context(), points))(t)
		remote = bench.Open(d.Kind, d.Name, options, env)
	}

	var output []any
	switch d.Kind {
	case plugin.KindModel:
		output = sampleModel(t, remote)
	case plugin.KindEmbedder:
		output = sampleEmbedder(t, remote, points)
	case plugin.KindProposer:
		output = sampleProposer(t, remote)
	case plugin.KindKernel:
		output = []any{check.Must(remote.Gram(t.Context(), plugin.Block{Rows: points, Triangle: true}))(t)}
	case plugin.KindSolver:
		output = sampleSolver(t, remote, points)
	}
	return append(output, service.requests()...)
}

func sampleModel(t *testing.T, model *plugin.Remote) (output []any) {
	sampling := plugin.Sampling{Temperature: 0.8, TopK: 20, TopP: 0.9, MaxTokens: 6, Stop: []string{`"`, "\n"}}
	for _, prompt := range []plugin.Prompt{{Start: "It was"}, {System: "Be brief.", User: "Write.", Start: `"`}} {
		request := plugin.Generation{Prompt: prompt, Sampling: sampling, Seed: 5 << 40}
		reply := check.Must(model.Generate(t.Context(), []plugin.Generation{request}))(t)[0]
		output = append(output, reply.Text, reply.Finish)
		if model.Traits().Scores {
			whole := []plugin.Continuation{sampling.Whole(prompt, "ok")}
			output = append(output, check.Must(model.Score(t.Context(), whole))(t)[0].LogProbs)
		}
	}
	return output
}

func sampleEmbedder(t *testing.T, embedder *plugin.Remote, points []plugin.Point) (output []any) {
	items := []plugin.Item{points[0].Item, points[2].Item}
	if embedder.Traits().Reads == plugin.ReadsEither {
		items[1].Text2 = sampleTexts[3]
	}
	for _, e := range check.Must(embedder.Embed(t.Context(), items))(t) {
		output = append(output, e.Vector, e.Truncated)
	}
	return output
}

func sampleProposer(t *testing.T, proposer *plugin.Remote) (output []any) {
	support := []plugin.Example{{Item: plugin.Item{Text: "No."}}, {Item: plugin.Item{Text: "Yes."}, Label: 1}}
	for i, text := range sampleTexts {
		parent := plugin.Item{Text: text}
		move := plugin.Move{Label: i % 2, Seed: uint64(i), Support: support}
		if proposer.Traits().Q != plugin.QPrior {
			move.Parent = parent
		}
		c := check.Must(proposer.Propose(t.Context(), []plugin.Move{move}))(t)[0]
		output = append(output, c.Text, c.Fault, c.Edit)
		if !proposer.Traits().Scores || c.Fault != "" {
			continue
		}
		step := plugin.Transition{From: parent, To: c.Item, FromLabel: move.Label, ToLabel: move.Label, Path: c.Path}
		density := check.Must(proposer.Density(t.Context(), []plugin.Transition{step}))(t)[0]
		const never = -1e30 // JSON has no infinity
		output = append(output, max(density.Forward.Sum, never), max(density.Backward.Sum, never))
	}
	return output
}

func sampleSolver(t *testing.T, solver *plugin.Remote, points []plugin.Point) []any {
	rbf := plugin.KernelFunc(func(a, b plugin.Point) float64 {
		dot := numeric.Dot
		return math.Exp(2*dot(a.Vector, b.Vector) - dot(a.Vector, a.Vector) - dot(b.Vector, b.Vector))
	})
	held := points
	if solver.Traits().Landmarks > 0 {
		held = points[:3]
	}
	gram := check.Must(rbf.Gram(t.Context(), plugin.Block{Rows: held, Triangle: true}))(t)
	check.OK(t, solver.Extend(t.Context(), 0, gram))
	if solver.Traits().Landmarks > 0 {
		var rows [][]float32
		for _, p := range points {
			rows = append(rows, []float32{float32(rbf(p, held[0])), float32(rbf(p, held[1])), float32(rbf(p, held[2]))})
		}
		check.OK(t, solver.ExtendFeatures(t.Context(), 0, rows))
	}
	problem := plugin.Problem{
		Rows:    []int{0, 1, 2, 3, 4, 5},
		Targets: []float64{1, -1, 1, 1, -1, -1},
		Bounds:  []float64{2, 2, 2, 1, 2, 4},
	}
	if solver.Traits().Serves(plugin.OneClass) {
		problem.Targets = slices.Repeat([]float64{1}, len(points))
	}
	s := check.Must(solver.Solve(t.Context(), []plugin.Problem{problem}))(t)[0]
	output := []any{s.Weights, s.Bias, s.Primal, s.Divisors, s.Objective}
	if solver.Traits().Variance {
		query := [][]float64{{0.5, 0.4, 0.3, 0.2, 0.1, 0.3, 1}}
		output = append(output, check.Must(solver.Variance(t.Context(), problem, query))(t))
	}
	return output
}

// standInModel gives proposers replies and scores that change with anything in their requests.
type standInModel struct{}

func hashOf(values ...any) uint32 { return crc32.ChecksumIEEE(fmt.Appendln(nil, values...)) }

func (standInModel) Generate(_ context.Context, batch []plugin.Generation) (out []plugin.Completion, _ error) {
	for _, g := range batch {
		s := g.Sampling
		hash := hashOf(g.Prompt.System, g.Prompt.User, g.Prompt.Start, s.Temperature, s.MaxTokens, s.Stop, g.Seed)
		out = append(out, plugin.Completion{Text: fmt.Sprint("reply ", hash), Finish: plugin.FinishStop})
	}
	return out, nil
}

func (standInModel) Score(_ context.Context, batch []plugin.Continuation) (out []plugin.Score, _ error) {
	for _, c := range batch {
		hash := hashOf(c.Prompt.System, c.Prompt.User, c.Prompt.Start, c.Text, c.Temperature, c.Ends, c.Stop)
		out = append(out, plugin.Score{LogProbs: []float64{-1 - float64(hash%1000)/100}})
	}
	return out, nil
}

// standInService keeps each request, and has one reply for each route.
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
	spaced := strings.NewReplacer("SPACE", "")
	if strings.Contains(string(body), "It was") {
		spaced = strings.NewReplacer("SPACE", " ")
	}
	_, _ = spaced.WriteString(w, standInReplies[route])
}

// standInReplies has SPACE where a scored text that follows a word begins with one.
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
