package wire

import (
	"context"
	"math"
	"strings"
	"testing"

	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

// canned is a component of every kind, which gives the same replies to any request.
type canned struct {
	completions []contract.Completion
	scores      []contract.Score
	candidates  []contract.Candidate
	densities   []contract.Density
	solutions   []contract.Solution
	variances   []float64
	gram        [][]float64
	// vectors are its embeddings, its features and its frequencies.
	vectors [][]float32
}

func (c canned) Generate(context.Context, []contract.Generation) ([]contract.Completion, error) {
	return c.completions, nil
}

func (c canned) Score(context.Context, []contract.Continuation) ([]contract.Score, error) {
	return c.scores, nil
}

func (c canned) Embed(context.Context, []contract.Item) ([]contract.Embedding, error) {
	return mapSlice(c.vectors, func(v []float32) contract.Embedding { return contract.Embedding{Vector: v} }), nil
}

func (c canned) Propose(context.Context, []contract.Move) ([]contract.Candidate, error) {
	return c.candidates, nil
}

func (c canned) Density(context.Context, []contract.Transition) ([]contract.Density, error) {
	return c.densities, nil
}

func (c canned) Gram(context.Context, contract.Block) ([][]float64, error) { return c.gram, nil }

func (c canned) Map(context.Context, []contract.Point) ([][]float32, error) { return c.vectors, nil }

func (c canned) Frequencies(context.Context, int, int, uint64) ([][]float32, error) {
	return c.vectors, nil
}

func (canned) Extend(context.Context, int, [][]float64) error { return nil }

func (c canned) Solve(context.Context, []contract.Problem) ([]contract.Solution, error) {
	return c.solutions, nil
}

func (c canned) Variance(context.Context, contract.Problem, [][]float64) ([]float64, error) {
	return c.variances, nil
}

// callWithTwoRequests makes the named call to a canned component, and returns its error. Each problem has one point,
// each frequency one element, and the Gram block one column.
func callWithTwoRequests(t *testing.T, method string, replies canned) error {
	ctx := t.Context()
	remote := open(t, connect(t, replies), contract.KindKernel)
	points := make([]contract.Point, 2)
	var err error
	switch method {
	case "Generate":
		_, err = remote.Generate(ctx, make([]contract.Generation, 2))
	case "Score":
		_, err = remote.Score(ctx, make([]contract.Continuation, 2))
	case "Embed":
		_, err = remote.Embed(ctx, make([]contract.Item, 2))
	case "Propose":
		_, err = remote.Propose(ctx, make([]contract.Move, 2))
	case "Density":
		_, err = remote.Density(ctx, make([]contract.Transition, 2))
	case "Gram":
		_, err = remote.Gram(ctx, contract.Block{Rows: points, Columns: points[:1]})
	case "Map":
		_, err = remote.Map(ctx, points)
	case "Frequencies":
		_, err = remote.Frequencies(ctx, 2, 1, 0)
	case "Solve":
		_, err = remote.Solve(ctx, []contract.Problem{{Rows: []int{0}}, {Rows: []int{0}}})
	case "Variance":
		_, err = remote.Variance(ctx, contract.Problem{}, make([][]float64, 2))
	}
	return err
}

var batchMethods = strings.Fields("Generate Score Embed Propose Density Gram Map Frequencies Solve Variance")

func twice[T any](reply T) []T { return []T{reply, reply} }

func TestSoundRepliesAreAccepted(t *testing.T) {
	impossible := math.Inf(-1)
	sound := canned{
		completions: twice(contract.Completion{Finish: contract.FinishRefused}),
		scores:      twice(contract.Score{LogProbs: []float64{impossible}}),
		candidates:  twice(contract.Candidate{Fault: contract.FaultCutOff}),
		densities:   twice(contract.Density{Backward: contract.LogProb{Sum: impossible}}),
		solutions:   twice(contract.Solution{Weights: []float64{1}}),
		variances:   twice(0.0),
		gram:        twice([]float64{1}),
		vectors:     twice([]float32{0}),
	}
	for _, method := range batchMethods {
		if err := callWithTwoRequests(t, method, sound); err != nil {
			t.Errorf("%s: got the error %v, want none", method, err)
		}
	}
}

func TestEveryCallNeedsAResultForEachRequest(t *testing.T) {
	for _, method := range batchMethods {
		check.Fails(t, callWithTwoRequests(t, method, canned{}), "kernel test returned 0 results for 2 requests")
	}
}

func TestMalformedRepliesAreRefused(t *testing.T) {
	nan := math.NaN()
	one := []float64{1}
	for _, c := range []struct {
		method  string
		replies canned
		want    string
	}{
		{"Generate", canned{completions: twice(contract.Completion{})}, `the unknown finish ""`},
		{"Score", canned{scores: twice(contract.Score{LogProbs: []float64{nan}})}, "a log-probability of NaN"},
		{"Embed", canned{vectors: [][]float32{{1}, {1, 2}}}, "differ in length"},
		{"Embed", canned{vectors: [][]float32{{}, {}}}, "are empty"},
		{"Embed", canned{vectors: [][]float32{{1}, {float32(nan)}}}, "NaN or infinity"},
		{"Propose", canned{candidates: twice(contract.Candidate{Fault: "odd"})}, `the unknown fault "odd"`},
		{"Density", canned{densities: twice(contract.Density{Backward: contract.LogProb{Sum: nan}})}, "density of NaN"},
		{"Gram", canned{gram: twice([]float64{math.Inf(1)})}, "a kernel value is NaN, infinite"},
		{"Map", canned{vectors: [][]float32{{1}, {1, 2}}}, "differ in length"},
		{"Frequencies", canned{vectors: twice([]float32{1, 2})}, "differ in length"},
		{"Solve", canned{solutions: twice(contract.Solution{})}, "0 weights for 1 points"},
		{"Solve", canned{solutions: twice(contract.Solution{Weights: one, Divisors: twice(1.0)})}, "weights for"},
		{"Solve", canned{solutions: twice(contract.Solution{Weights: one, Bias: nan})}, "NaN or infinity"},
		{"Variance", canned{variances: twice(nan)}, "a variance that is NaN"},
	} {
		t.Run(c.method, func(t *testing.T) { check.Fails(t, callWithTwoRequests(t, c.method, c.replies), c.want) })
	}
}

func TestRowsThatAreNoTriangleAreRefused(t *testing.T) {
	err := open(t, connect(t, canned{}), contract.KindSolver).Extend(t.Context(), 0, [][]float64{{1}, {1}})
	check.Fails(t, err, "row 1 of the Gram matrix has 1 values, not 2")
}
