package contract

import "slices"

// ModelTraits say what an open model can do.
type ModelTraits struct {
	// Generates says that the model is a [Generator].
	Generates bool
	// Scores says that the model is a [Scorer].
	Scores bool
	// Approximate says that its scores are not quite the probabilities that its texts are drawn with.
	Approximate bool
	// Batch, if it is not 0, is the most requests that the model takes in one call.
	Batch int
	// Service says that calls go to a server. Several may then be under way, and a late one may be made again.
	Service bool
}

// EmbedderTraits say what an open embedder can do.
type EmbedderTraits struct {
	// Fits says that the embedder is a [Fitter].
	Fits bool
	// Reads says whether it takes single texts, pairs or both.
	Reads Reads
	// Batch, if it is not 0, is the most items that the embedder takes in one call.
	Batch int
	// Service says that calls go to a server. Several may then be under way, and a late one may be made again.
	Service bool
}

// ProposerTraits say what an open proposer can do, and what it needs.
type ProposerTraits struct {
	// Q says what is known about the density that candidates are drawn from.
	Q Q
	// Scores says that [Proposer.Density] works.
	Scores bool
	// Approximate says that the density is not quite the one that candidates are drawn from.
	Approximate bool
	// OwnPrior says that a [QPrior] proposer has a prior of its own, and needs no seed prompts.
	OwnPrior bool
	// Unlabelled says that the proposer takes no notice of a move's label.
	Unlabelled bool
	// Shows is how many support vectors of each label the proposer wants in [Move.Support].
	Shows int
}

// JudgeTraits say what an open judge's answers are worth, and what it may be asked.
type JudgeTraits struct {
	// Trusted says that its answers count as true labels, as a person's do.
	Trusted bool
	// Biased says that its log-probabilities lean toward some labels, whatever the text. The core estimates the lean
	// and removes it.
	Biased bool
	// MaxLabels, if it is not 0, is the most labels that one question may list.
	MaxLabels int
	// Delegates says that its answers come from components that it opened through the core. The core caches and counts
	// the calls to those, and so does not do that again for the judge.
	Delegates bool
	// Batch, if it is not 0, is the most questions that the judge takes in one call.
	Batch int
	// Service says that the judge itself sends its calls to a server. Several may then be under way, and a late one
	// may be made again.
	Service bool
}

// KernelTraits say what an open kernel can do.
type KernelTraits struct {
	// Fits says that the kernel is a [Fitter].
	Fits bool
	// Maps says that the kernel is a [Mapper].
	Maps bool
	// Stationary says that the kernel is [Stationary].
	Stationary bool
}

// SolverTraits say what an open solver can do.
type SolverTraits struct {
	// Tasks are the types of task that the solver serves. None means classification.
	Tasks []TaskType
	// Sparse says that the solver gives no weight to a point whose margin is 1 or more.
	Sparse bool
	// Features says that the solver is a [FeatureSolver].
	Features bool
	// Variance says that the solver is a [VarianceSolver].
	Variance bool
	// Landmarks, if it is not 0, is how many landmarks a [FeatureSolver] wants in place of a Gram matrix.
	Landmarks int
}

// Serves reports whether a solver with these traits takes a type of task.
func (t SolverTraits) Serves(task TaskType) bool {
	return slices.Contains(t.Tasks, task) || (len(t.Tasks) == 0 && task == Classification)
}
