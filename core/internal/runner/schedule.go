package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/langkern/langkern/core/internal/analysis"
	"github.com/langkern/langkern/core/internal/store"
)

const (
	// mostRunsShown is the most runs for which progress shows every stage. Beyond it, progress counts runs.
	mostRunsShown = 50
	// gracePeriod is how long a call may continue after budget.time has run out.
	gracePeriod = time.Minute
)

// Shard is one of Count equal parts of a sweep. Index counts from 1. The zero value is the whole sweep.
type Shard struct {
	Index, Count int
}

// bounds returns the shard's share of n runs. Neighbouring runs stay together, because they share most of their
// replies in the cache.
func (s Shard) bounds(n int) (from, to int) {
	if s.Count == 0 {
		return 0, n
	}
	return (s.Index - 1) * n / s.Count, s.Index * n / s.Count
}

// Options say how a sweep is run. None of them changes a result.
type Options struct {
	// Target is the result folder, with what may be replaced there.
	store.Target
	Shard Shard
	// Jobs is how many runs go side by side.
	Jobs int
	// FailFast stops all runs when one fails.
	FailFast bool
	// CheckpointEvery is the least time between a run's checkpoints. With 0, one is written after every step.
	CheckpointEvery time.Duration
}

// errFailFast is the reason for a halt under [Options.FailFast].
var errFailFast = errors.New("another run failed")

// fatalError is a reason for a halt that ends the command with no summary.
type fatalError struct{ error }

func (e fatalError) Unwrap() error { return e.error }

// Run carries out the runs that the folder does not yet hold, and then writes the summary and the report.
//
// A run that fails is not an error here, since its status says so. If a budget runs out, Run returns both a summary
// and a [*BudgetError].
func (s *Sweep) Run(ctx context.Context, o Options) (*store.Summary, error) {
	if err := o.Folder.CheckLocal(); err != nil {
		return nil, err
	}
	summary, target, err := s.CheckWritable(o.Target)
	if err != nil {
		return nil, err
	}
	release, err := o.Folder.Claim()
	if err != nil {
		return nil, err
	}
	defer release()
	// If workers had a sweep for this folder, it was admitted with --force, and is now this command's.
	if err := o.Folder.Remove(store.SubmittedFile); err != nil {
		return nil, err
	}
	ledger, err := store.OpenLedger(o.Folder)
	if err != nil {
		return nil, &store.FolderError{Err: err}
	}
	defer func() { _ = ledger.Close() }()

	from, to := o.Shard.bounds(len(s.Jobs))
	summary.Runs = summary.Runs[from:to]
	if o.Shard.Count > 1 {
		summary.Shard = fmt.Sprintf("%d/%d", o.Shard.Index, o.Shard.Count)
	}
	accounts := &Accounts{Ledger: ledger, Budget: s.experiment.Budget, shards: o.Shard.Count}
	scheduler := &scheduler{sweep: s, options: o, accounts: accounts, runs: summary.Runs, jobs: s.Jobs[from:to]}
	scheduler.doAll(ctx)

	reason := accounts.Halted()
	if fatal, ok := errors.AsType[fatalError](reason); ok {
		return nil, fatal.error
	}
	if err := analysis.Complete(o.Folder, &summary); err != nil {
		return nil, err
	}
	if err := target.Publish(&summary); err != nil {
		return nil, err
	}
	return &summary, budgetErrorIfStopped(reason, summary.Runs)
}

// budgetErrorIfStopped returns the reason for a halt if it is a budget, and if it left some run undone.
func budgetErrorIfStopped(reason error, runs []store.Run) error {
	_, isBudget := errors.AsType[*BudgetError](reason)
	anyStopped := slices.ContainsFunc(runs, func(r store.Run) bool { return r.Status == store.Stopped })
	if isBudget && anyStopped {
		return reason
	}
	return nil
}

// scheduler does a sweep's runs, several at a time.
type scheduler struct {
	sweep    *Sweep
	options  Options
	accounts *Accounts
	// runs are filled in as they end. Until then, a run's status is Stopped.
	runs []store.Run
	// jobs says which variant and repeat each run is.
	jobs []Job

	// taken counts the runs that some loop has taken.
	taken atomic.Int64

	mu sync.Mutex
	// ended counts the runs that are done, or have failed.
	ended int
}

