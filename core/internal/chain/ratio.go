package chain

import "math"

// Terms are the parts of the acceptance ratio A. A term that cancels is 0, and a term that is not used is nil.
type Terms struct {
	// AlphaNew is α′(x′) and AlphaParent is α′(xₜ). Both are weights in the fit that includes the proposal.
	AlphaNew, AlphaParent *float64
	// LogQForward is log q(x′ | xₜ), and LogQBackward is log q(xₜ | x′).
	LogQForward, LogQBackward *float64
	// LogPriorRatio is log p₀(x′ | y′) − log p₀(xₜ | yₜ).
	LogPriorRatio *float64
	// LogPLabel is log p(y′ | x′), and LogPParent is log p(yₜ | xₜ). Both come from the reference classifier.
	LogPLabel, LogPParent *float64
}

// LogAccept returns log A, for a proposal that has weight and a parent that keeps some. The first two lines are
// the paper's Eq. 9.
//
//	log A = log α′(x′)      − log α′(xₜ)
//	      + log q(xₜ | x′)  − log q(x′ | xₜ)
//	      + log p(y′ | x′)  − log p(yₜ | xₜ)
//	      + log p₀(x′ | y′) − log p₀(xₜ | yₜ)
func (t Terms) LogAccept() float64 {
	return math.Log(*t.AlphaNew) - math.Log(*t.AlphaParent) +
		orZero(t.LogQBackward) - orZero(t.LogQForward) +
		orZero(t.LogPLabel) - orZero(t.LogPParent) +
		orZero(t.LogPriorRatio)
}

func orZero(term *float64) float64 {
	if term == nil {
		return 0
	}
	return *term
}
