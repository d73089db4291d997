package numeric

import (
	"runtime"
	"testing"
)

// BenchmarkPeak is the rate in float32 that no kernel can pass on this machine.
func BenchmarkPeak(b *testing.B) {
	const rounds = 1 << 20
	spin, width := peakAVX2, 8
	switch active.name {
	case "avx512":
		spin, width = peakAVX512, 16
	case "go":
		b.Skip("needs AVX2")
	}
	cores := runtime.GOMAXPROCS(0)
	for b.Loop() {
		Parallel(cores, func(int) { spin(rounds) })
	}
	b.ReportMetric(2e-9*float64(b.N*cores*rounds*12*width)/b.Elapsed().Seconds(), "GFLOP/s")
}
