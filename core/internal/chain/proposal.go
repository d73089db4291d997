package chain

import (
	"math"

	"github.com/langkern/langkern/core/internal/machine"
)

// proposal is a candidate on its way through a step. Each stage fills in more of its row.
type proposal struct {
	Row
	chain *chain
	draw  *draw
	// parentIndex is the place of xₜ among the chain's examples.
	parentIndex int

	// reference is the reference classifier g, and referencePrediction is g(x′).
	reference           Fit
	referencePrediction machine.Prediction
	// refitPrediction is f′(x′), where f′ is the fit that includes the proposal.
	refitPrediction machine.Prediction
}

func newProposal(c *chain, step, attempt, parentIndex int, d *draw) *proposal {
	row := Row{
		Chain:   c.index,
		Step:    step,
		Attempt: attempt,
		Parent:  c.examples[parentIndex],
		Item:    d.Item,
		Label:   noLabel,
		Tokens:  d.Tokens,
		Propose: d.proposeTime,
		Embed:   d.embedTime,
	}
	return &proposal{Row: row, chain: c, draw: d, parentIndex: parentIndex}
}

// example returns the labelled proposal as it would join its chain.
func (p *proposal) example() machine.Example {
	e := machine.Example{Point: p.draw.point, Label: p.Label, Source: SourceProposal, Steps: p.Step + 1}
	if p.draw.Edit {
		e.Origin = p.Parent.Root()
		e.Edits = p.Parent.Edits + 1
	}
	return e
}

// decided reports whether some stage has settled the proposal.
func (p *proposal) decided() bool {
	return p.Reason != ""
}

// accept accepts the proposal whatever its random number is.
func (p *proposal) accept(reason Reason) {
	p.Accepted = true
	p.Reason = reason
	p.LogAccept = new(math.Inf(1))
}

// reject rejects the proposal whatever its random number is.
func (p *proposal) reject(reason Reason) {
	p.Reason = reason
	p.LogAccept = new(math.Inf(-1))
}

// undecided returns the proposals that no stage has settled yet. A chain has at most one.
func undecided(proposals []*proposal) []*proposal {
	var open []*proposal
	for _, p := range proposals {
		if !p.decided() {
			open = append(open, p)
		}
	}
	return open
}
