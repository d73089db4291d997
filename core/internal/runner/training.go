package runner

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/langkern/langkern/core/internal/chain"
	"github.com/langkern/langkern/core/internal/head"
	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/store"
)

// training takes one run from its seeds to a classifier that has been saved and scored.
type training struct {
	plan *Plan
	// spec is the plan's, with this repeat's random seed.
	spec    spec.Spec
	folder  store.Folder
	used    *components
	journal *journal
	// halted returns an error once the sweep has been told to stop.
	halted      func() error
	checkpoints *checkpointer

	// trainer is set once the seeds have been fitted.
	trainer *chain.Trainer
}

func newTraining(r *run, folder store.Folder) *training {
	plan := r.used.plan
	return &training{
		plan:        plan,
		spec:        plan.Spec.Repeat(r.Repeat),
		folder:      folder,
		used:        r.used,
		journal:     r.journal,
		halted:      r.meter.Halted,
		checkpoints: newCheckpointer(r, folder),
	}
}

// run does the work. If it fails once the seeds are fitted, it leaves a checkpoint of the last whole step.
func (t *training) run(ctx context.Context) error {
	if err := writeProvenance(t.folder, t.spec, t.used, t.journal.began); err != nil {
		return err
	}
	state, err := t.start(ctx)
	if err != nil {
		return err
	}
	t.journal.entry.Seeds = len(t.trainer.Seeds)

	t.checkpoints.watch(t.trainer)
	if err := t.finish(ctx, state); err != nil {
		return errors.Join(err, t.checkpoints.write())
	}
	return nil
}

// start resumes from the run's checkpoint or, if there is none to use, begins with the seeds.
func (t *training) start(ctx context.Context) (chain.State, error) {
	design := t.plan.design(t.used.session, t.spec.Settings())
	trainer, state, err := t.checkpoints.resume(ctx, t.spec.Chain, design)
	if err != nil || trainer != nil {
		t.trainer = trainer
		return state, err
	}

	t.noteInputs()
	seeds, err := collectSeeds(ctx, t.used, t.journal)
	if err != nil {
		return chain.State{}, err
	}
	return chain.State{}, t.fitSeeds(ctx, seeds, design)
}

// noteInputs notes what was assumed about the data, and what the components have read.
func (t *training) noteInputs() {
	j := t.journal
	for _, key := range slices.Sorted(maps.Keys(t.plan.Data)) {
		for _, note := range t.plan.Data[key].Notes {
			j.note("%s", note)
		}
	}
	shared := t.plan.overlap.shared
	for _, key := range slices.Sorted(maps.Keys(shared)) {
		j.noteShared(key, shared[key])
	}
	for _, c := range t.used.session.Components() {
		loaded := c.Revision()
		j.entry.LabelledRows += loaded.LabelledRows
		j.entry.UnlabelledRows += loaded.UnlabelledRows
		for _, note := range loaded.Notes {
			j.note("%s: %s", c, note)
		}
	}
}

// fitSeeds fits the features and the machine to the seeds.
func (t *training) fitSeeds(ctx context.Context, seeds *chain.Seeds, design machine.Design) error {
	const stage = "fitting the seeds"
	t.journal.progress(stage, 0, 1)
	features, points, err := machine.FitFeatures(ctx, t.used.featureBlocks(), seeds.Items())
	if err != nil {
		return err
	}
	t.journal.unreadableSeeds = features.Unreadable

	// Only now is it known how wide the features are.
	if err := t.plan.memory().check(float64(len(points)), len(points[0].Vector)); err != nil {
		return err
	}
	t.trainer, err = chain.NewTrainer(ctx, t.spec.Chain, design, seeds, features, points)
	if err != nil {
		return err
	}
	t.journal.progress(stage, 1, 1)

	if warning := separationWarning(t.trainer.SeedFit().Confusions(), t.plan.task.Labels); warning != "" {
		t.journal.note("%s", warning)
	}
	return nil
}

// finish takes the chains on from a state, and then makes, saves and scores the classifier.
func (t *training) finish(ctx context.Context, from chain.State) error {
	if err := t.afterStep(from); err != nil {
		return err
	}
	examples, err := t.runChains(ctx, from)
	if err != nil {
		return err
	}
	if err := t.checkProposedEvalTexts(); err != nil {
		return err
	}
	final, err := t.finalClassifier(ctx, examples)
	if err != nil {
		return err
	}

	recordFit(t.journal, final.fit, t.plan.resolved.kernels)
	saver := modelSaver{used: t.used, trainer: t.trainer, folder: t.folder}
	if err := saver.save(ctx, final); err != nil {
		return err
	}

	// Until now, the evaluation rows were used only to keep their texts out of training, and to check their script.
	e := &evaluator{
		plan: t.plan, trainer: t.trainer, final: final, journal: t.journal, halted: t.halted, judge: t.used.judge(),
	}
	figures, err := e.evaluate(ctx, t.folder)
	if err != nil {
		return err
	}
	t.noteEmbedderLimits(e.unreadableRows)
	return t.folder.WriteJSON(store.FiguresFile, figures)
}

// afterStep writes a checkpoint if one is due. It stops the run if the sweep has been told to stop.
func (t *training) afterStep(state chain.State) error {
	if err := t.checkpoints.update(state); err != nil {
		return err
	}
	return t.halted()
}

// runChains returns all the examples that the chains have. It writes the trace even if the chains are cut short.
func (t *training) runChains(ctx context.Context, from chain.State) ([]machine.Example, error) {
	config := t.chainConfig(from)
	if config.Runs() {
		config.Progress(from.Steps * config.Count)
	}
	began := time.Now()
	examples, err := chain.Run(ctx, config)
	t.journal.log.Info().Float64("seconds", time.Since(began).Seconds()).Msg("chains ended")
	t.countProposals()
	if err == nil && config.Runs() {
		t.journal.entry.Diagnostics = diagnose(config, t.trainer, t.journal.trace, examples)
	}
	return examples, errors.Join(err, t.writeTrace())
}

