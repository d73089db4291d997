package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/spec"
)

// study is a summary, arranged by variant.
type study struct {
	*result.Summary
	finished [][]result.Run
	// means and versus have each variant's mean, and its comparison with its baseline, or nil.
	means  []*result.Mean
	versus []*result.Comparison
	tasks  []string
}

func newStudy(s *result.Summary) *study {
	st := &study{Summary: s, finished: s.Finished(), means: make([]*result.Mean, len(s.Variants)), versus: make([]*result.Comparison, len(s.Variants))}
	for i, m := range s.Means {
		st.means[m.Variant] = &s.Means[i]
	}
	for i, c := range s.Comparisons {
		if baseline := s.Variants[c.Variant].Baseline; baseline != nil && *baseline == c.Against {
			st.versus[c.Variant] = &s.Comparisons[i]
		}
	}
	for _, v := range s.Variants {
		if !slices.Contains(st.tasks, v.Task) {
			st.tasks = append(st.tasks, v.Task)
		}
	}
	return st
}

// naming returns the columns that say which variant a row is: one for each swept key, if all variants
// have the same few.
func (s *study) naming() (header []string, cells func(result.Variant) []Cell) {
	ragged := slices.ContainsFunc(s.Variants, func(v result.Variant) bool {
		return slices.ContainsFunc(s.Keys, func(key string) bool { _, set := v.Params[key]; return !set })
	})
	if ragged || len(s.Keys) > 4 {
		return []string{"task", "variant"}, func(v result.Variant) []Cell { return []Cell{text(v.Task), text(v.Name)} }
	}
	return append([]string{"task"}, s.Keys...), func(v result.Variant) []Cell {
		out := []Cell{text(v.Task)}
		for _, key := range s.Keys {
			cell := text(spec.Text(v.Params[key]))
			if value, ok := asNumber(v.Params[key]); ok {
				cell.Value = &value
			}
			out = append(out, cell)
		}
		return out
	}
}

func asNumber(value any) (float64, bool) {
	switch v := value.(type) {
	case int:
		return float64(v), true
	case float64:
		return v, true
	}
	return 0, false
}

func pValue(p float64) Cell {
	if p < 0.001 {
		return Cell{Text: "<0.001", Value: &p}
	}
	return number("%.3f", &p)
}

func verdict(c result.Comparison) Cell {
	if !c.Significant {
		return text("unclear")
	}
	return Cell{Text: map[bool]string{true: "better", false: "worse"}[c.Difference.Value > 0], Strong: true}
}

// ablation has a row for each variant. In brief, it leaves out what a terminal has no room for.
func (s *study) ablation(brief bool) Table {
	header, name := s.naming()
	t := Table{Name: "ablation", Title: "Scores", Header: append(header, "metric", "repeats", "score", "low", "high", "sd",
		"vs baseline", "adjusted p", "verdict", "seeds only", "label similarity", "constant", "support vectors", "accepted", "dollars", "seconds")}
	baselines := map[int]bool{}
	for _, c := range s.versus {
		if c != nil {
			baselines[c.Against] = true
		}
	}
	for i, v := range s.Variants {
		runs, scores, versus, references := s.finished[i], make([]Cell, 4), make([]Cell, 3), make([]Cell, 3)
		if m := s.means[i]; m != nil {
			scores = []Cell{points("%.1f", &m.Score.Value), points("%.1f", &m.Score.Low), points("%.1f", &m.Score.High), points("%.1f", m.Spread)}
			references = []Cell{points("%.1f", m.Baselines.SeedsOnly), points("%.1f", m.Baselines.LabelSimilarity), points("%.1f", m.Baselines.Constant)}
		}
		if c := s.versus[i]; c != nil {
			versus = []Cell{points("%+.1f", &c.Difference.Value), pValue(c.Bootstrap.Adjusted), verdict(*c)}
		} else if baselines[i] {
			versus[2] = text("baseline")
		}
		repeats, costs := count(len(runs)), []Cell{number("%.0f", result.Average(runs, "support_vectors")), {}, {}, {}}
		if len(runs) < len(v.Runs) {
			repeats.Text += fmt.Sprintf(" of %d", len(v.Runs))
		}
		if brief {
			references[1] = Cell{}
		} else {
			costs[1], costs[3] = number("%.0f", result.Average(runs, "accepted")), number("%.1f", result.Average(runs, "seconds"))
		}
		if dollars := result.Average(runs, "dollars"); dollars != nil && *dollars > 0 {
			costs[2] = number("%.3g", dollars)
		}
		if len(runs) > 0 {
			scores[0].Run = runs[0].ID
		}
		t.Rows = append(t.Rows, slices.Concat(name(v), []Cell{text(v.Metric), repeats}, scores, versus, references, costs))
	}
	return t
}

