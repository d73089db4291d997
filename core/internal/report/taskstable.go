package report

import (
	"cmp"
	"slices"

	"github.com/langkern/langkern/core/internal/store"
)

// tasksTable has a column for each task and one for their mean, as in a paper on GLUE. It is empty for a single task.
func (v *view) tasksTable() Table {
	t := Table{Name: "tasks", Title: "Scores by task"}
	t.Header = slices.Concat([]string{"variant"}, v.tasks, []string{"mean"})
	if len(v.tasks) < 2 {
		return t
	}

	// The rows are in the order in which they get their first score. If a cell gets several, it keeps the first.
	var names []string
	scores := map[string][]*float64{}
	add := func(name, task string, score *float64) {
		if scores[name] == nil {
			names = append(names, name)
			scores[name] = make([]*float64, len(v.tasks))
		}
		if column := slices.Index(v.tasks, task); column >= 0 && scores[name][column] == nil {
			scores[name][column] = score
		}
	}
	for _, m := range v.Means {
		add(cmp.Or(v.Variants[m.Variant].Name, "langkern"), m.Task, &m.Score.Value)
	}
	for _, baseline := range variantBaselines {
		rowName := v.baselineRowNames(baseline)
		for _, m := range v.Means {
			if score := baseline.score(m.Baselines); score != nil {
				add(rowName(m), m.Task, score)
			}
		}
	}
	for _, m := range v.Means {
		add("constant answer", m.Task, m.Baselines.Constant)
	}

	for _, name := range names {
		row := []Cell{textCell(name)}
		for _, score := range scores[name] {
			row = append(row, scoreCell(score))
		}
		t.Rows = append(t.Rows, append(row, scoreCell(meanOfAll(scores[name]))))
	}
	return t
}

// variantBaseline is a baseline whose score may depend on the variant.
type variantBaseline struct {
	name  string
	score func(store.Baselines) *float64
}

var variantBaselines = []variantBaseline{
	{"seeds only", func(b store.Baselines) *float64 { return b.SeedsOnly }},
	{"label similarity", func(b store.Baselines) *float64 { return b.LabelSimilarity }},
	{"plain SVM", func(b store.Baselines) *float64 { return b.PlainSVM }},
	{"judge alone", func(b store.Baselines) *float64 { return b.Judge }},
}

// baselineRowNames returns the name of a baseline's row for each variant. If no task has two scores for the baseline,
// one row serves for all. Otherwise each name of a variant has its own.
func (v *view) baselineRowNames(baseline variantBaseline) func(store.Mean) string {
	scoreOfTask := map[string]float64{}
	for _, m := range v.Means {
		score := baseline.score(m.Baselines)
		if score == nil {
			continue
		}
		if earlier, seen := scoreOfTask[m.Task]; seen && earlier != *score {
			return func(m store.Mean) string { return baseline.name + " (" + v.variantName(m.Variant) + ")" }
		}
		scoreOfTask[m.Task] = *score
	}
	return func(store.Mean) string { return baseline.name }
}

// meanOfAll returns nil if any score is missing.
func meanOfAll(scores []*float64) *float64 {
	var mean float64
	for _, score := range scores {
		if score == nil {
			return nil
		}
		mean += *score / float64(len(scores))
	}
	return &mean
}

// meanOver returns the mean of one value of each item, or nil if any item lacks it.
func meanOver[T any](items []T, value func(T) *float64) *float64 {
	var values []*float64
	for _, item := range items {
		values = append(values, value(item))
	}
	return meanOfAll(values)
}
