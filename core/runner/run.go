package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"runtime"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/spec"
	"github.com/langkern/langkern/core/svg"
	"github.com/langkern/langkern/core/trace"
	"github.com/langkern/langkern/internal/checksum"
)

// batch is how many texts a writer is asked for at once. It changes speed, never results.
const batch = 64

// Attempt is one try at a run, which goes on from any checkpoint in its folder.
type Attempt struct {
	// Entry is the run as it stands before it is begun.
	Entry  result.Run
	Repeat int
	Folder result.Folder
	// Earlier, if set, stands in for the run unless it was made with other weights or outside plugins.
	Earlier  *result.Finished
	Accounts *Accounts
	// CheckpointEvery is the least time between checkpoints. Checkpointed, if set, is called after each.
	CheckpointEvery time.Duration
	Checkpointed    func() error
	Progress        func(stage string, done, total int)
}

// Do carries out an attempt, here or on a worker, and returns what the run has come to.
func (p *Plan) Do(ctx context.Context, a Attempt) (result.Run, error) {
	r := &run{
		Plan: p, Run: a.Entry, spec: p.Spec.Repeat(a.Repeat), folder: a.Folder, formerID: p.FormerID(a.Repeat),
		meter:    meter{Accounts: a.Accounts, run: path.Base(a.Entry.Dir)},
		progress: a.Progress, every: a.CheckpointEvery, checkpointed: a.Checkpointed,
	}
	err := r.execute(ctx, a.Earlier)
	return r.Run, err
}

// run is an attempt in progress.
type run struct {
	*Plan
	result.Run
	spec         spec.Spec
	formerID     string
	folder       result.Folder
	meter        meter
	progress     func(stage string, done, total int)
	every        time.Duration
	checkpointed func() error

	log       zerolog.Logger
	logFile   *laterWriter
	session   *host.Session
	used      components
	revisions map[string]string
	// began is when the run would have begun, had it never been stopped.
	began time.Time
	rows  []trace.Proposal
	// These count the texts that an embedder could mostly not read.
	unreadableSeeds, unreadableEvalRows int
}

// note records something that a reader of the score should know.
func (r *run) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
	r.log.Warn().Msgf(format, args...)
}

// loadError says that a run's components could not be made ready.
type loadError struct{ error }

func (e loadError) Unwrap() error { return e.error }

// redoDir is where a finished run is done again, within its own folder. The earlier result stays
// usable until the new one is whole.
const redoDir = "redo"

func (r *run) execute(ctx context.Context, earlier *result.Finished) (err error) {
	r.logFile = &laterWriter{}
	defer r.logFile.close()
	r.log = zerolog.New(r.logFile).With().Timestamp().Logger()
	setting := r.setting(r.Seed)
	setting.Log, setting.Meter = r.log, r.meter
	r.session = r.runner.Host.Session(setting)
	defer r.session.Close(ctx)

	if r.used, err = r.load(ctx, r.session); err != nil {
		return loadError{err}
	}
	r.revisions = r.used.revisions(r.session)
	if earlier != nil && r.madeWithSameWeights(earlier.ID, earlier.Revisions) {
		return r.keep(earlier)
	}
	if err := r.meter.Halted(); err != nil {
		return err
	}
	if err := r.vet(ctx, r.used); err != nil {
		return loadError{err}
	}
	home := r.folder
	if !home.Has(result.RunFile) {
		return r.carryOut(ctx)
	}
	r.folder = home.In(redoDir)
	if err := r.carryOut(ctx); err != nil {
		return err
	}
	r.logFile.close()
	return result.MoveRun(r.folder, home)
}

// keep lets an earlier result stand for the run.
func (r *run) keep(earlier *result.Finished) error {
	r.Adopt(earlier.Run)
	r.markOtherPrices()
	r.progress("already done", 1, 1)
	if earlier.ID != r.ID && r.folder.Has(result.RunFile) {
		// From now on the result has the full identity, so a later change of code or weights is seen.
		if err := result.Finish(r.folder, r.Run, r.revisions); err != nil {
			return err
		}
	}
	return r.folder.Remove(result.CheckpointFile)
}

