package numeric

import (
	"math/rand/v2"
	"runtime"
	"testing"
	"time"
)

// BenchmarkShareOfPeak takes turns between a layer and multiply-adds on registers alone, which no kernel
// in float32 can pass. Taking turns keeps a busy machine from favouring either.
func BenchmarkShareOfPeak(b *testing.B) {
	const rounds, rows, outputs, inputs = 1 << 19, 192, 2560, 960
	spin, width := peakAVX2, 8
	switch active.name {
	case "avx512":
		spin, width = peakAVX512, 16
	case "go":
		b.Skip("needs AVX2")
	}
	for format, name := range []string{"float32", "bfloat16"} {
		b.Run(name, func(b *testing.B) {
			rng := rand.New(rand.NewPCG(1, 2))
			w, _ := randomLayer(rng, outputs, inputs, Format(format))
			x, y, cores, team := randomMatrix(rng, rows, inputs), &Matrix{}, runtime.GOMAXPROCS(0), NewTeam()
			defer team.Close()
			var spinning time.Duration
			for b.Loop() {
				began := time.Now()
				team.Each(cores, func(int) { spin(rounds) })
				spinning += time.Since(began)
				w.Apply(team, y, x)
			}
			peak := 2 * float64(b.N) * float64(cores*rounds*12*width) / float64(spinning)
			b.ReportMetric(peak, "peak-GFLOP/s")
			b.ReportMetric(100*2*float64(b.N)*rows*outputs*inputs/float64(b.Elapsed()-spinning)/peak, "%")
		})
	}
}
