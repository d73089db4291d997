// Package kernels is the plugin with the built-in kernels.
//
// Read [Components] first, and then the file of a kernel:
//
//   - dot.go has the kernels of dot products: linear, polynomial, attention and ntk.
//   - stationary.go has those of a − b: rbf, laplace, matern and periodic.
//   - strings.go has those that read texts: tfidf and spectrum.
//   - combination.go has sum, product and scale, which combine other kernels.
//   - nystrom.go and fourier.go approximate another kernel by a feature map.
//
// Some kernels must be fitted to training points before use, for example to derive γ from "gamma: scale". Such a
// kernel first opens in a form that can only be fitted (fitting.go). Fitting returns a state, and the core opens
// the kernel again with that state.
package kernels

import "github.com/langkern/langkern/core/plugin"

// Components returns the kernels.
func Components() []plugin.Component {
	nestedRBF := func() plugin.NestedKernel { return plugin.NestedKernel{"plugin": "rbf"} }
	rbfAndLinear := several{Kernels: []plugin.NestedKernel{nestedRBF(), {"plugin": "linear"}}}
	return []plugin.Component{
		newVectorKernel("linear", "a·b", linear{}),
		newVectorKernel("polynomial", "(a·b + offset)^degree", polynomial{Degree: 3, Offset: 1}),
		newVectorKernel("attention", "The exponential kernel of attention, exp(a·b/τ)",
			attention{Temperature: numberOrAuto{rule: ruleAuto}}),
		newVectorKernel("ntk", "The neural tangent kernel of an infinitely wide ReLU network", ntk{Depth: 2}),

		newVectorKernel("rbf", "The Gaussian kernel, exp(−γ‖a − b‖²)", rbf{Gamma: gamma{rule: ruleScale}}),
		newVectorKernel("laplace", "exp(−‖a − b‖/σ)", laplace{Sigma: lengthScale{rule: ruleMedian}, Norm: "l2"}),
		newVectorKernel("matern", "The Matérn kernel, of any smoothness",
			matern{Nu: 1.5, Length: lengthScale{rule: ruleMedian}}),
		newVectorKernel("periodic", "exp(−2 Σ sin²(π(aᵢ − bᵢ)/T)/ℓ²)",
			periodic{Period: numberOrAuto{rule: ruleAuto}, Length: lengthScale{rule: ruleMedian}}),

		plugin.NewKernel("tfidf", "The cosine of two texts' TF-IDF vectors", struct{}{}, openTFIDF),
		plugin.NewKernel("spectrum", "The runs of k characters that two texts share",
			spectrum{K: 3, Normalize: true}, openSpectrum),

		plugin.NewKernel("sum", "The sum of kernels", rbfAndLinear, openSum),
		plugin.NewKernel("product", "The product of kernels", rbfAndLinear, openProduct),
		plugin.NewKernel("scale", "A multiple of a kernel", multiple{Kernel: nestedRBF(), Factor: 1}, openScale),

		plugin.NewKernel("nystrom", "A kernel as features, from its values with landmarks",
			approximation{Kernel: nestedRBF(), Rank: 256}, openNystrom),
		plugin.NewKernel("fourier", "A stationary kernel as random Fourier features",
			approximation{Kernel: nestedRBF(), Rank: 1024}, openFourier),
	}
}
