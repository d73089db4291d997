package kernels

// The kernels in this file depend on a − b alone. Each struct holds a kernel's options.

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/linalg"
	"github.com/langkern/langkern/internal/random"
)

// stationary is a kernel with its spectral distribution. By Bochner's theorem, k(a, b) = k(0, 0)·E cos(ω·(a − b))
// for frequencies ω from that distribution. Random Fourier features need to draw them.
type stationary struct {
	plugin.Kernel
	// newFrequency begins one ω. Each call of the function that it returns draws the next coordinate.
	newFrequency func(rng *rand.Rand) (nextCoordinate func() float64)
}

func (k stationary) Frequencies(_ context.Context, count, width int, seed uint64) ([][]float32, error) {
	const limit = 1e30 // A heavy tail could otherwise overflow float32.
	frequencies := make([][]float32, count)
	for i := range frequencies {
		nextCoordinate := k.newFrequency(random.New(seed, "frequency", i))
		for range width {
			coordinate := max(-limit, min(nextCoordinate(), limit))
			frequencies[i] = append(frequencies[i], float32(coordinate))
		}
	}
	return frequencies, nil
}

// normalSampler returns a function that draws from a normal distribution with mean 0.
func normalSampler(rng *rand.Rand, deviation float64) func() float64 {
	return func() float64 { return deviation * rng.NormFloat64() }
}

func euclidean(a, b []float32) float64 { return math.Sqrt(squaredDistance(a, b)) }

func manhattan(a, b []float32) float64 {
	var total float64
	for i := range a {
		total += math.Abs(float64(a[i]) - float64(b[i]))
	}
	return total
}

// rbf is k(a, b) = exp(−γ‖a − b‖²). Its frequencies are normal.
type rbf struct {
	Gamma gamma `json:"gamma" jsonschema_description:"A number; scale, 1/(d·Var X); auto, 1/d; or median, 1/(2·median distance²)"`
}

func (o rbf) needsFit() bool { return o.Gamma.isRule() }

func (o rbf) fit(points []plugin.Point) vectorOptions {
	o.Gamma.resolve(func() float64 {
		width := float64(len(points[0].Vector))
		switch o.Gamma.rule {
		case ruleAuto:
			return 1 / width
		case ruleMedian:
			median := medianDistance(euclidean, points)
			return 1 / (2 * median * median)
		default:
			return 1 / (width * pooledVariance(points))
		}
	})
	return o
}

func (o rbf) kernel() plugin.Kernel {
	return stationary{
		Kernel:       distanceKernel(func(row []float64) { linalg.Exp(row, -o.Gamma.value) }),
		newFrequency: func(rng *rand.Rand) func() float64 { return normalSampler(rng, math.Sqrt(2*o.Gamma.value)) },
	}
}

// laplace is k(a, b) = exp(−‖a − b‖/σ). With the L2 norm, that is the Matérn kernel with ν = ½. With the L1 norm,
// each coordinate of a frequency has a Cauchy distribution.
type laplace struct {
	Sigma lengthScale `json:"sigma" jsonschema_description:"A number, or the median distance"`
	Norm  string      `json:"norm" jsonschema:"enum=l2,enum=l1" jsonschema_description:"l1 gives scikit-learn's laplacian kernel"`
}

func (o laplace) needsFit() bool { return o.Sigma.isRule() }

func (o laplace) fit(points []plugin.Point) vectorOptions {
	distance := manhattan
	if o.Norm == "l2" {
		distance = euclidean
	}
	o.Sigma.resolve(func() float64 { return medianDistance(distance, points) })
	return o
}

func (o laplace) kernel() plugin.Kernel {
	if o.Norm == "l2" {
		return matern{Nu: 0.5, Length: o.Sigma}.kernel()
	}
	return stationary{
		Kernel: vectorFunc(func(a, b []float32) float64 { return math.Exp(-manhattan(a, b) / o.Sigma.value) }),
		newFrequency: func(rng *rand.Rand) func() float64 {
			return func() float64 { return math.Tan(math.Pi*(rng.Float64()-0.5)) / o.Sigma.value }
		},
	}
}

// matern is k(a, b) = 2^(1−ν)·zᵛ·Kᵥ(z)/Γ(ν), where z = √(2ν)·‖a − b‖/ℓ and Kᵥ is a modified Bessel function.
// Its frequencies have Student's t distribution, with 2ν degrees of freedom.
type matern struct {
	Nu     float64     `json:"nu" jsonschema:"exclusiveMinimum=0,maximum=1000000" jsonschema_description:"The smoothness: 0.5 is laplace, and large values approach rbf"`
	Length lengthScale `json:"length" jsonschema_description:"A number, or the median distance"`
}

func (o matern) needsFit() bool { return o.Length.isRule() }

func (o matern) fit(points []plugin.Point) vectorOptions {
	o.Length.resolve(func() float64 { return medianDistance(euclidean, points) })
	return o
}

