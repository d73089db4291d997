package report

// This file writes a table in each format. In every one, a cell's text stays text.

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/langkern/langkern/internal/sheet"
)

// Table is rows of cells under a header.
type Table struct {
	// Name is that of its files.
	Name, Title string
	Header      []string
	Rows        [][]Cell
}

// Cell is text or, if Value is set, a number as people read it.
type Cell struct {
	Text  string
	Value *float64
	// Strong marks a cell that stands out, and Run links it to a run.
	Strong bool
	Run    string
}

func text(s string) Cell { return Cell{Text: s} }

func number(format string, value *float64) Cell {
	if value == nil {
		return Cell{}
	}
	return Cell{Text: fmt.Sprintf(format, *value), Value: value}
}

func count(n int) Cell { return number("%.0f", new(float64(n))) }

// points shows a fraction as a percentage.
func points(format string, fraction *float64) Cell {
	if fraction == nil {
		return Cell{}
	}
	return Cell{Text: fmt.Sprintf(format, 100**fraction), Value: fraction}
}

// Numeric reports whether a column holds numbers.
func (t Table) Numeric(column int) bool {
	for _, row := range t.Rows {
		if row[column].Text != "" {
			return row[column].Value != nil
		}
	}
	return false
}

// trimmed returns the table without its empty columns, for people to read.
func (t Table) trimmed() Table {
	out := Table{Name: t.Name, Title: t.Title, Rows: make([][]Cell, len(t.Rows))}
	for column, name := range t.Header {
		used := false
		for _, row := range t.Rows {
			used = used || row[column].Text != ""
		}
		for i := 0; i < len(t.Rows) && used; i++ {
			out.Rows[i] = append(out.Rows[i], t.Rows[i][column])
		}
		if used {
			out.Header = append(out.Header, name)
		}
	}
	return out
}

// first returns the table with at most n rows, and a line that says how many it left out.
func (t Table) first(n int) (_ Table, more string) {
	if len(t.Rows) > n {
		t.Rows, more = t.Rows[:n], fmt.Sprintf("%s has the other %d rows.\n", PageFile, len(t.Rows)-n)
	}
	return t, more
}

// lines gives each row to line, the header first.
func (t Table) lines(cell func(Cell) string, line func(row int, cells []string)) {
	cells := make([]string, len(t.Header))
	for i, name := range t.Header {
		cells[i] = cell(text(name))
	}
	line(-1, cells)
	for i, row := range t.Rows {
		for j, c := range row {
			cells[j] = cell(c)
		}
		line(i, cells)
	}
}

// Text returns the table for a terminal.
func (t Table) Text() string {
	var out strings.Builder
	w := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	t.trimmed().lines(func(c Cell) string { return shorten(c.Text) }, func(_ int, cells []string) {
		_, _ = fmt.Fprintln(w, "  "+strings.Join(cells, "\t"))
	})
	_ = w.Flush() // a builder takes everything
	return out.String()
}

// CSV has numbers in full, with scores as fractions. A text that a spreadsheet would take for a formula
// gets an apostrophe before it.
func (t Table) CSV() string {
	var out bytes.Buffer
	w := csv.NewWriter(&out)
	t.lines(func(c Cell) string {
		if c.Value != nil {
			return strconv.FormatFloat(*c.Value, 'g', -1, 64)
		}
		return sheet.Guard(Plain(c.Text))
	}, func(_ int, cells []string) { _ = w.Write(cells) })
	w.Flush()
	return out.String()
}

var markdownEscapes = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "~", `\~`, "[", `\[`, "]", `\]`, "|", `\|`, "$", `\$`, "#", `\#`, "@", `\@`,
	"<", "&lt;", ">", "&gt;", "&", "&amp;", "://", `\://`, "www.", `www\.`)

func markdownText(s string) string { return markdownEscapes.Replace(Plain(s)) }

// Markdown is in GitHub's dialect.
func (t Table) Markdown() string {
	var out strings.Builder
	t = t.trimmed()
	t.lines(func(c Cell) string {
		if c.Strong {
			return "**" + markdownText(c.Text) + "**"
		}
		return markdownText(c.Text)
	}, func(row int, cells []string) {
		out.WriteString("| " + strings.Join(cells, " | ") + " |\n")
		for i := 0; i < len(cells) && row < 0; i++ {
			out.WriteString(map[bool]string{true: "| ---: ", false: "| --- "}[t.Numeric(i)])
		}
		if row < 0 {
			out.WriteString("|\n")
		}
	})
	return out.String()
}

// Brackets and stars are braced because \\ would take them for its own options.
var latexEscapes = strings.NewReplacer(
	`\`, `\textbackslash{}`, "{", `\{`, "}", `\}`, "$", `\$`, "&", `\&`, "#", `\#`, "%", `\%`, "_", `\_`, "^", `\textasciicircum{}`, "~", `\textasciitilde{}`,
	"<", `\textless{}`, ">", `\textgreater{}`, "|", `\textbar{}`, "[", "{[}", "]", "{]}", "*", "{*}", "--", "-{}-", "`", "{`}")

// LaTeX is a tabular that needs the booktabs package.
func (t Table) LaTeX() string {
	var out strings.Builder
	t = t.trimmed()
	out.WriteString(`\begin{tabular}{`)
	for i := range t.Header {
		out.WriteString(map[bool]string{true: "r", false: "l"}[t.Numeric(i)])
	}
	out.WriteString("}\n\\toprule\n")
	t.lines(func(c Cell) string {
		escaped := latexEscapes.Replace(Plain(c.Text))
		if rest, negative := strings.CutPrefix(escaped, "-"); negative && c.Value != nil {
			escaped = "$-$" + rest
		}
		if c.Strong {
			return `\textbf{` + escaped + "}"
		}
		return escaped
	}, func(row int, cells []string) {
		if out.WriteString(strings.Join(cells, " & ") + " \\\\\n"); row < 0 {
			out.WriteString("\\midrule\n")
		}
	})
	return out.String() + "\\bottomrule\n\\end{tabular}\n"
}
