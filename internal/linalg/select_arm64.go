package linalg

import "golang.org/x/sys/cpu"

// weightOffset is 0, because Arm multiplies signed bytes.
const weightOffset = 0

// supported lists the implementations that this CPU runs, fastest first. Every 64-bit Arm CPU has NEON.
func supported() []kernels {
	var sets []kernels
	if cpu.ARM64.HasASIMDDP {
		sets = append(sets, assemblyKernels("neon", tilesNEON.withW8A8(tilesNEONDot)).usingDotProducts())
	}
	return append(sets, assemblyKernels("neon", tilesNEON), portable)
}

var tilesNEON = tileKernels{
	Float32:  {tileNEONF32x1, tileNEONF32x2, tileNEONF32x3, tileNEONF32x4, tileNEONF32x5, tileNEONF32x6},
	BFloat16: {tileNEONBF16x1, tileNEONBF16x2, tileNEONBF16x3, tileNEONBF16x4, tileNEONBF16x5, tileNEONBF16x6},
	Int8:     {tileNEONInt8x1, tileNEONInt8x2, tileNEONInt8x3, tileNEONInt8x4, tileNEONInt8x5, tileNEONInt8x6},
	W8A8:     {tileNEONW8A8x1, tileNEONW8A8x2, tileNEONW8A8x3, tileNEONW8A8x4, tileNEONW8A8x5},
}

var tilesNEONDot = []tileKernel{
	tileNEONDotW8A8x1, tileNEONDotW8A8x2, tileNEONDotW8A8x3, tileNEONDotW8A8x4, tileNEONDotW8A8x5,
}
