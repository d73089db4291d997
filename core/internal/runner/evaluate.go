package runner

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/langkern/langkern/core/internal/chain"
	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/stats"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/dataset"
)

const (
	// evalBatchSize is how many evaluation rows are embedded and classified at once.
	evalBatchSize = 128
	// curvePoints is the most points that a learning curve has between its two ends.
	curvePoints = 7
)

// evaluator scores a run's classifier on the evaluation rows. To put that score in context, it also scores the
// baselines, each chain's own fit, and the fits along a learning curve.
type evaluator struct {
	plan    *Plan
	trainer *chain.Trainer
	final   finalClassifier
	journal *journal
	halted  func() error
	// judge is nil in a run that has none.
	judge chain.Judge

	data *dataset.Data
	// labelTexts are the labels' own texts, for the baseline that takes the nearest one. They may be nil.
	labelTexts []contract.Point
	// seedsOnly, chains and curve are the fits that the final one is compared with.
	seedsOnly *comparedFit
	chains    []*comparedFit
	curve     []*comparedFit
	plain     plainBaseline

	// predictions has a row for each evaluation row so far.
	predictions []store.PredictionRow
	// answers are the final classifier's, and similarityAnswers are those of the nearest label text.
	answers, similarityAnswers []float64
	// unreadableRows counts the evaluation rows that an embedder could mostly not read.
	unreadableRows int
}

// comparedFit is a fit other than the final one, with its answers to the evaluation rows so far.
type comparedFit struct {
	fit *machine.Fit
	// point says where the fit stands on the learning curve, if it is on it.
	point   store.CurvePoint
	answers []float64
	labels  []int
}

// evaluate writes the predictions, puts the scores in the run's entry, and returns what the run's figures show.
// A run without evaluation data gets an empty table of predictions, and no scores.
func (e *evaluator) evaluate(ctx context.Context, folder store.Folder) (*store.Figures, error) {
	figures := &store.Figures{
		Format:    store.ResultFormat,
		Plane:     e.final.fit.Plane(),
		Curve:     []store.CurvePoint{},
		Agreement: [][]float64{},
	}
	e.data = e.plan.Data[spec.EvalKey]
	if e.data != nil {
		if err := e.prepare(ctx); err != nil {
			return nil, err
		}
		if err := e.classifyAll(ctx); err != nil {
			return nil, err
		}
		e.recordScores()
		if err := e.scoreJudgeAlone(ctx); err != nil {
			return nil, err
		}
		figures.Agreement = e.agreement()
		figures.Curve = e.learningCurve()
	}
	metadata := store.LabelsMetadata(e.plan.task.Labels)
	return figures, store.WriteTable(folder, store.PredictionsFile, e.predictions, metadata)
}

// prepare makes the fits to compare with, and embeds the labels' texts.
func (e *evaluator) prepare(ctx context.Context) error {
	e.seedsOnly = &comparedFit{fit: e.trainer.SeedFit()}
	for _, fit := range e.trainer.ChainFits() {
		e.chains = append(e.chains, &comparedFit{fit: fit})
	}
	if err := e.fitCurve(ctx); err != nil {
		return err
	}
	if err := e.fitPlainBaseline(ctx); err != nil {
		return err
	}
	// They all get the anchors, so that a difference from the final classifier is due to the examples alone.
	for _, c := range e.compared() {
		c.fit, _ = e.final.anchors.AddTo(c.fit)
	}

	texts := labelTexts(e.plan.Spec.Task.Labels, e.plan.task.Pair)
	if texts == nil {
		return nil
	}
	var err error
	e.labelTexts, err = e.trainer.Features.Embed(ctx, texts)
	return err
}

// compared returns all the fits to compare with. The fit to the seeds comes first.
func (e *evaluator) compared() []*comparedFit {
	return slices.Concat([]*comparedFit{e.seedsOnly}, e.chains, e.curve)
}

// fitCurve fits what the chains had after evenly spaced steps, with the final kernel and C₀.
func (e *evaluator) fitCurve(ctx context.Context) error {
	if e.plan.Spec.Teaches() {
		return nil // The final fit then has other labels and weights than the chains had.
	}
	previousSize := len(e.trainer.Seeds)
	for i := 1; i <= curvePoints; i++ {
		steps := i * e.plan.Spec.Chain.Steps / (curvePoints + 1)
		examples := slices.DeleteFunc(slices.Clone(e.final.examples), func(example machine.Example) bool {
			return example.Steps > steps
		})
		if len(examples) == previousSize {
			continue
		}
		previousSize = len(examples)
		fit, err := e.trainer.Refit(ctx, e.final.fit, examples)
		if err != nil {
			return err
		}
		point := store.CurvePoint{Steps: steps, Examples: len(examples)}
		e.curve = append(e.curve, &comparedFit{fit: fit, point: point})
	}
	return nil
}

// labelTexts returns a text for each label. A task of pairs has none, unless every label was given a pair.
func labelTexts(labels []spec.Label, pair bool) []contract.Item {
	var texts []contract.Item
	for _, label := range labels {
		item := contract.Item{Text: cmp.Or(label.Text, label.Meaning())}
		if pair {
			if label.Text2 == "" {
				return nil
			}
			item.Text2 = label.Text2
		}
		texts = append(texts, item)
	}
	return texts
}

