// Package linalg owns the matrix and vector arithmetic that the core and the plugins share: linear layers, attention
// and normalisation for the local models, and dot products and working-set selection for the kernel machines.
// In this package a "kernel" is an inner loop, as in BLAS, and not the kernel function of an SVM.
//
// Every kernel has a form in plain Go (portable.go). Most also have forms in assembly, which tools/asmgen generates.
// At start-up, select_GOARCH.go picks the fastest set that the CPU can run:
//
//	avx512  x86 with AVX-512 F, DQ and BW; wider than avx2, with the same bits
//	avx2    x86 with AVX2 and FMA
//	neon    64-bit Arm
//	go      any other CPU
//
// The first three multiply bytes with dot product instructions if the CPU has them (VNNI, or Arm's SDOT). That
// changes no result, so it does not change a set's name.
//
// Two sets may round differently. Within one set, an output's bits depend only on its own inputs, and never on the
// batch around it, its place in that batch or the number of threads.
//
// Shapes that do not fit are programming errors, and cause a panic.
//
// Read this file first for the list of kernels. Then read vector.go, or linear.go and apply.go for the matrix product.
// w8a8.go has its fastest format.
package linalg

// kernels is one implementation of every function that has an assembly form. [portable] defines what each computes.
type kernels struct {
	name string
	// byteDotProducts is set if tile uses VNNI or SDOT.
	byteDotProducts bool

	// tile multiplies some rows of input by one panel of a [Linear]. tileRows has the most rows for each [Format].
	tile     func(t *tileArgs)
	tileRows [formats]int

	// transpose copies eight rows of one length to eight outputs of a Float32 panel: dst[k·panelWidth+i] = rows[i][k].
	transpose func(dst []float32, rows [lanes][]float32)

	// These take one or more whole blocks, as w8a8.go describes. roundBlocks rotates them too.
	rotate      func(x []float32)
	roundBlocks func(dst, x []float32)

	// dotRows sets dst[i] to q·rows[i][offset:]. The length of dst must be a multiple of 4.
	dotRows func(dst, q []float32, rows Rows, offset int)
	// weightedSum sets dst to Σᵢ weights[i]·rows[i][offset:].
	weightedSum func(dst, weights []float32, rows Rows, offset int)

	add      elementwise[float32] // a + b
	affine   elementwise[float32] // (a + shift)·scale
	multiply elementwise[float32] // (a + shift)·scale·b
	exp      elementwise[float32] // exp((a + shift)·scale)
	exp64    elementwise[float64] // exp((a + shift)·scale)
	gelu     elementwise[float32] // GELU(a)
	swiGLU   elementwise[float32] // SiLU(a)·b
	quantize elementwise[float32] // scale·a and scale·b as two int16, in the bits of one float32

	// These are for W8A8, whose own rounding is far coarser than their errors.
	roughExp2 elementwise[float32] // 2^((a + shift)·scale) for a power of at most 0, to a relative error of 1e-4
	roughGELU elementwise[float32] // GELU(a), within 7e-4

	sum        reduction
	sumSquares reduction
	max        reduction
	maxAbs     reduction

	dot func(a, b []float32) float64

	// These are [UpdateAndSelectFirst] and [SelectSecond]. The second also returns its point's gain.
	selectFirst  func(g, a, b, mask []float64, step float64) (index int, gMax float64)
	selectSecond func(g, column, diagonal, mask []float64, gMax, kFirst float64) (index int, gain, gap float64)
}

// elementwise sets each dst[i] from a[i], b[i] and two numbers. All such kernels share this signature, so that one
// generator and one wrapper serve them all. A kernel ignores the arguments that its formula lacks, but b must still
// be as long as dst. It is fine for dst to be a or b.
type elementwise[T float32 | float64] func(dst, a, b []T, scale, shift T)

// reduction combines all the values of a vector into one.
type reduction func(a []float32) float32

// active is the fastest implementation that this CPU runs.
var active = supported()[0]

// InstructionSet names the kernels in use: "avx512", "avx2", "neon" or "go".
func InstructionSet() string { return active.name }

// lanes is the number of float32 values in an AVX2 register. The elementwise and reduction kernels in assembly take
// multiples of this length, on every architecture.
const lanes = 8

// ceilDiv returns n/size, rounded up.
func ceilDiv(n, size int) int { return (n + size - 1) / size }

// roundUp returns the least multiple of size that is at least n. The size must be a power of two.
func roundUp(n, size int) int { return (n + size - 1) &^ (size - 1) }

// roundDown returns the greatest multiple of size that is at most n. The size must be a power of two.
func roundDown(n, size int) int { return n &^ (size - 1) }
