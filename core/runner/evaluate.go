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

// answer is what a metric takes of a prediction.
func answer(task plugin.TaskType, label int, decision float64) float64 {
	if task == plugin.Classification {
		return float64(label)
	}
	return decision
}

func (p *Plan) labelName(label int) string {
	if label == plugin.Outside {
		return "not " + p.task.Labels[0]
	}
	return p.task.Labels[label]
}

// anchors returns the labels' texts for label similarity. A pair task has none, unless each label
// is given a pair.
func (r *run) anchors(ctx context.Context, features *machine.Features) ([]plugin.Point, error) {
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
	// classifiers are the final one, that of the seeds, and each chain's.
	classifiers []*machine.Classifier
	anchors     []plugin.Point

	rows    []trace.Prediction
	answers [][]float64
	similar []float64
}

// evaluate scores the final classifier, the baselines and each chain, and writes the predictions.
// Nothing before it has seen the evaluation data.
func (r *run) evaluate(ctx context.Context, w *workbench, final *machine.Classifier, chains svg.Result) (err error) {
	data, metadata := r.Data[spec.EvalKey], trace.LabelsMetadata(r.task.Labels)
	if data == nil {
		return trace.Write[trace.Prediction](r.path(result.PredictionsFile), nil, metadata)
	}
	e := &evaluation{classifiers: []*machine.Classifier{final, w.Classifier(w.onSeeds.Fit())}}
	for _, l := range chains.Learners {
		e.classifiers = append(e.classifiers, w.Classifier(l.Fit().(*machine.Fit)))
	}
	e.answers = make([][]float64, len(e.classifiers))
	if e.anchors, err = r.anchors(ctx, w.features); err != nil {
		return err
	}
	for items := range slices.Chunk(data.Items, evalItems) {
		r.progress("evaluating", len(e.rows), len(data.Items))
		points, err := w.features.Embed(ctx, items)
		if err == nil {
			err = r.classify(ctx, e, points)
		}
		if err != nil {
			return err
		}
	}
	r.progress("evaluating", len(e.rows), len(e.rows))

	task, own := r.evalTask(), e.answers[0]
	r.NEval, r.Metrics, r.Score = len(e.rows), task.Metrics(own), new(task.Score(own))
	if r.Baselines = (result.Baselines{Constant: new(task.Constant()), SeedsOnly: new(task.Score(e.answers[1]))}); e.anchors != nil {
		r.Baselines.LabelSimilarity = new(task.Score(e.similar))
	}
	for _, chain := range e.answers[2:] {
		r.ChainScores = append(r.ChainScores, task.Score(chain))
	}
	if slices.Min(own) == slices.Max(own) && slices.Min(task.Gold) != slices.Max(task.Gold) {
		r.note("every evaluation row got the same answer, %s", e.rows[0].Label)
	}
	return trace.Write(r.path(result.PredictionsFile), e.rows, metadata)
}

// classify adds the next evaluation rows.
func (r *run) classify(ctx context.Context, e *evaluation, points []plugin.Point) (err error) {
	data, task := r.Data[spec.EvalKey], r.spec.Task
	verdicts := make([][]machine.Verdict, len(e.classifiers))
	for k, c := range e.classifiers {
		if verdicts[k], err = c.Classify(ctx, points); err != nil {
			return err
		}
		for _, v := range verdicts[k] {
			e.answers[k] = append(e.answers[k], answer(task.Type, v.Label, v.Decision))
		}
	}
	for i, v := range verdicts[0] {
		row := trace.Prediction{
			Text: points[i].Text, Text2: trace.OrNull(points[i].Text2), Label: r.labelName(v.Label), Gold: r.labelName(data.Labels[len(e.rows)]),
			Decision: v.Decision, Variance: v.Variance, SeedsOnly: r.labelName(verdicts[1][i].Label), SeedsOnlyDecision: verdicts[1][i].Decision,
		}
		for _, lp := range v.LogProbs {
			row.Probabilities = append(row.Probabilities, math.Exp(lp))
		}
		nearest, value := eval.Nearest(points[i], e.anchors)
		if task.Type == plugin.Regression {
			row.GoldValue, value = &data.Values[len(e.rows)], task.Levels()[nearest]
		}
		if e.anchors != nil && task.Type != plugin.OneClass {
			row.LabelSimilarity = &r.task.Labels[nearest]
		}
		e.rows, e.similar = append(e.rows, row), append(e.similar, answer(task.Type, nearest, value))
	}
	return nil
}
