package scorecard

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/langkern/langkern/core/internal/report"
	"github.com/langkern/langkern/core/internal/stats"
)

const (
	// widestMatrix is the most labels whose confusion matrix is shown. With more, the commonest confusions are listed.
	widestMatrix     = 12
	listedConfusions = 10
	// significance is the p-value below which a difference is called real.
	significance = 0.05
)

// page is a list of tables, each of which is aligned by itself.
type page struct{ *tabwriter.Writer }

func (p page) heading(format string, args ...any) {
	_, _ = fmt.Fprintf(p, "\n"+format+"\n\n", args...)
}

// row writes a line of a table. The cells may hold a user's text.
func (p page) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = report.Printable(cell)
	}
	_, _ = fmt.Fprintf(p, "  %s\n", strings.Join(cells, "\t"))
}

func percent(x float64) string { return fmt.Sprintf("%.1f", 100*x) }

func withInterval(e stats.Estimate, format string) string {
	return fmt.Sprintf(format+" ("+format+" to "+format+")", 100*e.Value, 100*e.Low, 100*e.High)
}

// Write lays the card out for a terminal. If two models were scored, the details are those of the second.
func (c *Card) Write(w io.Writer) error {
	p := page{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)}
	_, _ = fmt.Fprintf(p, "Scores on %d rows, as percentages with their 95%% intervals\n\n", c.Rows)
	c.writeScores(p)

	detailed := c
	if c.Comparison != nil {
		detailed = c.Comparison.Second
		_, _ = fmt.Fprintf(p, "\n%s\n", c.verdict())
	}
	if detailed.Classes != nil {
		detailed.writeClasses(p)
		detailed.writeConfusions(p)
		detailed.writeCalibration(p)
		detailed.writeMistakes(p)
	}
	return p.Flush()
}

func (c *Card) writeScores(p page) {
	line := func(name string, cell func(metric string) string) {
		cells := []string{name}
		for _, metric := range c.metrics {
			cells = append(cells, cell(metric))
		}
		p.row(cells...)
	}
	line("", func(metric string) string { return metric })
	estimates := func(name string, byMetric map[string]stats.Estimate, format string) {
		line(name, func(metric string) string { return withInterval(byMetric[metric], format) })
	}
	estimates(c.Model, c.Intervals, "%.1f")
	if other := c.Comparison; other != nil {
		estimates(other.Second.Model, other.Second.Intervals, "%.1f")
		estimates("the second minus the first", other.Differences, "%+.1f")
	}
	if scores := c.Baselines[labelSimilarity]; scores != nil {
		line("the label whose name is nearest", func(metric string) string { return percent(scores[metric]) })
	}
	if scores := c.Baselines[constant]; scores != nil {
		line("always the same label", func(metric string) string { return percent(scores[metric]) })
	}
}

func (c *Card) verdict() string {
	comparison := c.Comparison
	verdict := "These rows cannot tell the two models apart"
	if comparison.P < significance {
		verdict = "The first model is better"
		if comparison.Differences[c.metrics[0]].Value > 0 {
			verdict = "The second model is better"
		}
	}
	if c.Classes == nil {
		return fmt.Sprintf("%s (paired bootstrap, p = %.2g).", verdict, comparison.P)
	}
	return fmt.Sprintf("%s (McNemar's test, p = %.2g). Rows that only the second gets right: %d; only the first: %d.\n"+
		"The rest is about the second model.", verdict, comparison.P, comparison.Wins, comparison.Losses)
}

func (c *Card) writeClasses(p page) {
	p.heading("Precision is the share of a label's answers that are right. " +
		"Recall is the share of its rows that are found.")
	p.row("label", "rows", "precision", "recall", "F1")
	for _, class := range c.Classes {
		p.row(class.Label, fmt.Sprint(class.Rows), percent(class.Precision), percent(class.Recall), percent(class.F1))
	}
}

func (c *Card) writeConfusions(p page) {
	if len(c.Classes) > widestMatrix {
		c.writeCommonestConfusions(p)
		return
	}
	p.heading("Each true label, and how many of its rows got each answer")
	header := []string{""}
	for i := range c.Classes {
		header = append(header, fmt.Sprintf("(%d)", i+1))
	}
	p.row(header...)
	for i, counts := range c.Confusion {
		cells := []string{fmt.Sprintf("(%d) %s", i+1, c.Classes[i].Label)}
		for _, count := range counts {
			cells = append(cells, fmt.Sprintf("%3d", count))
		}
		p.row(cells...)
	}
}

func (c *Card) writeCommonestConfusions(p page) {
	type confusion struct{ gold, predicted, rows int }
	var all []confusion
	for gold, counts := range c.Confusion {
		for predicted, rows := range counts {
			if gold != predicted && rows > 0 {
				all = append(all, confusion{gold, predicted, rows})
			}
		}
	}
	if len(all) == 0 {
		return
	}
	slices.SortStableFunc(all, func(a, b confusion) int { return cmp.Compare(b.rows, a.rows) })

	p.heading("The commonest confusions. --format json has the whole matrix.")
	p.row("rows", "true label", "answer")
	for _, pair := range all[:min(len(all), listedConfusions)] {
		p.row(fmt.Sprint(pair.rows), c.Classes[pair.gold].Label, c.Classes[pair.predicted].Label)
	}
}

func (c *Card) writeCalibration(p page) {
	p.heading("%s It is off by %s points on average.", c.Calibration.Calibration, percent(c.Calibration.Error))
	p.row("confidence", "rows", "right", "as --min-confidence, it labels", "and of those are right")
	var kept, keptRight float64
	for _, bin := range slices.Backward(c.Calibration.Bins) {
		kept += float64(bin.Rows)
		keptRight += bin.Accuracy * float64(bin.Rows)
		p.row(fmt.Sprintf("%.1f to %.1f", bin.Low, bin.High), fmt.Sprint(bin.Rows), percent(bin.Accuracy)+"%",
			percent(kept/float64(c.Rows))+"%", percent(keptRight/kept)+"%")
	}
}

func (c *Card) writeMistakes(p page) {
	if len(c.Mistakes) == 0 {
		return
	}
	p.heading("The most confident mistakes. Some may be mistakes in the file.")
	p.row("confidence", "true label", "answer", "where", "text")
	for _, m := range c.Mistakes {
		const shownRunes = 100
		text := []rune(strings.TrimSuffix(m.Text+" | "+m.Text2, " | "))
		if len(text) > shownRunes {
			text = append(text[:shownRunes-1], '…')
		}
		p.row(fmt.Sprintf("%.2f", m.Confidence), m.Label, m.Predicted, m.Place, string(text))
	}
}
