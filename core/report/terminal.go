// Package report shows results to people.
package report

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/trace"
)

const (
	// Of the support sentences, at most shownPerLabel of each label and about shownInAll are listed.
	shownPerLabel, shownInAll = 5, 24
	longestText               = 160
)

// Terminal prints a summary of the results in dir.
func Terminal(out io.Writer, dir string, s *result.Summary, labels []string) error {
	var text strings.Builder
	for _, m := range s.Means {
		scores(&text, m)
	}
	runs(&text, s.Runs)
	if i := slices.IndexFunc(s.Runs, func(r result.Run) bool { return r.Status == result.Done }); i >= 0 {
		support, err := trace.Read[trace.Support](filepath.Join(dir, s.Runs[i].Dir, result.SupportFile))
		if err != nil {
			return err
		}
		heaviest(&text, s.Runs[i], support, labels)
	}
	notes(&text, s.Runs)
	fmt.Fprintf(&text, "Results are in %s\n", dir)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(table, text.String()); err != nil {
		return err
	}
	return table.Flush()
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
			if s.Label != label || left == 0 {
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

func notes(out *strings.Builder, all []result.Run) {
	seen := map[string]bool{}
	for _, r := range all {
		if r.Status == result.Done && r.Score == nil {
			r.Notes = append(slices.Clip(r.Notes), "the spec has no task.eval, so nothing was scored")
		}
		for _, note := range r.Notes {
			if !seen[note] {
				seen[note] = true
				fmt.Fprintf(out, "Note: %s.\n", Plain(note))
			}
		}
	}
}

func shorten(text string) string {
	if runes := []rune(text); len(runes) > longestText {
		text = string(runes[:longestText-1]) + "…"
	}
	return Plain(text)
}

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
