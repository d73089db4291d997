package linalg

import (
	"runtime"
	"testing"
	"time"
)

// BenchmarkShareOfPeak compares a layer's speed with that of multiply-adds on registers alone, which no float32 kernel
// can exceed. It alternates between the two, so that a busy machine slows both alike.
func BenchmarkShareOfPeak(b *testing.B) {
	const (
		rows, outputs, inputs = 192, 2560, 960
		rounds                = 1 << 19
		instructionsPerRound  = 12
	)
	peakKernel, vectorWidth := peakAVX2, 8
	switch active.name {
	case "avx512":
		peakKernel, vectorWidth = peakAVX512, 16
	case "go":
		b.Skip("needs AVX2")
	}
	for format := range formats {
		b.Run(formatNames[format], func(b *testing.B) {
			rng := newRand()
			layer, _ := randomLayer(rng, outputs, inputs, format)
			x := randomMatrix(rng, rows, inputs)
			var y Matrix
			cores := runtime.GOMAXPROCS(0)
			pool := NewWorkerPool()
			defer pool.Close()

			var peakTime time.Duration
			for b.Loop() {
				start := time.Now()
				pool.For(cores, func(int) { peakKernel(rounds) })
				peakTime += time.Since(start)
				layer.Apply(pool, &y, x)
			}

			// A multiply-add is two operations, and one operation in a nanosecond is one GFLOP/s.
			peakRate := 2 * float64(b.N) * float64(cores*rounds*instructionsPerRound*vectorWidth) / float64(peakTime)
			layerRate := 2 * float64(b.N) * rows * outputs * inputs / float64(b.Elapsed()-peakTime)
			b.ReportMetric(peakRate, "peak-GFLOP/s")
			b.ReportMetric(100*layerRate/peakRate, "%")
		})
	}
}
