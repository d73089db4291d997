// Package numeric owns the matrix and vector kernels that the core and plugins share.
//
// Each kernel has a plain Go form, and an assembly form for x86 or Arm that is chosen at start-up. With
// one instruction set, an output's bits depend only on its own inputs: never on the batch around it,
// its place there or the number of threads. Shapes that do not fit are programming errors, and panic.
package numeric

// kernels is one implementation of everything that has an assembly form.
type kernels struct {
	name string
	// tileRows is the most rows that tile takes at once.
	tileRows int
	tile     func(t *tileArgs)
	// dots takes a multiple of 4 rows.
	dots func(dst, q []float32, rows Rows, offset int)
	mix  func(dst, weights []float32, rows Rows, offset int)

	add, multiply, affine, exp, gelu, gate, pair lanewise[float32]
	sum, squares, largest                        func(a []float32) float32

	expWide lanewise[float64]
	dot     func(a, b []float32) float64
	rise    func(g, a, b, barred []float64, step float64) (int, float64)
	fall    func(g, column, diagonal, barred []float64, top, own float64) (int, float64, float64)
}

// lanewise sets each value of dst from those at its place in a and b, and from s and t. See [portable].
type lanewise[T float32 | float64] func(dst, a, b []T, s, t T)

// active is the fastest implementation that this processor runs.
var active = supported()[0]

// InstructionSet names the kernels in use: "avx512", "avx2", "neon" or "go".
func InstructionSet() string { return active.name }
