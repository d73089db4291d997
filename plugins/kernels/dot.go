package kernels

// The kernels in this file depend on dot products alone.

import (
	"math"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
)

type linear struct{}

func (linear) kernel() plugin.Kernel { return ofDot(func([]float64) {}) }

type polynomial struct {
	Degree int     `json:"degree" jsonschema:"minimum=1,maximum=32"`
	Offset float64 `json:"offset" jsonschema:"minimum=0"`
}

func (o polynomial) kernel() plugin.Kernel {
	return ofDot(eachOf(func(dot float64) float64 { return math.Pow(dot+o.Offset, float64(o.Degree)) }))
}

type attention struct {
	Temperature automatic `json:"temperature" jsonschema_description:"τ: a number; or auto, the largest ‖a‖² in training, which keeps the exponent within 1"`
}

func (o attention) settled() bool { return o.Temperature.rule == "" }

func (o attention) fit(points []plugin.Point) family {
	o.Temperature.settle(func() (largest float64) {
		for _, p := range points {
			largest = max(largest, numeric.Dot(p.Vector, p.Vector))
		}
		return largest
	})
	return o
}

func (o attention) kernel() plugin.Kernel {
	return ofDot(eachOf(func(dot float64) float64 { return math.Exp(dot / o.Temperature.value) }))
}

type ntk struct {
	Depth int     `json:"depth" jsonschema:"minimum=1,maximum=100" jsonschema_description:"The number of hidden layers"`
	Bias  float64 `json:"bias" jsonschema:"minimum=0" jsonschema_description:"β, the scale of each layer's bias"`
}

// kernel is that of h₁ = W₁x + βb₁, hₗ₊₁ = √(2/width)·Wₗ₊₁·relu(hₗ) + βbₗ₊₁, with standard normal
// W and b (Jacot, Gabriel and Hongler 2018). With θ the angle between the layer's inputs,
//
//	Σ′ = √(Σₐₐ·Σ_bb)·(sin θ + (π − θ)·cos θ)/π + β²        Θ′ = Θ·(π − θ)/π + Σ′
func (o ntk) kernel() plugin.Kernel {
	return function(func(a, b []float32) float64 {
		beta2 := o.Bias * o.Bias
		aa, bb, sigma := numeric.Dot(a, a)+beta2, numeric.Dot(b, b)+beta2, numeric.Dot(a, b)+beta2
		tangent := sigma
		for range o.Depth {
			lengths := math.Sqrt(aa * bb)
			if lengths == 0 {
				return 0
			}
			// Rounding would part a point from itself by an angle of 10⁻⁸, and more in each layer.
			cos := max(-1, sigma/lengths)
			if cos > 1-1e-15 {
				cos = 1
			}
			agree := 1 - math.Acos(cos)/math.Pi
			sigma = lengths*(math.Sqrt((1-cos)*(1+cos))/math.Pi+agree*cos) + beta2
			tangent, aa, bb = tangent*agree+sigma, aa+beta2, bb+beta2
		}
		return tangent
	})
}
