// Package report shows results to people: on a terminal, as a web page, as figures and tables for a paper, and in the
// formats that CI reads. Each format escapes the text that came from users and models.
//
// Read report.go first, for the files that a report has. The rest falls into four groups:
//
//   - What is shown of a sweep: view.go, findings.go, effects.go, diagnostics.go, scorestable.go, taskstable.go,
//     tables.go, sweepfigures.go and costfigures.go.
//   - What is shown of one run: rundata.go, mistakes.go, planefigures.go, tracefigures.go and evalfigures.go.
//   - How a table is written: table.go and formats.go.
//   - Whole documents: terminal.go, page.go with page_runs.go, markdown.go, junit.go and estimate.go.
package report

import (
	"bytes"
	"fmt"
	"path"
	"slices"

	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/store"
)

// NewTarget returns a target that writes this package's report beside the summary in a result folder.
func NewTarget(f store.Folder, force bool) store.Target {
	return store.Target{Folder: f, Force: force, Report: renderer{}}
}

// renderer implements [store.Report].
type renderer struct{}

func (renderer) Render(f store.Folder, summary *store.Summary) (store.Files, error) {
	v := newView(summary)
	figures := v.figures()
	var page, junit bytes.Buffer
	if err := v.writePage(&page, f, figures); err != nil {
		return nil, err
	}
	if err := v.writeJUnit(&junit); err != nil {
		return nil, err
	}

	files := store.Files{
		store.PageFile:     page.Bytes(),
		store.JUnitFile:    junit.Bytes(),
		store.MarkdownFile: []byte(v.markdown()),
	}
	addFigures(files, store.FiguresDir, figures)
	addTables(files, store.TablesDir, v.savedTables())
	return files, nil
}

func (renderer) RenderRun(f store.Folder, s *store.Summary, id string) (store.Files, error) {
	done := s.DoneRuns()
	i := slices.IndexFunc(done, func(r store.Run) bool { return r.ID == id })
	if i < 0 {
		return nil, unknownRunError(f, id, done)
	}
	data, err := readRunData(f, done[i])
	if err != nil {
		return nil, err
	}
	files := store.Files{}
	addFigures(files, path.Join(store.FiguresDir, id), data.figures())
	addTables(files, path.Join(store.TablesDir, id), []Table{data.supportTable(), Mistakes(data.answers)})
	return files, nil
}

func (renderer) TableFiles() []string {
	var names []string
	for _, table := range newView(&store.Summary{}).savedTables() {
		for _, format := range Formats() {
			names = append(names, path.Join(store.TablesDir, table.Name+format.Extension))
		}
	}
	return names
}

// savedTables returns the tables that get files of their own.
func (v *view) savedTables() []Table {
	return []Table{
		v.scoresTable(), v.tasksTable(), v.comparisonsTable(), v.effectsTable(), v.interactionsTable(), v.chainsTable(),
	}
}

func unknownRunError(f store.Folder, id string, done []store.Run) error {
	const maxSuggested = 20
	var ids []string
	for _, r := range firstN(done, maxSuggested) {
		ids = append(ids, r.ID)
	}
	return &store.FolderError{Err: fmt.Errorf("%s has no finished run %q; %s", f.Dir, id, spec.Choices(id, ids))}
}

func addFigures(files store.Files, dir string, figures []figure) {
	for _, f := range figures {
		files[path.Join(dir, f.Name+".svg")] = []byte(f.SVG + "\n")
	}
}

// addTables adds a file in each format for each table that has rows.
func addTables(files store.Files, dir string, tables []Table) {
	for _, t := range tables {
		if len(t.Rows) == 0 {
			continue
		}
		for _, format := range Formats() {
			files[path.Join(dir, t.Name+format.Extension)] = []byte(format.Write(t))
		}
	}
}

// firstN returns the first n items of a list, or all of them if it has fewer.
func firstN[T any](list []T, n int) []T { return list[:min(len(list), n)] }
