package svg

import "math"

// Terms are the parts of the acceptance ratio. One that cancels is 0, and one that is not used is nil.
type Terms struct {
	AlphaNew, AlphaParent     *float64
	LogQForward, LogQBackward *float64
	LogPriorRatio             *float64
	LogPLabel, LogPParent     *float64
}

// LogAccept is Eq. 9, for a proposal that has weight and a parent that keeps some:
//
//	log A = log α′(x′)     − log α′(xₜ)
//	      + log q(xₜ | x′) − log q(x′ | xₜ)
//	      + log p(y′ | x′) − log p(yₜ | xₜ)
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

// force settles a proposal without regard to u.
func (r *Row) force(accepted bool, reason Reason) {
	r.Accepted, r.Reason, r.LogAccept = accepted, reason, new(math.Inf(-1))
	if accepted {
		r.LogAccept = new(math.Inf(1))
	}
}

// weigh accepts with probability min(1, A).
func (r *Row) weigh() {
	logA := r.Terms.LogAccept()
	if math.IsNaN(logA) {
		r.force(false, ReasonNaN)
		return
	}
	r.LogAccept, r.Reason = &logA, ReasonRejected
	if r.U < math.Exp(min(0, logA)) {
		r.Accepted, r.Reason = true, ReasonAccepted
	}
}
