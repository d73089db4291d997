package wire

import "github.com/langkern/langkern/internal/contract"

// The types in this file are views of a [Remote] as one kind of component. Each returns the traits of that kind.

// RemoteModel is a [Remote] that was opened as a model.
type RemoteModel struct{ *Remote }

// Traits says what the model can do.
func (r RemoteModel) Traits() contract.ModelTraits { return r.traits.Model() }

// RemoteEmbedder is a [Remote] that was opened as an embedder.
type RemoteEmbedder struct{ *Remote }

// Traits says what the embedder can do.
func (r RemoteEmbedder) Traits() contract.EmbedderTraits { return r.traits.Embedder() }

// RemoteProposer is a [Remote] that was opened as a proposer.
type RemoteProposer struct{ *Remote }

// Traits says what the proposer can do.
func (r RemoteProposer) Traits() contract.ProposerTraits { return r.traits.Proposer() }

// RemoteJudge is a [Remote] that was opened as a judge.
type RemoteJudge struct{ *Remote }

// Traits says what the judge's answers are worth, and what it may be asked.
func (r RemoteJudge) Traits() contract.JudgeTraits { return r.traits.Judge() }

// RemoteKernel is a [Remote] that was opened as a kernel.
type RemoteKernel struct{ *Remote }

// Traits says what the kernel can do.
func (r RemoteKernel) Traits() contract.KernelTraits { return r.traits.Kernel() }

// RemoteSolver is a [Remote] that was opened as a solver.
type RemoteSolver struct{ *Remote }

// Traits says what the solver can do.
func (r RemoteSolver) Traits() contract.SolverTraits { return r.traits.Solver() }

// AsKind returns the view for a kind, such as a [RemoteKernel]. It returns nil if the kind is unknown.
func (r *Remote) AsKind(kind contract.Kind) any {
	switch kind {
	case contract.KindModel:
		return RemoteModel{r}
	case contract.KindEmbedder:
		return RemoteEmbedder{r}
	case contract.KindProposer:
		return RemoteProposer{r}
	case contract.KindJudge:
		return RemoteJudge{r}
	case contract.KindKernel:
		return RemoteKernel{r}
	case contract.KindSolver:
		return RemoteSolver{r}
	}
	return nil
}
