package machine

import (
	"context"
	"runtime"

	"github.com/langkern/langkern/internal/contract"
)

const (
	// batchRows is about the most rows in one request to a solver, summed over its problems. A request is copied
	// several times on its way, and a search with many classes has millions of rows.
	batchRows = 1 << 18
	// problemOverhead is the memory that a problem takes beside its rows, counted in rows.
	problemOverhead = 16
)

// solvedBatch is the problems of some consecutive series, with their solutions.
type solvedBatch struct {
	// first and end are the numbers of the batch's first series, and of the series after its last.
	first, end int
	problems   []contract.Problem
	solutions  []contract.Solution
}

// solveInBatches solves series(0) to series(count-1), and passes the solutions to use, one batch at a time.
//
// A series is a list of problems that differ only in C, so that each starts from the solution before it. A batch
// therefore never splits a series. Every batch but the last has at least one series for each core, however large.
func (s *sharedSolver) solveInBatches(
	ctx context.Context, examples []Example,
	count int, series func(i int) []contract.Problem, use func(solvedBatch) error,
) error {
	cores := runtime.GOMAXPROCS(0)
	for next := 0; next < count; {
		batch := solvedBatch{first: next}
		rows := 0
		for next < count && (rows < batchRows || next-batch.first < cores) {
			for _, p := range series(next) {
				batch.problems = append(batch.problems, p)
				rows += len(p.Rows) + problemOverhead
			}
			next++
		}
		batch.end = next

		var err error
		batch.solutions, err = s.solve(ctx, examples, batch.problems)
		if err != nil {
			return err
		}
		if err := use(batch); err != nil {
			return err
		}
	}
	return nil
}