func (e *evaluator) classifyAll(ctx context.Context) error {
	var fits []*machine.Fit
	for _, c := range e.compared() {
		fits = append(fits, c.fit)
	}
	predictor := e.trainer.Gram.MultiPredictor(fits...)

	const stage = "evaluating"
	features := e.trainer.Features
	unreadableBefore := features.Unreadable
	for items := range slices.Chunk(e.data.Items, evalBatchSize) {
		done := len(e.predictions)
		e.journal.progress(stage, done, len(e.data.Items))
		// The first batch is always done, so that a run with few rows finishes even if the sweep has just been stopped.
		if err := e.halted(); err != nil && done > 0 {
			return err
		}
		points, err := features.Embed(ctx, items)
		if err != nil {
			return err
		}
		if err := e.classify(ctx, predictor, points); err != nil {
			return err
		}
	}
	e.journal.progress(stage, len(e.predictions), len(e.predictions))
	e.unreadableRows = features.Unreadable - unreadableBefore
	return nil
}

// classify adds the answers to the next evaluation rows. The predictor has the fits of [evaluator.compared].
func (e *evaluator) classify(ctx context.Context, predictor *machine.MultiPredictor, points []contract.Point) error {
	own, err := e.final.classifier.Classify(ctx, points)
	if err != nil {
		return err
	}
	byFit, err := predictor.Classify(ctx, points)
	if err != nil {
		return err
	}
	if err := e.plain.classify(ctx, points); err != nil {
		return err
	}

	taskType := e.plan.Spec.Task.Type
	for k, c := range e.compared() {
		for _, p := range byFit[k] {
			c.answers = append(c.answers, stats.Answer(taskType, p.Label, p.Decision))
			c.labels = append(c.labels, p.Label)
		}
	}
	seedsOnly := byFit[0]
	for i, point := range points {
		e.addRow(point, own[i], seedsOnly[i])
	}
	return nil
}

// addRow records the answers of the final classifier and of the baselines for the next evaluation row.
func (e *evaluator) addRow(point contract.Point, own, seedsOnly machine.Prediction) {
	task := e.plan.Spec.Task
	index := len(e.predictions)
	row := store.PredictionRow{
		Text:              point.Text,
		Text2:             store.OrNull(point.Text2),
		Label:             e.labelName(own.Label),
		Gold:              e.labelName(e.data.Labels[index]),
		Decision:          own.Decision,
		Variance:          own.Variance,
		SeedsOnly:         e.labelName(seedsOnly.Label),
		SeedsOnlyDecision: seedsOnly.Decision,
	}
	for _, logProb := range own.LogProbs {
		row.Probabilities = append(row.Probabilities, math.Exp(logProb))
	}

	nearest, value := stats.Nearest(point, e.labelTexts)
	if task.Type == contract.Regression {
		row.GoldValue = &e.data.Values[index]
		value = e.trainer.Settings.Values[nearest]
	}
	if e.labelTexts != nil && task.Type != contract.OneClass {
		row.LabelSimilarity = &e.plan.task.Labels[nearest]
	}

	e.predictions = append(e.predictions, row)
	e.answers = append(e.answers, stats.Answer(task.Type, own.Label, own.Decision))
	e.similarityAnswers = append(e.similarityAnswers, stats.Answer(task.Type, nearest, value))
}

func (e *evaluator) labelName(label int) string {
	labels := e.plan.task.Labels
	if label == contract.Outside {
		return "not " + labels[0]
	}
	return labels[label]
}

// scorer returns what scores answers against the true labels.
func (e *evaluator) scorer() stats.Task {
	task := e.plan.Spec.Task
	return stats.Task{Type: task.Type, Gold: e.data.Values, Classes: len(task.Labels), Metric: task.Metric}
}

func (e *evaluator) recordScores() {
	scorer := e.scorer()
	entry := &e.journal.entry
	entry.NEval = len(e.predictions)
	entry.Metrics = scorer.Metrics(e.answers)
	entry.Score = new(entry.Metrics[scorer.Metric])
	entry.Baselines = store.Baselines{
		Constant:  new(scorer.Constant()),
		SeedsOnly: new(scorer.Score(e.seedsOnly.answers)),
	}
	if e.labelTexts != nil {
		entry.Baselines.LabelSimilarity = new(scorer.Score(e.similarityAnswers))
	}
	if e.plain.classifier != nil {
		entry.Baselines.PlainSVM = new(scorer.Score(e.plain.answers))
	}
	for _, c := range e.chains {
		entry.ChainScores = append(entry.ChainScores, scorer.Score(c.answers))
	}
	if allEqual(e.answers) && !allEqual(e.data.Values) {
		e.journal.note("every evaluation row got the same answer, %s", e.predictions[0].Label)
	}
}

// agreement returns, for each two chains, the share of rows to which their own fits give the same label.
func (e *evaluator) agreement() [][]float64 {
	labels := make([][]int, len(e.chains))
	for i, c := range e.chains {
		labels[i] = c.labels
	}
	return stats.Agreement(labels)
}

// learningCurve returns the scores from the seeds alone to the final classifier. The run's own must be recorded.
func (e *evaluator) learningCurve() []store.CurvePoint {
	entry := e.journal.entry
	curve := []store.CurvePoint{{Examples: entry.Seeds, Score: *entry.Baselines.SeedsOnly}}
	for _, c := range e.curve {
		c.point.Score = e.scorer().Score(c.answers)
		curve = append(curve, c.point)
	}
	if options := e.plan.Spec.Chain; options.Runs() {
		curve = append(curve, store.CurvePoint{Steps: options.Steps, Examples: entry.Examples, Score: *entry.Score})
	}
	return curve
}
