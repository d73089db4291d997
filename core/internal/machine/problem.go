package machine

// This file turns a binary problem and some examples into the targets and bounds that a solver takes.

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/internal/contract"
)

// unitProblem returns a binary problem for the solver, with the bounds that C = 1 gives. Its rows are the
// examples that belong to one of its classes and for which use is true.
func (s Settings) unitProblem(binary binaryProblem, examples []Example, use func(i int) bool) contract.Problem {
	capacity := len(examples)
	if binary.negative != allOthers {
		capacity = 2 * len(examples) / s.Classes
	}
	p := contract.Problem{
		Rows:    make([]int, 0, capacity),
		Targets: make([]float64, 0, capacity),
	}
	for i, e := range examples {
		target := binary.sign(e.Label)
		if target == 0 || !use(i) {
			continue
		}
		if s.Type == contract.Regression {
			target = s.regressionTarget(e)
		}
		p.Rows = append(p.Rows, i)
		p.Targets = append(p.Targets, target)
	}

	p.Bounds = s.classWeightsOf(binary, examples, p.Rows)
	for j, row := range p.Rows {
		if weight := examples[row].Weight; weight != 0 {
			p.Bounds[j] *= weight
		}
	}
	return p
}

// withC returns a copy of a unit problem with its bounds multiplied by C.
func withC(unit contract.Problem, c float64) contract.Problem {
	p := unit
	p.Bounds = slices.Clone(unit.Bounds)
	for i := range p.Bounds {
		p.Bounds[i] *= c
	}
	return p
}

// classWeightsOf returns the weight of each row's class.
func (s Settings) classWeightsOf(binary binaryProblem, examples []Example, rows []int) []float64 {
	if s.Balanced {
		return s.balancedWeights(binary, examples, rows)
	}
	weights := slices.Repeat([]float64{1}, len(rows))
	if s.ClassWeights != nil {
		for j, row := range rows {
			weights[j] = s.ClassWeights[examples[row].Label]
		}
	}
	return weights
}

// balancedWeights gives each row the weight n / (number of groups × size of its group), as scikit-learn's
// class_weight="balanced" does. A group is one side of the problem, or one level of a regression.
func (s Settings) balancedWeights(binary binaryProblem, examples []Example, rows []int) []float64 {
	groups := 2
	if s.Type == contract.Regression {
		groups = s.Classes
	}
	groupOf := func(label int) int {
		switch {
		case s.Type == contract.Regression:
			return label
		case label == binary.positive:
			return 1
		}
		return 0
	}

	sizes := make([]float64, groups)
	for _, row := range rows {
		sizes[groupOf(examples[row].Label)]++
	}
	present := float64(floats.Count(isNonzero, sizes))
	for label, count := range s.NonSupportCounts {
		if binary.includes(label) {
			sizes[groupOf(label)] += float64(count)
		}
	}

	total := floats.Sum(sizes)
	weights := make([]float64, len(rows))
	for j, row := range rows {
		weights[j] = total / (present * sizes[groupOf(examples[row].Label)])
	}
	return weights
}

func isNonzero(x float64) bool { return x != 0 }
