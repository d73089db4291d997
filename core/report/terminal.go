package report

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/langkern/langkern/core/machine"
	"github.com/langkern/langkern/core/report/internal/chart"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/trace"
)

const (
	// Of the support sentences, at most shownPerLabel of each label and about shownInAll are listed.
	shownPerLabel, shownInAll = 5, 24
	longestText               = 160
	terminalRows              = 60
)

// Terminal prints a summary of the results in a folder.
func Terminal(out io.Writer, f result.Folder, summary *result.Summary) error {
	var text strings.Builder
	s := newStudy(summary)
	tables := []Table{s.byTask(), s.ablation(true), s.gates()}
	if len(s.Variants) == 1 {
		if tables = tables[2:]; len(s.Means) > 0 {
			scores(&text, s.Means[0])
		}
		runs(&text, s.Runs[:min(len(s.Runs), terminalRows)])
		if len(s.finished[0]) > 0 {
			support, err := result.ReadTable[trace.Support](f.In(s.finished[0][0].Dir), result.SupportFile)
			if err != nil {
				return err
			}
			heaviest(&text, s.finished[0][0], support.Rows, support.Labels)
		}
	}
	var aligned strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	_, _ = io.WriteString(w, text.String()) // a builder takes everything
	_ = w.Flush()
	for _, whole := range tables {
		if t, more := whole.first(terminalRows); len(t.Rows) > 0 {
			fmt.Fprintf(&aligned, "%s\n\n%s%s\n", t.Title, t.Text(), more)
		}
	}
	for _, note := range s.notes() {
		fmt.Fprintf(&aligned, "Note: %s.\n", Plain(note))
	}
	place := fmt.Sprintf("Results are in %s; open %s there.", f.Dir, PageFile)
	if s.Aside {
		place = fmt.Sprintf("%s keeps its earlier results and model. This command's report is %s.",
			f.Dir, s.Home(f).Path(PageFile))
	}
	_, err := fmt.Fprintf(out, "%s%s\n%s\n", &aligned, s.headline(), Plain(place))
	return err
}

func percent(fraction *float64) string {
	if fraction == nil {
		return "-"
	}
	return fmt.Sprintf("%.1f%%", 100**fraction)
}

func scores(out *strings.Builder, m result.Mean) {
	fmt.Fprintf(out, "%s: %s on %d rows", Plain(m.Task), m.Metric, m.NEval)
	if m.Spread != nil {
		fmt.Fprintf(out, ", mean of %d repeats (standard deviation %.1f)", len(m.Runs), 100**m.Spread)
	}
	fmt.Fprintf(out, "\n\n  langkern\t%s\t95%% interval %.1f to %.1f\n", percent(&m.Score.Value), 100*m.Score.Low, 100*m.Score.High)
	fmt.Fprintf(out, "  seeds only\t%s\tthe chains add %+.1f, 95%% interval %+.1f to %+.1f (paired)\n", percent(m.Baselines.SeedsOnly), 100*m.Gain.Value, 100*m.Gain.Low, 100*m.Gain.High)
	fmt.Fprintf(out, "  label similarity\t%s\n  constant answer\t%s\n\n", percent(m.Baselines.LabelSimilarity), percent(m.Baselines.Constant))
}

func runs(out *strings.Builder, all []result.Run) {
	out.WriteString("  run\tseed\tstatus\tscore\tseeds only\taccepted\tsupport vectors\tseconds\n")
	for _, r := range all {
		fmt.Fprintf(out, "  %s\t%d\t%s\t%s\t%s\t%d of %d\t%d\t%.0f\n",
			r.ID, r.Seed, r.Status, percent(r.Score), percent(r.Baselines.SeedsOnly), r.Accepted, r.Proposals, r.SupportVectors, r.Seconds)
	}
	out.WriteString("\n")
}

func heaviest(out *strings.Builder, r result.Run, support []trace.Support, labels []string) {
	fmt.Fprintf(out, "The heaviest support sentences of run %s, with their α\n", r.ID)
	for _, label := range labels[:min(len(labels), shownInAll)] {
		fmt.Fprintf(out, "\n  %s\n", Plain(label))
		left := min(shownPerLabel, max(1, shownInAll/len(labels)))
		for _, s := range support {
			// Anchors would always come first, and say only what the spec said.
			if s.Label != label || left == 0 || s.Source == machine.SourceAnchor {
				continue
			}
			left--
			fmt.Fprintf(out, "    %.3g\t%s\n", s.Alpha, shorten(s.Text))
			if s.Text2 != nil {
				fmt.Fprintf(out, "\t%s\n", shorten(*s.Text2))
			}
		}
	}
	if len(labels) > shownInAll {
		fmt.Fprintf(out, "\n  %s has the other %d labels.\n", result.SupportFile, len(labels)-shownInAll)
	}
	out.WriteString("\n")
}

func shorten(text string) string { return Plain(chart.Cut(text, longestText)) }

// Plain returns text on one line, with nothing that a terminal would act on.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