// carryOut does the run in its folder, from any checkpoint there.
func (r *run) carryOut(ctx context.Context) error {
	if err := errors.Join(r.folder.Remove(result.RunFile), r.logFile.open(r.folder)); err != nil {
		return err
	}
	r.folder.Tidy()
	r.began = time.Now()
	r.session.SetUsage(host.Usage{})
	r.log.Info().Str("id", r.ID).Uint64("seed", r.Seed).Msg("started")

	err := r.work(ctx)
	_, paid := r.meter.Ledger.Spent(r.meter.run)
	r.Usage, r.Seconds = r.session.Usage(), time.Since(r.began).Seconds()
	// The ledger also has the calls that a lost checkpoint forgot.
	r.Usage.Calls = paid.Calls
	r.Usage.Dollars = paid.Dollars
	r.Usage.UnpricedCalls = paid.UnpricedCalls
	r.Usage.EstimatedCalls = max(r.Usage.EstimatedCalls, paid.EstimatedCalls)
	if err == nil {
		r.Status = result.Done
		err = result.Finish(r.folder, r.Run, r.revisions)
	}
	r.log.Err(err).Float64("seconds", r.Seconds).Msg("ended")
	if err != nil {
		return err
	}
	return r.folder.Remove(result.CheckpointFile)
}

func (r *run) work(ctx context.Context) error {
	if err := r.describe(); err != nil {
		return err
	}
	w, from, err := r.resume(ctx)
	if err == nil && w == nil {
		r.declare()
		w, err = r.begin(ctx)
		if err == nil {
			r.unreadableSeeds = w.features.Unreadable // Only the seeds have been embedded so far.
		}
	}
	if err != nil {
		return err
	}
	r.Seeds = len(w.seeds)
	k := &keeper{run: r, w: w, written: time.Now()}
	if err = k.reached(from); err == nil {
		err = r.finish(ctx, w, from, k.reached)
	}
	if err != nil {
		err = errors.Join(err, k.write())
	}
	return err
}

// declare notes what was assumed about the data, and what the components have read.
func (r *run) declare() {
	for _, key := range slices.Sorted(maps.Keys(r.Data)) {
		for _, note := range r.Data[key].Notes {
			r.note("%s", note)
		}
	}
	r.noteSharedSources()
	for _, c := range r.session.Components() {
		loaded := c.Revision()
		r.LabelledRows, r.UnlabelledRows = r.LabelledRows+loaded.LabelledRows, r.UnlabelledRows+loaded.UnlabelledRows
		for _, note := range loaded.Notes {
			r.note("%s: %s", c, note)
		}
	}
}

// finish takes the chains on from a state, and saves and scores the classifier.
func (r *run) finish(ctx context.Context, w *workbench, from svg.State, reached func(svg.State) error) error {
	chains, err := r.runChains(ctx, w, from, reached)
	if err != nil {
		return err
	}
	if err := r.noteSharedProposals(); err != nil {
		return err
	}
	final, err := w.combine(ctx, chains)
	if err != nil {
		return err
	}
	if err := r.placeAnchors(ctx, w); err != nil {
		return err
	}
	final, blend := w.anchor(final)
	classifier, err := w.classifier(ctx, final)
	if err != nil {
		return err
	}
	if err := r.save(ctx, w, final, blend, classifier); err != nil {
		return err
	}
	figures := &result.Figures{Format: result.Format, Plane: final.Plane(), Curve: []result.CurvePoint{}, Agreement: [][]float64{}}
	if err := r.evaluate(ctx, w, final, classifier, chains, figures); err != nil {
		return err
	}
	if w.features.Truncated > 0 {
		r.note("%d texts were longer than an embedder reads, and were cut", w.features.Truncated)
	}
	if r.unreadableSeeds+r.unreadableEvalRows > 0 {
		r.note("an embedder could mostly not read %d of %d seeds and %d of %d evaluation rows, "+
			"which are still used; %s",
			r.unreadableSeeds, r.Seeds, r.unreadableEvalRows, r.NEval, classify.UnreadableAdvice)
	}
	return r.folder.WriteJSON(result.FiguresFile, figures)
}

