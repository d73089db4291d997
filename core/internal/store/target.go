package store

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
)

// Target is a result folder that a command writes to, with what the command may replace there.
// Call [Target.CheckWritable] before the runs. The other methods write, so the caller must be the folder's only
// writer. A command ensures that with [Folder.Claim], and Temporal does so for workers.
type Target struct {
	Folder Folder
	// Force allows replacing another experiment's results, and files that the user has written or edited.
	Force bool
	// Inputs are the files that the command reads. They are never replaced, even with Force.
	Inputs []fs.FileInfo
	// OnWorkers says that workers run the sweep. Temporal itself then keeps two sweeps out of one folder.
	OnWorkers bool
	// Report renders the files that go beside the summary. It must be set, as report.NewTarget does.
	Report Report
}

// Report turns results into files for people to read. The store decides where they go, and what they may replace.
type Report interface {
	// Render returns the report of a summary whose conclusions are filled in.
	Render(f Folder, s *Summary) (Files, error)
	// RenderRun returns the figures and tables of one of the summary's runs.
	RenderRun(f Folder, s *Summary, id string) (Files, error)
	// TableFiles names all the tables that a report may have.
	TableFiles() []string
}

// Files has the content of some files, by their names relative to the result folder.
type Files map[string][]byte

// Publish writes a summary and its report. It works out no conclusions, so call analysis.Complete on the summary first.
//
// A failed command must not hide good results. So if the summary has unfinished runs, and lacks a finished run that
// the folder's summary has, it goes to [UnfinishedDir] instead, and Publish sets s.InUnfinishedDir.
func (t Target) Publish(s *Summary) error {
	return t.Draft(t.Folder, s)
}

// Draft is like [Target.Publish], but writes to a staging folder, from which the caller moves the files to the target.
func (t Target) Draft(staging Folder, s *Summary) error {
	next, err := t.renderWithSummary(s)
	if err != nil {
		return err
	}
	old, err := t.oldSummary()
	if err != nil {
		return err
	}

	done := s.DoneRuns()
	unfinished := len(done) < len(s.Runs)
	s.InUnfinishedDir = unfinished && old != nil && len(finishedRunsNotIn(old, done)) > 0
	if s.InUnfinishedDir {
		return t.install(staging, next.under(UnfinishedDir), isInUnfinishedDir)
	}
	return t.install(staging, next, func(name string) bool { return isInUnfinishedDir(name) || isOutdated(name, s) })
}

// RewriteReport writes the report of the folder's own summary again, and leaves the summary as it is. It also writes
// the figures and support sentences of the given runs as files of their own.
func (t Target) RewriteReport(s *Summary, runIDs []string) error {
	next, err := t.Report.Render(t.Folder, s)
	if err != nil {
		return err
	}
	for _, id := range runIDs {
		ofRun, err := t.Report.RenderRun(t.Folder, s, id)
		if err != nil {
			return err
		}
		maps.Copy(next, ofRun)
	}
	return t.install(t.Folder, next, func(name string) bool { return isOutdated(name, s) })
}

// renderWithSummary returns the files of a summary's report, together with the summary's own.
func (t Target) renderWithSummary(s *Summary) (Files, error) {
	all, err := t.Report.Render(t.Folder, s)
	if err != nil {
		return nil, err
	}
	own, err := s.files()
	if err != nil {
		return nil, err
	}
	maps.Copy(all, own)
	return all, nil
}

// oldSummary returns the summary that the folder holds, or nil. With Force, a damaged one counts as none.
func (t Target) oldSummary() (*Summary, error) {
	old, err := Read[Summary](t.Folder, SummaryFile)
	if !errors.Is(err, ErrDamaged) {
		return old, ignoreMissing(err)
	}
	if t.Force {
		return nil, nil
	}
	return nil, needsForce("will not overwrite: %w", err)
}

// isInput reports whether the command reads the named file, under this path or any other.
func (t Target) isInput(name string) bool {
	info, err := os.Stat(t.Folder.Path(name))
	if err != nil {
		return false
	}
	return slices.ContainsFunc(t.Inputs, func(input fs.FileInfo) bool { return os.SameFile(info, input) })
}

// finishedRunsNotIn returns those of a summary's finished runs that are not among the given runs.
func finishedRunsNotIn(s *Summary, runs []Run) []Run {
	dirs := map[string]bool{}
	for _, r := range runs {
		dirs[r.Dir] = true
	}
	var absent []Run
	for _, r := range s.Runs {
		if r.Status == Done && !dirs[r.Dir] {
			absent = append(absent, r)
		}
	}
	return absent
}

func isInUnfinishedDir(name string) bool { return strings.HasPrefix(name, UnfinishedDir+"/") }

// isOutdated reports whether a file of an earlier report should go, given that the report of s does not replace it.
// Figures and tables go, except that those of one run, such as figures/ID/plane.svg, stay while s has that run.
func isOutdated(name string, s *Summary) bool {
	parts := strings.Split(name, "/")
	if parts[0] != FiguresDir && parts[0] != TablesDir {
		return false
	}
	if len(parts) < 3 {
		return true
	}
	return !slices.ContainsFunc(s.Runs, func(r Run) bool { return r.ID == parts[1] })
}

// under returns the same files, moved into a folder.
func (files Files) under(dir string) Files {
	moved := Files{}
	for name, content := range files {
		moved[path.Join(dir, name)] = content
	}
	return moved
}

// writeTo writes the summary last, so that a reader who finds it also finds the rest.
func (files Files) writeTo(f Folder) error {
	var summaries, rest []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if path.Base(name) == SummaryFile {
			summaries = append(summaries, name)
		} else {
			rest = append(rest, name)
		}
	}
	for _, name := range slices.Concat(rest, summaries) {
		f.In(path.Dir(name)).RemoveTemporaryFiles()
		if err := f.WriteBytes(name, files[name]); err != nil {
			return err
		}
	}
	return nil
}
