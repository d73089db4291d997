package kernels

// This file has the options that are either a number, or a rule that derives one from the training points.

import (
	"encoding/json"
	"slices"

	"github.com/invopop/jsonschema"
	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/linalg"
)

// These are the names of the rules. What each one means depends on the option.
const (
	ruleAuto   = "auto"
	ruleMedian = "median"
	ruleScale  = "scale"
)

// parameter is a positive number, or the name of a rule. R only lists the rules that the option's schema allows.
type parameter[R ruleSet] struct {
	value float64
	// rule is empty once there is a value.
	rule string
}

type ruleSet interface{ names() []any }

type (
	gamma        = parameter[gammaRules]
	lengthScale  = parameter[lengthRules]
	numberOrAuto = parameter[autoRules]

	gammaRules  struct{}
	lengthRules struct{}
	autoRules   struct{}
)

func (gammaRules) names() []any  { return []any{ruleScale, ruleAuto, ruleMedian} }
func (lengthRules) names() []any { return []any{ruleMedian} }
func (autoRules) names() []any   { return []any{ruleAuto} }

func (parameter[R]) JSONSchema() *jsonschema.Schema {
	var rules R
	positiveNumber := &jsonschema.Schema{Type: "number", ExclusiveMinimum: "0"}
	ruleName := &jsonschema.Schema{Enum: rules.names()}
	return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{positiveNumber, ruleName}}
}

func (p parameter[R]) MarshalJSON() ([]byte, error) {
	if p.isRule() {
		return json.Marshal(p.rule)
	}
	return json.Marshal(p.value)
}

func (p *parameter[R]) UnmarshalJSON(data []byte) error {
	*p = parameter[R]{}
	if err := json.Unmarshal(data, &p.rule); err == nil {
		return nil
	}
	return json.Unmarshal(data, &p.value)
}

func (p parameter[R]) isRule() bool { return p.rule != "" }

// resolve replaces a rule with the value that derive returns. It leaves a number as it is.
func (p *parameter[R]) resolve(derive func() float64) {
	if !p.isRule() {
		return
	}
	value := derive()
	usable := value > 0 && value < 1e300
	if !usable {
		value = 1 // Identical points say nothing about scale.
	}
	*p = parameter[R]{value: value}
}

// pooledVariance returns the variance of all coordinates of all points together, which is X.var() in scikit-learn.
func pooledVariance(points []plugin.Point) float64 {
	width := len(points[0].Vector)
	count := float64(len(points) * width)
	ones := slices.Repeat([]float32{1}, width)
	total := 0.0
	for _, p := range points {
		total += linalg.Dot(p.Vector, ones)
	}
	mean := total / count

	sumsOfSquares := make([]float64, len(points))
	linalg.Parallel(len(points), func(i int) {
		sum := 0.0
		for _, x := range points[i].Vector {
			deviation := float64(x) - mean
			sum += deviation * deviation
		}
		sumsOfSquares[i] = sum
	})
	return floats.Sum(sumsOfSquares) / count
}

// medianDistance returns the median of the distances between points that are not 0. If all are, it returns 0.
// It looks at no more than 1,000 points, which are evenly spaced in the list.
func medianDistance(distance vectorFunc, points []plugin.Point) float64 {
	const maxPoints = 1000
	stride := (len(points) + maxPoints - 1) / maxPoints
	var distances []float64
	for i := 0; i < len(points); i += stride {
		for j := 0; j < i; j += stride {
			if d := distance(points[i].Vector, points[j].Vector); d > 0 {
				distances = append(distances, d)
			}
		}
	}
	n := len(distances)
	if n == 0 {
		return 0
	}
	slices.Sort(distances)
	return (distances[n/2] + distances[(n-1)/2]) / 2
}
