package kernels

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/random"
)

type several struct {
	Kernels []plugin.NestedKernel `json:"kernels" jsonschema:"minItems=1,maxItems=32"`
}

type multiple struct {
	Kernel plugin.NestedKernel `json:"kernel"`
	Factor float64             `json:"factor" jsonschema:"minimum=0"`
}

// combination is a multiple of a sum or a product of kernels, which the core serves from any plugin.
type combination struct {
	parts    []*plugin.Remote
	multiply bool
	factor   float64
}

func nthKernel(i int) string { return fmt.Sprint("kernels.", i) }

func openSum(ctx context.Context, env plugin.Env, o several) (plugin.Kernel, error) {
	return combination{factor: 1}.open(ctx, env, o.Kernels, nthKernel)
}

func openProduct(ctx context.Context, env plugin.Env, o several) (plugin.Kernel, error) {
	return combination{factor: 1, multiply: true}.open(ctx, env, o.Kernels, nthKernel)
}

func openScale(ctx context.Context, env plugin.Env, o multiple) (plugin.Kernel, error) {
	return combination{factor: o.Factor}.open(ctx, env, []plugin.NestedKernel{o.Kernel}, func(int) string { return "kernel" })
}

// open takes as its state a list of its parts' states.
func (c combination) open(ctx context.Context, env plugin.Env, parts []plugin.NestedKernel, key func(int) string) (plugin.Kernel, error) {
	states := make([][]byte, len(parts))
	if len(env.State) > 0 && (json.Unmarshal(env.State, &states) != nil || len(states) != len(parts)) {
		return nil, fmt.Errorf("the fitted state is not one for %d kernels", len(parts))
	}
	for i, part := range parts {
		opened, err := part.Open(ctx, env.Core, key(i), states[i])
		if err != nil {
			return nil, err
		}
		c.parts = append(c.parts, opened)
	}
	return c, nil
}

func (c combination) Traits() plugin.Traits {
	return plugin.Traits{
		Fits:       slices.ContainsFunc(c.parts, func(p *plugin.Remote) bool { return p.Traits().Fits }),
		Stationary: !slices.ContainsFunc(c.parts, func(p *plugin.Remote) bool { return !p.Traits().Stationary }),
	}
}

// stateOf fits a kernel, if it has anything to fit.
func stateOf(ctx context.Context, kernel *plugin.Remote, points []plugin.Point) ([]byte, error) {
	if !kernel.Traits().Fits {
		return nil, nil
	}
	return kernel.Fit(ctx, points)
}

func (c combination) Fit(ctx context.Context, points []plugin.Point) (_ []byte, err error) {
	states := make([][]byte, len(c.parts))
	for i, part := range c.parts {
		if states[i], err = stateOf(ctx, part, points); err != nil {
			return nil, err
		}
	}
	return json.Marshal(states)
}

func (c combination) Gram(ctx context.Context, b plugin.Block) (out [][]float64, _ error) {
	for i, part := range c.parts {
		rows, err := part.Gram(ctx, b)
		if err != nil {
			return nil, err
		}
		for r, row := range rows {
			switch {
			case i == 0:
				out = append(out, row)
			case c.multiply:
				floats.Mul(out[r], row)
			default:
				floats.Add(out[r], row)
			}
		}
	}
	for _, row := range out {
		floats.Scale(c.factor, row)
	}
	return out, nil
}

// Frequencies of a product are sums of its parts' frequencies. Those of a sum come from one part
// each, chosen in proportion to its k(0, 0).
func (c combination) Frequencies(ctx context.Context, count, width int, seed uint64) ([][]float32, error) {
	draws, peaks := make([][][]float32, len(c.parts)), make([]float64, len(c.parts))
	for i, part := range c.parts {
		var err error
		if draws[i], err = part.Frequencies(ctx, count, width, random.Seed(seed, "part", i)); err != nil {
			return nil, err
		}
		if peaks[i], err = peak(ctx, part, width); err != nil {
			return nil, err
		}
	}
	out := draws[0]
	for j := range out {
		if !c.multiply {
			out[j] = draws[max(0, random.Choose(peaks, random.New(seed, "choice", j).Float64()))][j]
			continue
		}
		for _, other := range draws[1:] {
			numeric.Add(out[j], other[j])
		}
	}
	return out, nil
}

// peak returns k(0, 0).
func peak(ctx context.Context, kernel plugin.Kernel, width int) (float64, error) {
	rows, err := kernel.Gram(ctx, plugin.Block{Rows: []plugin.Point{{Vector: make([]float32, width)}}, Triangle: true})
	if err != nil {
		return 0, err
	}
	return rows[0][0], nil
}
