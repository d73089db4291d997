package machine

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/internal/contract"
)

// sharedSolver lets many learners use one solver, which holds each point once. So the seeds' Gram matrix is in
// memory once, however many chains there are.
//
// A learner numbers a problem's rows by its own examples. The sharedSolver uploads any points that the solver
// lacks, and renumbers the rows. The plugin gets only calls that a single learner could have made: one at a
// time, with each problem's rows in rising order.
type sharedSolver struct {
	solver contract.Solver
	kernel FittedKernel
	// kernelIndex is the kernel's index in its [GramCache].
	kernelIndex int

	// callMu is held during a call to the solver. It also guards points and rowOf.
	callMu sync.Mutex
	// points lists what the solver holds, in the solver's order. rowOf has each point's index in that list.
	points []*Point
	rowOf  map[*Point]int

	// queueMu guards the queue of requests that are waiting for the solver.
	queueMu sync.Mutex
	queue   []*solveRequest
}

// solveRequest is one call to solve. The problems' rows index the examples. Whoever serves it sets the result.
type solveRequest struct {
	examples []Example
	problems []contract.Problem

	solutions []contract.Solution
	err       error
}

// newSharedSolver wraps a solver that holds no points, for use with one of a cache's kernels.
func newSharedSolver(solver contract.Solver, cache *GramCache, kernel int) *sharedSolver {
	return &sharedSolver{solver: solver, kernel: cache.kernels[kernel], kernelIndex: kernel, rowOf: map[*Point]int{}}
}

// solve may be called by many learners at once. Requests that arrive while the solver is busy go to
// it together in the next call, so that it can spread them over its cores.
func (s *sharedSolver) solve(
	ctx context.Context, examples []Example, problems []contract.Problem,
) ([]contract.Solution, error) {
	request := &solveRequest{examples: examples, problems: problems}
	s.queueMu.Lock()
	s.queue = append(s.queue, request)
	s.queueMu.Unlock()

	s.callMu.Lock()
	defer s.callMu.Unlock()
	// An earlier caller may have served this request along with its own.
	if waiting := s.takeQueue(request); len(waiting) > 0 {
		s.serve(ctx, waiting)
	}
	return request.solutions, request.err
}

// takeQueue empties the queue and returns it, if the request is still in it.
func (s *sharedSolver) takeQueue(request *solveRequest) []*solveRequest {
	s.queueMu.Lock()
	defer s.queueMu.Unlock()
	if !slices.Contains(s.queue, request) {
		return nil
	}
	waiting := s.queue
	s.queue = nil
	return waiting
}

// serve answers requests with one call to the solver.
func (s *sharedSolver) serve(ctx context.Context, requests []*solveRequest) {
	var sets [][]Example
	for _, r := range requests {
		sets = append(sets, r.examples)
	}
	var solutions []contract.Solution
	err := s.withSyncedSolver(ctx, sets, func() (err error) {
		var problems []contract.Problem
		for _, r := range requests {
			problems = append(problems, s.renumber(r)...)
		}
		solutions, err = s.solver.Solve(ctx, problems)
		return err
	})
	for _, r := range requests {
		r.err = err
		if err == nil {
			r.solutions = solutions[:len(r.problems)]
			solutions = solutions[len(r.problems):]
		}
	}
}

// renumber returns a request's problems with the solver's rows in place of the examples' indices.
func (s *sharedSolver) renumber(r *solveRequest) []contract.Problem {
	rows := make([]int, len(r.examples))
	unchanged := true
	for i, e := range r.examples {
		rows[i] = s.rowOf[e.Point]
		unchanged = unchanged && rows[i] == i
	}
	if unchanged {
		return r.problems
	}
	problems := slices.Clone(r.problems)
	for i, p := range problems {
		problems[i].Rows = make([]int, len(p.Rows))
		for j, example := range p.Rows {
			problems[i].Rows[j] = rows[example]
		}
	}
	return problems
}

