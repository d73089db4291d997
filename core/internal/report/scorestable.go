package report

import (
	"fmt"
	"slices"

	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/store"
)

// scoresTable has a row for each variant. Each line of its header below is filled by one of the ...Cells methods.
func (v *view) scoresTable() Table {
	t := Table{Name: "ablation", Title: "Scores", Header: []string{"task", "variant"}}
	keyColumns := v.hasKeyColumns()
	if keyColumns {
		t.Header = append([]string{"task"}, v.Keys...)
	}
	t.Header = append(t.Header,
		"metric", "repeats", "score", "low", "high", "sd",
		"vs baseline", "adjusted p", "verdict",
		"seeds only", "label similarity", "constant",
		"support vectors", "accepted", "dollars", "seconds",
		"plain SVM", "judge alone")

	isBaseline := map[int]bool{}
	for _, c := range v.vsBaseline {
		if c != nil {
			isBaseline[c.Against] = true
		}
	}
	for i, variant := range v.Variants {
		t.Rows = append(t.Rows, slices.Concat(
			v.nameCells(variant, keyColumns),
			v.scoreCells(i),
			v.vsBaselineCells(i, isBaseline[i]),
			v.simpleClassifierCells(i),
			v.costCells(i),
			v.judgeBaselineCells(i),
		))
	}
	return t
}

// briefScoresTable is scoresTable without the columns that a terminal has no room for.
func (v *view) briefScoresTable() Table {
	t := v.scoresTable()
	// The search starts from the right, since a swept key could have the same name as one of these.
	for _, name := range []string{"accepted", "seconds"} {
		column := len(t.Header) - 1
		for t.Header[column] != name {
			column--
		}
		for _, row := range t.Rows {
			row[column] = Cell{}
		}
	}
	return t
}

// hasKeyColumns reports whether each swept key can have a column of its own. That needs few keys, and a value for
// each of them in every variant.
func (v *view) hasKeyColumns() bool {
	const maxKeys = 4
	for _, variant := range v.Variants {
		for _, key := range v.Keys {
			if _, isSet := variant.Params[key]; !isSet {
				return false
			}
		}
	}
	return len(v.Keys) <= maxKeys
}

func (v *view) nameCells(variant store.Variant, keyColumns bool) []Cell {
	cells := []Cell{textCell(variant.Task)}
	if !keyColumns {
		return append(cells, textCell(variant.Name))
	}
	for _, key := range v.Keys {
		cell := textCell(spec.Text(variant.Params[key]))
		if number, ok := asNumber(variant.Params[key]); ok {
			cell.Value = &number
		}
		cells = append(cells, cell)
	}
	return cells
}

// asNumber converts a swept value, which may be an int in a spec and is a float64 once read back from JSON.
func asNumber(value any) (float64, bool) {
	switch number := value.(type) {
	case int:
		return float64(number), true
	case float64:
		return number, true
	}
	return 0, false
}

func (v *view) scoreCells(i int) []Cell {
	variant := v.Variants[i]
	runs := v.finished[i]
	repeats := countCell(len(runs))
	if len(runs) < len(variant.Runs) {
		repeats.Text += fmt.Sprintf(" of %d", len(variant.Runs))
	}

	var score, low, high, stdDev Cell
	if m := v.means[i]; m != nil {
		score = scoreCell(&m.Score.Value)
		low = scoreCell(&m.Score.Low)
		high = scoreCell(&m.Score.High)
		stdDev = scoreCell(m.StdDev)
	}
	if len(runs) > 0 {
		score.Run = runs[0].ID
	}
	return []Cell{textCell(variant.Metric), repeats, score, low, high, stdDev}
}

func (v *view) vsBaselineCells(i int, isBaseline bool) []Cell {
	if c := v.vsBaseline[i]; c != nil {
		verdict := verdictCell(c.Significant, c.Difference.Value)
		return []Cell{differenceCell(c.Difference.Value), pValueCell(c.Bootstrap.Adjusted), verdict}
	}
	if isBaseline {
		return []Cell{{}, {}, textCell("baseline")}
	}
	return make([]Cell, 3)
}

func (v *view) baselinesOf(i int) store.Baselines {
	if m := v.means[i]; m != nil {
		return m.Baselines
	}
	return store.Baselines{}
}

func (v *view) simpleClassifierCells(i int) []Cell {
	b := v.baselinesOf(i)
	return []Cell{scoreCell(b.SeedsOnly), scoreCell(b.LabelSimilarity), scoreCell(b.Constant)}
}

func (v *view) judgeBaselineCells(i int) []Cell {
	b := v.baselinesOf(i)
	return []Cell{scoreCell(b.PlainSVM), scoreCell(b.Judge)}
}

func (v *view) costCells(i int) []Cell {
	runs := v.finished[i]
	var dollars Cell
	if mean := store.Average(runs, "dollars"); mean != nil && *mean > 0 {
		dollars = numberCell("%.3g", mean)
	}
	return []Cell{
		numberCell("%.0f", store.Average(runs, "support_vectors")),
		numberCell("%.0f", store.Average(runs, "accepted")),
		dollars,
		numberCell("%.1f", store.Average(runs, "seconds")),
	}
}
