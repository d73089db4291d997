package analysis

import (
	"fmt"
	"os"
	"testing"

	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/check"
)

// shard returns shard 1 or 2 of a sweep with two variants, each of one run. Both variants use the same model.
func shard(t *testing.T, number int) *sweep {
	s := newSweep(t).addVariant("a", "+---").addVariant("b", "+++-")
	for _, v := range s.Variants {
		v.Identity["models.writer.plugin"] = "local"
	}
	condition := spec.Condition{Quantity: spec.Score, Operator: ">", Reference: spec.ReferenceBaseline}
	s.Gates = []store.Gate{{Variant: 1, Condition: condition}}
	s.Shard = fmt.Sprintf("%d/2", number)
	s.Runs = s.Runs[number-1 : number]
	return s.finishRuns("v1")
}

func merge(t *testing.T, shards ...store.Folder) (*Merger, error) {
	return NewMerger(shards, store.Folder{Dir: t.TempDir()})
}

func statuses(m *Merger) []store.Status {
	var all []store.Status
	for _, r := range m.Summary.Runs {
		all = append(all, r.Status)
	}
	return all
}

var bothDone = []store.Status{store.Done, store.Done}

func TestMergedShardsGiveTheWholeSweepsConclusions(t *testing.T) {
	out := store.Folder{Dir: t.TempDir()}
	m := check.Must(NewMerger([]store.Folder{shard(t, 2).save(), shard(t, 1).save()}, out))(t)
	check.DeepEqual(t, "the files before copying", len(check.Must(out.List())(t)), 0)
	check.OK(t, m.Copy(out))
	check.OK(t, Complete(out, m.Summary))

	check.DeepEqual(t, "the statuses", statuses(m), bothDone)
	check.DeepEqual(t, "the shard", m.Summary.Shard, "")
	check.Near(t, "the difference", m.Summary.Comparisons[0].Difference.Value, 0.5, 1e-12)
	check.DeepEqual(t, "the threshold's outcome", m.Summary.Gates[0].Outcome, store.Passed)
}

func TestARunThatNoShardHasIsMissing(t *testing.T) {
	m := check.Must(merge(t, shard(t, 1).save()))(t)
	check.DeepEqual(t, "the statuses", statuses(m), []store.Status{store.Done, store.Stopped})
	check.DeepEqual(t, "the error", m.Summary.Runs[1].Error, missingRunError)
}

func TestARunWhoseFilesAreGoneIsMissing(t *testing.T) {
	second := shard(t, 2)
	check.OK(t, second.folder.In(second.Runs[0].Dir).Remove(store.ModelFile))
	m := check.Must(merge(t, shard(t, 1).save(), second.save()))(t)
	check.DeepEqual(t, "the error", m.Summary.Runs[1].Error, missingRunError)
}

func TestAFailedRunIsNotReplacedByAnOlderResultInItsFolder(t *testing.T) {
	second := shard(t, 2)
	second.Runs[0].Status = store.Failed
	second.Runs[0].Error = "out of memory"
	m := check.Must(merge(t, shard(t, 1).save(), second.save()))(t)
	check.DeepEqual(t, "the statuses", statuses(m), []store.Status{store.Done, store.Failed})
	check.DeepEqual(t, "the error", m.Summary.Runs[1].Error, "out of memory")
}

func TestARunThatFailedOnceAndWasThenDoneIsDone(t *testing.T) {
	failed := shard(t, 2)
	failed.Runs[0].Status = store.Failed
	failed.Runs[0].Error = "out of memory"
	m := check.Must(merge(t, shard(t, 1).save(), shard(t, 2).save(), failed.save()))(t)
	check.DeepEqual(t, "the statuses", statuses(m), bothDone)
}

func TestAShardThatWroteNoSummaryStillGivesItsRuns(t *testing.T) {
	m := check.Must(merge(t, shard(t, 2).folder, shard(t, 1).save()))(t)
	check.DeepEqual(t, "the statuses", statuses(m), bothDone)

	_, err := merge(t, shard(t, 2).folder)
	check.Fails(t, err, "nothing says which runs the sweep has")
}

func TestTheOutputFolderGivesTheRunsThatItHas(t *testing.T) {
	m := check.Must(NewMerger([]store.Folder{shard(t, 1).save()}, shard(t, 2).folder))(t)
	check.DeepEqual(t, "the statuses", statuses(m), bothDone)
}

func TestARunIsFoundInTheFolderOfItsEarlierID(t *testing.T) {
	second := shard(t, 2)
	earlier := store.RunDir("0123")
	check.OK(t, os.Rename(second.folder.Path(second.Runs[0].Dir), second.folder.Path(earlier)))
	second.Runs[0].Dir = earlier
	m := check.Must(merge(t, shard(t, 1).save(), second.save()))(t)
	check.DeepEqual(t, "the statuses", statuses(m), bothDone)
}

func TestShardsThatDoNotBelongTogetherAreRefused(t *testing.T) {
	for message, change := range map[string]func(*sweep){
		"has other thresholds":               func(s *sweep) { s.Gates[0].Offset = 0.1 },
		"or baselines":                       func(s *sweep) { s.Variants[1].Baseline = nil },
		"the number of variants (2, then 3)": func(s *sweep) { s.addVariant("c", "++++") },
		"repeats (1, then 2)":                func(s *sweep) { s.Variants[0].Runs = []string{"a0", "a1"} },
		"their spec or data":                 func(s *sweep) { s.Variants[0].Runs = []string{"a0"} },
		"different weights":                  func(s *sweep) { s.finishRuns("v2") },
		"another version of langkern": func(s *sweep) {
			s.Variants[0].Runs = []string{"a0"}
			s.Variants[0].Identity = nil
		},
	} {
		second := shard(t, 2)
		change(second)
		_, err := merge(t, shard(t, 1).save(), second.save())
		check.Fails(t, err, message, second.folder.Dir)
	}
}

func TestVariantsThatAskForOtherModelsMayHaveOtherWeights(t *testing.T) {
	first := shard(t, 1)
	first.Variants[1].Identity["models.writer option model"] = "larger"
	m := check.Must(merge(t, first.save(), shard(t, 2).finishRuns("v2").save()))(t)
	check.DeepEqual(t, "the statuses", statuses(m), bothDone)
}
