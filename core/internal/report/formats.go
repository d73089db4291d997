package report

// This file writes a table in each format but HTML, which is in page.go. In every format, a cell's text is escaped so
// that it cannot become markup, a formula or a terminal's control sequence.

import (
	"encoding/csv"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/langkern/langkern/core/internal/report/internal/chart"
	"github.com/langkern/langkern/core/internal/sheet"
)

// Format is a way to write a table to a file.
type Format struct {
	Name      string
	Extension string
	Write     func(Table) string
}

// Formats lists the formats in which a report's tables are saved.
func Formats() []Format {
	return []Format{
		{Name: "markdown", Extension: ".md", Write: Table.Markdown},
		{Name: "csv", Extension: ".csv", Write: Table.CSV},
		{Name: "latex", Extension: ".tex", Write: Table.LaTeX},
	}
}

// Printable returns a text on one line, with no character that a terminal would act on.
func Printable(text string) string {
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

// formatCells applies format to the header's names and to every cell. The first row of the result is the header.
func (t Table) formatCells(format func(Cell) string) [][]string {
	header := make([]string, len(t.Header))
	for i, name := range t.Header {
		header[i] = format(textCell(name))
	}
	rows := [][]string{header}
	for _, cells := range t.Rows {
		row := make([]string, len(cells))
		for i, cell := range cells {
			row[i] = format(cell)
		}
		rows = append(rows, row)
	}
	return rows
}

// alignments returns the text left for each column of text, and right for each column of numbers.
func (t Table) alignments(left, right string) string {
	var out strings.Builder
	for column := range t.Header {
		if t.isNumeric(column) {
			out.WriteString(right)
		} else {
			out.WriteString(left)
		}
	}
	return out.String()
}

// Text returns the table for a terminal.
func (t Table) Text() string {
	var out strings.Builder
	for _, row := range t.withoutEmptyColumns().formatCells(func(c Cell) string { return terminalText(c.Text) }) {
		out.WriteString("  " + strings.Join(row, "\t") + "\n")
	}
	return alignTabs(out.String())
}

// terminalText shortens a text, and makes it safe to print.
func terminalText(text string) string {
	const maxLength = 160
	return Printable(chart.Truncate(text, maxLength))
}

// alignTabs replaces tabs with spaces, so that the columns of neighbouring lines are aligned.
func alignTabs(text string) string {
	var out strings.Builder
	w := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	_, _ = w.Write([]byte(text)) // Writing to a builder cannot fail.
	_ = w.Flush()
	return out.String()
}

// CSV returns the table with its numbers in full, and its scores as fractions. A text that a spreadsheet would take
// for a formula gets an apostrophe before it.
func (t Table) CSV() string {
	var out strings.Builder
	_ = csv.NewWriter(&out).WriteAll(t.formatCells(csvCell)) // Writing to a builder cannot fail.
	return out.String()
}

func csvCell(c Cell) string {
	if c.Value != nil {
		return strconv.FormatFloat(*c.Value, 'g', -1, 64)
	}
	return sheet.Guard(Printable(c.Text))
}

// Markdown returns the table in GitHub's dialect.
func (t Table) Markdown() string {
	t = t.withoutEmptyColumns()
	var out strings.Builder
	for i, row := range t.formatCells(markdownCell) {
		out.WriteString("| " + strings.Join(row, " | ") + " |\n")
		if i == 0 {
			out.WriteString(t.alignments("| --- ", "| ---: ") + "|\n")
		}
	}
	return out.String()
}

var markdownEscapes = strings.NewReplacer(
	// Markdown's own syntax.
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "~", `\~`, "[", `\[`, "]", `\]`, "|", `\|`,
	// HTML.
	"<", "&lt;", ">", "&gt;", "&", "&amp;",
	// GitHub's mathematics, references, mentions and automatic links.
	"$", `\$`, "#", `\#`, "@", `\@`, "://", `\://`, "www.", `www\.`,
)

func markdownText(text string) string { return markdownEscapes.Replace(Printable(text)) }

func markdownCell(c Cell) string {
	if c.Strong {
		return "**" + markdownText(c.Text) + "**"
	}
	return markdownText(c.Text)
}

// LaTeX returns the table as a tabular, which needs the booktabs package.
func (t Table) LaTeX() string {
	t = t.withoutEmptyColumns()
	var out strings.Builder
	out.WriteString(`\begin{tabular}{` + t.alignments("l", "r") + "}\n")
	out.WriteString(`\toprule` + "\n")
	for i, row := range t.formatCells(latexCell) {
		out.WriteString(strings.Join(row, " & ") + ` \\` + "\n")
		if i == 0 {
			out.WriteString(`\midrule` + "\n")
		}
	}
	out.WriteString(`\bottomrule` + "\n")
	out.WriteString(`\end{tabular}` + "\n")
	return out.String()
}

var latexEscapes = strings.NewReplacer(
	// TeX's special characters.
	`\`, `\textbackslash{}`, "^", `\textasciicircum{}`, "~", `\textasciitilde{}`,
	"{", `\{`, "}", `\}`, "$", `\$`, "&", `\&`, "#", `\#`, "%", `\%`, "_", `\_`,
	// The default font has other glyphs for these, or joins them into ligatures.
	"<", `\textless{}`, ">", `\textgreater{}`, "|", `\textbar{}`, "--", "-{}-", "`", "{`}",
	// At the start of a row, the \\ that ends the row before would take these as its own options.
	"[", "{[}", "]", "{]}", "*", "{*}",
)

func latexCell(c Cell) string {
	text := latexEscapes.Replace(Printable(c.Text))
	if magnitude, negative := strings.CutPrefix(text, "-"); negative && c.Value != nil {
		text = "$-$" + magnitude // This is a minus sign, and not a hyphen.
	}
	if c.Strong {
		return `\textbf{` + text + "}"
	}
	return text
}
