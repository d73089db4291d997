package runner

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/langkern/langkern/core/eval"
	"github.com/langkern/langkern/core/machine"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/spec"
	"github.com/langkern/langkern/core/svg"
	"github.com/langkern/langkern/core/trace"
)

// evalItems is how many evaluation rows are embedded and classified at once.
const evalItems = 128

func (p *Plan) evalTask() eval.Task {
	t := p.Spec.Task
	return eval.Task{Type: t.Type, Gold: p.Data[spec.EvalKey].Values, Classes: len(t.Labels), Metric: t.Metric}
}

func (p *Plan) labelName(label int) string {
	if label == plugin.Outside {
		return "not " + p.task.Labels[0]
	}
	return p.task.Labels[label]
}

// labelTexts returns the labels' texts for label similarity. A pair task has none, unless each label
// is given a pair.
func (r *run) labelTexts(ctx context.Context, features *machine.Features) ([]plugin.Point, error) {
	var texts []plugin.Item
	for _, l := range r.spec.Task.Labels {
		item := plugin.Item{Text: cmp.Or(l.Text, l.Meaning())}
		if r.task.Pair {
			if item.Text2 = l.Text2; l.Text2 == "" {
				return nil, nil
			}
		}
		texts = append(texts, item)
	}
	return features.Embed(ctx, texts)
}

// evaluation gathers the answers to the evaluation rows.
type evaluation struct {
	final *machine.Classifier
	// others are the fit to the seeds, each chain's, and those of the learning curve.
	others     *machine.Panel
	labelTexts []plugin.Point
	levels     []float64

	rows         []trace.Prediction
	own, similar []float64
	// answers and labels have an entry for each of the others.
	answers [][]float64
	labels  [][]int
}

// curvePoints is the most points of a learning curve, between its ends.
const curvePoints = 7

// curve refits to what the chains had after evenly spaced steps, with the final kernel and C₀.
func (w *workbench) curve(ctx context.Context, final *machine.Fit, pool []machine.Example) (points []result.CurvePoint, fits []*machine.Fit, _ error) {
	last := len(w.seeds)
	for i := 1; i <= curvePoints; i++ {
		steps := i * w.options.Steps / (curvePoints + 1)
		examples := slices.DeleteFunc(slices.Clone(pool), func(e machine.Example) bool { return e.Steps > steps })
		if len(examples) == last {
			continue
		}
		fit, err := w.onSeeds.Refit(ctx, final, examples)
		if err != nil {
			return nil, nil, err
		}
		last, points, fits = len(examples), append(points, result.CurvePoint{Steps: steps, Examples: len(examples)}), append(fits, fit)
	}
	return points, fits, nil
}

// evaluate scores the final classifier, the baselines, each chain and the learning curve, and writes
// the predictions. Nothing before it has seen the evaluation data.
func (r *run) evaluate(ctx context.Context, w *workbench, final *machine.Fit, classifier *machine.Classifier, chains svg.Result, figures *result.Figures) error {
	data, metadata := r.Data[spec.EvalKey], trace.LabelsMetadata(r.task.Labels)
	if data == nil {
		return result.WriteTable[trace.Prediction](r.folder, result.PredictionsFile, nil, metadata)
	}
	fits := []*machine.Fit{w.onSeeds.Fit()}
	for _, l := range chains.Learners {
		fits = append(fits, l.Fit().(*machine.Fit))
	}
	curve, curveFits, err := w.curve(ctx, final, chains.Pool)
	if err != nil {
		return err
	}
	all := slices.Concat(fits, curveFits)
	for i := range all {
		all[i], _ = w.anchor(all[i])
	}
	e := &evaluation{final: classifier, others: w.Panel(all...), levels: r.spec.Task.Levels(), answers: make([][]float64, len(all)), labels: make([][]int, len(all))}
	if e.labelTexts, err = r.labelTexts(ctx, w.features); err != nil {
		return err
	}
	unreadableBefore := w.features.Unreadable
	for items := range slices.Chunk(data.Items, evalItems) {
		r.progress("evaluating", len(e.rows), len(data.Items))
		if err := r.meter.Halted(); err != nil && len(e.rows) > 0 {
			return err
		}
		points, err := w.features.Embed(ctx, items)
		if err == nil {
			err = r.classify(ctx, e, points)
		}
		if err != nil {
			return err
		}
	}
	r.progress("evaluating", len(e.rows), len(e.rows))
	r.unreadableEvalRows = w.features.Unreadable - unreadableBefore

	task := r.evalTask()
	r.NEval, r.Metrics = len(e.rows), task.Metrics(e.own)
	r.Score = new(r.Metrics[task.Metric])
	if r.Baselines = (result.Baselines{Constant: new(task.Constant()), SeedsOnly: new(task.Score(e.answers[0]))}); e.labelTexts != nil {
		r.Baselines.LabelSimilarity = new(task.Score(e.similar))
	}
	for _, chain := range e.answers[1:len(fits)] {
		r.ChainScores = append(r.ChainScores, task.Score(chain))
	}
	if slices.Min(e.own) == slices.Max(e.own) && slices.Min(task.Gold) != slices.Max(task.Gold) {
		r.note("every evaluation row got the same answer, %s", e.rows[0].Label)
	}
	figures.Agreement, figures.Curve = eval.Agreement(e.labels[1:len(fits)]), []result.CurvePoint{{Examples: r.Seeds, Score: *r.Baselines.SeedsOnly}}
	for i, p := range curve {
		p.Score = task.Score(e.answers[len(fits)+i])
		figures.Curve = append(figures.Curve, p)
	}
	if w.options.Runs() {
		figures.Curve = append(figures.Curve, result.CurvePoint{Steps: w.options.Steps, Examples: r.Examples, Score: *r.Score})
	}
	return result.WriteTable(r.folder, result.PredictionsFile, e.rows, metadata)
}

// classify adds the next evaluation rows.
func (r *run) classify(ctx context.Context, e *evaluation, points []plugin.Point) error {
	data, task := r.Data[spec.EvalKey], r.spec.Task.Type
	verdicts, err := e.final.Classify(ctx, points)
	if err != nil {
		return err
	}
	others, err := e.others.Classify(ctx, points)
	if err != nil {
		return err
	}
	for k := range others {
		for _, v := range others[k] {
			e.answers[k], e.labels[k] = append(e.answers[k], eval.Answer(task, v.Label, v.Decision)), append(e.labels[k], v.Label)
		}
	}
	for i, v := range verdicts {
		row := trace.Prediction{
			Text: points[i].Text, Text2: trace.OrNull(points[i].Text2), Label: r.labelName(v.Label), Gold: r.labelName(data.Labels[len(e.rows)]),
			Decision: v.Decision, Variance: v.Variance, SeedsOnly: r.labelName(others[0][i].Label), SeedsOnlyDecision: others[0][i].Decision,
		}
		for _, lp := range v.LogProbs {
			row.Probabilities = append(row.Probabilities, math.Exp(lp))
		}
		nearest, value := eval.Nearest(points[i], e.labelTexts)
		if task == plugin.Regression {
			row.GoldValue, value = &data.Values[len(e.rows)], e.levels[nearest]
		}
		if e.labelTexts != nil && task != plugin.OneClass {
			row.LabelSimilarity = &r.task.Labels[nearest]
		}
		e.rows, e.own, e.similar = append(e.rows, row), append(e.own, eval.Answer(task, v.Label, v.Decision)), append(e.similar, eval.Answer(task, nearest, value))
	}
	return nil
}
