package kernels

// The kernels in this file depend on a − b alone.

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/random"
)

// stationary is a kernel with its spectrum. draw begins one frequency, and returns the source of
// its coordinates.
type stationary struct {
	plugin.Kernel
	draw func(rng *rand.Rand) func() float64
}

func (k stationary) Frequencies(_ context.Context, count, width int, seed uint64) ([][]float32, error) {
	out := make([][]float32, count)
	for i := range out {
		next := k.draw(random.New(seed, "frequency", i))
		for range width {
			out[i] = append(out[i], float32(max(-1e30, min(next(), 1e30))))
		}
	}
	return out, nil
}

func normal(rng *rand.Rand, deviation float64) func() float64 {
	return func() float64 { return deviation * rng.NormFloat64() }
}

// squaredDistance subtracts before it squares: ‖a‖² + ‖b‖² − 2a·b would lose near points.
func squaredDistance(a, b []float32) float64 {
	var even, odd float64
	for ; len(a) >= 2 && len(b) >= 2; a, b = a[2:], b[2:] {
		d0, d1 := float64(a[0])-float64(b[0]), float64(a[1])-float64(b[1])
		even, odd = even+d0*d0, odd+d1*d1
	}
	if len(a) == 1 {
		d := float64(a[0]) - float64(b[0])
		even += d * d
	}
	return even + odd
}

func euclidean(a, b []float32) float64 { return math.Sqrt(squaredDistance(a, b)) }

func manhattan(a, b []float32) (total float64) {
	for i := range a {
		total += math.Abs(float64(a[i]) - float64(b[i]))
	}
	return total
}

type rbf struct {
	Gamma gamma `json:"gamma" jsonschema_description:"A number; scale, 1/(d·Var X); auto, 1/d; or median, 1/(2·median distance²)"`
}

func (o rbf) settled() bool { return o.Gamma.rule == "" }

func (o rbf) fit(points []plugin.Point) family {
	o.Gamma.settle(func() float64 {
		width := float64(len(points[0].Vector))
		switch o.Gamma.rule {
		case auto:
			return 1 / width
		case median:
			return 1 / (2 * math.Pow(medianOf(euclidean, points), 2))
		}
		return 1 / (width * variance(points))
	})
	return o
}

func (o rbf) kernel() plugin.Kernel {
	return stationary{
		ofDistance(func(row []float64) { numeric.Exp(row, -o.Gamma.value) }),
		func(rng *rand.Rand) func() float64 { return normal(rng, math.Sqrt(2*o.Gamma.value)) },
	}
}

type laplace struct {
	Sigma length `json:"sigma" jsonschema_description:"A number, or the median distance"`
	Norm  string `json:"norm" jsonschema:"enum=l2,enum=l1" jsonschema_description:"l1 gives scikit-learn's laplacian kernel"`
}

func (o laplace) settled() bool { return o.Sigma.rule == "" }

func (o laplace) fit(points []plugin.Point) family {
	o.Sigma.settle(func() float64 { return medianOf(map[string]function{"l1": manhattan, "l2": euclidean}[o.Norm], points) })
	return o
}

func (o laplace) kernel() plugin.Kernel {
	if o.Norm == "l2" {
		return matern{Nu: 0.5, Length: o.Sigma}.kernel()
	}
	return stationary{
		function(func(a, b []float32) float64 { return math.Exp(-manhattan(a, b) / o.Sigma.value) }),
		func(rng *rand.Rand) func() float64 {
			return func() float64 { return math.Tan(math.Pi*(rng.Float64()-0.5)) / o.Sigma.value } // Cauchy
		},
	}
}

type matern struct {
	Nu     float64 `json:"nu" jsonschema:"exclusiveMinimum=0,maximum=1000000" jsonschema_description:"The smoothness: 0.5 is laplace, and large values approach rbf"`
	Length length  `json:"length" jsonschema_description:"A number, or the median distance"`
}

func (o matern) settled() bool { return o.Length.rule == "" }