// byTask has a column for each task, as in a paper on GLUE. It is empty for a single task.
func (s *study) byTask() Table {
	t := Table{Name: "tasks", Title: "Scores by task", Header: slices.Concat([]string{"variant"}, s.tasks, []string{"mean"})}
	rowOf := map[string]int{}
	put := func(name string, task string, value *float64) {
		if _, known := rowOf[name]; !known {
			rowOf[name], t.Rows = len(t.Rows), append(t.Rows, append([]Cell{text(name)}, make([]Cell, len(s.tasks)+1)...))
		}
		if cell := &t.Rows[rowOf[name]][1+slices.Index(s.tasks, task)]; cell.Value == nil {
			*cell = points("%.1f", value)
		}
	}
	if len(s.tasks) < 2 {
		return t
	}
	for _, m := range s.Means {
		put(cmp.Or(s.Variants[m.Variant].Name, "langkern"), m.Task, &m.Score.Value)
	}
	// With one variant of each task, its baselines are the task's.
	for i := 0; i < len(s.Means) && len(s.Variants) == len(s.tasks); i++ {
		put("seeds only", s.Means[i].Task, s.Means[i].Baselines.SeedsOnly)
		put("label similarity", s.Means[i].Task, s.Means[i].Baselines.LabelSimilarity)
	}
	for _, m := range s.Means {
		put("constant answer", m.Task, m.Baselines.Constant)
	}
	for _, row := range t.Rows {
		total := new(0.0)
		for _, cell := range row[1 : len(row)-1] {
			if cell.Value == nil {
				total = nil
				break
			}
			*total += *cell.Value / float64(len(s.tasks))
		}
		row[len(row)-1] = points("%.1f", total)
	}
	return t
}

var testColumns = []string{"difference", "low", "high", "bootstrap p", "adjusted p", "verdict", "rows won", "rows lost", "McNemar p", "McNemar adjusted p"}

func testCells(c result.Comparison) []Cell {
	d, counts := c.Difference, make([]Cell, 4)
	if m := c.McNemar; m != nil {
		counts = []Cell{count(m.Wins), count(m.Losses), pValue(m.P), pValue(m.Adjusted)}
	}
	return append([]Cell{
		points("%+.1f", &d.Value), points("%+.1f", &d.Low), points("%+.1f", &d.High), pValue(c.Bootstrap.P), pValue(c.Bootstrap.Adjusted), verdict(c),
	}, counts...)
}

func (s *study) comparisons() Table {
	t := Table{Name: "comparisons", Title: "Paired tests", Header: append([]string{"task", "variant", "against"}, testColumns...)}
	for _, c := range s.Comparisons {
		v := s.Variants[c.Variant]
		t.Rows = append(t.Rows, append([]Cell{text(v.Task), text(cmp.Or(v.Name, "as written")), text(cmp.Or(s.Variants[c.Against].Name, "as written"))}, testCells(c)...))
	}
	return t
}

