package kernels

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/langkern/langkern/core/plugin"
)

// layer is one layer of a finite network, after a forward pass. Its input and output have a row for each point.
type layer struct {
	// input has been through the ReLU and been scaled. output has not.
	input, weights, output *mat.Dense
}

// randomLayer draws a layer's weights and biases, and applies them.
func randomLayer(rng *rand.Rand, input *mat.Dense, outputs int, beta float64) layer {
	_, inputs := input.Dims()
	weights := mat.NewDense(inputs, outputs, nil)
	weights.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, weights)
	bias := make([]float64, outputs)
	for j := range bias {
		bias[j] = beta * rng.NormFloat64()
	}
	output := &mat.Dense{}
	output.Mul(input, weights)
	output.Apply(func(_, j int, v float64) float64 { return v + bias[j] }, output)
	return layer{input: input, weights: weights, output: output}
}

// finiteTangentKernel draws a network with one output. It returns the dot products of that output's gradients,
// with respect to all the parameters, at each two points.
func finiteTangentKernel(rng *rand.Rand, points []plugin.Point, depth, width int, beta float64) *mat.Dense {
	n := len(points)
	scale := math.Sqrt(2 / float64(width))
	input := mat.NewDense(n, len(points[0].Vector), nil)
	input.Apply(func(i, j int, _ float64) float64 { return float64(points[i].Vector[j]) }, input)

	var layers []layer
	for range depth {
		hidden := randomLayer(rng, input, width, beta)
		layers = append(layers, hidden)
		input = &mat.Dense{}
		input.Apply(func(_, _ int, v float64) float64 { return scale * max(v, 0) }, hidden.output)
	}
	layers = append(layers, randomLayer(rng, input, 1, beta))

	// In the backward pass, delta is the gradient with respect to layer l's output.
	tangent := mat.NewDense(n, n, nil)
	delta := mat.NewDense(n, 1, nil)
	delta.Apply(func(int, int, float64) float64 { return 1 }, delta)
	for l := depth; ; l-- {
		var deltaDots, inputDots mat.Dense
		deltaDots.Mul(delta, delta.T())
		inputDots.Mul(layers[l].input, layers[l].input.T())
		tangent.Apply(func(i, j int, sum float64) float64 {
			return sum + deltaDots.At(i, j)*(inputDots.At(i, j)+beta*beta)
		}, tangent)
		if l == 0 {
			return tangent
		}

		earlier := &mat.Dense{}
		earlier.Mul(delta, layers[l].weights.T())
		earlier.Apply(func(i, j int, v float64) float64 {
			if layers[l-1].output.At(i, j) < 0 {
				return 0
			}
			return v * scale
		}, earlier)
		delta = earlier
	}
}

func TestNTKIsTheLimitOfAWideNetwork(t *testing.T) {
	const networks, width, maxError = 24, 768, 0.04
	points := randomPoints(newRand(1), 5, 3, 1)
	for depth, beta := range map[int]float64{1: 0, 3: 0.7} {
		rng := newRand(2)
		mean := mat.NewDense(len(points), len(points), nil)
		for range networks {
			mean.Add(mean, finiteTangentKernel(rng, points, depth, width, beta))
		}
		mean.Scale(1.0/networks, mean)

		kernel := fmt.Sprintf(`{"plugin": "ntk", "depth": %d, "bias": %g}`, depth, beta)
		got := relativeError(mean, gramOf(t, kernel, points, len(points)))
		t.Logf("depth %d: the relative error is %.4f", depth, got)
		if !(got < maxError) {
			t.Errorf("depth %d: got the relative error %g, want less than %g", depth, got, maxError)
		}
	}
}
