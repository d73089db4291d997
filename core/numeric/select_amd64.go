package numeric

import "golang.org/x/sys/cpu"

// supported lists the implementations that this processor runs, fastest first.
func supported() []kernels {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return []kernels{portable}
	}
	x86 := func(name string, f tiles) kernels {
		k := vectorised(name, f)
		k.dot, k.rise, k.fall = dotX86, riseX86, fallX86
		return k
	}
	if !cpu.X86.HasAVX512F || !cpu.X86.HasAVX512DQ || !cpu.X86.HasAVX512BW {
		return []kernels{x86("avx2", tilesAVX2), portable}
	}
	return []kernels{x86("avx512", tilesAVX512), x86("avx2", tilesAVX2), portable}
}

var tilesAVX2 = tiles{
	Float32:  {tileAVX2F32x1, tileAVX2F32x2, tileAVX2F32x3, tileAVX2F32x4, tileAVX2F32x5, tileAVX2F32x6},
	BFloat16: {tileAVX2BF16x1, tileAVX2BF16x2, tileAVX2BF16x3, tileAVX2BF16x4, tileAVX2BF16x5, tileAVX2BF16x6},
	Int8:     {tileAVX2Int8x1, tileAVX2Int8x2, tileAVX2Int8x3, tileAVX2Int8x4, tileAVX2Int8x5, tileAVX2Int8x6},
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
	Int8: {
		tileAVX512Int8x1, tileAVX512Int8x2, tileAVX512Int8x3, tileAVX512Int8x4, tileAVX512Int8x5, tileAVX512Int8x6,
		tileAVX512Int8x7, tileAVX512Int8x8, tileAVX512Int8x9, tileAVX512Int8x10, tileAVX512Int8x11, tileAVX512Int8x12,
	},
}

func dotX86(a, b []float32) float64 {
	whole := len(a) &^ 15
	if b = b[:len(a)]; whole == 0 {
		return dotGo(a, b)
	}
	return dotAVX2(&a[0], &b[0], whole) + dotGo(a[whole:], b[whole:])
}

func riseX86(g, a, b, barred []float64, step float64) (int, float64) {
	whole := len(g) &^ 3
	at, top := riseGo(g[whole:], a[whole:], b[whole:], barred[whole:], step)
	if whole == 0 {
		return at, top
	}
	var found [12]float64
	riseAVX2(&found, &g[0], &a[0], &b[0], &barred[0], whole, step)
	return first(&found, whole+at, top)
}

func fallX86(g, column, diagonal, barred []float64, top, own float64) (int, float64, float64) {
	whole := len(g) &^ 3
	at, gain, gap := fallGo(g[whole:], column[whole:], diagonal[whole:], barred[whole:], top, own)
	if whole == 0 {
		return at, gain, gap
	}
	var found [12]float64
	fallAVX2(&found, &g[0], &column[0], &diagonal[0], &barred[0], whole, top, own, Flat)
	at, gain = first(&found, whole+at, gain)
	return at, gain, max(gap, found[8], found[9], found[10], found[11])
}

// first returns the earliest of the largest, among one value and those that four lanes found.
func first(found *[12]float64, at int, best float64) (int, float64) {
	for lane, value := range found[:4] {
		if i := int(found[4+lane]) + lane; value > best || (value == best && i < at) {
			at, best = i, value
		}
	}
	return at, best
}
