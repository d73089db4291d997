package runner

import (
	"context"
	"errors"
	"path"
	"time"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/core/internal/store"
)

// Attempt is one try at a run. It resumes from any checkpoint in its folder.
type Attempt struct {
	// Entry is the run's line in the summary, before the run has begun.
	Entry  store.Run
	Repeat int
	// Folder is the run's own, within the result folder.
	Folder store.Folder
	// Earlier, if set, is a result to keep. It is not kept if it was made with other weights or outside plugins.
	Earlier  *store.Finished
	Accounts *Accounts
	// CheckpointEvery is the least time between two checkpoints. With 0, one is written after every step.
	CheckpointEvery time.Duration
	// Checkpointed, if set, is called after each checkpoint.
	Checkpointed func() error
	Progress     func(stage string, done, total int)
}

// loadError says that a run's components could not be made ready.
type loadError struct{ error }

func (e loadError) Unwrap() error { return e.error }

// Do carries out an attempt, here or on a worker. It returns the run's line in the summary, even with an error.
func (p *Plan) Do(ctx context.Context, a Attempt) (store.Run, error) {
	j := newJournal(a.Entry, a.Progress)
	defer j.logFile.close()
	m := meter{Accounts: a.Accounts, run: path.Base(a.Entry.Dir)}

	setting := p.sessionConfig(a.Entry.Seed)
	setting.Log = j.log
	setting.Meter = m
	session := p.runner.Host.Session(setting)
	defer session.Close(ctx)
	used, err := loadComponents(ctx, p, session)
	if err != nil {
		return j.entry, loadError{err}
	}

	identity := newLoadedIdentity(a.Entry.ID, p.RunIDV1(a.Repeat), used)
	r := &run{Attempt: a, used: used, identity: identity, journal: j, meter: m}
	err = r.keepOrDo(ctx)
	return j.entry, err
}

// run is an attempt whose components are loaded. It decides what happens to the run's folder, and leaves the work
// itself to a [training].
type run struct {
	Attempt
	used     *components
	identity loadedIdentity
	journal  *journal
	meter    meter
}

// redoDir is the directory, within a finished run's own, in which that run is done again. The earlier result stays
// usable until the new one is complete.
const redoDir = "redo"

func (r *run) keepOrDo(ctx context.Context) error {
	if r.Earlier != nil && r.identity.matches(r.Earlier.ID, r.Earlier.Revisions) {
		return r.keepEarlier()
	}
	if err := r.meter.Halted(); err != nil {
		return err
	}
	if err := r.used.verify(ctx); err != nil {
		return loadError{err}
	}
	if err := r.used.checkUserRows(ctx); err != nil {
		return loadError{err}
	}
	if !r.Folder.Has(store.RunFile) {
		return r.doIn(ctx, r.Folder)
	}

	redo := r.Folder.In(redoDir)
	if err := r.doIn(ctx, redo); err != nil {
		return err
	}
	r.journal.logFile.close()
	return store.MoveRun(redo, r.Folder)
}

// keepEarlier makes the earlier result this run's.
func (r *run) keepEarlier() error {
	entry := &r.journal.entry
	entry.FillFrom(r.Earlier.Run)
	// Dollars that were counted at another price could pass a threshold that today's price would fail.
	if pricesHaveChanged(r.Folder, r.used) {
		entry.Usage.UnpricedCalls = entry.Usage.Calls
	}
	r.Progress("already done", 1, 1)

	// A result with an ID of version 1 takes the present one, so that a later change of code or weights is noticed.
	if r.Earlier.ID != entry.ID && r.Folder.Has(store.RunFile) {
		if err := store.Finish(r.Folder, *entry, r.identity.revisions); err != nil {
			return err
		}
	}
	return r.Folder.Remove(store.CheckpointFile)
}

// doIn does the run in a folder, and marks it as finished there.
func (r *run) doIn(ctx context.Context, folder store.Folder) error {
	j := r.journal
	if err := errors.Join(folder.Remove(store.RunFile), j.logFile.open(folder)); err != nil {
		return err
	}
	folder.RemoveTemporaryFiles()
	j.began = time.Now()
	r.used.session.SetUsage(component.Usage{})
	j.log.Info().Str("id", j.entry.ID).Uint64("seed", j.entry.Seed).Msg("started")

	err := newTraining(r, folder).run(ctx)
	j.entry.Usage = r.usage()
	j.entry.Seconds = time.Since(j.began).Seconds()
	if err == nil {
		j.entry.Status = store.Done
		err = store.Finish(folder, j.entry, r.identity.revisions)
	}
	j.log.Err(err).Float64("seconds", j.entry.Seconds).Msg("ended")
	if err != nil {
		return err
	}
	return folder.Remove(store.CheckpointFile)
}

// usage returns what the run has used. What was paid for comes from the ledger, because that also has the calls
// which an earlier attempt made after its last checkpoint.
func (r *run) usage() component.Usage {
	usage := r.used.session.Usage()
	_, paid := r.meter.Ledger.Spent(r.meter.run)
	usage.Calls = paid.Calls
	usage.Dollars = paid.Dollars
	usage.UnpricedCalls = paid.UnpricedCalls
	usage.EstimatedCalls = max(usage.EstimatedCalls, paid.EstimatedCalls)
	return usage
}
