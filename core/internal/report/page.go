package report

// This file writes report.html. The page is one file, with its style, script and figures inline, so that it can be
// mailed or opened from a bucket.

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"html/template"
	"io"
	"strings"
	"sync"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/linalg"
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
	// uncompressedRuns is how many runs the page has as plain HTML. Later ones are compressed, and the script unpacks
	// each when it is opened, so that a browser need not parse them all.
	uncompressedRuns = 24
	// maxPageRows bounds each table on the page.
	maxPageRows = 2000
)

var pageTemplates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{"table": htmlTable}).Parse(pageSource))
})

// topData fills the template "top", which is the page up to its list of runs.
type topData struct {
	Name, Headline, Cost string
	Style                template.CSS
	// ScriptHash lets the Content Security Policy allow the page's own script, and no other.
	ScriptHash string

	Thresholds, Unfinished, Tasks, Scores, Comparisons Table

	Figures []figure
	Notes   []string
}

// entryData fills the template "entry", which is a run's line in that list. It has either Body or Compressed.
type entryData struct {
	ID, Title, Score string
	Seed             uint64
	Open             bool
	Body             template.HTML
	Compressed       template.HTMLAttr
}

// runBodyData fills the template "run", which is what a run's line opens to show.
type runBodyData struct {
	Run  store.Run
	Cost string
	// ReadError is set in place of Figures and Sentences if the run's files could not be read.
	ReadError string
	Figures   []figure
	Sentences Table
}

func (v *view) writePage(out io.Writer, f store.Folder, figures []figure) error {
	var usage component.Usage
	var seconds float64
	for _, r := range v.Runs {
		usage = usage.Add(r.Usage)
		seconds += r.Seconds
	}
	scriptHash := sha256.Sum256([]byte(pageScript))
	top := topData{
		Name:        Printable(v.Name),
		Headline:    v.headline(),
		Cost:        costText(seconds, usage),
		Style:       template.CSS(pageStyle),
		ScriptHash:  base64.StdEncoding.EncodeToString(scriptHash[:]),
		Thresholds:  v.thresholdsTable(),
		Unfinished:  v.unfinishedTable(),
		Tasks:       v.tasksTable(),
		Scores:      v.scoresTable(),
		Comparisons: v.comparisonsTable(),
		Figures:     figures,
		Notes:       v.notes(),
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

// writeRuns writes an entry for each finished run. It renders a few at a time in parallel, which bounds the memory
// that their tables take.
func (v *view) writeRuns(out io.Writer, f store.Folder) error {
	const batchSize = 16
	done := doneRuns(v.Summary)
	renderers := make([]entryRenderer, batchSize)
	errs := make([]error, batchSize)
	for first := 0; first < len(done); first += batchSize {
		batch := firstN(done[first:], batchSize)
		linalg.Parallel(len(batch), func(i int) {
			errs[i] = renderers[i].render(f, v.Keys, batch[i], first+i)
		})
		for i := range batch {
			if errs[i] != nil {
				return errs[i]
			}
			if _, err := renderers[i].html.WriteTo(out); err != nil {
				return err
			}
		}
	}
	return nil
}

// entryRenderer renders one run's entry at a time. It keeps its buffer and its compressor, which are large, for the
// next one.
type entryRenderer struct {
	html       bytes.Buffer
	compressor *gzip.Writer
}

// render appends a run's entry to e.html. position is the run's place in the list, from 0.
func (e *entryRenderer) render(f store.Folder, keys []string, r store.Run, position int) error {
	variant := store.Variant{Task: r.Task, Name: r.Params.Name(keys)}
	entry := entryData{
		ID:    r.ID,
		Title: Printable(variant.Title()),
		Score: percentText(r.Score),
		Seed:  r.Seed,
		Open:  position == 0,
	}

	var body bytes.Buffer
	if position < uncompressedRuns {
		if err := writeRunBody(&body, f, r); err != nil {
			return err
		}
		entry.Body = template.HTML(body.String())
	} else {
		if err := e.writeCompressedRunBody(&body, f, r); err != nil {
			return err
		}
		entry.Compressed = template.HTMLAttr(`data-packed="` + base64.StdEncoding.EncodeToString(body.Bytes()) + `"`)
	}
	return pageTemplates().ExecuteTemplate(&e.html, "entry", entry)
}

func (e *entryRenderer) writeCompressedRunBody(out io.Writer, f store.Folder, r store.Run) error {
	if e.compressor == nil {
		const level = 4 // The default of 6 is slower.

		e.compressor, _ = gzip.NewWriterLevel(nil, level) // The level is valid.
	}
	e.compressor.Reset(out)
	err := writeRunBody(e.compressor, f, r)
	return errors.Join(err, e.compressor.Close())
}

// writeRunBody puts a failure to read the run's files on the page, so that one damaged run does not spoil the report.
func writeRunBody(out io.Writer, f store.Folder, r store.Run) error {
	body := runBodyData{Run: r, Cost: costText(r.Seconds, r.Usage)}
	data, err := readRunData(f, r)
	if err != nil {
		body.ReadError = err.Error()
	} else {
		body.Figures = data.figures()
		body.Sentences = data.supportTable()
	}
	return pageTemplates().ExecuteTemplate(out, "run", body)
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
