package linalg

// supported lists the implementations that this CPU runs, fastest first. Every 64-bit Arm CPU has NEON.
func supported() []kernels { return []kernels{assemblyKernels("neon", tilesNEON), portable} }

var tilesNEON = tileKernels{
	Float32:  {tileNEONF32x1, tileNEONF32x2, tileNEONF32x3, tileNEONF32x4, tileNEONF32x5, tileNEONF32x6},
	BFloat16: {tileNEONBF16x1, tileNEONBF16x2, tileNEONBF16x3, tileNEONBF16x4, tileNEONBF16x5, tileNEONBF16x6},
	Int8:     {tileNEONInt8x1, tileNEONInt8x2, tileNEONInt8x3, tileNEONInt8x4, tileNEONInt8x5, tileNEONInt8x6},
}
