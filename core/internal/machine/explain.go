package machine

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/linalg"
)

// Explanation splits one decision value into its terms: Decision = Bias + Σ Shares + Rest.
//
// Every text is somewhat like every other, so most of a term w·k(x, xᵢ) is the same whatever x is. That part is moved
// to the bias. A share is then what is left: how much more like xᵢ this text is than texts usually are.
type Explanation struct {
	Decision, Bias float64
	// Shares has a term for each of the model's texts: first the support vectors, and then the landmarks.
	Shares []float64
	// Rest comes from x being nearer to all the texts alike. It is 0 if the weights sum to 0, as an SVM's do.
	Rest float64
}

// signedProblem is a problem whose decision value counts for a label, or against it.
type signedProblem struct {
	index int
	sign  float64
}

// problemsBetween returns the problems whose sum is positive if a point has one label rather than another. A task that
// is not a classification has just its one problem.
func (s Scheme) problemsBetween(toward, against int) []signedProblem {
	if s.Type != contract.Classification {
		return []signedProblem{{0, 1}}
	}
	if s.oneVsRest() {
		return []signedProblem{{toward, 1}, {against, -1}}
	}
	pair := binaryProblem{positive: max(toward, against), negative: min(toward, against)}
	return []signedProblem{{slices.Index(s.binaryProblems(), pair), pair.sign(toward)}}
}

// Between returns the decision value of one label against another, for a prediction that the classifier made.
func (c *Classifier) Between(p Prediction, toward, against int) float64 {
	var sum float64
	for _, problem := range c.scheme.problemsBetween(toward, against) {
		sum += problem.sign * p.decisions[problem.index]
	}
	return sum
}

// Explain splits up a point's decision value of one label against another.
func (c *Classifier) Explain(ctx context.Context, point contract.Point, toward, against int) (Explanation, error) {
	if err := c.prepareToExplain(ctx); err != nil {
		return Explanation{}, err
	}
	rows, err := c.kernelRows(ctx, []contract.Point{point})
	if err != nil {
		return Explanation{}, err
	}
	values := c.valuesWithTexts(rows[0])

	explanation := Explanation{Shares: make([]float64, len(values))}
	for _, problem := range c.scheme.problemsBetween(toward, against) {
		e := c.expansions[problem.index]
		weights := c.weightsOfTexts(e, values)
		floats.Scale(problem.sign, weights)
		explanation.Decision += problem.sign * e.decision(rows[0])
		explanation.Bias += problem.sign * e.Bias
		if e.isSmoother() {
			// A smoother's weights depend on x, so no part of a term is constant.
			floats.Add(explanation.Shares, floats.MulTo(weights, weights, values))
		} else {
			explanation.addTerms(weights, values, c.usual)
		}
	}
	return explanation, nil
}

// addTerms adds Σ weights[i]·values[i], given the usual size of each value.
func (e *Explanation) addTerms(weights, values, usual []float64) {
	var excess, count float64
	for i, w := range weights {
		if w != 0 {
			excess += values[i] - usual[i]
			count++
		}
	}
	excess /= max(1, count)

	for i, w := range weights {
		e.Bias += w * usual[i]
		e.Shares[i] += w * (values[i] - usual[i] - excess)
	}
	const roundingError = 1e-10
	if sum := floats.Sum(weights); math.Abs(sum) > roundingError*floats.Norm(weights, 1) {
		e.Rest += sum * excess
	}
}

// valuesWithTexts returns x's kernel value with each of the model's texts. If there are landmarks, only they have one.
func (c *Classifier) valuesWithTexts(x kernelRow) []float64 {
	values := make([]float64, len(c.support)+len(c.kernel.Landmarks))
	switch {
	case len(c.kernel.Landmarks) > 0:
		linalg.AddScaled(values[len(c.support):], 1, x.features)
	case c.kernel.Mapped:
		for i, features := range c.supportFeatures {
			values[i] = linalg.DotMixed(features, x.features)
		}
	default:
		copy(values, x.values)
	}
	return values
}

// weightsOfTexts returns what an expansion multiplies each of those values by.
func (c *Classifier) weightsOfTexts(e Expansion, values []float64) []float64 {
	weights := make([]float64, len(values))
	if len(c.kernel.Landmarks) > 0 {
		copy(weights[len(c.support):], e.Primal)
		return weights
	}

	divisor := 1.0
	if e.isSmoother() {
		divisor = 0
		for i, d := range e.Divisors {
			divisor += d * values[e.Rows[i]]
		}
		if !(divisor > 0) {
			return weights // No example is near x, so f(x) is the bias alone.
		}
	}
	for i, w := range e.Weights {
		weights[e.Rows[i]] += w / divisor
	}
	return weights
}

// prepareToExplain sets usual, if it is not set yet.
func (c *Classifier) prepareToExplain(ctx context.Context) error {
	if c.usual != nil {
		return nil
	}
	if err := c.mapSupport(ctx); err != nil {
		return err
	}
	usual := make([]float64, len(c.support)+len(c.kernel.Landmarks))
	if typical := c.typicalPoints(); len(typical) > 0 {
		rows, err := c.kernelRows(ctx, typical)
		if err != nil {
			return err
		}
		for _, row := range rows {
			floats.AddScaled(usual, 1/float64(len(rows)), c.valuesWithTexts(row))
		}
	}
	c.usual = usual
	return nil
}

// mapSupport sets supportFeatures, if the kernel is mapped and they are not set yet.
func (c *Classifier) mapSupport(ctx context.Context) error {
	if !c.kernel.Mapped || c.supportFeatures != nil {
		return nil
	}
	var all [][]float64
	for batch := range slices.Chunk(c.support, maxRequestPoints) {
		rows, err := c.kernel.evaluate(ctx, contract.Block{Rows: plainPoints(batch)})
		if err != nil {
			return err
		}
		for _, row := range rows {
			features := make([]float64, len(row.features))
			linalg.AddScaled(features, 1, row.features)
			all = append(all, features)
		}
	}
	c.supportFeatures = all
	return nil
}
