package kernels

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/invopop/jsonschema"
	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
)

const (
	auto   = "auto"
	median = "median"
)

// parameter is a positive number, or the name of one of R's rules for deriving one from points.
type parameter[R interface{ names() []any }] struct {
	value float64
	rule  string
}

type (
	gammaRules  struct{}
	lengthRules struct{}
	autoRules   struct{}

	gamma     = parameter[gammaRules]
	length    = parameter[lengthRules]
	automatic = parameter[autoRules]
)

func (gammaRules) names() []any  { return []any{"scale", auto, median} }
func (lengthRules) names() []any { return []any{median} }
func (autoRules) names() []any   { return []any{auto} }

func (parameter[R]) JSONSchema() *jsonschema.Schema {
	var rules R
	return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "number", ExclusiveMinimum: "0"}, {Enum: rules.names()}}}
}

func (p parameter[R]) MarshalJSON() ([]byte, error) {
	if p.rule != "" {
		return json.Marshal(p.rule)
	}
	return json.Marshal(p.value)
}

func (p *parameter[R]) UnmarshalJSON(data []byte) error {
	if *p = (parameter[R]{}); json.Unmarshal(data, &p.rule) == nil {
		return nil
	}
	return json.Unmarshal(data, &p.value)
}

// settle replaces a rule by its result. Identical points say nothing about scale, and give 1.
func (p *parameter[R]) settle(derive func() float64) {
	if p.rule != "" {
		if p.value, p.rule = derive(), ""; !(p.value > 0 && p.value < 1e300) {
			p.value = 1
		}
	}
}

// family is a kernel's options.
type family interface{ kernel() plugin.Kernel }

// fittable is a family with parameters that may be rules. Its fitted state is its settled options.
type fittable interface {
	settled() bool
	fit(points []plugin.Point) family
}

func onVectors[O family](name, summary string, defaults O) plugin.Component {
	return plugin.NewKernel(name, summary, defaults, func(_ context.Context, env plugin.Env, o O) (plugin.Kernel, error) {
		if len(env.State) > 0 {
			if err := json.Unmarshal(env.State, &o); err != nil {
				return nil, fmt.Errorf("fitted state: %w", err)
			}
		}
		if f, ok := any(o).(fittable); ok && !f.settled() {
			_, stationary := o.kernel().(plugin.Stationary)
			return unfitted{plugin.Traits{Fits: true, Stationary: stationary}, func(_ context.Context, points []plugin.Point) (any, error) {
				if err := checkLengths(points); err != nil {
					return nil, err
				}
				return f.fit(points), nil
			}}, nil
		}
		return o.kernel(), nil
	})
}

// unfitted is a kernel that can only be fitted, to a state that it gives as JSON.
type unfitted struct {
	traits plugin.Traits
	fit    func(context.Context, []plugin.Point) (state any, err error)
}

func (u unfitted) Traits() plugin.Traits { return u.traits }

func (unfitted) Gram(context.Context, plugin.Block) ([][]float64, error) {
	return nil, errors.New("the kernel must be fitted first")
}

func (u unfitted) Fit(ctx context.Context, points []plugin.Point) ([]byte, error) {
	if len(points) == 0 {
		return nil, errors.New("there are no points to fit the kernel to")
	}
	state, err := u.fit(ctx, points)
	if err != nil {
		return nil, err
	}
	return json.Marshal(state)
}

// variance pools all coordinates of all points, as scikit-learn does.
func variance(points []plugin.Point) float64 {
	ones, squares := slices.Repeat([]float32{1}, len(points[0].Vector)), make([]float64, len(points))
	n, total := float64(len(points)*len(ones)), 0.0
	for _, p := range points {
		total += numeric.Dot(p.Vector, ones)
	}
	numeric.Parallel(len(points), func(i int) {
		mean, sum := total/n, 0.0
		for _, x := range points[i].Vector {
			sum += (float64(x) - mean) * (float64(x) - mean)
		}
		squares[i] = sum
	})
	return floats.Sum(squares) / n
}

// medianOf returns the median of a distance between different points, among at most 1,000 evenly
// spaced ones.
func medianOf(distance function, points []plugin.Point) float64 {
	stride := (len(points) + 999) / 1000
	var all []float64
	for i := 0; i < len(points); i += stride {
		for j := 0; j < i; j += stride {
			if d := distance(points[i].Vector, points[j].Vector); d > 0 {
				all = append(all, d)
			}
		}
	}
	if len(all) == 0 {
		return 0
	}
	slices.Sort(all)
	return (all[len(all)/2] + all[(len(all)-1)/2]) / 2
}
