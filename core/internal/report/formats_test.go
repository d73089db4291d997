package report

import (
	"strings"
	"testing"
)

func wantText(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got\n%s\nwant\n%s", what, got, want)
	}
}

// smallTable has a column of text, one of numbers, an empty one, and one with a strong cell.
func smallTable() Table {
	return Table{
		Header: []string{"task", "gain", "empty", "verdict"},
		Rows: [][]Cell{
			{textCell("sst2"), differenceCell(0.125), {}, {Text: "better", Strong: true}},
			{textCell("cola"), differenceCell(-0.5), {}, textCell("unclear")},
		},
	}
}

func TestATableInEachFormat(t *testing.T) {
	wantText(t, "the terminal", smallTable().Text(), `  task  gain   verdict
  sst2  +12.5  better
  cola  -50.0  unclear
`)
	wantText(t, "CSV", smallTable().CSV(), `task,gain,empty,verdict
sst2,0.125,,better
cola,-0.5,,unclear
`)
	wantText(t, "Markdown", smallTable().Markdown(), `| task | gain | verdict |
| --- | ---: | --- |
| sst2 | +12.5 | **better** |
| cola | -50.0 | unclear |
`)
	wantText(t, "LaTeX", smallTable().LaTeX(), `\begin{tabular}{lrl}
\toprule
task & gain & verdict \\
\midrule
sst2 & +12.5 & \textbf{better} \\
cola & $-$50.0 & unclear \\
\bottomrule
\end{tabular}
`)
}

// testEscapes puts each text in a table's header and in its cell, and expects both to be escaped.
func testEscapes(t *testing.T, write func(Table) string, escapes map[string]string) {
	t.Helper()
	for text, want := range escapes {
		got := write(Table{Header: []string{text}, Rows: [][]Cell{{textCell(text)}}})
		if strings.Count(got, want) != 2 {
			t.Errorf("%q gave\n%s\nwant %q in both the header and the cell", text, got, want)
		}
	}
}

func TestEveryFormatKeepsACellOnOneLineAndDropsControls(t *testing.T) {
	writers := []func(Table) string{Table.Text, func(t Table) string { return string(htmlTable(t)) }}
	for _, format := range Formats() {
		writers = append(writers, format.Write)
	}
	for _, write := range writers {
		testEscapes(t, write, map[string]string{
			"one\ntwo\tthree":   "one two three",
			"an\x1bescape":      "an\ufffdescape",
			"reversed\u202etxt": "reversed\ufffdtxt",
		})
	}
}

func TestTheTerminalShortensLongTexts(t *testing.T) {
	testEscapes(t, Table.Text, map[string]string{strings.Repeat("é", 161): " " + strings.Repeat("é", 159) + "…\n"})
}

func TestCSVTextIsNeverAFormula(t *testing.T) {
	testEscapes(t, Table.CSV, map[string]string{
		"=1+2":         "'=1+2\n",
		"@name":        "'@name\n",
		`a, "quoted"`:  `"a, ""quoted"""` + "\n",
		"\t=after tab": "' =after tab\n",
	})
}

func TestMarkdownTextIsNeverMarkup(t *testing.T) {
	testEscapes(t, Table.Markdown, map[string]string{
		"a | b":               `a \| b`,
		"*a* _b_ ~c~ `d`":     "\\*a\\* \\_b\\_ \\~c\\~ \\`d\\`",
		"[a](b)":              `\[a\](b)`,
		`<b>&amp;\`:           `&lt;b&gt;&amp;amp;\\`,
		"$x$ #1 @name":        `\$x\$ \#1 \@name`,
		"https://www.example": `https\://www\.example`,
	})
}

func TestLaTeXTextIsNeverACommand(t *testing.T) {
	testEscapes(t, Table.LaTeX, map[string]string{
		`\input{x}`:     `\textbackslash{}input\{x\}`,
		"$5 & 10% #1_a": `\$5 \& 10\% \#1\_a`,
		"^~":            `\textasciicircum{}\textasciitilde{}`,
		"<a|b>":         `\textless{}a\textbar{}b\textgreater{}`,
		"[1em]*":        "{[}1em{]}{*}",
		"--force":       "\n-{}-force",
	})
}

func TestHTMLTextIsNeverMarkup(t *testing.T) {
	testEscapes(t, func(t Table) string { return string(htmlTable(t)) }, map[string]string{
		"<b>bold</b>": "&lt;b&gt;bold&lt;/b&gt;",
		`"a" & 'b'`:   "&#34;a&#34; &amp; &#39;b&#39;",
	})
	got := htmlCell(Cell{Text: `"a"`, Strong: true, Run: `"b"`})
	wantText(t, "a strong link", got, `<a href="#run-&#34;b&#34;"><b class="&#34;a&#34;">&#34;a&#34;</b></a>`)
}

func TestATruncatedTableSaysWhereTheRestIs(t *testing.T) {
	_, footnote := smallTable().truncated(1)
	wantText(t, "the footnote", footnote, "report.html has the other 1 rows.\n")
	_, footnote = smallTable().truncated(2)
	wantText(t, "the footnote of a whole table", footnote, "")
}

func TestAFileNameHasNoPathInIt(t *testing.T) {
	wantText(t, "the name", FileName("../glue/sst 2_é"), "-glue-sst-2_é")
	wantText(t, "a long name", FileName(strings.Repeat("é", 70)), strings.Repeat("é", 60))
}
