//go:build amd64 || arm64

package linalg

// The assembly kernels take pointers, and lengths that are multiples of a vector's. This file wraps those that x86 and
// Arm both have, so that they take slices of any length. The values left over at the end are done in plain Go.

// tileKernel is an assembly form of [kernels.tile], for one format and one number of rows.
type tileKernel func(
	dst *float32, dstStride int, x *float32, xStride int, panel *uint32, steps int, bias *float32, prefetch *uint32,
)

// tileKernels is indexed by the [Format], and then by the number of rows minus 1.
type tileKernels [formats][]tileKernel

// withW8A8 returns the same tiles, with others for the format W8A8.
func (t tileKernels) withW8A8(tiles []tileKernel) tileKernels {
	t[W8A8] = tiles
	return t
}

// usingDotProducts marks kernels whose tiles for W8A8 use dot product instructions.
func (k kernels) usingDotProducts() kernels {
	k.byteDotProducts = true
	return k
}

// assemblyKernels returns the portable kernels, with assembly in place of each that both architectures have.
func assemblyKernels(name string, tiles tileKernels) kernels {
	k := portable
	k.name = name

	for format, byRows := range tiles {
		k.tileRows[format] = len(byRows)
	}
	k.tile = func(t *tileArgs) {
		kernel := tiles[t.format][t.rows-1]
		kernel(&t.dst[0], t.dstStride, &t.x[0], t.xStride, &t.panel[0], t.steps, &t.bias[0], &t.prefetch[0])
	}
	k.rotate = func(x []float32) { rotateSIMD(&x[0], &x[0], len(x)/blockSize) }
	k.roundBlocks = wrapRoundBlocks(roundBlocksSIMD)
	k.dotRows = dotRowsAssembly
	k.weightedSum = weightedSumAssembly

	k.add = wrapElementwise(addSIMD, portable.add)
	k.affine = wrapElementwise(affineSIMD, portable.affine)
	k.multiply = wrapElementwise(multiplySIMD, portable.multiply)
	k.exp = wrapElementwise(expSIMD, portable.exp)
	k.exp64 = wrapElementwise(exp64SIMD, exp64Tail)
	k.gelu = wrapElementwise(geluSIMD, portable.gelu)
	k.swiGLU = wrapElementwise(swiGLUSIMD, portable.swiGLU)
	k.quantize = wrapElementwise(quantizeSIMD, portable.quantize)
	k.roughExp2 = wrapElementwise(roughExp2SIMD, portable.roughExp2)
	k.roughGELU = wrapElementwise(roughGELUSIMD, portable.roughGELU)

	plus := func(a, b float32) float32 { return a + b }
	larger := func(a, b float32) float32 { return max(a, b) }
	k.sum = wrapReduction(sumSIMD, portable.sum, plus)
	k.sumSquares = wrapReduction(sumSquaresSIMD, portable.sumSquares, plus)
	k.max = wrapReduction(maxSIMD, portable.max, larger)
	k.maxAbs = wrapReduction(maxAbsSIMD, portable.maxAbs, larger)
	return k
}

// rowChunk is the number of columns that dotRowsSIMD and weightedSumSIMD take at a time.
const rowChunk = 32

func dotRowsAssembly(dst, q []float32, rows Rows, offset int) {
	if len(q)%rowChunk != 0 {
		dotRowsGo(dst, q, rows, offset)
		return
	}
	dotRowsSIMD(&dst[0], &q[0], len(q), &rows.starts[0], len(dst), offset)
}

func weightedSumAssembly(dst, weights []float32, rows Rows, offset int) {
	for len(dst) >= rowChunk {
		weightedSumSIMD(&dst[0], &weights[0], &rows.starts[0], len(weights), offset)
		dst = dst[rowChunk:]
		offset += rowChunk
	}
	if len(dst) > 0 {
		weightedSumGo(dst, weights, rows, offset)
	}
}

// exp64Tail pads fewer than [lanes] values to that length, so that they go through the same instructions as the
// others. Otherwise an entry of a Gram matrix would depend on its place in its row.
func exp64Tail(dst, a, _ []float64, scale, shift float64) {
	var padded [lanes]float64
	copy(padded[:], a[:len(dst)])
	exp64SIMD(&padded[0], &padded[0], &padded[0], lanes, scale, shift)
	copy(dst, padded[:])
}

func wrapRoundBlocks(simd func(dst, x *float32, blocks int)) func(dst, x []float32) {
	return func(dst, x []float32) {
		blocks := len(x) / blockSize
		dst = dst[:blocks*roundedWords] // the assembly checks no bounds
		simd(&dst[0], &x[0], blocks)
	}
}

// wrapElementwise gives as many values as it can to simd, and the rest to tail.
func wrapElementwise[T float32 | float64](
	simd func(dst, a, b *T, n int, scale, shift T), tail elementwise[T],
) elementwise[T] {
	return func(dst, a, b []T, scale, shift T) {
		a, b = a[:len(dst)], b[:len(dst)] // the assembly checks no bounds
		n := roundDown(len(dst), lanes)
		if n > 0 {
			simd(&dst[0], &a[0], &b[0], n, scale, shift)
		}
		if n < len(dst) {
			tail(dst[n:], a[n:], b[n:], scale, shift)
		}
	}
}

// wrapReduction gives as many values as it can to simd and the rest to tail, and combines their results.
func wrapReduction(simd func(a *float32, n int) float32, tail reduction, combine func(a, b float32) float32) reduction {
	return func(a []float32) float32 {
		n := roundDown(len(a), lanes)
		switch n {
		case 0:
			return tail(a)
		case len(a):
			return simd(&a[0], n)
		default:
			return combine(simd(&a[0], n), tail(a[n:]))
		}
	}
}