// Changes is the table of a comparison between two folders.
func Changes(s *result.Summary) Table {
	st := newStudy(s)
	t := Table{Header: append([]string{"task", "variant", "metric", "before", "after"}, testColumns...)}
	for _, c := range s.Comparisons {
		v, before, after := s.Variants[c.Variant], st.means[c.Against], st.means[c.Variant]
		t.Rows = append(t.Rows, append([]Cell{text(v.Task), text(v.Name), text(after.Metric), points("%.1f", &before.Score.Value), points("%.1f", &after.Score.Value)}, testCells(c)...))
	}
	return t
}

// gates lists those that were missed first.
func (s *study) gates() Table {
	t := Table{Name: "gates", Title: "Thresholds", Header: []string{"outcome", "check", "variant", "observed", "bound", "why"}}
	for _, outcome := range []result.Outcome{result.Missed, result.Skipped, result.Passed} {
		for _, g := range s.Gates {
			if g.Outcome == outcome && s.Shard == "" {
				t.Rows = append(t.Rows, []Cell{
					{Text: string(outcome), Strong: outcome == result.Missed}, text(g.Check), text(s.Variants[g.Variant].Title()),
					gateValue(g, g.Observed), gateValue(g, g.Bound), text(g.Why),
				})
			}
		}
	}
	return t
}

func gateValue(g result.Gate, value *float64) Cell {
	if slices.Contains(spec.Counts(), g.Quantity) {
		return number("%.6g", value)
	}
	return points("%.2f%%", value)
}

// unfinished lists the runs that are not done.
func (s *study) unfinished() Table {
	t := Table{Name: "unfinished", Title: "Runs that did not finish", Header: []string{"run", "task", "variant", "seed", "status", "error"}}
	for _, status := range []result.Status{result.Failed, result.Stopped} {
		for _, r := range s.Runs {
			if r.Status == status {
				first, _, _ := strings.Cut(r.Error, "\n")
				t.Rows = append(t.Rows, []Cell{text(r.ID), text(r.Task), text(r.Params.Name(s.Keys)), count(int(r.Seed)), text(string(status)), text(first)})
			}
		}
	}
	return t
}

// headline says how the whole went.
func (s *study) headline() string {
	runs, gates := map[result.Status]int{}, map[result.Outcome]int{}
	for _, r := range s.Runs {
		runs[r.Status]++
	}
	for _, g := range s.Gates {
		gates[g.Outcome]++
	}
	line := fmt.Sprintf("%d of %d runs done", runs[result.Done], len(s.Runs))
	if runs[result.Failed] > 0 {
		line += fmt.Sprintf(", %d failed", runs[result.Failed])
	}
	switch {
	case s.Shard != "":
		line += fmt.Sprintf(", as shard %s. Paired tests and thresholds wait for langkern merge", s.Shard)
	case gates[result.Missed] > 0:
		line += fmt.Sprintf("; %d of %d thresholds missed", gates[result.Missed], len(s.Gates))
	case len(s.Gates) > 0:
		line += fmt.Sprintf("; %d of %d thresholds passed", gates[result.Passed], len(s.Gates))
	}
	return line + "."
}

// notes returns every threshold that was dropped, and the first different notes of the runs.
func (s *study) notes() (out []string) {
	out = slices.Clone(s.Dropped)
	most := len(out) + 20
	add := func(note string) {
		if len(out) < most && !slices.Contains(out, note) {
			out = append(out, note)
		}
	}
	for _, r := range s.Runs {
		for _, note := range r.Notes {
			add(note)
		}
		if r.Usage.EstimatedCalls > 0 {
			add("a service did not report the tokens of some calls, so tokens and dollars are estimated from above")
		}
		if r.Status == result.Done && r.Score == nil {
			add("the spec has no task.eval, so nothing was scored")
		}
	}
	for i, v := range s.Variants {
		if b := v.Baseline; b != nil && s.Shard == "" && s.versus[i] == nil && s.means[i] != nil && s.means[*b] != nil {
			add("a variant is not compared with a baseline that has the same runs, or was scored on other rows or by another metric")
		}
	}
	return out
}
