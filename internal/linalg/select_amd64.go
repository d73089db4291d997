package linalg

import "golang.org/x/sys/cpu"

// weightOffset is added to each weight of a W8A8 layer, because x86 multiplies unsigned bytes by signed ones.
const weightOffset = 128

// supported lists the implementations that this CPU runs, fastest first.
func supported() []kernels {
	hasAVX2 := cpu.X86.HasAVX2 && cpu.X86.HasFMA
	hasAVX512 := hasAVX2 && cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512BW

	var sets []kernels
	if hasAVX512 && cpu.X86.HasAVX512VNNI {
		sets = append(sets, avx512Kernels(tilesAVX512.withW8A8(tilesAVX512VNNI)).usingDotProducts())
	}
	if hasAVX512 {
		sets = append(sets, avx512Kernels(tilesAVX512))
	}
	if hasAVX2 && cpu.X86.HasAVXVNNI {
		sets = append(sets, avx2Kernels(tilesAVX2.withW8A8(tilesAVX2VNNI)).usingDotProducts())
	}
	if hasAVX2 {
		sets = append(sets, avx2Kernels(tilesAVX2))
	}
	return append(sets, portable)
}

// avx512Kernels widens those kernels of AVX2 that gain by it.
func avx512Kernels(tiles tileKernels) kernels {
	k := avx2Kernels(tiles)
	k.name = "avx512"
	k.roundBlocks = wrapRoundBlocks(roundBlocksAVX512)
	k.exp = wrapElementwise(expAVX512, portable.exp)
	k.exp64 = wrapElementwise(exp64AVX512, exp64Tail)
	k.gelu = wrapElementwise(geluAVX512, portable.gelu)
	k.swiGLU = wrapElementwise(swiGLUAVX512, portable.swiGLU)
	k.roughExp2 = wrapElementwise(roughExp2AVX512, portable.roughExp2)
	k.roughGELU = wrapElementwise(roughGELUAVX512, portable.roughGELU)
	return k
}

// avx2Kernels adds the kernels that only x86 has in assembly.
func avx2Kernels(tiles tileKernels) kernels {
	k := assemblyKernels("avx2", tiles)
	k.transpose = transposeX86
	k.weightedSum = weightedSumX86
	k.dot = dotX86
	k.selectFirst = selectFirstX86
	k.selectSecond = selectSecondX86
	return k
}

var tilesAVX2 = tileKernels{
	Float32:  {tileAVX2F32x1, tileAVX2F32x2, tileAVX2F32x3, tileAVX2F32x4, tileAVX2F32x5, tileAVX2F32x6},
	BFloat16: {tileAVX2BF16x1, tileAVX2BF16x2, tileAVX2BF16x3, tileAVX2BF16x4, tileAVX2BF16x5, tileAVX2BF16x6},
	Int8:     {tileAVX2Int8x1, tileAVX2Int8x2, tileAVX2Int8x3, tileAVX2Int8x4, tileAVX2Int8x5, tileAVX2Int8x6},
	W8A8:     {tileAVX2W8A8x1, tileAVX2W8A8x2, tileAVX2W8A8x3, tileAVX2W8A8x4, tileAVX2W8A8x5, tileAVX2W8A8x6},
}

var tilesAVX2VNNI = []tileKernel{
	tileAVX2VNNIW8A8x1, tileAVX2VNNIW8A8x2, tileAVX2VNNIW8A8x3,
	tileAVX2VNNIW8A8x4, tileAVX2VNNIW8A8x5, tileAVX2VNNIW8A8x6,
}

var tilesAVX512 = tileKernels{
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
	W8A8: {
		tileAVX512W8A8x1, tileAVX512W8A8x2, tileAVX512W8A8x3, tileAVX512W8A8x4, tileAVX512W8A8x5, tileAVX512W8A8x6,
		tileAVX512W8A8x7,
	},
}

var tilesAVX512VNNI = []tileKernel{
	tileAVX512VNNIW8A8x1, tileAVX512VNNIW8A8x2, tileAVX512VNNIW8A8x3, tileAVX512VNNIW8A8x4,
	tileAVX512VNNIW8A8x5, tileAVX512VNNIW8A8x6, tileAVX512VNNIW8A8x7,
}

func transposeX86(dst []float32, rows [lanes][]float32) {
	n := len(rows[0])
	if n%4 != 0 {
		transposeGo(dst, rows)
		return
	}
	var starts [lanes]*float32
	for i := range rows {
		starts[i] = &rows[i][:n][0]
	}
	dst = dst[:(n-1)*panelWidth+lanes] // the assembly checks no bounds
	transposeAVX2(&dst[0], &starts[0], n)
}

// weightedSumX86 takes two chunks at a time, so that a multiply-add need not wait for the one before.
func weightedSumX86(dst, weights []float32, rows Rows, offset int) {
	for len(dst) >= 2*rowChunk {
		wideWeightedSumAVX2(&dst[0], &weights[0], &rows.starts[0], len(weights), offset)
		dst = dst[2*rowChunk:]
		offset += 2 * rowChunk
	}
	weightedSumAssembly(dst, weights, rows, offset)
}

func dotX86(a, b []float32) float64 {
	b = b[:len(a)]
	n := roundDown(len(a), 16)
	if n == 0 {
		return dotGo(a, b)
	}
	return dotAVX2(&a[0], &b[0], n) + dotGo(a[n:], b[n:])
}

func selectFirstX86(g, a, b, mask []float64, step float64) (int, float64) {
	n := roundDown(len(g), 4)
	tailIndex, tailMax := selectFirstGo(g[n:], a[n:], b[n:], mask[n:], step)
	if n == 0 {
		return tailIndex, tailMax
	}
	var result laneResults
	selectFirstAVX2(&result, &g[0], &a[0], &b[0], &mask[0], n, step)
	return argmax(&result, n+tailIndex, tailMax)
}

func selectSecondX86(g, column, diagonal, mask []float64, gMax, kFirst float64) (int, float64, float64) {
	n := roundDown(len(g), 4)
	tailIndex, tailGain, tailGap := selectSecondGo(g[n:], column[n:], diagonal[n:], mask[n:], gMax, kFirst)
	if n == 0 {
		return tailIndex, tailGain, tailGap
	}
	var result laneResults
	selectSecondAVX2(&result, &g[0], &column[0], &diagonal[0], &mask[0], n, gMax, kFirst, MinCurvature)
	index, gain := argmax(&result, n+tailIndex, tailGain)
	gap := max(tailGap, result[8], result[9], result[10], result[11])
	return index, gain, gap
}

// laneResults is what a search in assembly finds. Each of four lanes looks at every fourth point.
//
//	[0:4]   each lane's largest value
//	[4:8]   the index at which the lane first found it, minus the lane's number
//	[8:12]  each lane's gap, from selectSecondAVX2 only
type laneResults = [12]float64

// argmax returns the index and value of the largest among the lanes' results and one more. A tie goes to the lower
// index.
func argmax(result *laneResults, index int, largest float64) (int, float64) {
	for lane, value := range result[:4] {
		i := int(result[4+lane]) + lane
		if value > largest || (value == largest && i < index) {
			index, largest = i, value
		}
	}
	return index, largest
}
