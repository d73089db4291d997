package runner

// This file finds the runs that are stored under IDs of version 1, so that they are kept or resumed.
// Such an ID is a hash of the resolved spec as JSON. It says nothing of any code.

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/dataset"
	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/identity"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/spec"
	"github.com/langkern/langkern/core/tally"
)

// FormerID returns a repeat's ID of version 1. It returns "" if a run under that ID would have another
// result: because the code has changed since, or it learned from evaluation rows or from misread ones.
func (p *Plan) FormerID(repeat int) string {
	if identity.Method != 1 || !p.firstCode || len(p.shared) > 0 {
		return ""
	}
	for key, data := range p.Data {
		if key != spec.EvalKey && mayBeReadOtherwise(data) {
			return ""
		}
	}
	if slices.ContainsFunc(p.pools, func(one pool) bool { return mayBeReadOtherwise(one.data) }) {
		return ""
	}
	s := p.Spec.Repeat(repeat)
	byChecksum := func(key string, source *dataset.Source) *dataset.Source {
		if p.Data[key] == nil {
			return nil
		}
		same := *source
		same.File = p.Data[key].SHA256
		return &same
	}
	_ = s.EachComponent(func(_ string, _ plugin.Kind, c *spec.Component) error {
		c.Options = p.inputs.withChecksums(c.Options, formerMember).(map[string]any)
		return nil
	})
	s.Name = ""
	s.Task.Name = ""
	s.Task.Eval = byChecksum(spec.EvalKey, s.Task.Eval)
	s.Task.Train = byChecksum(spec.TrainKey, s.Task.Train)
	s.Seeds.First.From = byChecksum(spec.FirstKey, s.Seeds.First.From)
	content, _ := json.Marshal(s) // it was decoded from JSON
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:6])
}

// mayBeReadOtherwise reports whether a file could have given other rows under an ID of version 1, which
// has only the file's checksum. Every such file now has a note, but for a workbook with rounded numbers.
func mayBeReadOtherwise(data *dataset.Data) bool {
	return len(data.Notes) > 0 || strings.HasPrefix(strings.ToLower(filepath.Ext(data.Name)), ".xls")
}

// formerMember is the [memberRule] of version 1.
func formerMember(key string, value any) (fixed any, settled bool) {
	switch {
	case key == "limits" || key == "price":
		return nil, true
	case key == "command":
		return value, true
	case key == "revision" && value == "auto":
		return "main", true
	}
	return nil, false
}

// formerRevisions returns the revisions as they were stored beside an ID of version 1.
func (c components) formerRevisions(session *host.Session) map[string]string {
	return c.describeEach(session, func(one *host.Component) string { return one.Revision().ID + one.SHA256 })
}

// formerRun is what a sweep knows of a run's past.
type formerRun struct {
	id string
	// redo says that a finished run under that ID cannot stand. Either its model holds the user's rows,
	// or nothing says which modules its plugin's script had imported.
	redo bool
}

func (p *Plan) former(repeat int) formerRun {
	script := slices.ContainsFunc(p.Spec.Reaches(), func(r spec.Reach) bool { return r.Command })
	return formerRun{id: p.FormerID(repeat), redo: script || len(p.pools) > 0 || p.Data[spec.FirstKey] != nil}
}

// SummaryIn returns the sweep's summary before any run, for a result folder. A run that the folder has
// under its former ID keeps that folder.
func (s *Sweep) SummaryIn(f result.Folder) (result.Summary, error) {
	summary := s.Summary
	summary.Runs = slices.Clone(summary.Runs)
	summary.Gates = slices.Clone(summary.Gates)
	files, err := f.In(result.RunsDir).List()
	if err != nil {
		return summary, &result.FolderError{Err: err}
	}
	present := map[string]bool{}
	for name := range files {
		present[path.Dir(name)] = true
	}
	for i, r := range summary.Runs {
		former := s.former[i]
		if present[r.ID] || !present[former.id] {
			continue
		}
		// A result takes the ID of the first run that keeps it, and is no other's after that.
		finished, err := result.Read[result.Finished](f.In(result.RunDir(former.id)), result.RunFile)
		if err == nil && finished.ID != r.ID &&
			(finished.ID != former.id || former.redo || !s.sameRows(f, i, finished)) {
			continue
		}
		summary.Runs[i].Dir = result.RunDir(former.id)
		present[former.id] = false
	}
	return summary, nil
}

// sameRows reports whether a result under run i's former ID was scored on the rows as they are now read.
func (s *Sweep) sameRows(f result.Folder, i int, finished *result.Finished) bool {
	run := finished.Run
	run.Dir = result.RunDir(finished.ID)
	then, err := tally.IdentityOf(f, result.Variant{}, []result.Run{run})
	return err == nil && identity.CheckSameRows(then, s.Summary.Variants[s.Jobs[i].Variant].Identity) == nil
}
