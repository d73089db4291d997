package report

// This file writes the list of runs on report.html.

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"html/template"
	"io"
	"slices"

	"github.com/langkern/langkern/core/internal/analysis"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/linalg"
)

const (
	// uncompressedRuns is how many runs the page has as plain HTML. Later ones are compressed, and the script unpacks
	// each when it is opened, so that a browser need not parse them all.
	uncompressedRuns = 24
	// maxShownRows bounds each of a run's tables of evaluation rows.
	maxShownRows = 30
)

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
	Run         store.Run
	Cost        string
	Chains      Table
	RuleWarning string

	// ReadError is set in place of the rest if the run's files could not be read.
	ReadError string
	Figures   []figure
	Sentences Table
	Mistakes  rowsData
	// Disagreements are with the run whose ID is Baseline. That is empty if there is no such run on the same rows.
	Baseline      string
	Disagreements rowsData
}

// rowsData is the start of a table of evaluation rows, which has Count rows in all.
type rowsData struct {
	First Table
	Count int
}

func newRowsData(t Table) rowsData {
	first, _ := t.truncated(maxShownRows)
	return rowsData{First: first, Count: len(t.Rows)}
}

// listedRun is a finished run, with what its entry shows beside it.
type listedRun struct {
	store.Run
	title string
	// baseline is the same repeat of the baseline variant, or nil.
	baseline *store.Run
	// position is the run's place in the list, from 0.
	position int
}

func (v *view) listedRuns() []listedRun {
	baselines := map[string]*store.Run{}
	for i, variant := range v.Variants {
		if variant.Baseline == nil {
			continue
		}
		others := v.finished[*variant.Baseline]
		for _, r := range v.finished[i] {
			same := slices.IndexFunc(others, func(other store.Run) bool { return other.Seed == r.Seed })
			if same >= 0 && others[same].ID != r.ID {
				baselines[r.ID] = &others[same]
			}
		}
	}

	var listed []listedRun
	for position, r := range v.DoneRuns() {
		title := store.Variant{Task: r.Task, Name: r.Params.Name(v.Keys)}.Title()
		listed = append(listed, listedRun{Run: r, title: title, baseline: baselines[r.ID], position: position})
	}
	return listed
}

// writeRuns writes an entry for each finished run. It renders a few at a time in parallel, which bounds the memory
// that their tables take.
func (v *view) writeRuns(out io.Writer, f store.Folder) error {
	const batchSize = 16
	done := v.listedRuns()
	renderers := make([]entryRenderer, batchSize)
	errs := make([]error, batchSize)
	for first := 0; first < len(done); first += batchSize {
		batch := firstN(done[first:], batchSize)
		linalg.Parallel(len(batch), func(i int) {
			errs[i] = renderers[i].render(f, batch[i])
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

// render appends a run's entry to e.html.
func (e *entryRenderer) render(f store.Folder, r listedRun) error {
	entry := entryData{
		ID:    r.ID,
		Title: Printable(r.title),
		Score: percentText(r.Score),
		Seed:  r.Seed,
		Open:  r.position == 0,
	}

	var body bytes.Buffer
	if r.position < uncompressedRuns {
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

func (e *entryRenderer) writeCompressedRunBody(out io.Writer, f store.Folder, r listedRun) error {
	if e.compressor == nil {
		const level = 4 // The default of 6 is slower.

		e.compressor, _ = gzip.NewWriterLevel(nil, level) // The level is valid.
	}
	e.compressor.Reset(out)
	err := writeRunBody(e.compressor, f, r)
	return errors.Join(err, e.compressor.Close())
}

// writeRunBody puts a failure to read the run's files on the page, so that one damaged run does not spoil the report.
func writeRunBody(out io.Writer, f store.Folder, r listedRun) error {
	body := runBodyData{
		Run:         r.Run,
		Cost:        costText(r.Seconds, r.Usage),
		Chains:      runChainsTable(r.Run),
		RuleWarning: totalsOf([]store.Run{r.Run}).ruleWarning(),
	}
	data, err := readRunData(f, r.Run)
	if err != nil {
		body.ReadError = err.Error()
		return pageTemplates().ExecuteTemplate(out, "run", body)
	}
	body.Figures = data.figures()
	body.Sentences = data.supportTable()
	body.Mistakes = newRowsData(Mistakes(data.answers))

	if r.baseline != nil {
		// If the baseline's files cannot be read, its own entry says so.
		other, err := analysis.ReadAnswers(f, []store.Run{*r.baseline})
		if err == nil && analysis.SameRows(data.answers, other) {
			body.Baseline = r.baseline.ID
			body.Disagreements = newRowsData(Disagreements(data.answers, other))
		}
	}
	return pageTemplates().ExecuteTemplate(out, "run", body)
}
