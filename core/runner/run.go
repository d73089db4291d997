package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/rs/zerolog"

	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/machine"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/spec"
	"github.com/langkern/langkern/core/svg"
	"github.com/langkern/langkern/core/trace"
	"github.com/langkern/langkern/internal/atomicfile"
)

// batch is how many texts a writer is asked for at once. It changes speed, never results.
const batch = 64

// run is one run in progress.
type run struct {
	*Plan
	result.Run
	spec       spec.Spec
	dir, title string

	log       zerolog.Logger
	session   *host.Session
	used      components
	revisions map[string]string
}

func (r *run) path(name string) string { return filepath.Join(r.dir, name) }

func (r *run) progress(stage string, done, total int) {
	r.runner.Progress(Progress{Stage: r.title + stage, Done: int64(done), Total: int64(total)})
}

// note records something that a reader of the score should know.
func (r *run) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
	r.log.Warn().Msgf(format, args...)
}

// execute carries out the run, and sets its status.
func (r *run) execute(ctx context.Context) {
	r.Status = result.Done
	if err := r.logged(ctx); err != nil && ctx.Err() != nil {
		r.Status = result.Stopped
	} else if err != nil {
		r.Status, r.Error = result.Failed, err.Error()
	}
}

func (r *run) logged(ctx context.Context) error {
	began := time.Now()
	if err := os.MkdirAll(r.dir, 0o777); err != nil {
		return err
	}
	if err := os.Remove(r.path(result.RunFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file, err := os.OpenFile(r.path(result.LogFile), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	r.log = zerolog.New(zerolog.SyncWriter(file)).With().Timestamp().Logger()
	r.session = r.Plan.session(r.log, r.Seed)
	defer r.session.Close(ctx)

	r.log.Info().Str("id", r.ID).Uint64("seed", r.Seed).Msg("started")
	err = r.work(ctx, began)
	r.Usage, r.Seconds = r.session.Usage(), time.Since(began).Seconds()
	if err == nil {
		err = atomicfile.WriteJSON(r.path(result.RunFile), result.Finished{Format: result.Format, Run: r.Run, Revisions: r.revisions})
	}
	r.log.Err(err).Float64("seconds", r.Seconds).Msg("ended")
	return err
}

func (r *run) work(ctx context.Context, began time.Time) (err error) {
	if r.used, err = r.load(ctx, r.session); err != nil {
		return err
	}
	r.revisions = r.used.revisions(r.session)
	for _, c := range r.session.Components() {
		loaded := c.Revision()
		r.LabelledRows, r.UnlabelledRows = r.LabelledRows+loaded.LabelledRows, r.UnlabelledRows+loaded.UnlabelledRows
		for _, note := range loaded.Notes {
			r.note("%s: %s", c, note)
		}
	}
	if err := r.describe(began); err != nil {
		return err
	}
	seeds, err := r.gatherSeeds(ctx)
	if err != nil {
		return err
	}
	w, err := r.newWorkbench(ctx, seeds.List)
	if err != nil {
		return err
	}
	chains, err := r.runChains(ctx, w, seeds.Drawn)
	if err != nil {
		return err
	}
	final, err := w.combine(ctx, chains)
	if err != nil {
		return err
	}
	classifier, err := w.classifier(ctx, final)
	if err != nil {
		return err
	}
	if err := r.save(w, final, classifier); err != nil {
		return err
	}
	if err := r.evaluate(ctx, w, classifier, chains); err != nil {
		return err
	}
	if w.features.Truncated > 0 {
		r.note("%d texts were longer than an embedder reads, and were cut", w.features.Truncated)
	}
	return nil
}

// describe writes the resolved spec and the provenance.
func (r *run) describe(began time.Time) error {
	pinned, records, err := r.used.pin(r.spec)
	if err != nil {
		return err
	}
	text, err := pinned.YAML()
	if err != nil {
		return err
	}
	p := result.Provenance{
		Format: result.Format, Langkern: r.runner.Version, Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH,
		Cores: runtime.GOMAXPROCS(0), Started: began.UTC().Truncate(time.Second), Components: records, Data: []result.Data{},
	}
	for _, source := range r.spec.Sources() {
		if data := r.Data[source.Key]; data != nil {
			p.Data = append(p.Data, result.Data{Key: source.Key, File: data.Name, SHA256: data.SHA256, Rows: len(data.Items)})
		}
	}
	return errors.Join(atomicfile.WriteBytes(r.path(result.SpecFile), text), atomicfile.WriteJSON(r.path(result.ProvenanceFile), p))
}

// runChains writes the trace even when the chains are cut short.
func (r *run) runChains(ctx context.Context, w *workbench, drawn []int) (svg.Result, error) {
	var rows []trace.Proposal
	options := r.spec.Chain
	config := svg.Config{
		Options: options, Seed: r.Seed, Classes: len(r.task.Labels), Seeds: w.seeds, Machine: w, Drawn: drawn, Batch: batch,
		Pair: r.task.Pair, Unclassified: r.spec.Task.Type != plugin.Classification,
		PriorDensity: func(ctx context.Context, transitions []plugin.Transition) ([]plugin.Density, error) {
			return r.task.Prior.Density(ctx, r.used["models."+r.spec.Seeds.ScoredBy()], transitions)
		},
		Record: func(row svg.Row) error {
			if rows = append(rows, trace.NewProposal(row, r.task.Labels)); row.Accepted {
				r.Accepted++
			}
			return nil
		},
		Progress: func(steps int) { r.progress("running the chains", steps, options.Steps*options.Count) },
	}
	if options.Runs() {
		config.Proposer = r.used["proposer"]
		config.Progress(0)
	}
	chains, err := svg.Run(ctx, config)
	if r.Proposals, r.Approximate = len(rows), r.approximate; r.Approximate {
		r.note("q or p₀ in the acceptance rule is approximate: texts were scored by another model or by a service, or without the top_k or top_p that they were drawn with")
	}
	metadata := append(trace.ChainMetadata(options), trace.LabelsMetadata(r.task.Labels))
	return chains, errors.Join(err, trace.Write(r.path(result.TraceFile), rows, metadata...))
}

// save writes the classifier and its support vectors.
func (r *run) save(w *workbench, final *machine.Fit, classifier *machine.Classifier) error {
	stats := final.Stats()
	r.Kernel = r.kernels[final.Kernel].Chosen
	if r.Examples, r.SupportVectors, r.C = stats.Examples, stats.Support, stats.C; !math.IsNaN(final.HeldOut) {
		r.HeldOut = &final.HeldOut
	}
	if stats.Stop != plugin.StopConverged {
		r.note("the solver's final fit ended as %s, not converged", stats.Stop)
	}
	model, err := machine.NewModel(r.task, w.features, classifier)
	if err != nil {
		return err
	}
	return errors.Join(
		atomicfile.WriteJSON(r.path(result.ModelFile), model),
		trace.Write(r.path(result.SupportFile), trace.SupportOf(final, r.task.Labels), trace.LabelsMetadata(r.task.Labels)))
}
