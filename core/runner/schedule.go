package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/langkern/langkern/core/report"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/internal/outfile"
)

const (
	// fewRuns is the most whose stages are each shown.
	fewRuns = 50
	// overtime is how long a call may go on after budget.time has run out.
	overtime = time.Minute
)

// Shard is one of Count equal parts of a sweep, numbered from 1. The zero value is all of it.
type Shard struct{ Index, Count int }

// bounds returns its share of n runs. Neighbours stay together, since they share most replies.
func (s Shard) bounds(n int) (from, to int) {
	if s.Count == 0 {
		return 0, n
	}
	return (s.Index - 1) * n / s.Count, s.Index * n / s.Count
}

// Options say how a sweep is run. None changes a result.
type Options struct {
	Folder result.Folder
	// Force allows replacing other work in the folder, and files that the user has edited.
	Force bool
	Shard Shard
	// Jobs is how many runs go side by side.
	Jobs int
	// FailFast stops all runs when one fails.
	FailFast bool
	// CheckpointEvery is the least time between a run's checkpoints; with 0 it writes one after every step.
	CheckpointEvery time.Duration
}

var errFailFast = errors.New("another run failed")

// fatalError ends the command, with no summary.
type fatalError struct{ error }

func (e fatalError) Unwrap() error { return e.error }

// schedule is a sweep in progress.
type schedule struct {
	*Sweep
	Options
	accounts *Accounts
	runs     []result.Run
	jobs     []Job

	next     atomic.Int64
	counting sync.Mutex
	ended    int
}

// Run carries out the runs that the folder does not yet hold, and writes the summary and the report.
// A run that fails is no error here: its status says so. With a [*BudgetError] there is a summary too.
func (s *Sweep) Run(ctx context.Context, o Options) (*result.Summary, error) {
	if err := o.Folder.CheckLocal(); err != nil {
		return nil, err
	}
	summary, target, err := s.Admit(report.Target{Folder: o.Folder, Force: o.Force})
	if err != nil {
		return nil, err
	}
	release, err := o.Folder.Claim()
	if err != nil {
		return nil, err
	}
	defer release()
	if err := o.Folder.Remove(result.SubmittedFile); err != nil { // only --force gets here with one
		return nil, err
	}
	ledger, err := result.OpenLedger(o.Folder)
	if err != nil {
		return nil, &result.FolderError{Err: err}
	}
	defer func() { _ = ledger.Close() }()

	from, to := o.Shard.bounds(len(s.Jobs))
	sc := &schedule{
		Sweep: s, Options: o, runs: summary.Runs[from:to], jobs: s.Jobs[from:to],
		accounts: &Accounts{Ledger: ledger, Budget: s.experiment.Budget, shards: o.Shard.Count},
	}
	sc.all(ctx)
	reason := sc.accounts.Halted()
	if fatal, ok := errors.AsType[fatalError](reason); ok {
		return nil, fatal.error
	}
	summary.Runs = sc.runs
	if o.Shard.Count > 1 {
		summary.Shard = fmt.Sprintf("%d/%d", o.Shard.Index, o.Shard.Count)
	}
	if err := target.Publish(&summary); err != nil {
		return nil, err
	}
	if !errors.As(reason, new(*BudgetError)) || !slices.ContainsFunc(sc.runs, func(r result.Run) bool { return r.Status == result.Stopped }) {
		reason = nil
	}
	return &summary, reason
}

// Admit checks that the sweep may write to a target. It returns the summary before any run, and the
// target with the sweep's inputs.
func (s *Sweep) Admit(target report.Target) (result.Summary, report.Target, error) {
	target.Inputs = outfile.Stat(slices.Concat(s.experiment.Files(), slices.Collect(maps.Keys(s.files)))...)
	if err := errors.Join(s.checkEarlier(target.Folder), s.checkLedger(target.Folder)); err != nil {
		return result.Summary{}, target, err
	}
	summary, err := s.SummaryIn(target.Folder)
	if err == nil {
		err = target.Admit(&summary)
	}
	return summary, target, err
}

