package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/rs/zerolog"

	"github.com/langkern/langkern/core/result"
)

// FolderError says that results cannot go to the folder that was named.
type FolderError struct{ Err error }

func (e *FolderError) Error() string { return e.Err.Error() }
func (e *FolderError) Unwrap() error { return e.Err }

// Run carries out the runs that dir does not yet hold, and writes the summary. A run that fails
// does not stop the others, and is no error here: its status says so.
func (p *Plan) Run(ctx context.Context, dir string) (*result.Summary, error) {
	unlock, err := claim(dir)
	if err != nil {
		return nil, &FolderError{err}
	}
	defer unlock()

	// Loading once beforehand keeps a wrong model name from failing every run in turn.
	session := p.session(zerolog.Nop(), p.Spec.Seed)
	defer session.Close(ctx)
	loaded, err := p.load(ctx, session)
	if err == nil {
		err = p.vet(ctx, session, loaded)
	}
	if err != nil {
		return nil, err
	}

	summary := &result.Summary{Format: result.Format, Name: p.Spec.Name, Means: []result.Mean{}}
	for i := range p.Spec.Repeats {
		r := &run{Plan: p, spec: p.Spec.Repeat(i)}
		id, err := p.id(r.spec)
		if err != nil {
			return nil, err
		}
		r.Run = result.Run{
			ID: id, Dir: path.Join("runs", id), Task: r.spec.Task.Name, Seed: r.spec.Seed, Params: map[string]any{}, Status: result.Stopped,
			Metric: r.spec.Task.Metric, Metrics: map[string]float64{}, ChainScores: []float64{}, Notes: []string{},
		}
		if r.dir = filepath.Join(dir, r.Dir); p.Spec.Repeats > 1 {
			r.title = fmt.Sprintf("run %d of %d: ", i+1, p.Spec.Repeats)
		}
		earlier, err := finished(r.dir, loaded.revisions(session))
		switch {
		case err != nil:
			return nil, &FolderError{err}
		case earlier != nil:
			r.Run = *earlier
			r.progress("already done", 1, 1)
		case ctx.Err() == nil:
			r.execute(ctx)
		}
		summary.Runs = append(summary.Runs, r.Run)
	}
	mean, err := p.mean(dir, summary.Runs)
	if mean != nil {
		summary.Means = append(summary.Means, *mean)
	}
	return summary, errors.Join(err, summary.Write(dir))
}

// claim makes the folder, and keeps other processes out of it.
func claim(dir string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	// What is there is about to be replaced, so it must be ours and no newer.
	if _, err := result.Read[result.Summary](filepath.Join(dir, result.SummaryFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("will not overwrite: %w", err)
	}
	lock := flock.New(filepath.Join(dir, ".lock"))
	if held, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !held {
		return nil, fmt.Errorf("another langkern is writing to %s; wait for it, or choose another folder with --out", dir)
	}
	return func() { _ = lock.Unlock() }, nil
}

// finished returns the run that a folder holds, if it is whole and was made with the same weights
// and outside plugins.
func finished(dir string, revisions map[string]string) (*result.Run, error) {
	earlier, err := result.Read[result.Finished](filepath.Join(dir, result.RunFile))
	if _, newer := errors.AsType[*result.NewerError](err); newer {
		return nil, err
	}
	whole := err == nil && maps.Equal(earlier.Revisions, revisions)
	for _, name := range []string{result.SpecFile, result.TraceFile, result.SupportFile, result.PredictionsFile, result.ModelFile, result.ProvenanceFile} {
		_, err := os.Stat(filepath.Join(dir, name))
		whole = whole && err == nil
	}
	if !whole {
		return nil, nil
	}
	return &earlier.Run, nil
}
