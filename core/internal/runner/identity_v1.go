package runner

// This file finds runs that are stored under IDs of version 1, so that they are kept or resumed. Such an ID is a hash
// of the resolved spec as JSON, and says nothing of any code.

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/internal/analysis"
	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/core/internal/identity"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/dataset"
)

// RunIDV1 returns a repeat's ID of version 1. It returns "" if a run under that ID could have had another result
// than the plan's will have.
func (p *Plan) RunIDV1(repeat int) string {
	if !sameResultAsVersion1(p) {
		return ""
	}
	s := p.Spec.Repeat(repeat)
	s.Task.Eval = withFileChecksum(s.Task.Eval, p.Data[spec.EvalKey])
	s.Task.Train = withFileChecksum(s.Task.Train, p.Data[spec.TrainKey])
	s.Seeds.First.From = withFileChecksum(s.Seeds.First.From, p.Data[spec.FirstKey])
	_ = s.EachComponent(func(_ string, _ contract.Kind, c *spec.Component) error {
		c.Options = p.inputs.withChecksums(c.Options, overrideV1).(map[string]any)
		return nil
	})
	// The names go last, because EachComponent takes a spec with no name for one that has no proposer.
	s.Name = ""
	s.Task.Name = ""

	content, _ := json.Marshal(s) // It was decoded from JSON, so it encodes.
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:6])
}

// sameResultAsVersion1 is false if the code has changed since IDs of version 1 were written. It is also false if a
// run of that time would have learned from evaluation rows, or from rows that it misread.
func sameResultAsVersion1(p *Plan) bool {
	if identity.Method != 1 || !p.resolved.code.isFirstVersion || len(p.overlap.shared) > 0 {
		return false
	}
	for key, data := range p.Data {
		if key != spec.EvalKey && mayHaveBeenMisread(data) {
			return false
		}
	}
	for _, pool := range p.pools {
		if mayHaveBeenMisread(pool.data) {
			return false
		}
	}
	return true
}

// mayHaveBeenMisread reports whether a file could have given other rows to a run of version 1, whose ID has only the
// file's checksum. Reading such a file now leaves a note, unless it is a workbook whose numbers were rounded.
func mayHaveBeenMisread(data *dataset.Data) bool {
	isWorkbook := strings.HasPrefix(strings.ToLower(filepath.Ext(data.Name)), ".xls")
	return isWorkbook || len(data.Notes) > 0
}

// withFileChecksum returns a source with its file's checksum in place of the path, or nil if it was not read.
func withFileChecksum(source *dataset.Source, data *dataset.Data) *dataset.Source {
	if data == nil {
		return nil
	}
	changed := *source
	changed.File = data.SHA256
	return &changed
}

// overrideV1 is the [memberOverride] of version 1.
func overrideV1(key string, value any) (replacement any, ok bool) {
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

// revisionV1 describes what a component has loaded, as that was stored beside an ID of version 1.
func revisionV1(c *host.Component) string {
	return c.Revision().ID + c.SHA256
}

// runV1 says how a run would have been stored in version 1.
type runV1 struct {
	id string
	// redo says that a finished run under that ID cannot be kept. Either its model holds the user's rows, or nothing
	// says which modules its plugin's script had imported.
	redo bool
}

func runV1Of(p *Plan, repeat int) runV1 {
	hasCommand := slices.ContainsFunc(p.Spec.ExternalAccesses(), func(access spec.ExternalAccess) bool {
		return access.Command
	})
	hasOwnRows := len(p.pools) > 0 || p.Data[spec.FirstKey] != nil
	return runV1{id: p.RunIDV1(repeat), redo: hasCommand || hasOwnRows}
}

// summaryIn returns the sweep's summary before any run, for a result folder. A run that the folder has under its
// ID of version 1 stays in that directory.
func (s *Sweep) summaryIn(f store.Folder) (store.Summary, error) {
	summary := s.Summary
	summary.Runs = slices.Clone(summary.Runs)
	summary.Gates = slices.Clone(summary.Gates)

	files, err := f.In(store.RunsDir).List()
	if err != nil {
		return summary, &store.FolderError{Err: err}
	}
	hasDir := map[string]bool{}
	for name := range files {
		hasDir[path.Dir(name)] = true
	}

	for i, run := range summary.Runs {
		idV1 := s.runsV1[i].id
		if !hasDir[run.ID] && hasDir[idV1] && s.mayUseDirV1(f, i) {
			summary.Runs[i].Dir = store.RunDir(idV1)
			hasDir[idV1] = false // No other run may use it too.
		}
	}
	return summary, nil
}

// mayUseDirV1 reports whether run i may take over the directory that has its ID of version 1.
func (s *Sweep) mayUseDirV1(f store.Folder, i int) bool {
	old := s.runsV1[i]
	dir := store.RunDir(old.id)
	finished, err := store.Read[store.Finished](f.In(dir), store.RunFile)
	if err != nil {
		return true // There is no result to lose, and there may be a checkpoint to resume.
	}
	// A result takes the ID of the first run that keeps it, and belongs to no other run after that.
	if finished.ID != old.id {
		return finished.ID == s.Summary.Runs[i].ID
	}
	if old.redo {
		return false
	}

	// The result must have been scored on the evaluation rows as they are read now.
	run := finished.Run
	run.Dir = dir
	then, err := analysis.IdentityOf(f, store.Variant{}, []store.Run{run})
	now := s.Summary.Variants[s.Jobs[i].Variant].Identity
	return err == nil && identity.CheckSameRows(then, now) == nil
}