func (s *schedule) all(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if limit := s.experiment.Budget.Duration(); limit > 0 {
		defer time.AfterFunc(limit, func() { s.accounts.Halt(&BudgetError{"time", "this command has run for " + limit.String()}) }).Stop()
		defer time.AfterFunc(limit+overtime, cancel).Stop()
	}
	s.count(0)
	var workers sync.WaitGroup
	for range max(1, min(s.Options.Jobs, len(s.runs))) {
		workers.Go(func() {
			w := worker{schedule: s}
			for i := int(s.next.Add(1)) - 1; i < len(s.runs); i = int(s.next.Add(1)) - 1 {
				if w.do(ctx, i); s.runs[i].Status == result.Failed && s.FailFast {
					s.accounts.Halt(errFailFast)
				}
				if s.runs[i].Status != result.Stopped {
					s.count(1)
				}
			}
		})
	}
	workers.Wait()
}

// detailed reports whether progress is that of each run's stages, or else a count of runs.
func (s *schedule) detailed() bool {
	return len(s.runs) <= fewRuns && min(s.Options.Jobs, len(s.runs)) <= 1
}

func (s *schedule) count(more int) {
	s.counting.Lock()
	defer s.counting.Unlock()
	if s.ended += more; !s.detailed() {
		s.runner.Progress(Progress{Stage: "runs", Done: int64(s.ended), Total: int64(len(s.runs))})
	}
}

// worker does runs one after another. Those of one variant share a plan.
type worker struct {
	*schedule
	plan    *Plan
	variant int
}

func (w *worker) do(ctx context.Context, i int) {
	entry, blank, j := &w.runs[i], w.runs[i], w.jobs[i]
	folder := w.Folder.In(entry.Dir)
	earlier, err := result.Whole(folder)
	switch {
	case err != nil:
		w.accounts.Halt(fatalError{&result.FolderError{Err: err}})
		return
	case earlier != nil:
		entry.Adopt(earlier.Run)
	case w.accounts.Halted() != nil:
		return
	}
	if ctx.Err() != nil {
		return
	}
	if w.plan == nil || w.variant != j.Variant {
		w.variant = j.Variant
		if w.plan, err = w.Plan(ctx, j.Variant); err != nil {
			w.plan = nil
			w.settle(ctx, entry, err)
			return
		}
	}
	done, err := w.plan.Do(ctx, Attempt{
		Entry: blank, Repeat: j.Repeat, Folder: folder, Earlier: earlier, Accounts: w.accounts, CheckpointEvery: w.CheckpointEvery, Progress: w.stages(i),
	})
	if _, unloaded := errors.AsType[loadError](err); unloaded && ctx.Err() != nil {
		return // any earlier result stands, though its revisions could not be checked
	}
	*entry = done
	w.settle(ctx, entry, err)
}

// settle sets a run's status from how it ended.
func (s *schedule) settle(ctx context.Context, entry *result.Run, err error) {
	_, newer := errors.AsType[*result.NewerError](err)
	_, unloaded := errors.AsType[loadError](err)
	switch {
	case err == nil:
		entry.Status = result.Done
	case ctx.Err() != nil || s.accounts.Stopped(err):
		entry.Status = result.Stopped
	case newer:
		s.accounts.Halt(fatalError{&result.FolderError{Err: err}})
	case unloaded && len(s.Summary.Variants) == 1:
		s.accounts.Halt(fatalError{err}) // a wrong model name would only fail every repeat in turn
	default:
		entry.Status, entry.Error = result.Failed, err.Error()
	}
}

// stages returns what shows run i's progress.
func (s *schedule) stages(i int) func(stage string, done, total int) {
	title := ""
	if len(s.runs) > 1 {
		title = fmt.Sprintf("run %d of %d: ", i+1, len(s.runs))
	}
	return func(stage string, done, total int) {
		if s.detailed() {
			s.runner.Progress(Progress{Stage: title + stage, Done: int64(done), Total: int64(total)})
		}
	}
}
