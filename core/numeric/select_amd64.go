package numeric

import "golang.org/x/sys/cpu"

// supported lists the implementations that this processor runs, fastest first.
func supported() []kernels {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return []kernels{portable}
	}
	avx2 := kernels{
		name: "avx2", tileRows: 6, tile: tilesAVX2.run,
		dots: dotsX86, mix: mixX86,
		exp: inLanes(expAVX2), silu: inLanes(siluAVX2), gelu: inLanes(geluAVX2),
	}
	if !cpu.X86.HasAVX512F || !cpu.X86.HasAVX512DQ {
		return []kernels{avx2, portable}
	}
	avx512 := avx2
	avx512.name, avx512.tileRows, avx512.tile = "avx512", 12, tilesAVX512.run
	return []kernels{avx512, avx2, portable}
}

// tiles holds, for each format, one function for each number of rows.
type tiles [2][]func(dst *float32, dstStride int, x *float32, xStride int, panel *uint32, k int, bias *float32, ahead *uint32)

var tilesAVX2 = tiles{
	Float32:  {tileAVX2F32x1, tileAVX2F32x2, tileAVX2F32x3, tileAVX2F32x4, tileAVX2F32x5, tileAVX2F32x6},
	BFloat16: {tileAVX2BF16x1, tileAVX2BF16x2, tileAVX2BF16x3, tileAVX2BF16x4, tileAVX2BF16x5, tileAVX2BF16x6},
}

var tilesAVX512 = tiles{
	Float32: {
		tileAVX512F32x1, tileAVX512F32x2, tileAVX512F32x3, tileAVX512F32x4, tileAVX512F32x5, tileAVX512F32x6,
		tileAVX512F32x7, tileAVX512F32x8, tileAVX512F32x9, tileAVX512F32x10, tileAVX512F32x11, tileAVX512F32x12,
	},
	BFloat16: {
		tileAVX512BF16x1, tileAVX512BF16x2, tileAVX512BF16x3, tileAVX512BF16x4, tileAVX512BF16x5, tileAVX512BF16x6,
		tileAVX512BF16x7, tileAVX512BF16x8, tileAVX512BF16x9, tileAVX512BF16x10, tileAVX512BF16x11, tileAVX512BF16x12,
	},
}

func (f *tiles) run(t *tileArgs) {
	f[t.format][t.rows-1](&t.dst[0], t.dstStride, &t.x[0], t.xStride, &t.panel[0], t.inputs, &t.bias[0], &t.ahead[0])
}

func dotsX86(dst, q []float32, rows Rows, offset int) {
	if len(q)%32 != 0 {
		dotsGo(dst, q, rows, offset)
		return
	}
	dotsAVX2(&dst[0], &q[0], len(q), &rows.starts[0], len(dst), offset)
}

func mixX86(dst, weights []float32, rows Rows, offset int) {
	for ; len(dst) >= 32; dst, offset = dst[32:], offset+32 {
		mixAVX2(&dst[0], &weights[0], &rows.starts[0], len(weights), offset)
	}
	if len(dst) > 0 {
		mixGo(dst, weights, rows, offset)
	}
}

// inLanes extends a kernel for multiples of 8 to any length. The last few values go through the
// same instructions as the rest, so that a value's position cannot change its result.
func inLanes(kernel func(x *float32, n int)) func([]float32) {
	return func(x []float32) {
		whole := len(x) &^ 7
		if whole > 0 {
			kernel(&x[0], whole)
		}
		if whole < len(x) {
			var rest [8]float32
			copy(rest[:], x[whole:])
			kernel(&rest[0], 8)
			copy(x[whole:], rest[:])
		}
	}
}
