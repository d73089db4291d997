package machine

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/plugin"
)

// sharedSolver lets many learners use one solver, which holds each point once. So the seeds' Gram
// matrix is in memory once, however many chains there are.
//
// A plugin sees the calls that a single learner could have made: one at a time, with each problem's
// rows in rising order.
type sharedSolver struct {
	solver plugin.Solver
	lens   Lens
	// k is the lens's index in its space.
	k int

	// calling is held during a call to the solver, and guards points and rowOf.
	calling sync.Mutex
	// points are those that the solver holds, in its order, and rowOf is the inverse.
	points []*Point
	rowOf  map[*Point]int

	queueing sync.Mutex
	queue    []*solveRequest
}

// solveRequest is some problems whose rows index the examples, and then their solutions.
type solveRequest struct {
	examples []Example
	problems []plugin.Problem

	solutions []plugin.Solution
	err       error
}

// share takes over a solver that holds no points, for use through lens k.
func (s *Space) share(solver plugin.Solver, k int) *sharedSolver {
	return &sharedSolver{solver: solver, lens: s.lenses[k], k: k, rowOf: map[*Point]int{}}
}

// solve may be called by many learners at once. Requests that arrive while the solver is busy go to
// it together in the next call, so that it can spread them over its cores.
func (s *sharedSolver) solve(
	ctx context.Context, examples []Example, problems []plugin.Problem,
) ([]plugin.Solution, error) {
	request := &solveRequest{examples: examples, problems: problems}
	s.queueing.Lock()
	s.queue = append(s.queue, request)
	s.queueing.Unlock()

	s.calling.Lock()
	defer s.calling.Unlock()
	// An earlier caller may have served this request along with its own.
	if waiting := s.takeQueue(request); len(waiting) > 0 {
		s.serve(ctx, waiting)
	}
	return request.solutions, request.err
}

// takeQueue empties the queue and returns it, if the request is still in it.
func (s *sharedSolver) takeQueue(request *solveRequest) []*solveRequest {
	s.queueing.Lock()
	defer s.queueing.Unlock()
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
	var solutions []plugin.Solution
	err := s.withPoints(ctx, sets, func() (err error) {
		var problems []plugin.Problem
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
func (s *sharedSolver) renumber(r *solveRequest) []plugin.Problem {
	rows := make([]int, len(r.examples))
	same := true
	for i, e := range r.examples {
		rows[i] = s.rowOf[e.Point]
		same = same && rows[i] == i
	}
	if same {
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

// withPoints does some work once the solver holds each set of examples. If the solver is restarted
// meanwhile, which the host allows only so often, it is given them again.
func (s *sharedSolver) withPoints(ctx context.Context, sets [][]Example, work func() error) error {
	for {
		err := s.upload(ctx, s.arrange(sets))
		if err == nil {
			err = work()
		}
		if err != nil {
			s.truncate(0) // There is no telling what the solver still holds.
		}
		if !errors.Is(err, host.ErrStateLost) {
			return err
		}
	}
}

// arrange returns the points that the solver should hold: those that it has and that are still in
// use, and each set in its own order.
func (s *sharedSolver) arrange(sets [][]Example) []*Point {
	var last []*Point
	isLast := map[*Point]bool{}
	for _, examples := range sets {
		for _, e := range examples[s.countInOrder(examples):] {
			if !isLast[e.Point] {
				isLast[e.Point] = true
				last = append(last, e.Point)
			}
		}
	}
	if len(last) == 0 {
		return s.points
	}
	staying := slices.DeleteFunc(slices.Clone(s.points), func(p *Point) bool { return p.forgotten || isLast[p] })
	return append(staying, last...)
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

// truncate notes that the solver holds only its first points.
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
	if keep == 0 && len(s.lens.Landmarks) > 0 {
		if err := s.uploadLandmarks(ctx); err != nil {
			return err
		}
	}
	s.truncate(keep)
	for batch := range slices.Chunk(points[keep:], gramRows) {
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

func (s *sharedSolver) uploadLandmarks(ctx context.Context) error {
	rows, err := s.lens.Kernel.Gram(ctx, plugin.Block{Rows: s.lens.Landmarks, Triangle: true})
	if err != nil {
		return err
	}
	return s.solver.Extend(ctx, 0, rows)
}

// uploadRows sends the points from first on.
func (s *sharedSolver) uploadRows(ctx context.Context, first int) error {
	if !s.lens.exact() {
		var features [][]float32
		for _, p := range s.points[first:] {
			features = append(features, p.sights[s.k].features)
		}
		return s.solver.(plugin.FeatureSolver).ExtendFeatures(ctx, first, features)
	}
	// While the points are in the order of their ids, as seeds are, their rows are at hand.
	inOrder := 0
	for inOrder < len(s.points) && s.points[inOrder].id == inOrder {
		inOrder++
	}
	var rows [][]float64
	for i := first; i < len(s.points); i++ {
		p := s.points[i]
		row := p.sights[s.k].kernel
		if i >= inOrder {
			row = make([]float64, i+1)
			for j, other := range s.points[:i+1] {
				row[j] = p.kernelValue(s.k, other)
			}
		}
		rows = append(rows, row)
	}
	return s.solver.Extend(ctx, first, rows)
}
