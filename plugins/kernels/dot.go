package kernels

// The kernels in this file depend on dot products alone. Each struct holds a kernel's options.

import (
	"math"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/linalg"
)

// linear is k(a, b) = a·b.
type linear struct{}

func (linear) kernel() plugin.Kernel { return dotKernel(func([]float64) {}) }

// polynomial is k(a, b) = (a·b + Offset)^Degree.
type polynomial struct {
	Degree int     `json:"degree" jsonschema:"minimum=1,maximum=32"`
	Offset float64 `json:"offset" jsonschema:"minimum=0"`
}

func (o polynomial) kernel() plugin.Kernel {
	return dotKernel(elementwise(func(dot float64) float64 { return math.Pow(dot+o.Offset, float64(o.Degree)) }))
}

// attention is k(a, b) = exp(a·b/τ), the weight that softmax attention gives before it is normalised.
type attention struct {
	Temperature numberOrAuto `json:"temperature" jsonschema_description:"τ: a number; or auto, the largest ‖a‖² in training, which keeps the exponent within 1"`
}

func (o attention) needsFit() bool { return o.Temperature.isRule() }

func (o attention) fit(points []plugin.Point) vectorOptions {
	o.Temperature.resolve(func() float64 {
		largest := 0.0
		for _, p := range points {
			largest = max(largest, linalg.Dot(p.Vector, p.Vector))
		}
		return largest
	})
	return o
}

func (o attention) kernel() plugin.Kernel {
	return dotKernel(elementwise(func(dot float64) float64 { return math.Exp(dot / o.Temperature.value) }))
}

// ntk is the neural tangent kernel (Jacot, Gabriel and Hongler 2018) of the infinitely wide network
//
//	h₁ = W₁x + βb₁        hₗ₊₁ = √(2/width)·Wₗ₊₁·relu(hₗ) + βbₗ₊₁
//
// whose weights W and biases b are standard normal.
type ntk struct {
	Depth int     `json:"depth" jsonschema:"minimum=1,maximum=100" jsonschema_description:"The number of hidden layers"`
	Bias  float64 `json:"bias" jsonschema:"minimum=0" jsonschema_description:"β, the scale of each layer's bias"`
}

func (o ntk) kernel() plugin.Kernel { return vectorFunc(o.value) }

// value follows the covariance Σ of a layer's outputs, and the tangent kernel Θ, from one layer to the next:
//
//	cos θ    = Σ(a, b) / √(Σ(a, a)·Σ(b, b))
//	Σ′(a, b) = √(Σ(a, a)·Σ(b, b))·(sin θ + (π − θ)·cos θ)/π + β²
//	Θ′(a, b) = Θ(a, b)·(π − θ)/π + Σ′(a, b)
func (o ntk) value(a, b []float32) float64 {
	beta2 := o.Bias * o.Bias
	sigmaAA := linalg.Dot(a, a) + beta2
	sigmaBB := linalg.Dot(b, b) + beta2
	sigmaAB := linalg.Dot(a, b) + beta2
	tangent := sigmaAB
	for range o.Depth {
		norms := math.Sqrt(sigmaAA * sigmaBB)
		if norms == 0 {
			return 0
		}
		// Rounding would put an angle of 10⁻⁸ between a point and itself, and a larger one in each later layer.
		cos := max(-1, sigmaAB/norms)
		if cos > 1-1e-15 {
			cos = 1
		}
		sin := math.Sqrt((1 - cos) * (1 + cos))
		sigmaDot := 1 - math.Acos(cos)/math.Pi // This is (π − θ)/π.

		sigmaAB = norms*(sin/math.Pi+sigmaDot*cos) + beta2
		tangent = tangent*sigmaDot + sigmaAB
		sigmaAA += beta2
		sigmaBB += beta2
	}
	return tangent
}
