package machine

// This file estimates the most memory that a run holds at once, in the core and its plugins together.
// The sizes below are bytes in use; docs/performance.md compares the total with measured peaks.

import (
	"runtime"

	"github.com/langkern/langkern/internal/contract"
)

const (
	// processBytes is what the core and four plugins take with a few points.
	processBytes = 140e6
	// garbageFactor allows for Go's collector, which lets a large heap grow by half of what is in use.
	garbageFactor = 1.5

	// pairBytes is the cost of each of the n² kernel values. That is half a float64 in the core's triangle, and a
	// whole one in the solver's matrix.
	pairBytes = 4 + 8.5
	// chainExampleBytes is what a chain holds for one example: its text's key, and its entry in three fits.
	chainExampleBytes = 350
	// proposalBytes is the cost of a row of the trace, with its part of the table that is written from it.
	proposalBytes = 1000
	// weightBytes is the cost of a support vector in one problem: its row, its weight and its bound.
	weightBytes = 24
	// problemBytes is what a fit holds for a problem beside its weights.
	problemBytes = 250
	// requestRowBytes is the cost of a row of a problem on its way to the solver and back, with its copies.
	requestRowBytes = 100

	// fitsPerChain counts a chain's own fit, its reference classifier, and the fit that it last tried.
	fitsPerChain = 3
	// sparseShare is roughly the fraction of the examples that a sparse solver gives a weight in a one-vs-rest
	// problem.
	sparseShare = 0.25
)

// Workload is what decides how much memory fitting takes. Counts that a spec can make too large for
// an int are float64.
type Workload struct {
	Settings
	// Seeds counts the first examples. Proposals counts what all the chains propose, and Kept what they accept.
	Seeds, Proposals, Kept float64
	// Chains counts the chains, and ConcurrentChains counts those that work at the same time.
	Chains, ConcurrentChains int
	// ChainsSearch says that the chains run for long enough to choose C again.
	ChainsSearch bool
	// Width is the number of features of a point.
	Width int
	// ExactKernels counts the kernels that need a Gram matrix.
	ExactKernels int
	// Ranks has, for each other kernel, the number of features or landmarks that it gives the solver.
	Ranks []int
	// Nested says that the kernel is made of others.
	Nested bool
	// Sparse says that the solver gives many examples no weight.
	Sparse bool
	// Factorises says that the solver needs a square matrix of its own for each problem.
	Factorises bool
	// Variance says that the classifier gives variances, and so needs a solver of its own.
	Variance bool
}

// Memory is an estimate in bytes, split by what the memory is for.
type Memory struct {
	// Gram grows as the square of the points, and Features as the points times their width.
	Gram, Features float64
	// Problems grows with the labels, and Chains with the chains and their proposals.
	Problems, Chains float64
}

// Total returns the sum, with what the processes themselves take.
func (m Memory) Total() float64 { return processBytes + m.Gram + m.Features + m.Problems + m.Chains }

// Points counts the examples of the final fit.
func (w Workload) Points() float64 { return w.Seeds + w.Kept }

// Memory estimates the peak. It leaves out the weights of language models.
func (w Workload) Memory() Memory {
	return Memory{
		Gram:     garbageFactor * w.gramBytes(),
		Features: garbageFactor * w.featureBytes(),
		Problems: garbageFactor * (w.fitBytes() + w.searchBytes()),
		Chains:   garbageFactor * (float64(w.Chains)*w.chainExamples()*chainExampleBytes + w.Proposals*proposalBytes),
	}
}

// chainExamples counts the examples that one chain ends with.
func (w Workload) chainExamples() float64 { return w.Seeds + w.Kept/float64(max(1, w.Chains)) }

func (w Workload) gramBytes() float64 {
	pairs := w.Points() * w.Points()
	bytes := float64(w.ExactKernels) * pairs * pairBytes
	if w.ExactKernels > 0 && w.Factorises {
		bytes += w.solvedAtOnce() * pairs * 8 * w.memberShare() * w.memberShare()
	}
	if w.ExactKernels > 0 && w.Variance {
		bytes += pairs * 8
	}
	return bytes
}

func (w Workload) featureBytes() float64 {
	// The core holds the vectors, and a second copy while it scales or saves them. Each exact kernel keeps
	// them. Any other has them only while it is fitted, and a nested one then sends them on through the core.
	copies := 2 + max(0.5, float64(w.ExactKernels))
	if w.Nested {
		copies += 2.5
	}
	width := float64(w.Width)
	bytes := w.Points() * width * 4 * copies
	for _, r := range w.Ranks {
		rank := float64(r)
		bytes += w.Points() * rank * 4 * 2 // The core and the solver each hold the rows.
		bytes += rank * width * 4 * 2      // The kernel's state has landmarks or frequencies, and is copied as text.
		if w.Factorises {
			bytes += w.solvedAtOnce() * rank * rank * 8 * 2
		}
	}
	return bytes
}

// fitBytes is the size of the fits that are held at once.
func (w Workload) fitBytes() float64 {
	problems := float64(w.problemCount())
	weights := problems * w.chainExamples() * w.memberShare()
	if w.Sparse && w.oneVsRest() {
		weights *= sparseShare
	}
	perProblem := float64(problemBytes)
	if len(w.Ranks) > 0 {
		perProblem += 8 * float64(w.Ranks[0])
	}
	// The fit to the seeds and the final one are there with or without chains.
	fits := float64(2 + fitsPerChain*w.Chains)
	return fits * (weights*weightBytes + problems*perProblem)
}

// searchBytes is the size of the searches that are under way at once: the held-out decision values for
// each C, and one request to the solver.
func (w Workload) searchBytes() float64 {
	gridSize := float64(max(1, len(w.Search.C0)))
	valuesPerExample := gridSize * float64(w.problemCount())
	examples := w.Points()
	if w.ChainsSearch {
		examples = max(examples, float64(w.ConcurrentChains)*w.chainExamples())
	}
	allRows := valuesPerExample * w.memberShare() * float64(w.Search.Folds-1) * examples
	requestRows := min(allRows, float64(max(1, w.ConcurrentChains))*batchRows)
	return 8*valuesPerExample*examples + requestRowBytes*requestRows
}

// memberShare returns the fraction of the examples that are in one problem.
func (w Workload) memberShare() float64 {
	if w.Type == contract.Classification && w.OneVsOne {
		return 2 / float64(w.Classes)
	}
	return 1
}

// solvedAtOnce counts the problems that a solver works on at once.
func (w Workload) solvedAtOnce() float64 {
	waiting := max(1, w.ConcurrentChains) * max(1, w.Search.Folds) * w.problemCount()
	return float64(min(runtime.GOMAXPROCS(0), waiting))
}
