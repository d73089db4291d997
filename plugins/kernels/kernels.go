// Package kernels is the plugin with the built-in kernels.
package kernels

import (
	"context"
	"fmt"
	"slices"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
)

// Components returns the kernels.
func Components() []plugin.Component {
	rbfInside := func() plugin.NestedKernel { return plugin.NestedKernel{"plugin": "rbf"} }
	two := []plugin.NestedKernel{rbfInside(), {"plugin": "linear"}}
	return []plugin.Component{
		onVectors("linear", "a·b", linear{}),
		onVectors("polynomial", "(a·b + offset)^degree", polynomial{Degree: 3, Offset: 1}),
		onVectors("attention", "The exponential kernel of attention, exp(a·b/τ)", attention{Temperature: automatic{rule: auto}}),
		onVectors("ntk", "The neural tangent kernel of an infinitely wide ReLU network", ntk{Depth: 2}),
		onVectors("rbf", "The Gaussian kernel, exp(−γ‖a − b‖²)", rbf{Gamma: gamma{rule: "scale"}}),
		onVectors("laplace", "exp(−‖a − b‖/σ)", laplace{Sigma: length{rule: median}, Norm: "l2"}),
		onVectors("matern", "The Matérn kernel, of any smoothness", matern{Nu: 1.5, Length: length{rule: median}}),
		onVectors("periodic", "exp(−2 Σ sin²(π(aᵢ − bᵢ)/T)/ℓ²)", periodic{Period: automatic{rule: auto}, Length: length{rule: median}}),
		plugin.NewKernel("tfidf", "The cosine of two texts' TF-IDF vectors", struct{}{}, openTFIDF),
		plugin.NewKernel("spectrum", "The runs of k characters that two texts share", spectrum{K: 3, Normalize: true}, openSpectrum),
		plugin.NewKernel("sum", "The sum of kernels", several{two}, openSum),
		plugin.NewKernel("product", "The product of kernels", several{two}, openProduct),
		plugin.NewKernel("scale", "A multiple of a kernel", multiple{Kernel: rbfInside(), Factor: 1}, openScale),
		plugin.NewKernel("nystrom", "A kernel as features, from its values with landmarks", approximation{Kernel: rbfInside(), Rank: 256}, openNystrom),
		plugin.NewKernel("fourier", "A stationary kernel as random Fourier features", approximation{Kernel: rbfInside(), Rank: 1024}, openFourier),
	}
}

// function is a kernel that reads points' vectors alone.
type function func(a, b []float32) float64

func (k function) Gram(ctx context.Context, b plugin.Block) ([][]float64, error) {
	if err := checkLengths(slices.Concat(b.Rows, b.Columns)); err != nil {
		return nil, err
	}
	return plugin.KernelFunc(func(a, b plugin.Point) float64 { return k(a.Vector, b.Vector) }).Gram(ctx, b)
}

func checkLengths(points []plugin.Point) error {
	for _, p := range points {
		if len(p.Vector) == 0 || len(p.Vector) != len(points[0].Vector) {
			return fmt.Errorf("vectors of %d and %d values cannot be compared", len(points[0].Vector), len(p.Vector))
		}
	}
	return nil
}

// prepared returns a block of k, given what its columns and then its rows were turned into.
func prepared[T any](b plugin.Block, all []T, k func(a, b T) float64) [][]float64 {
	rows := all[len(b.Columns):]
	out := b.Zeros()
	numeric.Parallel(len(rows), func(i int) {
		for j := range out[i] {
			out[i][j] = k(rows[i], all[j])
		}
	})
	return out
}
