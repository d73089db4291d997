package machine

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
)

// Scheme says which problems a task becomes, and how their decision values make one answer.
type Scheme struct {
	Type    plugin.TaskType `json:"type"`
	Classes int             `json:"classes"`
	// OneVsOne has a problem for each pair of classes, where one-vs-rest has one for each class.
	OneVsOne bool `json:"one_vs_one,omitempty"`
	// Values are the levels of a regression.
	Values []float64 `json:"values,omitempty"`
}

// contest is a problem in which one class is +1, and another, or with -1 all the rest, is -1.
type contest struct{ plus, minus int }

// sign returns a class's target, or 0 if it takes no part.
func (c contest) sign(label int) float64 {
	switch {
	case label == c.plus:
		return 1
	case label == c.minus || c.minus < 0:
		return -1
	}
	return 0
}

// contests lists the problems. Any task but classification has one, with every example in it.
func (s Scheme) contests() (out []contest) {
	if s.Type != plugin.Classification {
		return []contest{{0, -1}}
	}
	out = make([]contest, 0, s.problems())
	for plus := range s.Classes {
		if s.oneVsRest() {
			out = append(out, contest{plus, -1})
			continue
		}
		for minus := range plus {
			out = append(out, contest{plus, minus})
		}
	}
	return out
}

// problems counts the contests.
func (s Scheme) problems() int {
	switch {
	case s.Type != plugin.Classification:
		return 1
	case s.oneVsRest():
		return s.Classes
	}
	return s.Classes * (s.Classes - 1) / 2
}

func (s Scheme) oneVsRest() bool { return s.Classes > 2 && !s.OneVsOne }

// Verdict is what a machine makes of one point.
type Verdict struct {
	// Label is, in a regression, the nearest level.
	Label int
	// Decision is f(x), which is positive for the second of two labels. With more, it is Label's margin.
	Decision float64
	// Margins has, for each class, the least y·f(x) among the problems that it takes part in.
	// LogProbs has the logarithm of its calibrated probability. Only classification has either.
	Margins, LogProbs []float64
	// Variance is that of f(x), if a [Classifier] knows it.
	Variance *float64
	// Explanation is there if it was asked for.
	Explanation *Explanation
}

// DecisionFor returns Decision or, with more than two classes, the given label's margin.
func (v Verdict) DecisionFor(label int) float64 {
	if len(v.Margins) > 2 {
		return v.Margins[label]
	}
	return v.Decision
}

// verdict combines a point's decision values, one for each contest.
func (s Scheme) verdict(decisions []float64, sigmoid Sigmoid) Verdict {
	v := Verdict{Decision: decisions[0]}
	switch s.Type {
	case plugin.Regression:
		v.Label = numeric.Nearest(s.Values, v.Decision)
	case plugin.OneClass:
		if v.Decision <= 0 {
			v.Label = plugin.Outside
		}
	default:
		if s.oneVsRest() {
			v.Label, v.Margins, v.LogProbs = againstTheRest(decisions, sigmoid)
		} else {
			v.Label, v.Margins, v.LogProbs = s.vote(decisions, sigmoid)
		}
		v.Decision = v.DecisionFor(v.Label)
	}
	return v
}

// label returns the class of a verdict, without its probabilities where it can.
func (s Scheme) label(decisions []float64) int {
	switch {
	case s.oneVsRest():
		return floats.MaxIdx(decisions)
	case s.Classes > 2:
		votes := s.votes(decisions)
		label := slices.Index(votes, slices.Max(votes))
		if !slices.Contains(votes[label+1:], votes[label]) {
			return label
		}
		return s.verdict(decisions, Sigmoid{Slope: fixedSlope}).Label
	case decisions[0] > 0:
		return 1
	}
	return 0
}

// againstTheRest takes the largest decision value, and normalises the sigmoids.
func againstTheRest(decisions []float64, sigmoid Sigmoid) (label int, margins, logProbs []float64) {
	label = floats.MaxIdx(decisions)
	second := slices.Max(slices.Delete(slices.Clone(decisions), label, label+1))
	for class, f := range decisions {
		rival := decisions[label]
		if class == label {
			rival = second
		}
		margins, logProbs = append(margins, min(f, -rival)), append(logProbs, sigmoid.logProb(f))
	}
	floats.AddConst(-floats.LogSumExp(logProbs), logProbs)
	return label, margins, logProbs
}

// votes counts the contests that each class wins, one against one.
func (s Scheme) votes(decisions []float64) []int {
	votes := make([]int, s.Classes)
	for i, c := range s.contests() {
		if decisions[i] > 0 {
			votes[c.plus]++
		} else {
			votes[c.minus]++
		}
	}
	return votes
}

// vote takes the class that wins most of its contests, and among those the likeliest.
func (s Scheme) vote(decisions []float64, sigmoid Sigmoid) (label int, margins, logProbs []float64) {
	votes := s.votes(decisions)
	beats := make([][]float64, s.Classes)
	for class := range beats {
		beats[class], margins = make([]float64, s.Classes), append(margins, math.Inf(1))
	}
	for i, c := range s.contests() {
		f := decisions[i]
		margins[c.plus] = min(margins[c.plus], f)
		margins[c.minus] = min(margins[c.minus], -f)
		beats[c.plus][c.minus], beats[c.minus][c.plus] = math.Exp(sigmoid.logProb(f)), math.Exp(sigmoid.logProb(-f))
	}
	if s.Classes == 2 {
		logProbs = []float64{sigmoid.logProb(-decisions[0]), sigmoid.logProb(decisions[0])}
	} else {
		for _, p := range couple(beats) {
			logProbs = append(logProbs, math.Log(p))
		}
	}
	for class, n := range votes {
		if n > votes[label] || (n == votes[label] && logProbs[class] > logProbs[label]) {
			label = class
		}
	}
	return label, margins, logProbs
}
