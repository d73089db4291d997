package svg

import (
	"time"

	"github.com/langkern/langkern/core/machine"
	"github.com/langkern/langkern/core/plugin"
)

// Reason is why a proposal was accepted or not.
type Reason string

// The reasons. docs/results-format.md explains each.
const (
	// No rule ran.
	ReasonEmpty     Reason = "empty"
	ReasonStopWord  Reason = "stop_word"
	ReasonDuplicate Reason = "duplicate"
	ReasonCutOff    Reason = Reason(plugin.FaultCutOff)
	ReasonDeclined  Reason = Reason(plugin.FaultDeclined)
	ReasonHeldOut   Reason = "held_out"
	ReasonGarbled   Reason = "garbled"
	ReasonDisagreed Reason = "disagreed"
	// The outcome was forced.
	ReasonOutsideMargin Reason = "outside_margin"
	ReasonZeroAlpha     Reason = "zero_alpha"
	ReasonMisclassified Reason = "misclassified"
	ReasonNaN           Reason = "nan"
	ReasonUnconditional Reason = "unconditional"
	ReasonParentDropped Reason = "parent_dropped"
	// u decided.
	ReasonAccepted Reason = "accepted"
	ReasonRejected Reason = "rejected"
)

// Row is the record of one proposal. A nil value is one that was not computed.
type Row struct {
	Chain, Step, Attempt int
	Parent               machine.Example
	Item                 plugin.Item
	// Label is y′, or -1 for a proposal that was screened out before it had one.
	Label int
	// Decision is f′(x′), or f(x′) where the refit was skipped; DecisionReference is g(x′).
	Decision, DecisionReference *float64
	Terms
	LogAccept *float64
	U         float64
	Accepted  bool
	Reason    Reason
	// Stats are those of the chain's fit after the step.
	Stats  machine.Stats
	Tokens int
	// The time of a batch is shared equally among its proposals.
	Propose, Embed, Solve, Score time.Duration
}
