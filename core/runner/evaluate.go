package runner

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/langkern/langkern/core/eval"
	"github.com/langkern/langkern/core/machine"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/svg"
	"github.com/langkern/langkern/core/trace"
)

// evalItems is how many evaluation rows are embedded and classified at once.
const evalItems = 128

func (p *Plan) evalTask() eval.Task {
	return eval.Task{Gold: p.Eval.Labels, Classes: len(p.task.Labels), Metric: p.Spec.Task.Metric}
}

// evaluate scores the final classifier, the baselines and each chain, and writes the predictions.
// Nothing before it has seen the evaluation data.
func (r *run) evaluate(ctx context.Context, w *workbench, final *machine.Fit, chains svg.Result) error {
	labels := r.task.Labels
	if r.Eval == nil {
		return trace.Write[trace.Prediction](r.path(result.PredictionsFile), nil, trace.LabelsMetadata(labels))
	}
	var texts []plugin.Item
	for _, l := range r.spec.Task.Labels {
		texts = append(texts, plugin.Item{Text: cmp.Or(l.Text, l.Meaning())})
	}
	anchors, err := w.features.Embed(ctx, texts)
	if err != nil {
		return err
	}
	classifiers := []*machine.Classifier{final.Classifier(w.kernel), w.onSeeds.Fit().Classifier(w.kernel)}
	for _, l := range chains.Learners {
		classifiers = append(classifiers, l.Fit().(*machine.Fit).Classifier(w.kernel))
	}

	var rows []trace.Prediction
	var nearest []int
	predicted := make([][]int, len(classifiers))
	for items := range slices.Chunk(r.Eval.Items, evalItems) {
		r.progress("evaluating", len(rows), len(r.Eval.Items))
		points, err := w.features.Embed(ctx, items)
		if err != nil {
			return err
		}
		verdicts := make([][]machine.Verdict, len(classifiers))
		for k, c := range classifiers {
			if verdicts[k], err = c.Classify(ctx, points); err != nil {
				return err
			}
			for _, v := range verdicts[k] {
				predicted[k] = append(predicted[k], v.Label)
			}
		}
		for i, v := range verdicts[0] {
			similar := eval.Nearest(points[i], anchors)
			row := trace.Prediction{
				Text: items[i].Text, Text2: trace.OrNull(items[i].Text2), Label: labels[v.Label], Gold: labels[r.Eval.Labels[len(rows)]],
				Decision: v.Decision, SeedsOnly: labels[verdicts[1][i].Label], LabelSimilarity: &labels[similar],
			}
			for _, lp := range v.LogProbs {
				row.Probabilities = append(row.Probabilities, math.Exp(lp))
			}
			rows, nearest = append(rows, row), append(nearest, similar)
		}
	}
	r.progress("evaluating", len(rows), len(rows))

	task := r.evalTask()
	r.NEval, r.Metrics, r.Score = len(rows), task.Metrics(predicted[0]), new(task.Score(predicted[0]))
	r.Baselines = result.Baselines{Constant: new(task.Constant()), LabelSimilarity: new(task.Score(nearest)), SeedsOnly: new(task.Score(predicted[1]))}
	for _, chain := range predicted[2:] {
		r.ChainScores = append(r.ChainScores, task.Score(chain))
	}
	if slices.Min(predicted[0]) == slices.Max(predicted[0]) && slices.Min(task.Gold) != slices.Max(task.Gold) {
		r.note("the classifier gave every evaluation row the label %s", labels[predicted[0][0]])
	}
	return trace.Write(r.path(result.PredictionsFile), rows, trace.LabelsMetadata(labels))
}

// mean returns the mean over the finished runs, or nil if none was scored.
func (p *Plan) mean(dir string, runs []result.Run) (*result.Mean, error) {
	runs = slices.DeleteFunc(slices.Clone(runs), func(r result.Run) bool { return r.Status != result.Done || r.Score == nil })
	if len(runs) == 0 {
		return nil, nil
	}
	m := &result.Mean{Task: runs[0].Task, Params: runs[0].Params, NEval: runs[0].NEval, Metric: runs[0].Metric}
	final, seedsOnly := make([][]int, len(runs)), make([][]int, len(runs))
	var scores []float64
	for i, r := range runs {
		path := filepath.Join(dir, r.Dir, result.PredictionsFile)
		rows, err := trace.Read[trace.Prediction](path)
		for _, row := range rows {
			final[i] = append(final[i], slices.Index(p.task.Labels, row.Label))
			seedsOnly[i] = append(seedsOnly[i], slices.Index(p.task.Labels, row.SeedsOnly))
		}
		if err == nil && (len(rows) != len(p.Eval.Labels) || slices.Contains(final[i], -1) || slices.Contains(seedsOnly[i], -1)) {
			err = fmt.Errorf("%s does not fit the evaluation data", path)
		}
		if err != nil {
			return nil, fmt.Errorf("%w; delete that file to have the run repeated", err)
		}
		m.Runs, scores = append(m.Runs, r.ID), append(scores, *r.Score)
	}
	average := func(field func(result.Baselines) *float64) *float64 {
		var total float64
		for _, r := range runs {
			if field(r.Baselines) == nil {
				return nil
			}
			total += *field(r.Baselines)
		}
		return new(total / float64(len(runs)))
	}
	m.Baselines = result.Baselines{
		Constant:        average(func(b result.Baselines) *float64 { return b.Constant }),
		LabelSimilarity: average(func(b result.Baselines) *float64 { return b.LabelSimilarity }),
		SeedsOnly:       average(func(b result.Baselines) *float64 { return b.SeedsOnly }),
	}
	if m.Score, m.Gain = p.evalTask().Mean(final...), p.evalTask().Difference(final, seedsOnly); len(runs) > 1 {
		m.Spread = new(stat.StdDev(scores, nil))
	}
	return m, nil
}
