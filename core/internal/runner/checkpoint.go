package runner

import (
	"context"
	"errors"
	"time"

	"github.com/langkern/langkern/core/internal/chain"
	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/core/internal/store"
)

// workPerCheckpoint keeps checkpoints to a small share of a run's time. After writing one, the run works at least
// this many times as long as that took.
const workPerCheckpoint = 20

// checkpointer remembers a run as it was after its last whole step. It writes that to disk now and then, and when the
// run is stopped.
type checkpointer struct {
	folder   store.Folder
	identity loadedIdentity
	used     *components
	journal  *journal
	// every is the least time between two checkpoints, and afterWrite, if set, is called after each.
	every      time.Duration
	afterWrite func() error

	trainer *chain.Trainer
	// state, counts and traceLength are those of the last whole step. writeTried says that they are on disk,
	// or that writing them has failed.
	state       chain.State
	counts      store.Counts
	traceLength int
	writeTried  bool
	// lastWrite is when the last checkpoint was written, and writeTime is how long that took.
	lastWrite time.Time
	writeTime time.Duration
}

func newCheckpointer(r *run, folder store.Folder) *checkpointer {
	return &checkpointer{
		folder:     folder,
		identity:   r.identity,
		used:       r.used,
		journal:    r.journal,
		every:      r.CheckpointEvery,
		afterWrite: r.Checkpointed,
	}
}

// watch starts the clock for the checkpoints of a trainer.
func (c *checkpointer) watch(trainer *chain.Trainer) {
	c.trainer = trainer
	c.lastWrite = time.Now()
}

// update remembers the run as it is between two steps, and writes a checkpoint if one is due.
func (c *checkpointer) update(state chain.State) error {
	c.state = state
	c.counts = c.journal.counts()
	c.counts.Usage = c.used.session.Usage()
	c.counts.Truncated = c.trainer.Features.Truncated
	c.traceLength = len(c.journal.trace)
	c.writeTried = false
	if !c.isDue() {
		return nil
	}
	return c.write()
}

func (c *checkpointer) isDue() bool {
	unsaved := time.Since(c.lastWrite)
	if c.state.Steps == 0 {
		unsaved = time.Since(c.journal.began) // Writing the seeds may have taken long.
	}
	return c.every == 0 || unsaved >= max(c.every, workPerCheckpoint*c.writeTime)
}

// write writes what was last remembered, unless it has tried that already.
func (c *checkpointer) write() error {
	if c.writeTried {
		return nil
	}
	c.writeTried = true
	began := time.Now()
	checkpoint := store.Checkpoint{
		ID:        c.identity.id,
		Revisions: c.identity.revisions,
		Counts:    c.counts,
		Snapshot:  c.trainer.Snapshot(c.state),
		Trace:     c.journal.trace[:c.traceLength],
	}
	if err := store.WriteCheckpoint(c.folder, checkpoint); err != nil {
		return err
	}
	if c.afterWrite != nil {
		if err := c.afterWrite(); err != nil {
			return err
		}
	}
	c.lastWrite = time.Now()
	c.writeTime = time.Since(began)
	return nil
}

// resume returns the run as its checkpoint has it. The trainer is nil if there is no checkpoint to use.
func (c *checkpointer) resume(
	ctx context.Context, options chain.Options, design machine.Design,
) (*chain.Trainer, chain.State, error) {
	checkpoint, err := c.read()
	if checkpoint == nil {
		return nil, chain.State{}, err
	}
	trainer, state, err := checkpoint.Restore(ctx, options, design, c.used.featureBlocks())
	if errors.Is(err, machine.ErrInconsistent) {
		return nil, chain.State{}, c.setAside(err)
	}
	if err != nil {
		return nil, chain.State{}, err
	}

	trainer.Features.Truncated = checkpoint.Truncated
	c.used.session.SetUsage(checkpoint.Usage)
	c.journal.resume(checkpoint.Counts, checkpoint.Trace)
	c.journal.log.Info().Int("steps", state.Steps).Msg("resumed")
	return trainer, state, nil
}

// read returns the folder's checkpoint. It returns nil if there is none, or if it is not this run's.
func (c *checkpointer) read() (*store.Checkpoint, error) {
	checkpoint, err := store.ReadCheckpoint(c.folder)
	if damage, ok := errors.AsType[*store.DamagedCheckpointError](err); ok {
		return nil, c.setAside(damage)
	}
	if checkpoint == nil {
		return nil, err
	}

	// Only a directory that is named by an ID of version 1 may hold a checkpoint with another ID.
	isOwnDir := c.journal.entry.Dir == store.RunDir(c.identity.id)
	switch {
	case checkpoint.ID != c.identity.id && isOwnDir:
		return nil, c.setAside(errors.New("it is of the run " + checkpoint.ID))
	case !c.identity.matches(checkpoint.ID, checkpoint.Revisions):
		c.journal.log.Info().Msg("the checkpoint was made with other weights or plugins, so the run begins again")
		return nil, nil
	}
	return checkpoint, nil
}

// setAside keeps a damaged checkpoint under another name, and notes why.
func (c *checkpointer) setAside(damage error) error {
	const newName = store.CheckpointFile + ".damaged"
	c.journal.note("the checkpoint was damaged (%v), so the run began again; it is kept as %s", damage, newName)
	return c.folder.Rename(store.CheckpointFile, newName)
}
