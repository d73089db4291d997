// Package report shows results to people: on a terminal, as a page, as figures and tables for a paper,
// and in the formats that CI reads. Users' and models' text stays text in each.
package report

import (
	"errors"
	"fmt"
	"io"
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

// Publish draws a summary's conclusions, and writes it with its report. The caller must hold the folder.
func Publish(f result.Folder, s *result.Summary) error {
	if err := tally.Complete(f, s); err != nil {
		return err
	}
	if err := s.Write(f); err != nil {
		return err
	}
	return Write(f, s)
}

// Write writes the report of a summary that has been completed.
func Write(f result.Folder, summary *result.Summary) error { return Draft(f, f, summary) }

// Draft is [Write] with the files put in another folder, to be moved from there.
func Draft(f, to result.Folder, summary *result.Summary) error {
	s := newStudy(summary)
	figures := s.figures()
	return errors.Join(
		to.Write(PageFile, func(w io.Writer) error { return s.page(w, f, figures) }),
		to.Write(JUnitFile, s.junit),
		to.WriteBytes(MarkdownFile, []byte(s.markdown())),
		writeFigures(to.In(FiguresDir), figures),
		writeTables(f.In(TablesDir), to.In(TablesDir), s.ablation(false), s.byTask(), s.comparisons()))
}

// WriteRun writes one run's figures and support sentences as files of their own.
func WriteRun(f result.Folder, s *result.Summary, id string) (dirs []string, _ error) {
	var ids []string
	for _, r := range s.Runs {
		if r.Status != result.Done {
			continue
		}
		if ids = append(ids, r.ID); r.ID != id {
			continue
		}
		record, err := readRecord(f, r)
		if err != nil {
			return nil, err
		}
		figures, tables := f.In(path.Join(FiguresDir, id)), f.In(path.Join(TablesDir, id))
		return []string{figures.Dir, tables.Dir}, errors.Join(writeFigures(figures, record.figures()), writeTables(tables, tables, record.sentences()))
	}
	return nil, &result.FolderError{Err: fmt.Errorf("%s has no finished run %q; %s", f.Dir, id, spec.Choices(id, ids[:min(len(ids), 20)]))}
}

func writeFigures(f result.Folder, figures []figure) error {
	f.Tidy()
	for _, one := range figures {
		if err := f.WriteBytes(one.Name+".svg", []byte(one.SVG+"\n")); err != nil {
			return err
		}
	}
	return nil
}

// writeTables also removes from old the files of a table that is now empty, which would be out of date.
func writeTables(old, f result.Folder, tables ...Table) (err error) {
	f.Tidy()
	for _, t := range tables {
		for _, format := range Formats() {
			if name := t.Name + format.Extension; len(t.Rows) == 0 {
				err = errors.Join(err, old.Remove(name))
			} else {
				err = errors.Join(err, f.WriteBytes(name, []byte(format.Write(t))))
			}
		}
	}
	return err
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
