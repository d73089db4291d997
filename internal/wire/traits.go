package wire

import (
	"fmt"
	"reflect"

	"github.com/langkern/langkern/internal/contract"
)

// Traits are the traits of all six kinds in one struct, as the protocol carries them. Use the method for a
// component's kind, such as [Traits.Kernel]. The struct that it returns explains each field.
type Traits struct {
	Generates   bool // model
	Scores      bool // model, proposer
	Approximate bool // model, proposer
	Batch       int  // model, embedder, judge
	Service     bool // model, embedder, judge

	Fits  bool           // embedder, kernel
	Reads contract.Reads // embedder

	Q          contract.Q // proposer
	OwnPrior   bool       // proposer
	Unlabelled bool       // proposer
	Shows      int        // proposer

	Trusted   bool // judge
	Biased    bool // judge
	MaxLabels int  // judge
	Delegates bool // judge

	Maps       bool // kernel
	Stationary bool // kernel

	Tasks     []contract.TaskType // solver
	Sparse    bool                // solver
	Features  bool                // solver
	Variance  bool                // solver
	Landmarks int                 // solver
}

// Model returns the traits that concern a model.
func (t Traits) Model() contract.ModelTraits {
	return contract.ModelTraits{
		Generates:   t.Generates,
		Scores:      t.Scores,
		Approximate: t.Approximate,
		Batch:       t.Batch,
		Service:     t.Service,
	}
}

// Embedder returns the traits that concern an embedder.
func (t Traits) Embedder() contract.EmbedderTraits {
	return contract.EmbedderTraits{
		Fits:    t.Fits,
		Reads:   t.Reads,
		Batch:   t.Batch,
		Service: t.Service,
	}
}

// Proposer returns the traits that concern a proposer.
func (t Traits) Proposer() contract.ProposerTraits {
	return contract.ProposerTraits{
		Q:           t.Q,
		Scores:      t.Scores,
		Approximate: t.Approximate,
		OwnPrior:    t.OwnPrior,
		Unlabelled:  t.Unlabelled,
		Shows:       t.Shows,
	}
}

// Judge returns the traits that concern a judge.
func (t Traits) Judge() contract.JudgeTraits {
	return contract.JudgeTraits{
		Trusted:   t.Trusted,
		Biased:    t.Biased,
		MaxLabels: t.MaxLabels,
		Delegates: t.Delegates,
		Batch:     t.Batch,
		Service:   t.Service,
	}
}

// Kernel returns the traits that concern a kernel.
func (t Traits) Kernel() contract.KernelTraits {
	return contract.KernelTraits{
		Fits:       t.Fits,
		Maps:       t.Maps,
		Stationary: t.Stationary,
	}
}

// Solver returns the traits that concern a solver.
func (t Traits) Solver() contract.SolverTraits {
	return contract.SolverTraits{
		Tasks:     t.Tasks,
		Sparse:    t.Sparse,
		Features:  t.Features,
		Variance:  t.Variance,
		Landmarks: t.Landmarks,
	}
}

// traitsTypes names, for an error's message, the type that each kind declares its traits with.
var traitsTypes = map[contract.Kind]string{
	contract.KindModel:    "ModelTraits",
	contract.KindEmbedder: "EmbedderTraits",
	contract.KindProposer: "ProposerTraits",
	contract.KindJudge:    "JudgeTraits",
	contract.KindKernel:   "KernelTraits",
	contract.KindSolver:   "SolverTraits",
}

// traitsOf returns the traits that an instance declares or, if it has no method Traits, those that follow from its
// other methods. A method Traits that does not return the traits of the given kind is an error.
func traitsOf(kind contract.Kind, instance any) (Traits, error) {
	traits, declaredKind := declaredTraits(instance)
	if declaredKind == kind {
		return traits, nil
	}
	if instance != nil && reflect.ValueOf(instance).MethodByName("Traits").IsValid() {
		return Traits{}, fmt.Errorf("%T is opened as a component of the kind %s, so its method Traits must return "+
			"plugin.%s", instance, kind, traitsTypes[kind])
	}
	return impliedTraits(instance), nil
}

// declarer is a component that declares traits of the type T.
type declarer[T any] interface{ Traits() T }

// declaredTraits returns what an instance's method Traits returns, and the kind that those traits are for. The kind
// is empty if there is no such method.
func declaredTraits(instance any) (Traits, contract.Kind) {
	switch instance := instance.(type) {
	case declarer[contract.ModelTraits]:
		return fromModelTraits(instance.Traits()), contract.KindModel
	case declarer[contract.EmbedderTraits]:
		return fromEmbedderTraits(instance.Traits()), contract.KindEmbedder
	case declarer[contract.ProposerTraits]:
		return fromProposerTraits(instance.Traits()), contract.KindProposer
	case declarer[contract.JudgeTraits]:
		return fromJudgeTraits(instance.Traits()), contract.KindJudge
	case declarer[contract.KernelTraits]:
		return fromKernelTraits(instance.Traits()), contract.KindKernel
	case declarer[contract.SolverTraits]:
		return fromSolverTraits(instance.Traits()), contract.KindSolver
	}
	return Traits{}, ""
}

// impliedTraits returns the traits that follow from the interfaces that an instance implements.
func impliedTraits(instance any) Traits {
	var t Traits
	_, t.Generates = instance.(contract.Generator)
	_, t.Scores = instance.(contract.Scorer)
	_, t.Fits = instance.(contract.Fitter)
	_, t.Maps = instance.(contract.Mapper)
	_, t.Stationary = instance.(contract.Stationary)
	return t
}

func fromModelTraits(t contract.ModelTraits) Traits {
	return Traits{
		Generates:   t.Generates,
		Scores:      t.Scores,
		Approximate: t.Approximate,
		Batch:       t.Batch,
		Service:     t.Service,
	}
}

func fromEmbedderTraits(t contract.EmbedderTraits) Traits {
	return Traits{
		Fits:    t.Fits,
		Reads:   t.Reads,
		Batch:   t.Batch,
		Service: t.Service,
	}
}

func fromProposerTraits(t contract.ProposerTraits) Traits {
	return Traits{
		Q:           t.Q,
		Scores:      t.Scores,
		Approximate: t.Approximate,
		OwnPrior:    t.OwnPrior,
		Unlabelled:  t.Unlabelled,
		Shows:       t.Shows,
	}
}

func fromJudgeTraits(t contract.JudgeTraits) Traits {
	return Traits{
		Trusted:   t.Trusted,
		Biased:    t.Biased,
		MaxLabels: t.MaxLabels,
		Delegates: t.Delegates,
		Batch:     t.Batch,
		Service:   t.Service,
	}
}

func fromKernelTraits(t contract.KernelTraits) Traits {
	return Traits{
		Fits:       t.Fits,
		Maps:       t.Maps,
		Stationary: t.Stationary,
	}
}

func fromSolverTraits(t contract.SolverTraits) Traits {
	return Traits{
		Tasks:     t.Tasks,
		Sparse:    t.Sparse,
		Features:  t.Features,
		Variance:  t.Variance,
		Landmarks: t.Landmarks,
	}
}
