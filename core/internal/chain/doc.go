// Package chain is the method, Support Vector Generation. docs/method.md gives the mathematics, and
// docs/worked-step.md follows one step with real numbers.
//
// The method starts from a few labelled texts, the seeds. Several Markov chains then grow that set. At each step a
// chain gets a new text, labels it, fits the classifier again with it, and keeps it only if it becomes a support
// vector and passes the acceptance rule. The last fit is to everything that the chains kept.
//
// A text has four names on its way. A move asks the proposer for a candidate. A draw is that candidate with its
// embedding. A proposal is a draw that a step is deciding on. An example is a proposal that was accepted, or a seed.
//
// Read step.go first. It has the step, which leaves three choices to small interfaces:
//
//	source.go   where a candidate comes from
//	label.go    who labels it
//	rule.go     whether it is accepted
//
// The other files, in the order in which a run needs them:
//
//	options.go  the spec's keys under chain
//	seeds.go    collecting the seeds; writer.go generates them
//	trainer.go  fitting the seeds, and combining the chains' results; anchors.go adds the labels' own texts
//	teach.go    learning from the user's rows, after the chains; ask.go puts the questions to the judge
//	sampler.go  the loop around the step; chain.go is one chain's state
//	machine.go  what the loop needs of a proposer and a kernel machine
//	proposal.go a proposal on its way through a step
//	screen.go   which texts are unusable
//	ratio.go    the acceptance ratio; density.go computes its q and p₀ terms
//	row.go      the record of each proposal
//
// The rest does not affect the result. prefetch.go draws candidates in batches, state.go and snapshot.go let a run
// be stopped and resumed, and dryrun.go estimates what a run will cost.
//
// The package reaches models, kernels and solvers only through interfaces. It cannot read a file, start a process
// or see the evaluation data.
package chain
