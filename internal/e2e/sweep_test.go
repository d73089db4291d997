package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/trace"
	"github.com/langkern/langkern/internal/check"
)

const sweep = "testdata/sweep.yaml"

// outcome is all of a result folder that the same spec must always give.
type outcome struct {
	Summary     *result.Summary
	Traces      [][]trace.Proposal
	Predictions [][]trace.Prediction
	Files       []string
}

func outcomeOf(t *testing.T, dir string) outcome {
	t.Helper()
	o := outcome{Summary: check.Must(result.Open(result.Folder{Dir: dir}))(t)}
	for i, r := range o.Summary.Runs {
		f := finished{r, filepath.Join(dir, r.Dir)}
		o.Summary.Runs[i].Seconds, o.Summary.Runs[i].Usage = 0, host.Usage{Tokens: r.Usage.Tokens}
		o.Traces, o.Predictions = append(o.Traces, f.proposals(t)), append(o.Predictions, table[trace.Prediction](t, f, result.PredictionsFile))
		for _, name := range []string{result.ModelFile, result.FiguresFile} {
			o.Files = append(o.Files, string(check.Must(os.ReadFile(filepath.Join(f.dir, name)))(t)))
		}
		for _, e := range check.Must(os.ReadDir(f.dir))(t) {
			o.Files = append(o.Files, e.Name())
		}
	}
	return o
}

func (want outcome) expect(t *testing.T, dir string) {
	t.Helper()
	got := outcomeOf(t, dir)
	for what, pair := range map[string][2]any{
		"summary": {got.Summary, want.Summary}, "traces": {got.Traces, want.Traces}, "predictions": {got.Predictions, want.Predictions}, "files": {got.Files, want.Files},
	} {
		if !reflect.DeepEqual(pair[0], pair[1]) {
			t.Errorf("the %s of %s differ", what, dir)
		}
	}
}

func (a *account) folder() string { return check.Must(os.MkdirTemp(a.home, "out"))(a) }

// succeed runs a command with --out in a new folder, and returns that.
func (a *account) succeed(args ...string) string {
	a.Helper()
	out := a.folder()
	check.Must(a.do("", append(args, "--out", out)...))(a)
	return out
}

func logs(t *testing.T, out string) (all string) {
	for _, path := range check.Must(filepath.Glob(out + "/runs/*/log.jsonl"))(t) {
		all += string(check.Must(os.ReadFile(path))(t))
	}
	return all
}

// midChain reports whether a run has a checkpoint of some steps.
func midChain(t *testing.T, out string) bool {
	return slices.ContainsFunc(check.Must(filepath.Glob(out+"/runs/*/"+result.CheckpointFile))(t), func(path string) bool {
		data, _ := os.ReadFile(path)
		c, err := trace.DecodeCheckpoint(data)
		return err == nil && c.Steps > 0
	})
}

func TestASweepGivesTheSameHoweverItIsRun(t *testing.T) {
	t.Parallel()
	want := outcomeOf(t, newAccount(t).succeed("run", sweep))
	if s := want.Summary; len(s.Runs) != 12 || len(s.Means) != 6 || len(s.Comparisons) != 15 || len(s.Gates) != 6 {
		t.Fatalf("got %+v", s)
	}
	t.Run("four at a time", func(t *testing.T) { want.expect(t, newAccount(t).succeed("run", sweep, "--jobs=4")) })
	t.Run("in three shards", func(t *testing.T) {
		merge := []string{"merge"}
		for _, shard := range []string{"3/3", "1/3", "2/3"} {
			merge = append(merge, newAccount(t).succeed("run", sweep, "--shard", shard))
		}
		want.expect(t, newAccount(t).succeed(merge...))
	})
	for _, caching := range []string{"--cache=on", "--cache=off"} {
		t.Run("killed twenty times with "+caching, func(t *testing.T) {
			skipIfShort(t)
			a, rng := newAccount(t), rand.New(rand.NewPCG(1, 2))
			out := a.folder()
			args := []string{"run", sweep, "--out", out, "--checkpoint-every=0s", caching}
			for kill := range 20 {
				cmd := langkern(t, args...)
				cmd.Env = append(cmd.Env, a.env...)
				// Counting from when a run starts puts the kills within the work, however fast the machine.
				started := strings.Count(logs(t, out), `"started"`)
				check.OK(t, cmd.Start())
				for deadline := time.Now().Add(time.Minute); strings.Count(logs(t, out), `"started"`) == started; time.Sleep(time.Millisecond) {
					if time.Now().After(deadline) {
						t.Fatalf("there was nothing left to kill after %d kills", kill)
					}
				}
				// The first waits for the middle of the chains, however slow.
				for deadline := time.Now().Add(time.Minute); kill == 0 && !midChain(t, out) && time.Now().Before(deadline); {
					time.Sleep(time.Millisecond)
				}
				time.Sleep(time.Duration(min(kill, 1)*rng.IntN(100_000)) * time.Microsecond)
				check.OK(t, cmd.Process.Kill())
				check.Fails(t, cmd.Wait(), "killed")
			}
			check.Must(a.do("", args...))(t)
			if want.expect(t, out); !regexp.MustCompile(`"steps":[1-9].*"resumed"`).MatchString(logs(t, out)) {
				t.Error("no run went on from the middle of its chains")
			}
		})
	}
}