func (o matern) kernel() plugin.Kernel {
	ofZ := maternFunction(o.Nu)
	scale := math.Sqrt(2*o.Nu) / o.Length.value
	ofSquaredDistance := func(squared float64) float64 { return ofZ(scale * math.Sqrt(squared)) }
	return stationary{
		Kernel: distanceKernel(elementwise(ofSquaredDistance)),
		newFrequency: func(rng *rand.Rand) func() float64 {
			chiSquared := 2 * distuv.Gamma{Alpha: o.Nu, Beta: 1, Src: rng}.Rand()
			return normalSampler(rng, scale/math.Sqrt(chiSquared))
		},
	}
}

// maternFunction returns the Matérn kernel as a function of z. The usual values of ν have closed forms.
func maternFunction(nu float64) func(z float64) float64 {
	switch nu {
	case 0.5:
		return func(z float64) float64 { return math.Exp(-z) }
	case 1.5:
		return func(z float64) float64 { return (1 + z) * math.Exp(-z) }
	case 2.5:
		return func(z float64) float64 { return (1 + z + z*z/3) * math.Exp(-z) }
	}
	return maternByQuadrature(nu)
}

// maternByQuadrature uses the fact that the kernel equals E exp(−z²/4u), for u ~ Gamma(ν, 1). The trapezoid rule in
// t = log u gives that to about 14 digits. Its terms are Gaussian kernels with positive weights, so the result is
// positive definite whatever its error.
func maternByQuadrature(nu float64) func(z float64) float64 {
	const negligible = 40 // A term is left out once it is below exp(−40).
	logGamma, _ := math.Lgamma(nu)
	step := min(0.25, 0.4/math.Sqrt(nu))

	// Term i is weights[i]·exp(−z²·rates[i]). The rates rise.
	var rates, weights []float64
	for t := math.Log(nu + 10*math.Sqrt(nu) + negligible); t > -250; t -= step {
		logWeight := nu*t - math.Exp(t) - logGamma
		pastMode := t < math.Log(nu)
		if pastMode && logWeight < -negligible {
			break
		}
		rates = append(rates, math.Exp(-t)/4)
		weights = append(weights, step*math.Exp(logWeight))
	}

	return func(z float64) float64 {
		if z == 0 {
			return 1
		}
		var k float64
		for i := 0; i < len(rates) && z*z*rates[i] < negligible; i++ {
			k += weights[i] * math.Exp(-z*z*rates[i])
		}
		return k
	}
}

// periodic is k(a, b) = exp(−2 Σ sin²(π(aᵢ − bᵢ)/T)/ℓ²). It is a product over the coordinates, because one sine of
// the whole distance would not be positive definite.
type periodic struct {
	Period numberOrAuto `json:"period" jsonschema_description:"T: a number; or auto, twice the widest range of a coordinate in training"`
	Length lengthScale  `json:"length" jsonschema_description:"ℓ: a number; or median, which puts the median kernel value at exp(−½)"`
}

func (o periodic) needsFit() bool { return o.Period.isRule() || o.Length.isRule() }

func (o periodic) fit(points []plugin.Point) vectorOptions {
	// The length depends on the period, so the period comes first.
	o.Period.resolve(func() float64 { return 2 * widestRange(points) })
	o.Length.resolve(func() float64 { return 2 * math.Sqrt(medianDistance(o.sumOfSquaredSines, points)) })
	return o
}

// widestRange returns the largest difference between two points in any one coordinate.
func widestRange(points []plugin.Point) float64 {
	widest := 0.0
	for j, first := range points[0].Vector {
		low, high := first, first
		for _, p := range points {
			low = min(low, p.Vector[j])
			high = max(high, p.Vector[j])
		}
		widest = max(widest, float64(high)-float64(low))
	}
	return widest
}

func (o periodic) sumOfSquaredSines(a, b []float32) float64 {
	var total float64
	for i := range a {
		sin := math.Sin(math.Pi * math.Abs(float64(a[i])-float64(b[i])) / o.Period.value)
		total += sin * sin
	}
	return total
}

func (o periodic) kernel() plugin.Kernel {
	lengthSquared := o.Length.value * o.Length.value
	return stationary{
		Kernel: vectorFunc(func(a, b []float32) float64 {
			return math.Exp(-2 * o.sumOfSquaredSines(a, b) / lengthSquared)
		}),
		newFrequency: func(rng *rand.Rand) func() float64 {
			// exp((cos x − 1)/ℓ²) is the characteristic function of a difference of two Poisson counts.
			poisson := distuv.Poisson{Lambda: 1 / (2 * lengthSquared), Src: rng}
			return func() float64 {
				first, second := poisson.Rand(), poisson.Rand()
				return (first - second) * 2 * math.Pi / o.Period.value
			}
		},
	}
}
