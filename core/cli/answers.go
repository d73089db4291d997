package cli

// This file lays out a prediction beside its row.

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/dataset"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/report"
)

func (p *prediction) write(out *rowWriter, row dataset.Row, answer *classify.Prediction) error {
	if out.format == formatTable {
		_, err := out.WriteString(p.readable(row, answer))
		return err
	}
	if err := out.row(p.fields(out.format, row, answer)); err != nil {
		return fmt.Errorf("%s: %s: %w", p.table.Name, row.Place, err)
	}
	return nil
}

// fields returns a row's own columns and then the answer's. One of its own with the name of an added
// one gets "input_" before it.
func (p *prediction) fields(format string, row dataset.Row, answer *classify.Prediction) []field {
	added := p.added(format == formatJSONL, answer)
	var out []field
	for i, name := range row.Names {
		clashes := func(name string) bool {
			return slices.ContainsFunc(added, func(f field) bool { return strings.EqualFold(f.name, strings.TrimSpace(name)) })
		}
		if clashes(name) {
			for name = "input_" + strings.TrimSpace(name); slices.Contains(row.Names, name); {
				name = "input_" + name
			}
			if note := fmt.Sprintf("the column %s is kept as %s", row.Names[i], name); !slices.Contains(p.renamed, note) {
				p.renamed = append(p.renamed, note)
			}
		}
		out = append(out, field{name, row.Cells[i]})
	}
	return append(out, added...)
}

// added returns the answer's fields. They are the same for every row, and null where there is no answer.
func (p *prediction) added(nested bool, answer *classify.Prediction) (out []field) {
	a := cmp.Or(answer, &classify.Prediction{})
	add := func(name string, value any) {
		if answer == nil || answer.Unreadable {
			value = nil
		}
		out = append(out, field{name, value})
	}
	switch add("label", a.Label); {
	case p.info.Type != plugin.Classification:
		add("value", a.Value)
	case nested:
		add("probabilities", a.Probabilities)
	default:
		for _, label := range p.info.Labels {
			add("p_"+label, a.Probabilities[label])
		}
	}
	if p.info.Variance {
		add("variance", a.Variance)
	}
	if p.explain == 0 {
		return out
	} else if nested {
		add("explanation", a.Explanation)
		return out
	}
	e := cmp.Or(a.Explanation, &classify.Explanation{})
	add("decision", e.Decision)
	add("toward", e.Toward)
	add("bias", e.Bias)
	add("rest", e.Rest)
	for i := range min(p.explain, p.info.Support) {
		var values [4]any
		if i < len(e.Support) {
			values = [4]any{e.Support[i].Share, e.Support[i].Label, e.Support[i].Text, e.Support[i].Text2}
		}
		for j, name := range []string{"share", "label", "text", "text2"} {
			if p.info.Pair || name != "text2" {
				add(fmt.Sprintf("why%d_%s", i+1, name), values[j])
			}
		}
	}
	return out
}

// readable returns lines for a terminal: the label, its probability or value, the texts, and any reasons.
func (p *prediction) readable(row dataset.Row, a *classify.Prediction) string {
	width := 0
	for _, label := range p.info.Labels {
		width = min(max(width, len([]rune(label))), 32)
	}
	if a == nil {
		return fmt.Sprintf("%-*s  %6s  (no text)\n", width, "-", "")
	}
	if a.Unreadable {
		return fmt.Sprintf("%-*s  %6s  (unreadable) %s\n", width, "-", "", oneLine(row.Wanted...))
	}
	number := fmt.Sprintf("%.1f%%", 100*a.Probabilities[a.Label])
	if a.Value != nil {
		number = fmt.Sprintf("%.3g", *a.Value)
	}
	line := fmt.Sprintf("%-*s  %6s  %s\n", width, report.Plain(a.Label), number, oneLine(row.Wanted...))
	e := a.Explanation
	if e == nil {
		return line
	}
	// On screen, a positive share always speaks for the label that was given.
	sign := 1.0
	if p.info.Type == plugin.Classification && e.Toward != a.Label {
		sign = -1
	}
	places := 3
	if len(e.Support) > 0 {
		places = min(max(3, 2-int(math.Log10(math.Abs(e.Support[0].Share)))), 9)
	}
	for _, s := range e.Support {
		line += fmt.Sprintf("  %+.*f  %-*s  %s\n", places, sign*s.Share, width, report.Plain(s.Label), oneLine(s.Text, s.Text2))
	}
	return line + fmt.Sprintf("  %+.*f  the other sentences\n  %+.*f  the bias\n  %+.*f  in all\n\n", places, sign*e.Rest, places, sign*e.Bias, places, sign*e.Decision)
}

func oneLine(texts ...string) string {
	const longest = 160
	var parts []string
	for _, text := range texts {
		if runes := []rune(report.Plain(text)); len(runes) > longest {
			parts = append(parts, string(runes[:longest-1])+"…")
		} else if text != "" {
			parts = append(parts, string(runes))
		}
	}
	return strings.Join(parts, " | ")
}
