package conformance

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/linalg"
)

// Each component in this file is sound, unless its flaw names something to get wrong.

type flawedModel struct{ flaw string }

func (m flawedModel) Traits() contract.ModelTraits {
	able := m.flaw != "does nothing"
	return contract.ModelTraits{Generates: able, Scores: able, Batch: 2}
}

func (m flawedModel) Generate(_ context.Context, batch []contract.Generation) ([]contract.Completion, error) {
	if len(batch) > m.Traits().Batch {
		return nil, errors.New("the batch is too large")
	}
	replies := make([]contract.Completion, len(batch))
	for i, request := range batch {
		replies[i].Text = fmt.Sprint(request.Seed)
		switch m.flaw {
		case "ignores stop strings":
			replies[i].Text += "e"
		case "ignores the seed":
			replies[i].Text = "0"
		case "depends on the batch":
			replies[i].Text += fmt.Sprint(len(batch))
		case "ignores the limit":
			replies[i].OutputTokens = 100
		}
	}
	return replies, nil
}

func (m flawedModel) Score(_ context.Context, batch []contract.Continuation) ([]contract.Score, error) {
	scores := make([]contract.Score, len(batch))
	for i, request := range batch {
		scores[i].LogProbs = slices.Repeat([]float64{-1}, len(request.Text))
		if m.flaw == "scores one token" {
			scores[i].LogProbs = []float64{-1}
		}
	}
	return scores, nil
}

// flawedEmbedder works only once it has been fitted.
type flawedEmbedder struct {
	flaw   string
	fitted bool
}

func (flawedEmbedder) Traits() contract.EmbedderTraits { return contract.EmbedderTraits{Fits: true} }

func (flawedEmbedder) Fit(context.Context, []contract.Point) ([]byte, error) {
	return []byte("state"), nil
}

func (e flawedEmbedder) Embed(_ context.Context, items []contract.Item) ([]contract.Embedding, error) {
	if !e.fitted {
		return nil, errors.New("it has not been fitted")
	}
	embeddings := make([]contract.Embedding, len(items))
	for i, item := range items {
		value := len(item.Text)
		switch e.flaw {
		case "depends on the batch":
			value += i
		case "is constant":
			value = 1
		}
		embeddings[i].Vector = []float32{float32(value)}
	}
	return embeddings, nil
}

type flawedProposer struct{ flaw string }

func (p flawedProposer) Traits() contract.ProposerTraits {
	return contract.ProposerTraits{Q: contract.QExact, Scores: p.flaw != "has no density"}
}

func (p flawedProposer) Propose(_ context.Context, moves []contract.Move) ([]contract.Candidate, error) {
	candidates := make([]contract.Candidate, len(moves))
	for i, move := range moves {
		candidates[i].Text = move.Parent.Text + "!"
		if p.flaw == "depends on the batch" {
			candidates[i].Text += fmt.Sprint(i)
		}
	}
	return candidates, nil
}

func (p flawedProposer) Density(_ context.Context, transitions []contract.Transition) ([]contract.Density, error) {
	densities := make([]contract.Density, len(transitions))
	for i, t := range transitions {
		densities[i].Forward.Sum = -float64(len(t.To.Text))
		densities[i].Backward.Sum = -float64(len(t.From.Text))
		switch p.flaw {
		case "proposes the impossible":
			densities[i].Forward.Sum = math.Inf(-1)
		case "has a wrong way back":
			densities[i].Backward = densities[i].Forward
		}
	}
	return densities, nil
}

// flawedKernel is the linear kernel.
type flawedKernel struct{ flaw string }

func (k flawedKernel) Traits() contract.KernelTraits {
	return contract.KernelTraits{
		Maps:       k.flaw == "" || k.flaw == "has wrong features",
		Stationary: k.flaw == "claims to be stationary",
		Fits:       k.flaw == "cannot be fitted",
	}
}

func (k flawedKernel) Gram(_ context.Context, block contract.Block) ([][]float64, error) {
	columns := slices.Concat(block.Columns, block.Rows)
	values := block.Zeros()
	for i, row := range values {
		for j := range row {
			row[j] = linalg.Dot(block.Rows[i].Vector, columns[j].Vector)
			switch k.flaw {
			case "is not symmetric":
				row[j] += float64(block.Rows[i].Vector[0])
			case "is negative":
				row[j] = -row[j]
			case "depends on the block":
				row[j] *= float64(len(block.Rows))
			}
		}
	}
	return values, nil
}

func (k flawedKernel) Map(_ context.Context, points []contract.Point) ([][]float32, error) {
	features := make([][]float32, len(points))
	for i, point := range points {
		features[i] = point.Vector
		if k.flaw == "has wrong features" {
			features[i] = point.Vector[1:]
		}
	}
	return features, nil
}

func (flawedKernel) Frequencies(_ context.Context, count, width int, _ uint64) ([][]float32, error) {
	return slices.Repeat([][]float32{make([]float32, width)}, count), nil
}

// flawedSolver gives each point the weight y / Σ k(x, xᵢ), where the sum is over all the points that it holds.
type flawedSolver struct {
	flaw string
	sums []float64
	rows [][]float64
}

func (s *flawedSolver) Traits() contract.SolverTraits {
	return contract.SolverTraits{Variance: s.flaw == "is equally sure everywhere"}
}

