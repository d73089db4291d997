package machine

// This file has the kernel, the solver and the examples that the package's tests share.

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/linalg"
)

// dotKernel is the linear kernel. Any method but Gram panics.
type dotKernel struct{ component.Kernel }

func (dotKernel) Gram(_ context.Context, block contract.Block) ([][]float64, error) {
	columns := slices.Concat(block.Columns, block.Rows)
	gram := block.Zeros()
	for i, row := range gram {
		for j := range row {
			row[j] = linalg.Dot(block.Rows[i].Vector, columns[j].Vector)
		}
	}
	return gram, nil
}

func newLinearCache() *GramCache { return NewGramCache(FittedKernel{Kernel: dotKernel{}}) }

// meansSolver gives every point its bound as α, so that f compares the classes' means.
type meansSolver struct {
	gram [][]float64
	// batches has the problems of each call to Solve.
	batches [][]contract.Problem
	// flipAbove, if it is set, is a bound above which every sign is wrong. That gives a search something to avoid.
	flipAbove float64
}

func (s *meansSolver) Extend(_ context.Context, keep int, rows [][]float64) error {
	s.gram = append(s.gram[:keep], rows...)
	return nil
}

func (s *meansSolver) Solve(_ context.Context, problems []contract.Problem) ([]contract.Solution, error) {
	s.batches = append(s.batches, problems)
	solutions := make([]contract.Solution, len(problems))
	for k, p := range problems {
		for i, y := range p.Targets {
			if s.flipAbove > 0 && p.Bounds[i] > s.flipAbove {
				y = -y
			}
			solutions[k].Weights = append(solutions[k].Weights, y*p.Bounds[i])
		}
	}
	return solutions, nil
}

func (s *meansSolver) lastBatch() []contract.Problem { return s.batches[len(s.batches)-1] }

// addPoint adds a vector to a cache, with its own spelling as its text.
func addPoint(t *testing.T, cache *GramCache, vector ...float32) *Point {
	t.Helper()
	point := contract.Point{Item: contract.Item{Text: fmt.Sprint(vector)}, Vector: vector}
	return check.Must(cache.Add(t.Context(), []contract.Point{point}))(t)[0]
}

// onALine returns examples with one feature, their position. Those above 0 have the label 1.
func onALine(t *testing.T, cache *GramCache, positions ...float32) []Example {
	t.Helper()
	examples := make([]Example, len(positions))
	for i, x := range positions {
		examples[i].Point = addPoint(t, cache, x)
		if x > 0 {
			examples[i].Label = 1
		}
	}
	return examples
}

// fixedC has C = 1, and needs no cross-validation.
var fixedC = Settings{Search: Search{C: 1, Folds: 2}, Uncalibrated: true}

// learn returns a learner for a classification with the linear kernel. By default there are two classes.
func learn(t *testing.T, solver contract.Solver, settings Settings, examples []Example) *Learner {
	t.Helper()
	settings.Type = contract.Classification
	settings.Classes = max(2, settings.Classes)
	return check.Must(NewLearner(t.Context(), newLinearCache(), []contract.Solver{solver}, settings, examples))(t)
}

func wantSlice[T comparable](t *testing.T, what string, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
