// Package kernels is the plugin with the built-in kernels.
package kernels

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/invopop/jsonschema"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
)

// Components returns the kernels.
func Components() []plugin.Component {
	return []plugin.Component{
		plugin.NewKernel("linear", "a·b", struct{}{}, func(context.Context, plugin.Env, struct{}) (plugin.Kernel, error) {
			return onVectors(numeric.Dot), nil
		}),
		plugin.NewKernel("rbf", "The Gaussian kernel, exp(−γ‖a − b‖²)", rbfOptions{Gamma: gamma{rule: "scale"}}, openRBF),
	}
}

// onVectors is a kernel that reads points' vectors alone.
type onVectors func(a, b []float32) float64

func (k onVectors) Gram(ctx context.Context, b plugin.Block) ([][]float64, error) {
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

type rbfOptions struct {
	Gamma gamma `json:"gamma" jsonschema_description:"A number; scale, 1/(d·Var X); auto, 1/d; or median, 1/(2·median distance²)"`
}

// gamma is a number, or the name of a rule that derives one from the training points.
type gamma struct {
	value float64
	rule  string
}

func (gamma) JSONSchema() *jsonschema.Schema {
	return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{
		{Type: "number", ExclusiveMinimum: "0"},
		{Enum: []any{"scale", "auto", "median"}},
	}}
}

func (g gamma) MarshalJSON() ([]byte, error) {
	if g.rule != "" {
		return json.Marshal(g.rule)
	}
	return json.Marshal(g.value)
}

func (g *gamma) UnmarshalJSON(data []byte) error {
	if *g = (gamma{}); json.Unmarshal(data, &g.rule) == nil {
		return nil
	}
	return json.Unmarshal(data, &g.value)
}

func openRBF(_ context.Context, env plugin.Env, o rbfOptions) (plugin.Kernel, error) {
	if len(env.State) > 0 {
		if err := json.Unmarshal(env.State, &o); err != nil {
			return nil, fmt.Errorf("fitted state: %w", err)
		}
	}
	if o.Gamma.rule != "" {
		return unfittedRBF(o.Gamma.rule), nil
	}
	return onVectors(func(a, b []float32) float64 { return math.Exp(-o.Gamma.value * squaredDistance(a, b)) }), nil
}

// unfittedRBF is the rule for a γ that is not yet known.
type unfittedRBF string

func (rule unfittedRBF) Gram(context.Context, plugin.Block) ([][]float64, error) {
	return nil, fmt.Errorf("gamma %s must be fitted first", rule)
}

func (rule unfittedRBF) Fit(_ context.Context, points []plugin.Point) ([]byte, error) {
	if len(points) == 0 {
		return nil, errors.New("there are no points to fit gamma to")
	}
	if err := checkLengths(points); err != nil {
		return nil, err
	}
	width := float64(len(points[0].Vector))
	switch rule {
	case "scale":
		width *= variance(points)
	case "median":
		width = 2 * math.Pow(medianDistance(points), 2)
	}
	if width == 0 {
		width = 1 // identical points say nothing about scale
	}
	return json.Marshal(rbfOptions{gamma{value: 1 / width}})
}

// variance pools all coordinates of all points, as scikit-learn does.
func variance(points []plugin.Point) float64 {
	var n, mean, squares float64
	for _, p := range points {
		for _, x := range p.Vector {
			n++
			delta := float64(x) - mean
			mean += delta / n
			squares += delta * (float64(x) - mean)
		}
	}
	return squares / n
}

// medianDistance uses at most 1,000 evenly spaced points.
func medianDistance(points []plugin.Point) float64 {
	stride := (len(points) + 999) / 1000
	var all []float64
	for i := 0; i < len(points); i += stride {
		for j := 0; j < i; j += stride {
			all = append(all, math.Sqrt(squaredDistance(points[i].Vector, points[j].Vector)))
		}
	}
	if len(all) == 0 {
		return 0
	}
	slices.Sort(all)
	return (all[len(all)/2] + all[(len(all)-1)/2]) / 2
}