func (s *flawedSolver) Extend(_ context.Context, keep int, rows [][]float64) error {
	if s.flaw == "keeps dropped points" {
		keep = len(s.rows)
	}
	s.rows = append(s.rows[:keep], rows...)
	s.sums = make([]float64, len(s.rows))
	for i, row := range s.rows {
		for j, value := range row {
			s.sums[i] += value
			if j != i {
				s.sums[j] += value
			}
		}
	}
	return nil
}

func (s *flawedSolver) Solve(_ context.Context, problems []contract.Problem) ([]contract.Solution, error) {
	solutions := make([]contract.Solution, len(problems))
	for i, problem := range problems {
		solution := contract.Solution{Stop: contract.StopConverged}
		for j, row := range problem.Rows {
			solution.Weights = append(solution.Weights, problem.Targets[j]/s.sums[row])
		}
		switch s.flaw {
		case "gives no reason":
			solution.Stop = ""
		case "is biased":
			solution.Bias = 100
		case "depends on the start":
			solution.Bias = float64(len(problem.Start))
		case "depends on the batch":
			solution.Bias = float64(i)
		}
		solutions[i] = solution
	}
	return solutions, nil
}

func (*flawedSolver) Variance(context.Context, contract.Problem, [][]float64) ([]float64, error) {
	return []float64{1, 1}, nil
}

// checkFlawed checks a component of a kind that has a flaw, or "" for none.
func checkFlawed(t *testing.T, kind contract.Kind, flaw string) []Result {
	return Check(t.Context(), kind, func(_ context.Context, state []byte) (any, error) {
		instances := map[contract.Kind]any{
			contract.KindModel:    flawedModel{flaw},
			contract.KindEmbedder: flawedEmbedder{flaw: flaw, fitted: len(state) > 0},
			contract.KindProposer: flawedProposer{flaw},
			contract.KindKernel:   flawedKernel{flaw},
			contract.KindSolver:   &flawedSolver{flaw: flaw},
		}
		return instances[kind], nil
	})
}

func failures(results []Result) []error {
	var errs []error
	for _, result := range results {
		if result.Err != nil {
			errs = append(errs, result.Err)
		}
	}
	return errs
}

func TestASoundComponentKeepsEveryPromiseThatApplies(t *testing.T) {
	for kind, promises := range map[contract.Kind]int{
		contract.KindModel:    4,
		contract.KindEmbedder: 2,
		contract.KindProposer: 4,
		contract.KindKernel:   4,
		contract.KindSolver:   4,
	} {
		results := checkFlawed(t, kind, "")
		if len(results) != promises {
			t.Errorf("%s: got %d results, want %d", kind, len(results), promises)
		}
		if errs := failures(results); len(errs) > 0 {
			t.Errorf("%s: got the failures %v, want none", kind, errs)
		}
	}
}

func TestEachFlawBreaksOnePromise(t *testing.T) {
	for _, c := range []struct {
		kind       contract.Kind
		flaw, want string
	}{
		{contract.KindModel, "does nothing", "must generate or score"},
		{contract.KindModel, "ignores stop strings", `it wrote "0e"`},
		{contract.KindModel, "ignores the seed", "other seeds gave the same replies"},
		{contract.KindModel, "depends on the batch", "in a batch"},
		{contract.KindModel, "ignores the limit", "100 tokens of 8"},
		{contract.KindModel, "scores one token", "the same with more words"},
		{contract.KindEmbedder, "depends on the batch", "has another vector alone"},
		{contract.KindEmbedder, "is constant", "every text has the same vector"},
		{contract.KindProposer, "has no density", "q is exact, but"},
		{contract.KindProposer, "depends on the batch", "in a batch"},
		{contract.KindProposer, "proposes the impossible", "log q = -Inf"},
		{contract.KindProposer, "has a wrong way back", "the way back"},
		{contract.KindKernel, "cannot be fitted", "lacks a method"},
		{contract.KindKernel, "is not symmetric", "k(b, a)"},
		{contract.KindKernel, "is negative", "has the eigenvalue -"},
		{contract.KindKernel, "depends on the block", "in a triangle"},
		{contract.KindKernel, "has wrong features", "the features give"},
		{contract.KindKernel, "claims to be stationary", "the frequencies give"},
		{contract.KindSolver, "gives no reason", "it gave no reason"},
		{contract.KindSolver, "is biased", "where the target is -1"},
		{contract.KindSolver, "depends on the start", "from another start"},
		{contract.KindSolver, "depends on the batch", "after another problem"},
		{contract.KindSolver, "keeps dropped points", "after dropping points"},
		{contract.KindSolver, "is equally sure everywhere", "the variance is 1"},
	} {
		t.Run(fmt.Sprint(c.kind, " ", c.flaw), func(t *testing.T) {
			errs := failures(checkFlawed(t, c.kind, c.flaw))
			if len(errs) != 1 {
				t.Fatalf("got the failures %v, want one", errs)
			}
			check.Fails(t, errs[0], c.want)
		})
	}
}

func TestAComponentThatDoesNotOpenHasOneResult(t *testing.T) {
	open := func(context.Context, []byte) (any, error) { return nil, errors.New("no such file") }
	results := Check(t.Context(), contract.KindKernel, open)
	if len(results) != 1 {
		t.Fatalf("got the results %v, want one", results)
	}
	check.Fails(t, results[0].Err, "no such file")
}