func (s *scheduler) doAll(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if limit := s.accounts.Budget.Duration(); limit > 0 {
		haltTimer := time.AfterFunc(limit, func() {
			s.accounts.Halt(&BudgetError{Key: "time", Message: "this command has run for " + limit.String()})
		})
		defer haltTimer.Stop()
		cancelTimer := time.AfterFunc(limit+gracePeriod, cancel)
		defer cancelTimer.Stop()
	}

	s.addEnded(0)
	var loops sync.WaitGroup
	for range s.parallelism() {
		loop := &runLoop{scheduler: s}
		loops.Go(func() { loop.work(ctx) })
	}
	loops.Wait()
}

func (s *scheduler) parallelism() int {
	return max(1, min(s.options.Jobs, len(s.runs)))
}

// showsStages reports whether progress shows each run's stages. Otherwise it counts the runs.
func (s *scheduler) showsStages() bool {
	return len(s.runs) <= mostRunsShown && s.parallelism() == 1
}

func (s *scheduler) addEnded(runs int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended += runs
	if !s.showsStages() {
		s.sweep.runner.Progress(Progress{Stage: "runs", Done: int64(s.ended), Total: int64(len(s.runs))})
	}
}

// stageProgress returns the function that shows the stages of run i.
func (s *scheduler) stageProgress(i int) func(stage string, done, total int) {
	title := ""
	if len(s.runs) > 1 {
		title = fmt.Sprintf("run %d of %d: ", i+1, len(s.runs))
	}
	return func(stage string, done, total int) {
		if s.showsStages() {
			s.sweep.runner.Progress(Progress{Stage: title + stage, Done: int64(done), Total: int64(total)})
		}
	}
}

// setStatus records how a run ended. An error that every other run would meet too halts the sweep.
func (s *scheduler) setStatus(ctx context.Context, entry *store.Run, err error) {
	_, hasNewerFormat := errors.AsType[*store.NewerError](err)
	_, failedToLoad := errors.AsType[loadError](err)
	switch {
	case err == nil:
		entry.Status = store.Done
	case ctx.Err() != nil || s.accounts.Stopped(err):
		entry.Status = store.Stopped
	case hasNewerFormat:
		s.accounts.Halt(fatalError{&store.FolderError{Err: err}})
	case failedToLoad && len(s.sweep.Summary.Variants) == 1:
		s.accounts.Halt(fatalError{err}) // A misspelt model, say, would fail each repeat in turn.
	default:
		entry.Status = store.Failed
		entry.Error = err.Error()
	}
}

// runLoop does runs one after another. A scheduler has one for each job.
type runLoop struct {
	*scheduler
	// plan is that of the variant that the loop ran last. The variant's other repeats use it too.
	plan    *Plan
	variant int
}

// work takes runs until there are none left.
func (l *runLoop) work(ctx context.Context) {
	for {
		i := int(l.taken.Add(1)) - 1
		if i >= len(l.runs) {
			return
		}
		l.do(ctx, i)
		status := l.runs[i].Status
		if status == store.Failed && l.options.FailFast {
			l.accounts.Halt(errFailFast)
		}
		if status != store.Stopped {
			l.addEnded(1)
		}
	}
}

// do does run i. After a halt it starts no new run, but it still looks for one that was finished earlier.
func (l *runLoop) do(ctx context.Context, i int) {
	entry := &l.runs[i]
	attempt := Attempt{
		Entry:           *entry,
		Repeat:          l.jobs[i].Repeat,
		Folder:          l.options.Folder.In(entry.Dir),
		Accounts:        l.accounts,
		CheckpointEvery: l.options.CheckpointEvery,
		Progress:        l.stageProgress(i),
	}
	var err error
	attempt.Earlier, err = store.ReadFinished(attempt.Folder)
	if err != nil {
		l.accounts.Halt(fatalError{&store.FolderError{Err: err}})
		return
	}
	if attempt.Earlier != nil {
		// If the user interrupts before the earlier result's revisions have been checked, that result is kept.
		entry.FillFrom(attempt.Earlier.Run)
	} else if l.accounts.Halted() != nil {
		return
	}
	if ctx.Err() != nil {
		return
	}

	plan, err := l.planOf(ctx, l.jobs[i].Variant)
	if err != nil {
		l.setStatus(ctx, entry, err)
		return
	}
	outcome, err := plan.Do(ctx, attempt)
	if _, failedToLoad := errors.AsType[loadError](err); failedToLoad && ctx.Err() != nil {
		return
	}
	*entry = outcome
	l.setStatus(ctx, entry, err)
}

func (l *runLoop) planOf(ctx context.Context, variant int) (*Plan, error) {
	if l.plan != nil && l.variant == variant {
		return l.plan, nil
	}
	plan, err := l.sweep.Plan(ctx, variant)
	if err != nil {
		return nil, err
	}
	l.plan = plan
	l.variant = variant
	return plan, nil
}
