package runner

import (
	"context"
	"errors"
	"slices"

	"github.com/langkern/langkern/core/internal/chain"
	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/internal/contract"
)

// checker checks that a spec's components can do, together, what the spec asks. Where the components leave a key
// only one useful value, it also fills that in.
type checker struct {
	spec     *spec.Spec
	document *spec.Document
	task     contract.Task
	resolved resolved
	// solversFor lists the installed solvers that serve a type of task.
	solversFor func(context.Context, contract.TaskType) []string
}

func (p *Plan) checker() checker {
	return checker{spec: &p.Spec, document: p.document, task: p.task, resolved: p.resolved, solversFor: p.solversFor}
}

func (p *Plan) solversFor(ctx context.Context, task contract.TaskType) []string {
	// The error for a solver with no name lists all that there are.
	_, err := p.runner.Host.Describe(ctx, contract.KindSolver, "", host.Controls{})
	unknown, ok := errors.AsType[*host.UnknownError](err)
	if !ok {
		return nil
	}
	session := p.newSession()
	defer session.Close(ctx)
	return slices.DeleteFunc(unknown.Choices, func(name string) bool {
		solver, err := session.Open(ctx, contract.KindSolver, spec.Component{Plugin: name}.Choice())
		return err != nil || !solver.AsSolver().Traits().Serves(task)
	})
}

// solver checks that the solver serves the type of task.
func (c checker) solver(ctx context.Context) error {
	task := c.spec.Task.Type
	if task == contract.OneClass && len(c.resolved.kernels) > 1 {
		return c.document.Errorf(spec.GridKey, "a one-class task has no wrong examples to choose a kernel by")
	}
	if c.resolved.solver.Serves(task) {
		return nil
	}
	choices := spec.Choices("", c.solversFor(ctx, task))
	return c.document.Errorf("solver.plugin", "%s does not serve tasks of type %s; %s",
		c.spec.Solver.Plugin, task, choices)
}

// features checks that each embedder reads what the task has. It also chooses how each feature makes one vector of
// a pair, where the spec does not say.
func (c checker) features() error {
	for i := range c.spec.Features {
		feature := &c.spec.Features[i]
		key := spec.FeatureKey(i)
		reads := c.resolved.embedders[i].Reads
		switch {
		case !c.task.Pair && reads == contract.ReadsPairs:
			return c.document.Errorf(key, "reads pairs, and the task is of single texts")
		case !c.task.Pair:
			feature.Pair = ""
		case feature.Pair == "" && reads == contract.ReadsPairs:
			feature.Pair = machine.PairJoint
		case feature.Pair == "":
			feature.Pair = machine.PairDifference
		case feature.Pair == machine.PairJoint && reads == contract.ReadsOne:
			return c.document.Errorf(key, "reads one text at a time, so pair cannot be joint")
		case feature.Pair != machine.PairJoint && reads == contract.ReadsPairs:
			return c.document.Errorf(key, "reads both texts at once, so pair must be joint")
		}
	}
	return nil
}

// adaptChainToProposer sets the chain's keys for which the proposer leaves only one useful value. It does not
// change a key that the user has set.
func (c checker) adaptChainToProposer() {
	options, proposer := &c.spec.Chain, c.resolved.proposer
	if !options.Runs() {
		return
	}

	// Texts that come with no label have none to inherit.
	isClassification := c.spec.Task.Type == contract.Classification
	if proposer.Unlabelled && isClassification && !c.document.SetByUser("chain.label") {
		options.Label = chain.LabelPredicted
	}

	// Without the prior, mh needs q. These proposers cannot compute q, or cannot draw their way back to a seed.
	lacksQ := proposer.OwnPrior || !proposer.Scores || c.task.Prior.Edits()
	priorCancelsQ := options.Accept == chain.AcceptMH && proposer.Q == contract.QPrior
	if lacksQ && priorCancelsQ && !c.document.SetByUser("chain.prior") {
		options.Prior = true
	}
}

// chain checks that the seeds can be written, and that the rule can have the densities and labels that it needs.
func (c checker) chain() error {
	seeds := c.spec.Seeds
	options := c.spec.Chain
	proposer := c.resolved.proposer
	if seeds.PerClass > 0 && !c.resolved.models[seeds.Model].Generates {
		return c.document.Errorf("seeds.model", "%s cannot generate text", seeds.Model)
	}

	needsQ, needsPrior := options.Needs(proposer.Q)
	drawsFromPrior := proposer.Q == contract.QPrior
	scoresSeedPrior := !proposer.OwnPrior && (needsPrior || needsQ && drawsFromPrior)
	if scoresSeedPrior && c.task.Prior.Edits() {
		return c.document.Errorf("seeds.edit", "mh needs p₀ here, which is not known for edited texts; "+
			"use the fresh proposer with chain.prior true, or set chain.accept to alpha")
	}
	if err := options.Check(proposer, c.resolved.models[seeds.ScoredBy()].Scores); err != nil {
		return c.document.Errorf("chain.accept", "%v", err)
	}

	needsLabels := options.Runs() && options.Label != chain.LabelPredicted && c.spec.Task.Type != contract.OneClass
	if needsLabels && proposer.Unlabelled {
		return c.document.Errorf("chain.label", "the proposer's texts have no labels, so this must be predicted")
	}

	chainsUsePrompts := !proposer.OwnPrior && (needsPrior || options.Runs() && drawsFromPrior)
	if seeds.PerClass > 0 || chainsUsePrompts {
		return c.document.CheckPrior(c.task)
	}
	return nil
}

// needsScores reports whether the rule asks any model for a density.
func (r resolved) needsScores(s spec.Spec) bool {
	needsQ, needsPrior := s.Chain.Needs(r.proposer.Q)
	return needsQ || needsPrior
}

// needsSeedScorer reports whether the rule asks the model that scores the seeds for p₀. A proposer that draws from
// p₀ computes it itself.
func (r resolved) needsSeedScorer(s spec.Spec) bool {
	_, needsPrior := s.Chain.Needs(r.proposer.Q)
	return needsPrior && r.proposer.Q != contract.QPrior
}

// approximate reports whether the rule uses a density that is not quite the one that texts are drawn from.
func (r resolved) approximate(s spec.Spec) bool {
	needsQ, needsPrior := s.Chain.Needs(r.proposer.Q)
	if needsQ && r.proposer.Approximate {
		return true
	}
	if !needsPrior || r.proposer.OwnPrior {
		return false
	}
	scorer := s.Seeds.ScoredBy()
	return s.Seeds.Truncated() || r.models[scorer].Approximate || scorer != s.Seeds.Model
}

// adaptChainToJudge chooses chain.pick, if the spec leaves it out. A biased judge is asked at random: near the boundary
// its answers are mostly noise, and its bias can only be measured on typical texts.
func (c checker) adaptChainToJudge() {
	if c.spec.Judge == nil || c.spec.Chain.Pick != "" {
		return
	}
	c.spec.Chain.Pick = chain.PickMargin
	if c.resolved.judge.Biased {
		c.spec.Chain.Pick = chain.PickRandom
	}
}
