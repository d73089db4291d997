package chain

import (
	"time"

	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/internal/contract"
)

// Reason says why a proposal was accepted or rejected. docs/results-format.md explains each one.
type Reason string

// For these reasons a proposal was dropped before any rule saw it.
const (
	ReasonEmpty     Reason = "empty"
	ReasonStopWord  Reason = "stop_word"
	ReasonDuplicate Reason = "duplicate"
	ReasonCutOff    Reason = Reason(contract.FaultCutOff)
	ReasonDeclined  Reason = Reason(contract.FaultDeclined)
	ReasonHeldOut   Reason = "held_out"
	ReasonGarbled   Reason = "garbled"
	ReasonEcho      Reason = "echo"
	ReasonDisagreed Reason = "disagreed"
)

// For these reasons the rule decided without the random number u.
const (
	ReasonOutsideMargin Reason = "outside_margin"
	ReasonZeroAlpha     Reason = "zero_alpha"
	ReasonMisclassified Reason = "misclassified"
	ReasonNaN           Reason = "nan"
	ReasonUnscored      Reason = "unscored"
	ReasonUnconditional Reason = "unconditional"
	ReasonParentDropped Reason = "parent_dropped"
)

// These are the outcomes of a question to the judge.
const (
	ReasonJudged   Reason = "judged"
	ReasonUnjudged Reason = "unjudged"
)

// For these reasons u decided.
const (
	ReasonAccepted Reason = "accepted"
	ReasonRejected Reason = "rejected"
)

// ReachedRule reports whether a proposal with this reason was put to the acceptance rule.
func (r Reason) ReachedRule() bool {
	switch r {
	case ReasonOutsideMargin, ReasonZeroAlpha, ReasonMisclassified, ReasonNaN, ReasonUnscored,
		ReasonUnconditional, ReasonParentDropped, ReasonAccepted, ReasonRejected:
		return true
	default:
		return false
	}
}

// noLabel is the label of a proposal that was screened out before it had one.
const noLabel = -1

// Row is the record of one proposal, and becomes a row of the trace. A nil value was not computed.
type Row struct {
	Chain, Step, Attempt int
	// Parent is the current point xₜ.
	Parent machine.Example
	// Item is the candidate x′.
	Item contract.Item
	// Label is y′. It is negative if the candidate was screened out.
	Label int

	// Decision is f′(x′), the decision value after the refit. If the refit was skipped, it is f(x′).
	Decision *float64
	// DecisionReference is g(x′), the reference classifier's decision value.
	DecisionReference *float64
	Terms
	// LogAccept is log A. It is infinite if the rule decided without U.
	LogAccept *float64
	// U is the uniform random number that A is compared with.
	U        float64
	Accepted bool
	Reason   Reason

	// Stats describe the chain's fit after the step.
	Stats machine.Stats
	// Tokens counts those that were used to write and to score the candidate.
	Tokens int
	// These are the times that the stages took. The time of a batch is shared equally among its proposals.
	Propose, Embed, Solve, Score time.Duration
}

// timeEach shares the time since a batch began among its members.
func timeEach(began time.Time, members int) time.Duration {
	return time.Since(began) / time.Duration(members)
}
