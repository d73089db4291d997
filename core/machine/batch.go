package machine

import (
	"context"
	"runtime"

	"github.com/langkern/langkern/core/plugin"
)

const (
	// batchRows is about the most rows, summed over its problems, of one request to a solver. A
	// request is copied several times on its way, and a search with many labels has millions of rows.
	batchRows = 1 << 18
	// problemOverhead is what a problem takes beside its rows, counted in rows.
	problemOverhead = 16
)

// solvedBatch is the problems of the series from first on, with their solutions.
type solvedBatch struct {
	first     int
	problems  []plugin.Problem
	solutions []plugin.Solution
}

// solveInBatches solves count series of problems through lens k, and passes each batch to use. A series
// is problems that follow each other, so it is never split. A batch has at least one for each core.
func (l *Learner) solveInBatches(
	ctx context.Context, k int, examples []Example,
	count int, series func(i int) []plugin.Problem, use func(solvedBatch) error,
) error {
	cores := runtime.GOMAXPROCS(0)
	for next := 0; next < count; {
		batch := solvedBatch{first: next}
		rows := 0
		for ; next < count && (rows < batchRows || next-batch.first < cores); next++ {
			for _, p := range series(next) {
				batch.problems = append(batch.problems, p)
				rows += len(p.Rows) + problemOverhead
			}
		}
		var err error
		batch.solutions, err = l.solvers[k].solve(ctx, examples, batch.problems)
		if err != nil {
			return err
		}
		if err := use(batch); err != nil {
			return err
		}
	}
	return nil
}
