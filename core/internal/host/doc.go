// Package host finds, starts and supervises plugins, and makes every call to them.
//
// A [Host] owns the plugins' processes, which all runs share. Each run has a [Session], in which it opens a
// [Component] for each model, embedder, proposer, judge, kernel and solver. Read session.go and component.go first.
//
// A call passes through these layers. Only the calls to a model, an embedder or a judge have the first three.
//
//	batch.go       takes replies from the cache, and stores new ones under the keys of keys.go
//	usage.go       counts tokens and dollars, and asks the budget
//	limiter.go     limits the concurrency and the rate of calls
//	retry.go       repeats a call that failed for a passing reason
//	supervisor.go  restarts a plugin that has crashed or hung
//
// A plugin can use another component, as a proposer uses a model. Such calls come back to the host
// (callbacks.go), and so pass through the same layers.
package host
