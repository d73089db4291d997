package report

// This file writes report.html. The page is one file, with its style, script and figures inline, so that it can be
// mailed or opened from a bucket.

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"
	"sync"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/core/internal/store"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

const (
	// maxPageRows bounds each table on the page.
	maxPageRows = 2000
	// maxUnfoldedRows is the length of the longest table that is shown without a click.
	maxUnfoldedRows = 12
)

var pageTemplates = sync.OnceValue(func() *template.Template {
	isShort := func(t Table) bool { return len(t.Rows) <= maxUnfoldedRows }
	functions := template.FuncMap{"table": htmlTable, "isShort": isShort, "printable": Printable}
	return template.Must(template.New("").Funcs(functions).Parse(pageSource))
})

// topData fills the template "top", which is the page up to its list of runs.
type topData struct {
	Name, Headline, Cost string
	Style                template.CSS
	// ScriptHash lets the Content Security Policy allow the page's own script, and no other.
	ScriptHash string

	// These come first on the page. Lead has at most one figure.
	Findings           []string
	Lead               []figure
	Missed, Unfinished Table

	Effects, Interactions, Tasks, Scores, Comparisons, Chains, OtherThresholds Table

	Figures []figure
	Notes   []string
}

func (v *view) writePage(out io.Writer, f store.Folder, figures []figure) error {
	var usage component.Usage
	var seconds float64
	for _, r := range v.Runs {
		usage = usage.Add(r.Usage)
		seconds += r.Seconds
	}
	scriptHash := sha256.Sum256([]byte(pageScript))
	lead := firstN(figures, 1)
	top := topData{
		Name:       Printable(v.Name),
		Headline:   v.headline(),
		Cost:       costText(seconds, usage),
		Style:      template.CSS(pageStyle),
		ScriptHash: base64.StdEncoding.EncodeToString(scriptHash[:]),

		Findings:   v.findings(),
		Lead:       lead,
		Missed:     v.thresholdsWith("Missed thresholds", store.Missed),
		Unfinished: v.unfinishedTable(),

		Effects:         v.effectsTable(),
		Interactions:    v.interactionsTable(),
		Tasks:           v.tasksTable(),
		Scores:          v.scoresTable(),
		Comparisons:     v.comparisonsTable(),
		Chains:          v.chainsTable(),
		OtherThresholds: v.thresholdsWith("Thresholds that passed or were skipped", store.Skipped, store.Passed),

		Figures: figures[len(lead):],
		Notes:   v.notes(),
	}

	if err := pageTemplates().ExecuteTemplate(out, "top", top); err != nil {
		return err
	}
	if err := v.writeRuns(out, f); err != nil {
		return err
	}
	return pageTemplates().ExecuteTemplate(out, "bottom", template.JS(pageScript))
}

func costText(seconds float64, u component.Usage) string {
	return fmt.Sprintf("%.1f s; %d calls made and %d answered from the cache; %d tokens; $%.4g",
		seconds, u.Calls, u.CachedCalls, u.Tokens, u.Dollars)
}

// htmlTable does not use a template, which would be too slow for a report with a million cells.
func htmlTable(whole Table) template.HTML {
	t, _ := whole.truncated(maxPageRows)
	t = t.withoutEmptyColumns()

	var out strings.Builder
	classes := make([]string, len(t.Header))
	out.WriteString(`<div class="scroll"><table><thead><tr>`)
	for i, name := range t.Header {
		if t.isNumeric(i) {
			classes[i] = ` class="n"`
		}
		out.WriteString("<th" + classes[i] + ">" + htmlCell(textCell(name)) + "</th>")
	}
	out.WriteString("</tr></thead><tbody>")
	for _, row := range t.Rows {
		out.WriteString("<tr>")
		for i, cell := range row {
			out.WriteString("<td" + classes[i] + ">" + htmlCell(cell) + "</td>")
		}
		out.WriteString("</tr>\n")
	}
	out.WriteString("</tbody></table></div>")

	if len(whole.Rows) > maxPageRows {
		fmt.Fprintf(&out, `<p class="said">These are the first %d of %d rows. `, maxPageRows, len(whole.Rows))
		out.WriteString("The result folder's files have them all.</p>")
	}
	return template.HTML(out.String())
}

func htmlCell(c Cell) string {
	content := template.HTMLEscapeString(Printable(c.Text))
	if c.Strong {
		// The text is also the class, by which the style sheet colours "better", "worse" and "missed".
		content = `<b class="` + content + `">` + content + "</b>"
	}
	if c.Run != "" {
		content = `<a href="#run-` + template.HTMLEscapeString(c.Run) + `">` + content + "</a>"
	}
	return content
}
