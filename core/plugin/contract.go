package plugin

import "github.com/langkern/langkern/internal/contract"

// This package declares its interfaces in full, so that go doc shows their methods. The server calls a component
// through the interfaces of package contract. Each line below converts in both directions, so it compiles only while
// the two interfaces have the same methods.
var (
	_ Loader         = contract.Loader(Loader(nil))
	_ Fitter         = contract.Fitter(Fitter(nil))
	_ Generator      = contract.Generator(Generator(nil))
	_ Scorer         = contract.Scorer(Scorer(nil))
	_ Embedder       = contract.Embedder(Embedder(nil))
	_ Judge          = contract.Judge(Judge(nil))
	_ Kernel         = contract.Kernel(Kernel(nil))
	_ Mapper         = contract.Mapper(Mapper(nil))
	_ Stationary     = contract.Stationary(Stationary(nil))
	_ Proposer       = proposerWithTraits(Proposer(nil))
	_ Solver         = solverWithTraits(Solver(nil))
	_ FeatureSolver  = featureSolverWithTraits(FeatureSolver(nil))
	_ VarianceSolver = varianceSolverWithTraits(VarianceSolver(nil))
)

// Proposers and solvers must also declare their traits, which the interfaces of package contract leave out.
type (
	proposerWithTraits interface {
		contract.Proposer
		Traits() contract.ProposerTraits
	}
	solverWithTraits interface {
		contract.Solver
		Traits() contract.SolverTraits
	}
	featureSolverWithTraits interface {
		solverWithTraits
		contract.FeatureSolver
	}
	varianceSolverWithTraits interface {
		solverWithTraits
		contract.VarianceSolver
	}
)
