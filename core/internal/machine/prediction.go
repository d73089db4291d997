package machine

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/linalg"
)

// Prediction is a machine's answer for one point.
type Prediction struct {
	// Label is the predicted class. In a regression it is the nearest level, and in a one-class task it is 0 or
	// [contract.Outside].
	Label int
	// Decision is f(x), which is positive for the second of two classes. With more classes, it is Label's margin.
	Decision float64
	// Margins has each class's margin, which is the least y·f(x) among the problems that include the class.
	// It is set only in classification.
	Margins []float64
	// LogProbs has the logarithm of each class's calibrated probability. It is set only in classification.
	LogProbs []float64
	// Variance is the variance of f(x), if the prediction is from a [Classifier] that has one.
	Variance *float64
	// decisions has a value for each binary problem, if the prediction is from a [Classifier].
	decisions []float64
}

// DecisionFor returns the label's margin if there are more than two classes, and otherwise Decision.
func (p Prediction) DecisionFor(label int) float64 {
	if len(p.Margins) > 2 {
		return p.Margins[label]
	}
	return p.Decision
}

// predict combines a point's decision values, of which there is one for each problem.
func (s Scheme) predict(decisions []float64, sigmoid Sigmoid) Prediction {
	switch {
	case s.Type == contract.Regression:
		return Prediction{Label: linalg.Nearest(s.Values, decisions[0]), Decision: decisions[0]}
	case s.Type == contract.OneClass:
		return predictOneClass(decisions[0])
	case s.oneVsRest():
		return predictOneVsRest(decisions, sigmoid)
	}
	return s.predictOneVsOne(decisions, sigmoid)
}

// predictLabel returns the class that predict would. It computes probabilities only to break a tie of votes.
func (s Scheme) predictLabel(decisions []float64) int {
	switch {
	case s.oneVsRest():
		return floats.MaxIdx(decisions)
	case s.Classes > 2:
		votes := s.votes(decisions)
		winner := slices.Index(votes, slices.Max(votes))
		tied := slices.Contains(votes[winner+1:], votes[winner])
		if tied {
			return s.predict(decisions, Sigmoid{Slope: defaultSlope}).Label
		}
		return winner
	case decisions[0] > 0:
		return 1
	}
	return 0
}

func predictOneClass(decision float64) Prediction {
	if decision <= 0 {
		return Prediction{Label: contract.Outside, Decision: decision}
	}
	return Prediction{Decision: decision}
}

// predictOneVsRest takes the class with the largest decision value. The probabilities are the classes' sigmoids,
// divided by their sum.
func predictOneVsRest(decisions []float64, sigmoid Sigmoid) Prediction {
	winner := floats.MaxIdx(decisions)
	others := slices.Delete(slices.Clone(decisions), winner, winner+1)
	runnerUp := slices.Max(others)

	p := Prediction{Label: winner}
	for class, decision := range decisions {
		bestOther := decisions[winner]
		if class == winner {
			bestOther = runnerUp
		}
		p.Margins = append(p.Margins, min(decision, -bestOther))
		p.LogProbs = append(p.LogProbs, sigmoid.logProb(decision))
	}
	floats.AddConst(-floats.LogSumExp(p.LogProbs), p.LogProbs)
	p.Decision = p.Margins[winner]
	return p
}

// predictOneVsOne takes the class with the most votes, and breaks a tie by probability. It also serves two classes.
func (s Scheme) predictOneVsOne(decisions []float64, sigmoid Sigmoid) Prediction {
	p := Prediction{
		Decision: decisions[0],
		Margins:  slices.Repeat([]float64{math.Inf(1)}, s.Classes),
		LogProbs: s.oneVsOneLogProbs(decisions, sigmoid),
	}
	for i, problem := range s.binaryProblems() {
		p.Margins[problem.positive] = min(p.Margins[problem.positive], decisions[i])
		p.Margins[problem.negative] = min(p.Margins[problem.negative], -decisions[i])
	}

	votes := s.votes(decisions)
	for class, count := range votes {
		winsTie := count == votes[p.Label] && p.LogProbs[class] > p.LogProbs[p.Label]
		if count > votes[p.Label] || winsTie {
			p.Label = class
		}
	}
	p.Decision = p.DecisionFor(p.Label)
	return p
}

// votes counts the one-vs-one problems that each class wins.
func (s Scheme) votes(decisions []float64) []int {
	votes := make([]int, s.Classes)
	for i, problem := range s.binaryProblems() {
		if decisions[i] > 0 {
			votes[problem.positive]++
		} else {
			votes[problem.negative]++
		}
	}
	return votes
}

func (s Scheme) oneVsOneLogProbs(decisions []float64, sigmoid Sigmoid) []float64 {
	if s.Classes == 2 {
		return []float64{sigmoid.logProb(-decisions[0]), sigmoid.logProb(decisions[0])}
	}
	pairwise := make([][]float64, s.Classes)
	for class := range pairwise {
		pairwise[class] = make([]float64, s.Classes)
	}
	for i, problem := range s.binaryProblems() {
		pairwise[problem.positive][problem.negative] = math.Exp(sigmoid.logProb(decisions[i]))
		pairwise[problem.negative][problem.positive] = math.Exp(sigmoid.logProb(-decisions[i]))
	}
	logProbs := make([]float64, s.Classes)
	for class, p := range couplePairwise(pairwise) {
		logProbs[class] = math.Log(p)
	}
	return logProbs
}