func (t *training) chainConfig(from chain.State) chain.Config {
	j := t.journal
	config := t.used.chainConfig()
	config.Seed = j.entry.Seed
	config.Seeds = t.trainer.Seeds
	config.Drawn = t.trainer.Drawn
	config.Machine = t.trainer
	config.Learners = t.trainer.Learners()
	config.Proposer = screenedProposer{
		Proposer: config.Proposer, evalTexts: t.plan.overlap.evalTexts, isEcho: t.plan.proposedEchoScreen(),
	}
	config.From = from
	config.AfterStep = t.afterStep
	config.Record = func(row chain.Row) error {
		j.trace = append(j.trace, store.NewTraceRow(row, t.plan.task.Labels))
		return nil
	}
	config.Progress = func(steps int) {
		j.progress("running the chains", steps, config.Steps*config.Count)
	}
	return config
}

// countProposals puts the counts of the chains' trace in the run's entry.
func (t *training) countProposals() {
	j := t.journal
	j.entry.Proposals = len(j.trace)
	for _, row := range j.trace {
		if row.Accepted {
			j.entry.Accepted++
		}
	}
	j.entry.Approximate = t.plan.resolved.approximate(t.spec)
	if j.entry.Approximate {
		j.note("q or p₀ in the acceptance rule is approximate: texts were scored by another model or by a service, " +
			"or without the top_k or top_p that they were drawn with")
	}
}

func (t *training) writeTrace() error {
	metadata := append(store.ChainMetadata(t.spec.Chain), store.LabelsMetadata(t.plan.task.Labels))
	return store.WriteTable(t.folder, store.TraceFile, t.journal.trace, metadata...)
}

// checkProposedEvalTexts notes the evaluation texts that were proposed, and fails if nothing else was.
func (t *training) checkProposedEvalTexts() error {
	evalTexts, others := countProposedEvalTexts(t.journal.trace)
	if evalTexts > 0 && others == 0 {
		return t.plan.document.Errorf(proposerKey, "%s", onlyEvaluationRows)
	}
	// A pool's evaluation texts were counted when its file was read.
	if len(t.plan.pools) == 0 {
		t.journal.noteShared("the proposer", evalTexts)
	}
	return nil
}

// finalClassifier is what a run has learned.
type finalClassifier struct {
	// examples are all that the chains had.
	examples []machine.Example
	// answered are those that a trusted judge labelled.
	answered []machine.Example
	anchors  chain.Anchors
	// fit includes the anchors, and blend says how. blend is nil if no anchors were added.
	fit        *machine.Fit
	blend      *machine.Blend
	classifier *machine.Classifier
	// confidence is nil if the run has nothing to calibrate with.
	confidence *head.Calibration
}

// rowsToReplaceAnchors is a number of rows for each label.
const rowsToReplaceAnchors = 10

func (t *training) finalClassifier(ctx context.Context, examples []machine.Example) (finalClassifier, error) {
	final := finalClassifier{examples: examples}
	var err error
	var taught chain.Taught
	if t.spec.Teaches() {
		taught, err = t.teach(ctx, examples)
		final.fit = taught.Fit
		final.answered = taught.Answered
	} else {
		final.fit, err = t.trainer.FinalFit(ctx, examples)
	}
	if err != nil {
		return finalClassifier{}, err
	}
	if final.anchors, err = t.anchors(ctx); err != nil {
		return finalClassifier{}, err
	}
	if final.confidence, err = t.calibrate(ctx, final, taught); err != nil {
		return finalClassifier{}, err
	}
	final.fit, final.blend = t.withAnchors(final.fit, final.anchors)
	final.classifier, err = t.trainer.Classifier(ctx, final.fit)
	return final, err
}

// withAnchors leaves a fit to enough rows as it is. The teacher has already used the anchors to label those.
func (t *training) withAnchors(fit *machine.Fit, anchors chain.Anchors) (*machine.Fit, *machine.Blend) {
	if len(t.plan.rows) >= rowsToReplaceAnchors*len(t.plan.task.Labels) {
		return fit, nil
	}
	return anchors.AddTo(fit)
}

// anchors returns the run's anchors, which may be none.
func (t *training) anchors(ctx context.Context) (chain.Anchors, error) {
	task := t.spec.Task
	weight := t.trainer.AnchorWeight(t.spec.Seeds.Anchors)
	if weight == 0 || task.Pair {
		return chain.Anchors{}, nil
	}
	texts := t.spec.AnchorTexts()
	if slices.ContainsFunc(texts, t.plan.overlap.evalTexts.has) {
		t.journal.entry.SharedTexts++
		t.journal.note("a label's own text is also in task.eval, so the classifier has no anchors")
		return chain.Anchors{}, nil
	}
	return t.trainer.NewAnchors(ctx, texts, weight, t.spec.Seeds.AnchorCentre)
}

// noteEmbedderLimits notes the texts that an embedder cut short, or could not read.
func (t *training) noteEmbedderLimits(unreadableEvalRows int) {
	j := t.journal
	if truncated := t.trainer.Features.Truncated; truncated > 0 {
		j.note("%d texts were longer than an embedder reads, and were cut", truncated)
	}
	if j.unreadableSeeds+unreadableEvalRows > 0 {
		j.note("an embedder could mostly not read %d of %d seeds and %d of %d evaluation rows, "+
			"which are still used; %s",
			j.unreadableSeeds, j.entry.Seeds, unreadableEvalRows, j.entry.NEval, machine.UnreadableAdvice)
	}
}
