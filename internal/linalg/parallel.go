package linalg

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// Parallel calls work(0) to work(n-1) on all cores, and returns when all the calls have finished.
func Parallel(n int, work func(i int)) {
	ParallelOn(runtime.GOMAXPROCS(0), n, func(_, i int) { work(i) })
}

// ParallelOn is like [Parallel], for work that needs memory of its own. It numbers some workers from 0, and tells each
// call which of them is making it.
func ParallelOn(workers, n int, work func(worker, i int)) {
	var next atomic.Int64
	serve := func(worker int) {
		for i := claim(&next); i < n; i = claim(&next) {
			work(worker, i)
		}
	}
	var others sync.WaitGroup
	for worker := 1; worker < min(n, workers); worker++ {
		others.Go(func() { serve(worker) })
	}
	serve(0)
	others.Wait()
}

// claim increments a counter and returns its old value, so that no two callers get the same number.
func claim(counter *atomic.Int64) int { return int(counter.Add(1)) - 1 }

// WorkerPool runs many short parallel loops in a row, such as those of a model's forward pass. Such a loop may be over
// sooner than a sleeping core would wake, so the workers spin between loops.
//
// Only one goroutine may call [WorkerPool.For], and it does its share as worker 0. A nil pool runs everything on that
// goroutine.
type WorkerPool struct {
	size    int
	current atomic.Pointer[parallelLoop]
	closed  atomic.Bool
}

// NewWorkerPool starts a worker for each core. The pool must be closed.
func NewWorkerPool() *WorkerPool {
	p := &WorkerPool{size: runtime.GOMAXPROCS(0)}
	for worker := 1; worker < p.size; worker++ {
		go p.serve(worker)
	}
	return p
}

// serve takes part in each new loop, until the pool is closed.
func (p *WorkerPool) serve(worker int) {
	var last *parallelLoop
	for !p.closed.Load() {
		spinUntil(func() bool { return p.current.Load() != last || p.closed.Load() })
		last = p.current.Load()
		if last != nil {
			last.run(worker)
		}
	}
}

// Close stops the workers.
func (p *WorkerPool) Close() { p.closed.Store(true) }

// For is like [Parallel], but uses the pool's workers. A worker mostly gets neighbouring indices, in order.
func (p *WorkerPool) For(n int, work func(i int)) {
	if p == nil || min(p.size, n) <= 1 {
		for i := range n {
			work(i)
		}
		return
	}
	loop := &parallelLoop{work: work, n: n, claimed: make([]paddedCounter, p.size)}
	p.current.Store(loop)
	loop.run(0)
	spinUntil(func() bool { return int(loop.done.Load()) == n })
}

// parallelLoop is one call of [WorkerPool.For]. Its indices are split into one range for each worker.
type parallelLoop struct {
	work func(i int)
	n    int
	// claimed counts the indices that have been taken from each range.
	claimed []paddedCounter
	// done counts the calls of work that have finished.
	done atomic.Int64
}

// paddedCounter fills 128 bytes, so that two counters never share a cache line.
type paddedCounter struct {
	atomic.Int64
	_ [120]byte
}

// run works through the worker's own range, and then steals what is left of the others'.
func (l *parallelLoop) run(worker int) {
	workers := len(l.claimed)
	done := 0
	for turn := range workers {
		owner := (worker + turn) % workers
		first := owner * l.n / workers
		end := (owner + 1) * l.n / workers
		claimed := &l.claimed[owner].Int64
		for i := first + claim(claimed); i < end; i = first + claim(claimed) {
			l.work(i)
			done++
		}
	}
	l.done.Add(int64(done))
}

// spinUntil waits for ready to be true. After a short while it sleeps between checks, because on a busy machine the
// goroutine that it waits for may need this core.
func spinUntil(ready func() bool) {
	const maxSpin = 500 * time.Microsecond
	start := time.Now()
	for !ready() {
		if time.Since(start) > maxSpin {
			time.Sleep(maxSpin / 10)
		}
	}
}
