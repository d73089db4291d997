//go:build amd64 || arm64

package numeric

// This file fits the kernels that both architectures have to slices of any length.

// vectorised returns the kernels with the given tiles.
func vectorised(name string, f tiles) kernels {
	k := portable
	k.name, k.tileRows, k.dots, k.mix = name, len(f[Float32]), dotsInLanes, mixInLanes
	k.tile = func(t *tileArgs) {
		f[t.format][t.rows-1](&t.dst[0], t.dstStride, &t.x[0], t.xStride, &t.panel[0], t.inputs, &t.bias[0], &t.ahead[0])
	}
	k.add, k.multiply, k.affine = inLanes(addLanes, k.add), inLanes(multiplyLanes, k.multiply), inLanes(affineLanes, k.affine)
	k.exp, k.gelu, k.gate, k.pair = inLanes(expLanes, k.exp), inLanes(geluLanes, k.gelu), inLanes(gateLanes, k.gate), inLanes(pairLanes, k.pair)
	plus := func(a, b float32) float32 { return a + b }
	k.sum, k.squares = folded(sumLanes, k.sum, plus), folded(squaresLanes, k.squares, plus)
	k.largest = folded(largestLanes, k.largest, func(a, b float32) float32 { return max(a, b) })
	// A kernel's value must not depend on its place in a row, so the last few go through the same instructions.
	k.expWide = inLanes(expWideLanes, func(dst, a, _ []float64, s, t float64) {
		var rest [lanes]float64
		copy(rest[:], a[:len(dst)])
		expWideLanes(&rest[0], &rest[0], &rest[0], lanes, s, t)
		copy(dst, rest[:])
	})
	return k
}

// tiles holds, for each format, one function for each number of rows.
type tiles [3][]func(dst *float32, dstStride int, x *float32, xStride int, panel *uint32, k int, bias *float32, ahead *uint32)

func dotsInLanes(dst, q []float32, rows Rows, offset int) {
	if len(q)%32 != 0 {
		dotsGo(dst, q, rows, offset)
		return
	}
	dotsRows(&dst[0], &q[0], len(q), &rows.starts[0], len(dst), offset)
}

func mixInLanes(dst, weights []float32, rows Rows, offset int) {
	for ; len(dst) >= 32; dst, offset = dst[32:], offset+32 {
		mixRows(&dst[0], &weights[0], &rows.starts[0], len(weights), offset)
	}
	if len(dst) > 0 {
		mixGo(dst, weights, rows, offset)
	}
}

func inLanes[T float32 | float64](kernel func(dst, a, b *T, n int, s, t T), rest lanewise[T]) lanewise[T] {
	return func(dst, a, b []T, s, t T) {
		whole := len(dst) &^ (lanes - 1)
		if a, b = a[:len(dst)], b[:len(dst)]; whole > 0 {
			kernel(&dst[0], &a[0], &b[0], whole, s, t)
		}
		if whole < len(dst) {
			rest(dst[whole:], a[whole:], b[whole:], s, t)
		}
	}
}

func folded(kernel func(a *float32, n int) float32, rest func([]float32) float32, join func(a, b float32) float32) func([]float32) float32 {
	return func(a []float32) float32 {
		switch whole := len(a) &^ (lanes - 1); whole {
		case 0:
			return rest(a)
		case len(a):
			return kernel(&a[0], whole)
		default:
			return join(kernel(&a[0], whole), rest(a[whole:]))
		}
	}
}
