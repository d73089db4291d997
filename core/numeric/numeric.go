// Package numeric owns the float32 matrix and vector kernels that the core and plugins share.
//
// Each kernel has a plain Go form and, on x86, an assembly form chosen at start-up. With one
// instruction set, an output's bits depend only on its own inputs: never on the batch around it,
// its position or the number of threads. Shapes that do not fit are programming errors, and panic.
package numeric

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// kernels is one implementation of everything that has an assembly form.
type kernels struct {
	name string
	// tileRows is the most rows that tile takes at once.
	tileRows        int
	tile            func(t *tileArgs)
	dots            func(dst, q []float32, rows Rows, offset int)
	mix             func(dst, weights []float32, rows Rows, offset int)
	exp, silu, gelu func(x []float32)
}

// active is the fastest implementation that this processor runs.
var active = supported()[0]

// InstructionSet names the kernels in use: "avx512", "avx2" or "go".
func InstructionSet() string { return active.name }

// Parallel calls work(0) to work(n-1) on all cores, and returns when all have finished.
func Parallel(n int, work func(i int)) {
	var next atomic.Int64
	drain := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			work(i)
		}
	}
	var helpers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		helpers.Go(drain)
	}
	drain()
	helpers.Wait()
}