func TestRunsSideBySideAskForEachReplyOnce(t *testing.T) {
	t.Parallel()
	var calls []int
	for _, jobs := range []string{"--jobs=1", "--jobs=4"} {
		s := newFakeService(t)
		newAccount(t).succeed("run", remote, jobs, "--set", s.writer("openai", "openai", ""), "--set", s.features("openai", "openai"),
			"--set=features.0.embedder.batch=1", "--set=sweep.grid.search.c=[1, 2, 3, 4]", "--set=chain.accept=all")
		calls = append(calls, s.calls())
		seen := map[string]bool{}
		for _, body := range s.bodies {
			if seen[body] {
				t.Errorf("%s sent this twice: %s", jobs, body)
			}
			seen[body] = true
		}
	}
	if calls[0] != calls[1] || calls[0] == 0 {
		t.Errorf("the calls were %v", calls)
	}
}

func TestABudgetStopsASweepAndALargerOneFinishesIt(t *testing.T) {
	t.Parallel()
	args := func(s *fakeService, more ...string) []string {
		return append([]string{"run", remote, "--set", s.writer("openai", "openai", "price: {input: 1000, output: 0}"), "--set=repeats=3"}, more...)
	}
	s := newFakeService(t)
	want, all := outcomeOf(t, newAccount(t).succeed(args(s)...)), s.calls()

	// A call is 15 tokens and a cent. Four may be under way when the budget runs out.
	for _, budget := range []string{"--set=budget.dollars=0.45", "--set=budget.tokens=675"} {
		a, before := newAccount(t), s.calls()
		out := a.folder()
		for range 2 {
			_, err := a.do("", args(s, "--out", out, budget)...)
			if check.Fails(t, err, "exit status 4", "ran out"); s.calls()-before < 45 || s.calls()-before > 45+4 {
				t.Errorf("%s allowed %d calls", budget, s.calls()-before)
			}
		}
		runs := check.Must(result.Open(result.Folder{Dir: out}))(t).Runs
		if runs[0].Status != result.Done || runs[1].Status != result.Stopped || runs[2].Status != result.Stopped {
			t.Errorf("got %+v", runs)
		}
		check.Must(a.do("", args(s, "--out", out, budget+"e2")...))(t)
		var dollars float64
		for _, r := range check.Must(result.Open(result.Folder{Dir: out}))(t).Runs {
			dollars += r.Usage.Dollars
		}
		check.Near(t, "the dollars of all commands", dollars, 0.01*float64(all), 1e-9)
		if want.expect(t, out); s.calls()-before != all {
			t.Errorf("it took %d calls, and %d without a stop", s.calls()-before, all)
		}
	}
}

func TestADryRunSpendsNothingAndBoundsWhatARunSpends(t *testing.T) {
	t.Parallel()
	s := newFakeService(t)
	for _, sets := range [][]string{
		{remote, s.writer("openai", "vllm", "api: completions, price: {input: 2, output: 10}"), s.features("openai", "openai"), "chain.prior=false"},
		{sweep, "repeats=1"}, {pairs, "seed=1"}, {pairs, completion},
	} {
		a, args, before := newAccount(t), []string{"run", sets[0], "--cache=off"}, s.calls()
		for _, set := range sets[1:] {
			args = append(args, "--set", set)
		}
		out := filepath.Join(a.home, "out")
		said := check.Must(a.do("", append(args, "--dry-run", "--out", out)...))(t)
		if _, err := os.Stat(out); err == nil || s.calls() != before {
			t.Error("the dry run did something")
		}
		var used host.Usage
		for _, r := range check.Must(result.Open(result.Folder{Dir: a.succeed(args...)}))(t).Runs {
			if used = used.Add(r.Usage); !strings.Contains(said, r.ID) {
				t.Errorf("it did not list %s", r.ID)
			}
		}
		bounds := regexp.MustCompile(`at most (\d+) calls, (\d+) tokens and \$([0-9.e-]+),`).FindStringSubmatch(said)
		for i, spent := range []float64{float64(used.Calls), float64(used.Tokens), used.Dollars} {
			if bound := check.Must(strconv.ParseFloat(bounds[i+1], 64))(t); spent > bound || (spent == 0) != (bound == 0) || (i == 0 && bound > 30*spent) {
				t.Errorf("%s used %s, and was said to use %s", sets, fmt.Sprint(used), bounds[0])
			}
		}
	}
}
