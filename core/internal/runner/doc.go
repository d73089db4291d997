// Package runner checks an experiment, and carries out its runs.
//
// An experiment has one or more variants, and each variant is run with one or more random seeds. The work goes
// through three stages.
//
// First, each variant becomes a [Plan], which needs no model and costs nothing:
//
//	plan.go        the stages of planning; read this first
//	resolve.go     opening the components, to fill in their defaults and learn their traits
//	check.go       whether those components can do, together, what the spec asks
//	memory.go      whether the run will fit in memory
//	data.go        reading the data; pools.go reads the proposers' files
//	evaltexts.go   keeping the evaluation texts out of training
//	identity.go    the run's ID; identity_v1.go finds runs that are stored under IDs of version 1
//	inputs.go      reading each file once; files.go swaps files for their copies
//
// Second, a [Sweep] lists the runs of all variants, and does those that its folder lacks:
//
//	sweep.go       the list; variants.go names and pairs its variants, and thresholds.go makes their checks
//	schedule.go    doing the runs side by side
//	budget.go      stopping when a budget runs out; prices.go makes sure that dollars can be counted
//	estimate.go    the dry run
//
// Third, each run is an [Attempt]:
//
//	attempt.go     keeping an earlier result, or else doing the run
//	components.go  loading the components that the run needs
//	training.go    the run from its seeds to its classifier; the method itself is in package chain
//	seeds.go       collecting the seeds
//	checkpoint.go  saving and resuming an unfinished run
//	evaluate.go    scoring the classifier
//	save.go        writing the classifier; provenance.go writes what it was made with
//	journal.go     the run's counts, notes and log
//
// fit.go stands apart. It fits a kernel and a solver to plain vectors, for the command fit.
package runner
