package e2e

// These tests check that a sweep's results and its calls do not depend on how it is run.

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/check"
)

func TestASweepGivesTheSameHoweverItIsRun(t *testing.T) {
	t.Parallel()
	want := outcomeOf(t, newAccount(t).results("run", sweepSpec))
	check.Equal(t, "the runs", len(want.summary.Runs), 12)
	check.Equal(t, "the variants", len(want.summary.Means), 6)
	check.Equal(t, "the comparisons", len(want.summary.Comparisons), 15)
	check.Equal(t, "the thresholds", len(want.summary.Gates), 6)

	t.Run("four at a time", func(t *testing.T) {
		wantOutcome(t, newAccount(t).results("run", sweepSpec, "--jobs=4"), want)
	})
	t.Run("in three shards", func(t *testing.T) {
		merge := []string{"merge"}
		for _, shard := range []string{"3/3", "1/3", "2/3"} {
			merge = append(merge, newAccount(t).results("run", sweepSpec, "--shard", shard))
		}
		wantOutcome(t, newAccount(t).results(merge...), want)
	})
	for _, cacheFlag := range []string{"--cache=on", "--cache=off"} {
		t.Run("killed twenty times with "+cacheFlag, func(t *testing.T) {
			skipIfShort(t)
			out := runSweepWithKills(t, 20, cacheFlag)
			wantOutcome(t, out, want)
			resumedMidChain := regexp.MustCompile(`"steps":[1-9].*"resumed"`)
			if !resumedMidChain.MatchString(logsOf(t, out)) {
				t.Error("got no run that resumed in the middle of its chains, want at least one")
			}
		})
	}
}

// runSweepWithKills starts sweepSpec and kills it some times, then lets it finish. It returns the result folder.
func runSweepWithKills(t *testing.T, kills int, cacheFlag string) string {
	t.Helper()
	user := newAccount(t)
	out := user.newFolder()
	args := []string{"run", sweepSpec, "--out", out, "--checkpoint-every=0s", cacheFlag}
	runsStarted := func() int { return strings.Count(logsOf(t, out), `"started"`) }
	rng := rand.New(rand.NewPCG(1, 2))

	for kill := range kills {
		before := runsStarted()
		cmd := user.command(args...)
		check.OK(t, cmd.Start())

		// Each delay counts from the start of a run, so that the kill comes during the work on any machine.
		waitUntil(t, "a run starts that can be killed", func() bool { return runsStarted() > before })
		delay := time.Duration(rng.IntN(100_000)) * time.Microsecond
		if kill == 0 {
			// On a slow machine, no delay might be long enough to reach the chains.
			waitUntil(t, "a run is in the middle of its chains", func() bool { return hasMidChainCheckpoint(t, out) })
		} else {
			time.Sleep(delay)
		}
		check.OK(t, cmd.Process.Kill())
		check.Fails(t, cmd.Wait(), "killed")
	}
	user.must(args...)
	return out
}

// hasMidChainCheckpoint reports whether some run in a result folder has a checkpoint of at least one step.
func hasMidChainCheckpoint(t *testing.T, out string) bool {
	t.Helper()
	for _, path := range check.Must(filepath.Glob(out + "/runs/*/" + store.CheckpointFile))(t) {
		data, _ := os.ReadFile(path) // the run may have finished and removed it
		checkpoint, err := store.DecodeCheckpoint(data)
		if err == nil && checkpoint.Steps > 0 {
			return true
		}
	}
	return false
}

// The four runs differ only in C, so they all make the same requests.
func TestRunsSideBySideAskForEachReplyOnce(t *testing.T) {
	t.Parallel()
	callsWith := func(jobs string) int {
		service := newFakeService(t)
		newAccount(t).results(withSets([]string{"run", remoteSpec, jobs},
			service.asWriter("openai", "openai"),
			service.asEmbedder("openai", "openai"),
			"features.0.embedder.batch=1",
			"sweep.grid.search.c=[1, 2, 3, 4]",
			"chain.accept=all",
		)...)

		timesSent := map[string]int{}
		for _, body := range service.bodies {
			timesSent[body]++
		}
		for body, times := range timesSent {
			check.Equal(t, "with "+jobs+", the requests with the body "+body, times, 1)
		}
		return service.calls()
	}

	oneAtATime := callsWith("--jobs=1")
	wantAbove(t, "the calls with one job", oneAtATime, 0)
	check.Equal(t, "the calls with four jobs", callsWith("--jobs=4"), oneAtATime)
}