// withSyncedSolver uploads the sets of examples, as far as the solver lacks them, and then does the work. If the
// solver's plugin is restarted meanwhile, it begins again. The loop ends because the host limits restarts.
func (s *sharedSolver) withSyncedSolver(ctx context.Context, sets [][]Example, work func() error) error {
	for {
		err := s.upload(ctx, s.wantedPoints(sets))
		if err == nil {
			err = work()
		}
		if err != nil {
			s.truncate(0) // There is no telling what the solver still holds.
		}
		if !errors.Is(err, component.ErrStateLost) {
			return err
		}
	}
}

// wantedPoints returns the list of points that the solver should hold, so that each set has rising rows. A point
// that is missing or out of order goes to the end, with the rest of its set. Forgotten points are then dropped.
func (s *sharedSolver) wantedPoints(sets [][]Example) []*Point {
	var moved []*Point
	isMoved := map[*Point]bool{}
	for _, examples := range sets {
		for _, e := range examples[s.countInOrder(examples):] {
			if !isMoved[e.Point] {
				isMoved[e.Point] = true
				moved = append(moved, e.Point)
			}
		}
	}
	if len(moved) == 0 {
		return s.points
	}
	staying := slices.DeleteFunc(slices.Clone(s.points), func(p *Point) bool { return p.forgotten || isMoved[p] })
	return append(staying, moved...)
}

// countInOrder returns how many of the first examples the solver holds in rising rows.
func (s *sharedSolver) countInOrder(examples []Example) int {
	previous := -1
	for i, e := range examples {
		row, held := s.rowOf[e.Point]
		if !held || row <= previous {
			return i
		}
		previous = row
	}
	return len(examples)
}

// truncate records that the solver holds only its first keep points.
func (s *sharedSolver) truncate(keep int) {
	for _, p := range s.points[keep:] {
		delete(s.rowOf, p)
	}
	s.points = s.points[:keep]
}

// upload makes the solver hold the points. A solver can only drop points from its end, so all those
// after the first difference are sent.
func (s *sharedSolver) upload(ctx context.Context, points []*Point) error {
	keep := 0
	for keep < min(len(points), len(s.points)) && points[keep] == s.points[keep] {
		keep++
	}
	if keep == 0 && len(s.kernel.Landmarks) > 0 {
		if err := s.uploadLandmarks(ctx); err != nil {
			return err
		}
	}
	s.truncate(keep)
	for batch := range slices.Chunk(points[keep:], maxRequestPoints) {
		first := len(s.points)
		for _, p := range batch {
			s.rowOf[p] = len(s.points)
			s.points = append(s.points, p)
		}
		if err := s.uploadRows(ctx, first); err != nil {
			return err
		}
	}
	return nil
}

// uploadLandmarks sends the landmarks' own Gram matrix, which a solver needs before any point.
func (s *sharedSolver) uploadLandmarks(ctx context.Context) error {
	rows, err := s.kernel.Kernel.Gram(ctx, contract.Block{Rows: s.kernel.Landmarks, Triangle: true})
	if err != nil {
		return err
	}
	return s.solver.Extend(ctx, 0, rows)
}

// uploadRows sends the points from first on.
func (s *sharedSolver) uploadRows(ctx context.Context, first int) error {
	if !s.kernel.exact() {
		var features [][]float32
		for _, p := range s.points[first:] {
			features = append(features, p.rows[s.kernelIndex].features)
		}
		// FitKernel chooses features only for a solver that takes them.
		return s.solver.(contract.FeatureSolver).ExtendFeatures(ctx, first, features)
	}

	// As long as each point's row equals its ID, as the seeds' do, the cached values are already in the right order.
	inOrder := 0
	for inOrder < len(s.points) && s.points[inOrder].id == inOrder {
		inOrder++
	}
	var rows [][]float64
	for i := first; i < len(s.points); i++ {
		p := s.points[i]
		row := p.rows[s.kernelIndex].values
		if i >= inOrder {
			row = make([]float64, i+1)
			for j, other := range s.points[:i+1] {
				row[j] = p.kernelValue(s.kernelIndex, other)
			}
		}
		rows = append(rows, row)
	}
	return s.solver.Extend(ctx, first, rows)
}
