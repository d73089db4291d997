package main

// This file has the small, fixed inputs on which each built-in component's outputs are recorded.

import (
	"math"
	"net/http/httptest"
	"slices"
	"strings"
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
	const llama = `"model": "plugins/local/testdata/tiny-llama3"`
	const service = `"model": "m", "base_url": "SERVER/api"`
	listed := map[string][]string{
		"model local":           {smol, llama, smol + `, "precision": "int8"`},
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
		"judge likelihood":      {`"model": "stand-in"`},
		"judge chat":            {`"model": "stand-in"`},
		"judge answers":         {`"file": "testdata/engines/answers.csv", "noise": 0.5`},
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

var sampleTask = plugin.Task{
	Description: "Notes.",
	Labels:      []string{"no", "yes"},
	Seed:        7,
	Prior: plugin.Prior{
		Model:    "stand-in",
		Prompts:  [][]plugin.Prompt{{{User: "Say no."}, {User: "Refuse."}}, {{User: "Say yes."}}},
		Sampling: plugin.Sampling{Temperature: 1, MaxTokens: 8},
	},
}

// samplePoints returns the sample texts with small vectors, whose elements are exact in float32.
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
func sampleOutput(t *testing.T, components []plugin.Component, c plugin.Component, options string) []any {
	service := &standInService{}
	server := httptest.NewServer(service)
	defer server.Close()
	options = strings.ReplaceAll(options, "SERVER", server.URL)
	writer := plugin.NewModel("stand-in", "", struct{}{}, openStandInModel)
	harness := plugintest.New(t, append(slices.Clone(components), writer)...)
	env := plugin.Env{Task: sampleTask}

	var output []any
	switch c.Kind {
	case plugin.KindModel:
		output = sampleModel(t, harness.Model(c.Name, options, env))
	case plugin.KindEmbedder:
		embedder := harness.Embedder(c.Name, options, env)
		points := samplePoints(embedder.Traits().Reads == plugin.ReadsPairs)
		if embedder.Traits().Fits {
			env.State = check.Must(embedder.Fit(t.Context(), points))(t)
			embedder = harness.Embedder(c.Name, options, env)
		}
		output = sampleEmbedder(t, embedder, points)
	case plugin.KindProposer:
		output = sampleProposer(t, harness.Proposer(c.Name, options, env))
	case plugin.KindJudge:
		output = sampleJudge(t, harness.Judge(c.Name, options, env))
	case plugin.KindKernel:
		kernel := harness.Kernel(c.Name, options, env)
		points := samplePoints(false)
		if kernel.Traits().Fits {
			env.State = check.Must(kernel.Fit(t.Context(), points))(t)
			kernel = harness.Kernel(c.Name, options, env)
		}
		output = []any{check.Must(kernel.Gram(t.Context(), plugin.Block{Rows: points, Triangle: true}))(t)}
	case plugin.KindSolver:
		output = sampleSolver(t, harness.Solver(c.Name, options, env), samplePoints(false))
	}
	return append(output, service.requests()...)
}

func sampleModel(t *testing.T, model plugin.RemoteModel) []any {
	var output []any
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

func sampleEmbedder(t *testing.T, embedder plugin.RemoteEmbedder, points []plugin.Point) []any {
	var output []any
	items := []plugin.Item{points[0].Item, points[2].Item}
	if embedder.Traits().Reads == plugin.ReadsEither {
		items[1].Text2 = sampleTexts[3]
	}
	for _, e := range check.Must(embedder.Embed(t.Context(), items))(t) {
		output = append(output, e.Vector, e.Truncated)
	}
	return output
}

func sampleProposer(t *testing.T, proposer plugin.RemoteProposer) []any {
	var output []any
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
		const never = -1e30 // JSON has no infinity.
		output = append(output, max(density.Forward.Sum, never), max(density.Backward.Sum, never))
	}
	return output
}

// sampleJudge records probabilities, since JSON has no infinity for their logarithms.
func sampleJudge(t *testing.T, judge plugin.RemoteJudge) []any {
	var output []any
	for _, text := range sampleTexts {
		question := plugin.Question{Item: plugin.Item{Text: text}, Labels: []int{0, 1}}
		answer := check.Must(judge.Judge(t.Context(), []plugin.Question{question}))(t)[0]
		output = append(output, answer.Declined())
		for _, logProb := range answer.LogProbs {
			output = append(output, math.Exp(logProb))
		}
	}
	return output
}

// sampleSolver solves one problem under an RBF kernel. A solver that wants landmarks gets the first three points.
func sampleSolver(t *testing.T, solver plugin.RemoteSolver, points []plugin.Point) []any {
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
