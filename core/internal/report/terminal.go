package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/core/internal/store"
)

const (
	maxTerminalRows = 60
	// A terminal shows at most maxSentencesPerLabel support sentences of each label, and maxSentences in all.
	maxSentencesPerLabel = 5
	maxSentences         = 24
)

// Terminal prints a summary of the results in a folder. A sweep gets tables of its variants, and a single variant
// gets its runs and its support sentences.
func Terminal(w io.Writer, f store.Folder, summary *store.Summary) error {
	v := newView(summary)
	var findings []string
	var out strings.Builder
	if len(v.Variants) == 1 {
		details, err := v.singleVariantText(f)
		if err != nil {
			return err
		}
		out.WriteString(details)
		findings = v.ruleFindings() // The other findings would repeat the scores above.
	} else {
		printTable(&out, v.tasksTable())
		printTable(&out, v.briefScoresTable())
		printTable(&out, v.effectsTable())
		findings = v.findings()
	}
	printTable(&out, v.thresholdsTable())

	for _, note := range v.notes() {
		fmt.Fprintf(&out, "Note: %s.\n", Printable(note))
	}
	for _, finding := range findings {
		fmt.Fprintln(&out, Printable(finding))
	}
	fmt.Fprintln(&out, v.headline())
	fmt.Fprintln(&out, Printable(v.whereToLook(f)))
	_, err := io.WriteString(w, out.String())
	return err
}

func (v *view) whereToLook(f store.Folder) string {
	if v.InUnfinishedDir {
		return fmt.Sprintf("%s keeps its earlier results and model. This command's report is %s.",
			f.Dir, v.ReportFolder(f).Path(store.PageFile))
	}
	return fmt.Sprintf("Results are in %s; open %s there.", f.Dir, store.PageFile)
}

func printTable(out *strings.Builder, whole Table) {
	if len(whole.Rows) == 0 {
		return
	}
	t, footnote := whole.truncated(maxTerminalRows)
	fmt.Fprintf(out, "%s\n\n%s%s\n", t.Title, t.Text(), footnote)
}

func (v *view) singleVariantText(f store.Folder) (string, error) {
	var out strings.Builder
	if len(v.Means) > 0 {
		printScores(&out, v.Means[0], v.Runs)
	}
	printRuns(&out, firstN(v.Runs, maxTerminalRows))
	if finished := v.finished[0]; len(finished) > 0 {
		first := finished[0]
		support, err := store.ReadTable[store.SupportRow](f.In(first.Dir), store.SupportFile)
		if err != nil {
			return "", err
		}
		printSupport(&out, first.ID, support)
	}
	return alignTabs(out.String()), nil
}

// percentText shows 0.825 as "82.5%", and nil as "-".
func percentText(fraction *float64) string {
	if fraction == nil {
		return "-"
	}
	return percentCell("%.1f%%", fraction).Text
}

// beyondSeeds names what some runs learned from beside their seeds.
func beyondSeeds(runs []store.Run) string {
	switch r := runs[0]; {
	case r.Proposals == 0 && r.UnlabelledRows > 0:
		return "your rows"
	case r.Judged > 0:
		return "the later stages"
	}
	return "the chains"
}

func printScores(out *strings.Builder, m store.Mean, runs []store.Run) {
	fmt.Fprintf(out, "%s: %s on %d rows", Printable(m.Task), m.Metric, m.NEval)
	if m.StdDev != nil {
		fmt.Fprintf(out, ", mean of %d repeats (standard deviation %.1f)", len(m.Runs), *toPercent(m.StdDev))
	}
	out.WriteString("\n\n")

	fmt.Fprintf(out, "  langkern\t%s\t95%% interval %.1f to %.1f\n",
		percentText(&m.Score.Value), 100*m.Score.Low, 100*m.Score.High)
	fmt.Fprintf(out, "  seeds only\t%s\t%s add %+.1f, 95%% interval %+.1f to %+.1f (paired)\n",
		percentText(m.Baselines.SeedsOnly), beyondSeeds(runs), 100*m.Gain.Value, 100*m.Gain.Low, 100*m.Gain.High)
	if m.Baselines.PlainSVM != nil {
		fmt.Fprintf(out, "  plain SVM\t%s\ton the true labels alone\n", percentText(m.Baselines.PlainSVM))
	}
	if m.Baselines.Judge != nil {
		fmt.Fprintf(out, "  judge alone\t%s\ton the first judge.baseline_rows rows\n", percentText(m.Baselines.Judge))
	}
	fmt.Fprintf(out, "  label similarity\t%s\n", percentText(m.Baselines.LabelSimilarity))
	fmt.Fprintf(out, "  constant answer\t%s\n\n", percentText(m.Baselines.Constant))
}

func printRuns(out *strings.Builder, runs []store.Run) {
	out.WriteString("  run\tseed\tstatus\tscore\tseeds only\taccepted\tsupport vectors\tseconds\n")
	for _, r := range runs {
		fmt.Fprintf(out, "  %s\t%d\t%s\t%s\t%s\t%d of %d\t%d\t%.0f\n",
			r.ID, r.Seed, r.Status, percentText(r.Score), percentText(r.Baselines.SeedsOnly),
			r.Accepted, r.Proposals, r.SupportVectors, r.Seconds)
	}
	out.WriteString("\n")
}

// printSupport lists each label's support sentences with the largest α. The table is already in that order.
func printSupport(out *strings.Builder, runID string, support store.Table[store.SupportRow]) {
	fmt.Fprintf(out, "The heaviest support sentences of run %s, with their α\n", runID)
	labels := support.Labels
	for _, label := range firstN(labels, maxSentences) {
		fmt.Fprintf(out, "\n  %s\n", Printable(label))
		left := min(maxSentencesPerLabel, max(1, maxSentences/len(labels)))
		for _, s := range support.Rows {
			// Anchors would always come first, and they only repeat what the spec says.
			if s.Label != label || left == 0 || s.Source == machine.SourceAnchor {
				continue
			}
			left--
			fmt.Fprintf(out, "    %.3g\t%s\n", s.Alpha, terminalText(s.Text))
			if s.Text2 != nil {
				fmt.Fprintf(out, "\t%s\n", terminalText(*s.Text2))
			}
		}
	}
	if len(labels) > maxSentences {
		fmt.Fprintf(out, "\n  %s has the other %d labels.\n", store.SupportFile, len(labels)-maxSentences)
	}
	out.WriteString("\n")
}
