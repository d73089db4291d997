package runner

import (
	"fmt"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/trace"
)

// mean returns the mean over the finished runs, or nil if none was scored.
func (p *Plan) mean(dir string, runs []result.Run) (*result.Mean, error) {
	runs = slices.DeleteFunc(slices.Clone(runs), func(r result.Run) bool { return r.Status != result.Done || r.Score == nil })
	if len(runs) == 0 {
		return nil, nil
	}
	m := &result.Mean{Task: runs[0].Task, Params: runs[0].Params, NEval: runs[0].NEval, Metric: runs[0].Metric}
	final, seedsOnly := make([][]float64, len(runs)), make([][]float64, len(runs))
	var scores []float64
	for i, r := range runs {
		var err error
		if final[i], seedsOnly[i], err = p.readAnswers(filepath.Join(dir, r.Dir, result.PredictionsFile)); err != nil {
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

// readAnswers returns those of a run's final classifier, and of its seeds alone.
func (p *Plan) readAnswers(path string) (final, seedsOnly []float64, _ error) {
	rows, err := trace.Read[trace.Prediction](path)
	task := p.evalTask()
	for _, row := range rows {
		final = append(final, answer(task.Type, slices.Index(p.task.Labels, row.Label), row.Decision))
		seedsOnly = append(seedsOnly, answer(task.Type, slices.Index(p.task.Labels, row.SeedsOnly), row.SeedsOnlyDecision))
	}
	if err == nil && (len(rows) != len(task.Gold) || (task.Type == plugin.Classification && slices.Contains(slices.Concat(final, seedsOnly), -1))) {
		err = fmt.Errorf("%s does not fit the evaluation data", path)
	}
	return final, seedsOnly, err
}
