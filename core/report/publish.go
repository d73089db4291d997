// Package report shows results to people: on a terminal, as a page, as figures and tables for a paper,
// and in the formats that CI reads. Users' and models' text stays text in each.
package report

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/spec"
	"github.com/langkern/langkern/core/tally"
)

// The files and folders of a report.
const (
	PageFile     = "report.html"
	JUnitFile    = "junit.xml"
	MarkdownFile = "summary.md"
	FiguresDir   = "figures"
	TablesDir    = "tables"
)

// Target is a result folder, with what a command may replace there. The command must hold the folder.
type Target struct {
	Folder result.Folder
	// Force allows replacing other work, and files that the user has edited.
	Force bool
	// Inputs are the files that the command reads. They are never replaced.
	Inputs []fs.FileInfo
	// OnWorkers says that the sweep is Temporal's, which itself keeps two sweeps out of one folder.
	OnWorkers bool
}

// Publish draws a summary's conclusions, and writes it with its report.
func (t Target) Publish(s *result.Summary) error {
	if err := tally.Complete(t.Folder, s); err != nil {
		return err
	}
	return t.Draft(t.Folder, s)
}

// Draft writes a completed summary and its report to a folder, to be moved to the target from there.
//
// A summary with unfinished runs does not replace one that has results which it lacks. It goes to
// [result.UnfinishedDir] instead, and is marked so.
func (t Target) Draft(to result.Folder, s *result.Summary) error {
	next, err := draw(t.Folder, s)
	if err != nil {
		return err
	}
	data, err := s.Files()
	if err != nil {
		return err
	}
	maps.Copy(next, data)
	old, err := t.oldSummary()
	if err != nil {
		return err
	}
	done := func(r result.Run) bool { return r.Status == result.Done }
	unfinished := slices.ContainsFunc(s.Runs, func(r result.Run) bool { return !done(r) })
	s.Aside = unfinished && old != nil && len(leftOut(old, s, done)) > 0
	if s.Aside {
		return t.install(to, next.under(result.UnfinishedDir), isAside)
	}
	return t.install(to, next, func(name string) bool { return isAside(name) || isStale(name, s) })
}

// Redraw writes the report of the folder's own summary again, with the figures and support sentences
// of some runs as files of their own.
func (t Target) Redraw(s *result.Summary, runs []string) error {
	next, err := draw(t.Folder, s)
	if err != nil {
		return err
	}
	for _, id := range runs {
		if err := next.addRun(t.Folder, s, id); err != nil {
			return err
		}
	}
	return t.install(t.Folder, next, func(name string) bool { return isStale(name, s) })
}

func isAside(name string) bool { return strings.HasPrefix(name, result.UnfinishedDir+"/") }

// isStale reports whether a file that a summary's report did not write is out of date. The figures
// and tables of a single run hold for as long as the summary has that run.
func isStale(name string, s *result.Summary) bool {
	parts := strings.Split(name, "/")
	if parts[0] != FiguresDir && parts[0] != TablesDir {
		return false
	}
	return len(parts) < 3 || !slices.ContainsFunc(s.Runs, func(r result.Run) bool { return r.ID == parts[1] })
}

// draw returns the files of a completed summary's report.
func draw(f result.Folder, summary *result.Summary) (files, error) {
	s := newStudy(summary)
	figures := s.figures()
	var page, junit bytes.Buffer
	if err := errors.Join(s.page(&page, f, figures), s.junit(&junit)); err != nil {
		return nil, err
	}
	out := files{PageFile: page.Bytes(), JUnitFile: junit.Bytes(), MarkdownFile: []byte(s.markdown())}
	out.addFigures(FiguresDir, figures)
	out.addTables(TablesDir, s.savedTables())
	return out, nil
}

// savedTables are those that get files of their own.
func (s *study) savedTables() []Table { return []Table{s.ablation(false), s.byTask(), s.comparisons()} }

func (all files) addRun(f result.Folder, s *result.Summary, id string) error {
	var ids []string
	for _, r := range s.Runs {
		if r.Status != result.Done {
			continue
		}
		if r.ID != id {
			ids = append(ids, r.ID)
			continue
		}
		record, err := readRecord(f, r)
		if err != nil {
			return err
		}
		all.addFigures(path.Join(FiguresDir, id), record.figures())
		all.addTables(path.Join(TablesDir, id), []Table{record.sentences()})
		return nil
	}
	choices := spec.Choices(id, ids[:min(len(ids), 20)])
	return &result.FolderError{Err: fmt.Errorf("%s has no finished run %q; %s", f.Dir, id, choices)}
}

func (all files) addFigures(dir string, figures []figure) {
	for _, one := range figures {
		all[path.Join(dir, one.Name+".svg")] = []byte(one.SVG + "\n")
	}
}

func (all files) addTables(dir string, tables []Table) {
	for _, t := range tables {
		for _, format := range Formats() {
			if len(t.Rows) > 0 {
				all[path.Join(dir, t.Name+format.Extension)] = []byte(format.Write(t))
			}
		}
	}
}

// under returns the same files within a folder.
func (all files) under(dir string) files {
	moved := files{}
	for name, content := range all {
		moved[path.Join(dir, name)] = content
	}
	return moved
}

// Format is a way to write a table to a file.
type Format struct {
	Name, Extension string
	Write           func(Table) string
}

// Formats lists them.
func Formats() []Format {
	return []Format{{"markdown", ".md", Table.Markdown}, {"csv", ".csv", Table.CSV}, {"latex", ".tex", Table.LaTeX}}
}

// markdownRows keeps a job's summary far below GitHub's limit of 1 MiB.
const markdownRows = 100

func (s *study) markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "## %s\n\n%s\n", markdownText(s.Name), markdownText(s.headline()))
	for _, whole := range slices.DeleteFunc([]Table{s.gates(), s.unfinished(), s.byTask(), s.ablation(true)}, func(t Table) bool { return len(t.Rows) == 0 }) {
		t, more := whole.first(markdownRows)
		if fmt.Fprintf(&out, "\n### %s\n\n%s", t.Title, t.Markdown()); more != "" {
			out.WriteString("\n" + more)
		}
	}
	for _, note := range s.notes() {
		fmt.Fprintf(&out, "\nNote: %s.\n", markdownText(note))
	}
	return out.String()
}
