package wire

import (
	"testing"

	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

// declaring is a component that declares any traits.
type declaring[T any] struct{ traits T }

func (d declaring[T]) Traits() T { return d.traits }

// checkTraitsArrive opens a component that declares traits of the type T, with every field set.
func checkTraitsArrive[T any](t *testing.T, kind contract.Kind) {
	sent := filled[T]()
	remote := open(t, connect(t, declaring[T]{traits: sent}), kind)
	expect(t, string(kind), remote.AsKind(kind).(declarer[T]).Traits(), sent)
}

func TestEveryTraitOfEveryKindArrives(t *testing.T) {
	checkTraitsArrive[contract.ModelTraits](t, contract.KindModel)
	checkTraitsArrive[contract.EmbedderTraits](t, contract.KindEmbedder)
	checkTraitsArrive[contract.ProposerTraits](t, contract.KindProposer)
	checkTraitsArrive[contract.JudgeTraits](t, contract.KindJudge)
	checkTraitsArrive[contract.KernelTraits](t, contract.KindKernel)
	checkTraitsArrive[contract.SolverTraits](t, contract.KindSolver)
}

func TestTraitsOfAnyOtherTypeAreRefused(t *testing.T) {
	for _, instance := range []any{
		declaring[contract.KernelTraits]{},
		declaring[*contract.EmbedderTraits]{},
		declaring[Traits]{},
	} {
		_, err := connect(t, instance).Open(t.Context(), OpenRequest{Kind: contract.KindEmbedder})
		check.Fails(t, err, "must return plugin.EmbedderTraits")
	}
}

func TestARequestForAnEntryOfModelsNeedNotStateItsKind(t *testing.T) {
	instance := declaring[contract.ModelTraits]{traits: contract.ModelTraits{Batch: 3}}
	remote := check.Must(connect(t, instance).Open(t.Context(), OpenRequest{Model: "writer"}))(t)
	expect(t, "the traits", remote.Traits(), Traits{Batch: 3})
}

// declaringKernel has every method of a kernel, and declares that none of the optional ones works.
type declaringKernel struct{ canned }

func (declaringKernel) Traits() contract.KernelTraits { return contract.KernelTraits{} }

func TestTraitsFollowFromTheMethodsOnlyIfNoneAreDeclared(t *testing.T) {
	implied := open(t, connect(t, canned{}), contract.KindKernel).Traits().Kernel()
	expect(t, "the implied traits", implied, contract.KernelTraits{Maps: true, Stationary: true})
	declared := open(t, connect(t, declaringKernel{}), contract.KindKernel).Traits().Kernel()
	expect(t, "the declared traits", declared, contract.KernelTraits{})
}
