package runner

// This file checks that a spec's components can do, together, what it asks.

import (
	"context"
	"errors"
	"slices"

	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/machine"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/spec"
	"github.com/langkern/langkern/core/svg"
)

func (p *Plan) checkSolver(ctx context.Context, solver plugin.Traits) error {
	task := p.Spec.Task.Type
	if task == plugin.OneClass && len(p.kernels) > 1 {
		return p.document.Errorf(spec.GridKey, "a one-class task has no wrong examples to choose a kernel by")
	}
	if solver.Serves(task) {
		return nil
	}
	session := p.session()
	defer session.Close(ctx)
	var able []string
	_, err := p.runner.Host.Describe(ctx, plugin.KindSolver, "", host.Controls{})
	if all, ok := errors.AsType[*host.UnknownError](err); ok {
		able = slices.DeleteFunc(all.Choices, func(name string) bool {
			other, err := session.Open(ctx, plugin.KindSolver, spec.Component{Plugin: name}.Choice())
			return err != nil || !other.Traits().Serves(task)
		})
	}
	return p.document.Errorf("solver.plugin", "%s does not serve tasks of type %s; %s", p.Spec.Solver.Plugin, task, spec.Choices("", able))
}

// checkFeatures also chooses each feature's form of pairs, where the spec does not.
func (p *Plan) checkFeatures(traits map[string]plugin.Traits) error {
	for i := range p.Spec.Features {
		f, key := &p.Spec.Features[i], spec.FeatureKey(i)
		reads := traits[key].Reads
		switch {
		case !p.task.Pair && reads == plugin.ReadsPairs:
			return p.document.Errorf(key, "reads pairs, and the task is of single texts")
		case !p.task.Pair:
			f.Pair = ""
		case f.Pair == "" && reads == plugin.ReadsPairs:
			f.Pair = machine.PairJoint
		case f.Pair == "":
			f.Pair = machine.PairDifference
		case f.Pair == machine.PairJoint && reads == plugin.ReadsOne:
			return p.document.Errorf(key, "reads one text at a time, so pair cannot be joint")
		case f.Pair != machine.PairJoint && reads == plugin.ReadsPairs:
			return p.document.Errorf(key, "reads both texts at once, so pair must be joint")
		}
	}
	return nil
}

// suitChain sets the chain's keys that a proposer leaves only one useful value for, unless the user has set them.
func (p *Plan) suitChain(proposer plugin.Traits) {
	chain := &p.Spec.Chain
	if !chain.Runs() {
		return
	}
	if proposer.Unlabelled && p.Spec.Task.Type == plugin.Classification && !p.document.SetByUser("chain.label") {
		chain.Label = svg.LabelPredicted
	}
	// Without the prior, mh needs q. Such a proposer has none, or has no way back to a seed.
	needsPrior := proposer.OwnPrior || !proposer.Scores || p.task.Prior.Edits()
	if chain.Accept == svg.AcceptMH && proposer.Q == plugin.QPrior && needsPrior &&
		!p.document.SetByUser("chain.prior") {
		chain.Prior = true
	}
}

func (p *Plan) checkChain(traits map[string]plugin.Traits) error {
	s, proposer := p.Spec, traits["proposer"]
	writer, scorer := traits["models."+s.Seeds.Model], traits["models."+s.Seeds.ScoredBy()]
	if s.Seeds.PerClass > 0 && !writer.Generates {
		return p.document.Errorf("seeds.model", "%s cannot generate text", s.Seeds.Model)
	}
	density, prior := s.Chain.Needs(proposer.Q)
	if p.task.Prior.Edits() && !proposer.OwnPrior && (prior || (density && proposer.Q == plugin.QPrior)) {
		return p.document.Errorf("seeds.edit", "mh needs p₀ here, which is not known for edited texts; use the fresh proposer with chain.prior true, or set chain.accept to alpha")
	}
	if err := s.Chain.Check(proposer, scorer.Scores); err != nil {
		return p.document.Errorf("chain.accept", "%v", err)
	}
	priorApproximate := s.Seeds.Truncated() || scorer.Approximate || s.Seeds.ScoredBy() != s.Seeds.Model
	p.scores, p.approximate = density || prior, (density && proposer.Approximate) || (prior && !proposer.OwnPrior && priorApproximate)
	if s.Chain.Runs() && proposer.Unlabelled && s.Chain.Label != svg.LabelPredicted && s.Task.Type != plugin.OneClass {
		return p.document.Errorf("chain.label", "the proposer's texts have no labels, so this must be predicted")
	}
	if s.Seeds.PerClass > 0 || (!proposer.OwnPrior && (prior || (s.Chain.Runs() && proposer.Q == plugin.QPrior))) {
		return p.document.CheckPrior(p.task)
	}
	return nil
}
