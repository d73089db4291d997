package kernels

// This file has the kernels sum, product and scale. Their parts may come from any plugin, since the core opens them.

import (
	"context"
	"encoding/json"
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/linalg"
	"github.com/langkern/langkern/internal/random"
)

// several is the options of sum and product.
type several struct {
	Kernels []plugin.NestedKernel `json:"kernels" jsonschema:"minItems=1,maxItems=32"`
}

// multiple is the options of scale.
type multiple struct {
	Kernel plugin.NestedKernel `json:"kernel"`
	Factor float64             `json:"factor" jsonschema:"minimum=0"`
}

// combination is factor times the sum, or the product, of some kernels. Its fitted state is a list of theirs.
type combination struct {
	parts     []plugin.RemoteKernel
	isProduct bool
	factor    float64
}

func openSum(ctx context.Context, env plugin.Env, o several) (plugin.Kernel, error) {
	parts, err := openParts(ctx, env, o.Kernels, keyInList)
	if err != nil {
		return nil, err
	}
	return combination{parts: parts, factor: 1}, nil
}

func openProduct(ctx context.Context, env plugin.Env, o several) (plugin.Kernel, error) {
	parts, err := openParts(ctx, env, o.Kernels, keyInList)
	if err != nil {
		return nil, err
	}
	return combination{parts: parts, isProduct: true, factor: 1}, nil
}

func openScale(ctx context.Context, env plugin.Env, o multiple) (plugin.Kernel, error) {
	parts, err := openParts(ctx, env, []plugin.NestedKernel{o.Kernel}, func(int) string { return "kernel" })
	if err != nil {
		return nil, err
	}
	return combination{parts: parts, factor: o.Factor}, nil
}

func keyInList(i int) string { return fmt.Sprint("kernels.", i) }

// openParts opens nested kernels with their fitted states, if there are any. An error in kernel i is reported
// under the option key(i).
func openParts(
	ctx context.Context, env plugin.Env, nested []plugin.NestedKernel, key func(i int) string,
) ([]plugin.RemoteKernel, error) {
	states := make([][]byte, len(nested))
	if len(env.State) > 0 {
		if err := json.Unmarshal(env.State, &states); err != nil || len(states) != len(nested) {
			return nil, fmt.Errorf("the fitted state is not one for %d kernels", len(nested))
		}
	}
	parts := make([]plugin.RemoteKernel, len(nested))
	for i, kernel := range nested {
		part, err := kernel.Open(ctx, env.Core, key(i), states[i])
		if err != nil {
			return nil, err
		}
		parts[i] = part
	}
	return parts, nil
}

// Traits says that the kernel must be fitted if any part must, and that it is stationary if all parts are.
func (c combination) Traits() plugin.KernelTraits {
	traits := plugin.KernelTraits{Stationary: true}
	for _, part := range c.parts {
		traits.Fits = traits.Fits || part.Traits().Fits
		traits.Stationary = traits.Stationary && part.Traits().Stationary
	}
	return traits
}

func (c combination) Fit(ctx context.Context, points []plugin.Point) ([]byte, error) {
	states := make([][]byte, len(c.parts))
	for i, part := range c.parts {
		state, err := fitNested(ctx, part, points)
		if err != nil {
			return nil, err
		}
		states[i] = state
	}
	return json.Marshal(states)
}

func (c combination) Gram(ctx context.Context, b plugin.Block) ([][]float64, error) {
	gram, err := c.parts[0].Gram(ctx, b)
	if err != nil {
		return nil, err
	}
	for _, part := range c.parts[1:] {
		rows, err := part.Gram(ctx, b)
		if err != nil {
			return nil, err
		}
		for i, row := range rows {
			if c.isProduct {
				floats.Mul(gram[i], row)
			} else {
				floats.Add(gram[i], row)
			}
		}
	}
	for _, row := range gram {
		floats.Scale(c.factor, row)
	}
	return gram, nil
}

// Frequencies draws from the combination's spectral distribution. A frequency of a product is the sum of one from
// each part. A frequency of a sum comes from one part, which is chosen in proportion to its k(0, 0).
func (c combination) Frequencies(ctx context.Context, count, width int, seed uint64) ([][]float32, error) {
	byPart := make([][][]float32, len(c.parts))
	atZero := make([]float64, len(c.parts))
	for i, part := range c.parts {
		var err error
		byPart[i], err = part.Frequencies(ctx, count, width, random.Seed(seed, "part", i))
		if err != nil {
			return nil, err
		}
		atZero[i], err = valueAtZero(ctx, part, width)
		if err != nil {
			return nil, err
		}
	}

	frequencies := byPart[0]
	for j := range frequencies {
		if c.isProduct {
			for _, other := range byPart[1:] {
				linalg.Add(frequencies[j], other[j])
			}
			continue
		}
		uniform := random.New(seed, "choice", j).Float64()
		chosen := max(0, random.Choose(atZero, uniform)) // If every k(0, 0) is 0, the first part will do.
		frequencies[j] = byPart[chosen][j]
	}
	return frequencies, nil
}

// valueAtZero returns k(0, 0), which for a stationary kernel is also k(x, x) for every x.
func valueAtZero(ctx context.Context, kernel plugin.Kernel, width int) (float64, error) {
	origin := plugin.Point{Vector: make([]float32, width)}
	gram, err := kernel.Gram(ctx, plugin.Block{Rows: []plugin.Point{origin}, Triangle: true})
	if err != nil {
		return 0, err
	}
	return gram[0][0], nil
}
