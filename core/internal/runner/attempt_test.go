package runner

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/check"
)

func wantNote(t *testing.T, run store.Run, part string) {
	t.Helper()
	if !slices.ContainsFunc(run.Notes, func(note string) bool { return strings.Contains(note, part) }) {
		t.Errorf("the notes are %q, want one with %q", run.Notes, part)
	}
}

// recordStages has the project's runner add each new stage of its progress to a list.
func (p *project) recordStages() *[]string {
	var stages []string
	p.runner.Progress = func(progress Progress) {
		if !slices.Contains(stages, progress.Stage) {
			stages = append(stages, progress.Stage)
		}
	}
	return &stages
}

func TestARunCountsAndScoresWhatItDid(t *testing.T) {
	p := newProject(t)
	run := p.run("out")

	check.Equal(t, "seeds", run.Seeds, 4)
	check.Equal(t, "proposals", run.Proposals, 8)
	check.Equal(t, "accepted", run.Accepted, 8)
	check.Equal(t, "evaluation rows", run.NEval, 4)
	check.Equal(t, "score", *run.Score, 0.75)
	check.Equal(t, "the constant baseline", *run.Baselines.Constant, 0.5)
	check.Equal(t, "scores of single chains", len(run.ChainScores), 2)

	folder := p.runFolder("out", run)
	for _, name := range []string{store.SpecFile, store.TraceFile, store.PredictionsFile, store.ModelFile} {
		check.Equal(t, "the folder has "+name, folder.Has(name), true)
	}
	check.Equal(t, "the folder has a checkpoint", folder.Has(store.CheckpointFile), false)
}

func TestARunWithoutEvaluationRowsHasNoScore(t *testing.T) {
	run := newProject(t).run("out", "task.eval=null")
	check.Equal(t, "score", run.Score, nil)
	check.Equal(t, "evaluation rows", run.NEval, 0)
}

func TestAFinishedRunIsKept(t *testing.T) {
	p := newProject(t)
	first := p.run("out")
	stages := p.recordStages()
	second := p.run("out")

	check.Equal(t, "stages", strings.Join(*stages, ", "), "already done")
	check.Equal(t, "seconds", second.Seconds, first.Seconds)
}

var errStop = errors.New("stopped by the test")

// stopAfterCheckpoints begins the fake spec's run, and stops it once it has written so many checkpoints.
// The first is written before the first step.
func (p *project) stopAfterCheckpoints(folder string, count int) store.Folder {
	t := p.t
	t.Helper()
	sweep := p.sweep()
	entry := sweep.Summary.Runs[0]
	ledger := check.Must(store.OpenLedger(p.options(folder).Folder))(t)
	defer func() { check.OK(t, ledger.Close()) }()

	written := 0
	attempt := Attempt{
		Entry:    entry,
		Folder:   p.runFolder(folder, entry),
		Accounts: &Accounts{Ledger: ledger},
		Progress: func(string, int, int) {},
		Checkpointed: func() error {
			written++
			if written == count {
				return errStop
			}
			return nil
		},
	}
	plan := check.Must(sweep.Plan(t.Context(), 0))(t)
	if _, err := plan.Do(t.Context(), attempt); !errors.Is(err, errStop) {
		t.Fatalf("the attempt ended with %v, want it stopped", err)
	}
	return attempt.Folder
}

func TestARunResumesFromEachCheckpointToTheSameModel(t *testing.T) {
	p := newProject(t)
	whole := p.run("whole")
	wantModel := check.Must(p.runFolder("whole", whole).ReadFile(store.ModelFile))(t)

	for count := 1; count <= 5; count++ {
		name := "stopped" + strings.Repeat("+", count)
		folder := p.stopAfterCheckpoints(name, count)
		stages := p.recordStages()
		resumed := p.run(name)

		if slices.Contains(*stages, "writing seeds") {
			t.Errorf("after checkpoint %d the seeds were written again", count)
		}
		if model := check.Must(folder.ReadFile(store.ModelFile))(t); !slices.Equal(model, wantModel) {
			t.Errorf("resuming from checkpoint %d gives another model", count)
		}
		check.Equal(t, "proposals", resumed.Proposals, whole.Proposals)
		check.Equal(t, "tokens", resumed.Usage.Tokens, whole.Usage.Tokens)
	}
}

func TestADamagedCheckpointIsKeptAndTheRunBeginsAgain(t *testing.T) {
	p := newProject(t)
	folder := p.stopAfterCheckpoints("out", 2)
	check.OK(t, folder.WriteBytes(store.CheckpointFile, []byte("not a zip file")))

	run := p.run("out")
	wantNote(t, run, "the checkpoint was damaged")
	check.Equal(t, "proposals", run.Proposals, 8)
	check.Equal(t, "the damaged file is kept", folder.Has(store.CheckpointFile+".damaged"), true)
}

func TestAGivenSeedThatIsAnEvaluationRowIsLeftOut(t *testing.T) {
	run := newProject(t).run("out", `seeds.texts.aaa=["AAB!", abab]`)
	check.Equal(t, "seeds", run.Seeds, 5)
	check.Equal(t, "shared texts", run.SharedTexts, 1)
	wantNote(t, run, "seeds.texts shares 1 of its texts with task.eval")
}