func (o matern) fit(points []plugin.Point) family {
	o.Length.settle(func() float64 { return medianOf(euclidean, points) })
	return o
}

func (o matern) kernel() plugin.Kernel {
	shape, scale := maternProfile(o.Nu), math.Sqrt(2*o.Nu)/o.Length.value
	return stationary{
		ofDistance(eachOf(func(squared float64) float64 { return shape(scale * math.Sqrt(squared)) })),
		func(rng *rand.Rand) func() float64 {
			return normal(rng, scale/math.Sqrt(2*distuv.Gamma{Alpha: o.Nu, Beta: 1, Src: rng}.Rand()))
		},
	}
}

// maternProfile returns z ↦ 2^(1−ν)·zᵛ·Kᵥ(z)/Γ(ν). That equals E exp(−z²/4u) for u ~ Gamma(ν, 1),
// which the trapezoid rule in log u gives to about 14 digits. Its terms are Gaussian kernels with
// positive weights, so the result is positive definite however it rounds.
func maternProfile(nu float64) func(z float64) float64 {
	switch nu {
	case 0.5:
		return func(z float64) float64 { return math.Exp(-z) }
	case 1.5:
		return func(z float64) float64 { return (1 + z) * math.Exp(-z) }
	case 2.5:
		return func(z float64) float64 { return (1 + z + z*z/3) * math.Exp(-z) }
	}
	const negligible = 40 // nats
	logGamma, _ := math.Lgamma(nu)
	step := min(0.25, 0.4/math.Sqrt(nu))
	var rates, weights []float64
	for t := math.Log(nu + 10*math.Sqrt(nu) + negligible); t > -250; t -= step {
		logWeight := nu*t - math.Exp(t) - logGamma
		if logWeight < -negligible && t < math.Log(nu) {
			break
		}
		rates, weights = append(rates, math.Exp(-t)/4), append(weights, step*math.Exp(logWeight))
	}
	return func(z float64) (k float64) {
		if z == 0 {
			return 1
		}
		for i := 0; i < len(rates) && z*z*rates[i] < negligible; i++ {
			k += weights[i] * math.Exp(-z*z*rates[i])
		}
		return k
	}
}

type periodic struct {
	Period automatic `json:"period" jsonschema_description:"T: a number; or auto, twice the widest range of a coordinate in training"`
	Length length    `json:"length" jsonschema_description:"ℓ: a number; or median, which puts the median kernel value at exp(−½)"`
}

func (o periodic) settled() bool { return o.Period.rule+o.Length.rule == "" }

func (o periodic) fit(points []plugin.Point) family {
	o.Period.settle(func() (period float64) {
		for j, first := range points[0].Vector {
			low, high := first, first
			for _, p := range points {
				low, high = min(low, p.Vector[j]), max(high, p.Vector[j])
			}
			period = max(period, 2*(float64(high)-float64(low)))
		}
		return period
	})
	o.Length.settle(func() float64 { return 2 * math.Sqrt(medianOf(o.sines, points)) })
	return o
}

func (o periodic) sines(a, b []float32) (total float64) {
	for i := range a {
		sin := math.Sin(math.Pi * math.Abs(float64(a[i])-float64(b[i])) / o.Period.value)
		total += sin * sin
	}
	return total
}

// kernel is a product over coordinates: one sine of the whole distance would not be positive definite.
func (o periodic) kernel() plugin.Kernel {
	squared := o.Length.value * o.Length.value
	return stationary{
		function(func(a, b []float32) float64 { return math.Exp(-2 * o.sines(a, b) / squared) }),
		func(rng *rand.Rand) func() float64 {
			// exp((cos x − 1)/ℓ²) is the characteristic function of a difference of two Poisson counts.
			count := distuv.Poisson{Lambda: 1 / (2 * squared), Src: rng}
			return func() float64 {
				up, down := count.Rand(), count.Rand()
				return (up - down) * 2 * math.Pi / o.Period.value
			}
		},
	}
}