// describe writes the resolved spec and the provenance.
func (r *run) describe() error {
	pinned, records, err := r.used.pin(r.spec)
	if err != nil {
		return err
	}
	for i := range records {
		records[i].Options = r.inputs.asNamed(records[i].Options)
	}
	if err := repath(&pinned, r.inputs.asNamed); err != nil {
		return err
	}
	text, err := pinned.YAML()
	if err != nil {
		return err
	}
	p := result.Provenance{
		Format: result.Format, Langkern: r.runner.Version, Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH,
		Cores: runtime.GOMAXPROCS(0), Started: r.began.UTC().Truncate(time.Second), Components: records, Data: []result.Data{},
		Identity: r.identity, SpecSHA256: checksum.Of(text),
	}
	for _, source := range r.spec.Sources() {
		if data := r.Data[source.Key]; data != nil {
			p.Data = append(p.Data, result.Data{Key: source.Key, File: data.Name, SHA256: data.SHA256, Rows: len(data.Items)})
		}
	}
	if err := r.keepEditedSpec(text); err != nil {
		return err
	}
	return errors.Join(r.folder.WriteBytes(result.SpecFile, text), r.folder.WriteJSON(result.ProvenanceFile, p))
}

// keepEditedSpec saves a copy of an unfinished run's spec.yaml, if that is not as an earlier attempt wrote it.
func (r *run) keepEditedSpec(next []byte) error {
	if !r.folder.Has(result.SpecFile) {
		return nil
	}
	text, err := r.folder.ReadFile(result.SpecFile)
	if err != nil || bytes.Equal(text, next) {
		return err
	}
	earlier, err := result.Read[result.Provenance](r.folder, result.ProvenanceFile)
	if err == nil && earlier.SpecSHA256 == checksum.Of(text) {
		return nil
	}
	_, err = r.folder.KeepCopy(result.SpecFile)
	return err
}

// runChains writes the trace even when the chains are cut short.
func (r *run) runChains(ctx context.Context, w *workbench, from svg.State, reached func(svg.State) error) (svg.Result, error) {
	options := r.spec.Chain
	config := svg.Config{
		Options: options, Seed: r.Seed, Classes: len(r.task.Labels), Seeds: w.seeds, Machine: w, Drawn: w.drawn, Batch: batch,
		Pair: r.task.Pair, Unclassified: r.spec.Task.Type != plugin.Classification, From: from, Reached: reached,
		PriorDensity: func(ctx context.Context, transitions []plugin.Transition) ([]plugin.Density, error) {
			return r.task.Prior.Density(ctx, r.used["models."+r.spec.Seeds.ScoredBy()], transitions)
		},
		Record: func(row svg.Row) error {
			r.rows = append(r.rows, trace.NewProposal(row, r.task.Labels))
			return nil
		},
		Progress: func(steps int) { r.progress("running the chains", steps, options.Steps*options.Count) },
	}
	if options.Runs() {
		config.Proposer = screenedProposer{Proposer: r.used["proposer"], heldOut: r.heldOut}
		config.Progress(from.Steps * options.Count)
	}
	began := time.Now()
	chains, err := svg.Run(ctx, config)
	r.log.Info().Float64("seconds", time.Since(began).Seconds()).Msg("chains ended")
	for _, row := range r.rows {
		if row.Accepted {
			r.Accepted++
		}
	}
	if r.Proposals, r.Approximate = len(r.rows), r.approximate; r.Approximate {
		r.note("q or p₀ in the acceptance rule is approximate: texts were scored by another model or by a service, or without the top_k or top_p that they were drawn with")
	}
	metadata := append(trace.ChainMetadata(options), trace.LabelsMetadata(r.task.Labels))
	return chains, errors.Join(err, result.WriteTable(r.folder, result.TraceFile, r.rows, metadata...))
}
