package e2e

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/trace"
	"github.com/langkern/langkern/internal/check"
)

// pacedSweep is one whose runs ask a service at every step, so that a test can slow them or hold them still.
type pacedSweep struct {
	*fakeService
	args, allow []string
	slow        atomic.Bool
	gate        sync.RWMutex
}

func newPacedSweep(t *testing.T) *pacedSweep {
	p := &pacedSweep{fakeService: newFakeService(t)}
	p.sabotage = func(http.ResponseWriter, *http.Request, []byte) bool {
		p.gate.RLock()
		defer p.gate.RUnlock()
		if p.slow.Load() {
			time.Sleep(50 * time.Millisecond)
		}
		return false
	}
	p.args = []string{"run", remote, "--checkpoint-every=0s"}
	for _, set := range []string{
		p.writer("openai", "vllm", "api: completions"), "proposer={plugin: completion}", "chain={accept: all, steps: 30, label: inherited}", "repeats=3",
		"sweep={grid: {kernel.plugin: [rbf, linear]}}", "thresholds=[accuracy >= 0.1]",
	} {
		p.args = append(p.args, "--set="+set)
	}
	p.allow = []string{"--allow-key", "MY_KEY=" + p.URL + "/vllm"}
	return p
}

func (p *pacedSweep) with(more ...string) []string { return slices.Concat(p.args, more) }

// hold stops all runs at a moment when each worker is in one that has a checkpoint of some steps, and returns those.
func (p *pacedSweep) hold(t *testing.T, out result.Folder, workers ...*daemon) (runs []string) {
	t.Helper()
	midway := func() bool {
		runs = nil
		for _, w := range workers {
			drafts := out.In("work/" + w.busyWith())
			for name := range check.Must(drafts.List())(t) {
				data, _ := drafts.ReadFile(name)
				if c, err := trace.DecodeCheckpoint(data); err == nil && c.ID == w.busyWith() && c.Steps > 0 && c.Steps < 25 {
					runs = append(runs, c.ID)
					break
				}
			}
		}
		return len(runs) == len(workers)
	}
	eventually(t, "each worker is in the middle of a run", func() bool {
		if !midway() {
			return false
		}
		if p.gate.Lock(); midway() {
			return true
		}
		p.gate.Unlock()
		return false
	})
	return runs
}

// download copies a folder to this machine.
func download(t *testing.T, f result.Folder) string {
	to := result.Folder{Dir: t.TempDir()}
	for name, content := range contents(t, f) {
		check.OK(t, to.WriteBytes(name, []byte(content)))
	}
	return to.Dir
}

func TestASweepOutlivesItsWorkersItsClientAndItsServer(t *testing.T) {
	for name, place := range map[string]func(*site) result.Folder{
		"folder": func(s *site) result.Folder { return result.Folder{Dir: s.folder()} },
		"bucket": (*site).bucket,
	} {
		t.Run(name, func(t *testing.T) {
			s, p := newSite(t), newPacedSweep(t)
			out, want := place(s), outcomeOf(t, s.succeed(p.args...))
			p.slow.Store(true)
			submit := p.with("--out", out.Dir, "--heartbeat-timeout=5s")
			killed, paused, sound := s.worker(p.allow...), s.worker(p.allow...), s.worker(p.allow...)
			first := s.start(submit...)
			runs := p.hold(t, out, killed, paused)
			killed.kill()
			paused.signal(syscall.SIGSTOP)

			first.signal(syscall.SIGINT)
			first.exits(130, "The sweep goes on")
			s.start(append(submit, "--set=repeats=4")...).exits(2, "a sweep with other runs")
			second := s.start(submit...)
			second.says("Attached")
			s.server.kill()
			s.startServer()
			p.slow.Store(false)
			p.gate.Unlock()
			second.exits(0, "passed")

			// The paused worker still takes itself for the owner of its run.
			before := contents(t, out)
			paused.signal(syscall.SIGCONT)
			eventually(t, "the woken worker gives up", func() bool { return paused.busyWith() == "" })
			after := contents(t, out)
			maps.DeleteFunc(after, func(name, _ string) bool {
				return strings.HasPrefix(name, "work/") || strings.HasPrefix(name, "spent/")
			})
			maps.DeleteFunc(before, func(name, _ string) bool { return strings.HasPrefix(name, "spent/") })
			if !maps.Equal(before, after) {
				t.Errorf("the woken worker changed a result, or a draft was left: %v", slices.Sorted(maps.Keys(before)))
			}
			want.expect(t, download(t, out))
			want.expect(t, s.succeed("merge", out.Dir))
			for _, r := range want.Summary.Runs {
				log := after[r.Dir+"/"+result.LogFile]
				if slices.Contains(runs, r.ID) && (!strings.Contains(log, `"resumed"`) || !strings.Contains(sound.said(), r.ID)) {
					t.Errorf("the last worker did not go on from the checkpoint of %s: %s", r.ID, log)
				}
			}

			recorded := map[string]int{}
			for _, e := range slices.Concat(s.histories(second)...) {
				if a := e.GetActivityTaskScheduledEventAttributes(); a.GetActivityType().GetName() == "langkern.Record" {
					_, run, _ := strings.Cut(string(a.GetInput().GetPayloads()[0].GetData()), `"run":`)
					recorded[run[:strings.Index(run, ",")]]++
				}
				for _, private := range []string{plantedKey, storeSecret, "Messages to a shop"} {
					if bytes.Contains(check.Must(proto.Marshal(e))(t), []byte(private)) {
						t.Errorf("the history holds %q", private)
					}
				}
			}
			if !maps.Equal(recorded, map[string]int{"-1": 1, "0": 1, "1": 1, "2": 1, "3": 1, "4": 1, "5": 1}) {
				t.Errorf("the report and each run should be recorded once: %v", recorded)
			}
			paused.kill()
			sound.kill()
			s.start(submit...).exits(0, "has already finished", "passed")
		})
	}
}

func TestASweepOnWorkersIsStoppedAndGoesOn(t *testing.T) {
	s, p := newSite(t), newPacedSweep(t)
	local := s.succeed(p.with("--cache=off")...)
	want, out := outcomeOf(t, local), result.Folder{Dir: s.folder()}
	spent := func(f result.Folder) int {
		total, _ := check.Must(result.OpenLedger(f))(t).Spent("")
		return total.Tokens
	}
	whole := spent(result.Folder{Dir: local})
	p.slow.Store(true)
	submit := p.with("--out", out.Dir)

	waiting := s.start(submit...)
	waiting.says("No worker is on the queue")
	_, err := s.do("", append(p.with("--cache=off"), "--out", out.Dir)...)
	check.Fails(t, err, "exit status 2", "workers are writing a sweep")
	leaving := s.worker(append(p.allow, "--cache=off")...)
	run := p.hold(t, out, leaving)[0]
	leaving.signal(syscall.SIGTERM)
	time.Sleep(time.Second)
	p.gate.Unlock()
	leaving.exits(0, run+", attempt 1: its worker was shut down")

	workers := []*daemon{s.worker(append(p.allow, "--cache=off")...), s.worker(append(p.allow, "--cache=off")...)}
	p.hold(t, out, workers...)
	cancel := s.start("cancel", out.Dir)
	cancel.says("Asked")
	time.Sleep(3 * time.Second)
	p.gate.Unlock()
	cancel.exits(0, "has stopped")
	waiting.exits(1, "was cancelled")
	s.start("cancel", out.Dir).exits(2, "no sweep is running")
	if kept := check.Must(filepath.Glob(out.Dir + "/runs/*/" + result.CheckpointFile))(t); len(kept) < 2 {
		t.Errorf("only these checkpoints were kept: %v", kept)
	}

	// Either worker alone would stay within this budget.
	budget := spent(out) + whole/8
	s.start(append(submit, fmt.Sprint("--set=budget.tokens=", budget))...).exits(4, "budget.tokens ran out")
	if got := spent(out); got < budget || got >= whole {
		t.Errorf("%d tokens were spent, under a budget of %d; the whole sweep takes %d", got, budget, whole)
	}
	s.start(append(submit, "--set=budget.time=1ms")...).exits(4, "budget.time ran out")

	// One machine can finish what workers began.
	p.slow.Store(false)
	copied := download(t, out)
	check.Must(s.do("", p.with("--out", copied)...))(t)
	want.expect(t, copied)
	s.start(append(submit, "--set=thresholds=[accuracy > 1]")...).exits(3, "2 of 2 thresholds were missed")
	s.start(submit...).exits(0)
	if want.expect(t, out.Dir); out.Has("work") {
		t.Errorf("drafts were left: %v", check.Must(out.In("work").List())(t))
	}
}

func TestFilesReachWorkersThroughTheResultFolder(t *testing.T) {
	s, dir := newSite(t), t.TempDir()
	sets := []string{"run", offline, "--set=chain.label=predicted", "--set=proposer={plugin: pool, file: " + dir + "/pool.txt}", "--set=task.eval.file=" + dir + "/messages.csv"}
	for _, name := range []string{"pool.txt", "messages.csv"} {
		check.File(t, dir, name, string(check.Must(os.ReadFile("testdata/"+name))(t)))
	}
	local, out := s.succeed(sets...), s.folder()
	client := s.start(append(sets, "--out", out)...)
	client.says("Submitted")
	check.OK(t, os.RemoveAll(dir))
	s.worker()
	client.exits(0)
	want := outcomeOf(t, local)
	want.expect(t, out)
	name := want.Summary.Runs[0].Dir + "/" + result.SpecFile
	if got := contents(t, result.Folder{Dir: out})[name]; got != contents(t, result.Folder{Dir: local})[name] {
		t.Errorf("the worker's spec differs:\n%s", got)
	}
}

func TestAWorkerDoesOnlyWhatItsOperatorAllows(t *testing.T) {
	s, service, dir := newSite(t), newFakeService(t), t.TempDir()
	script := check.File(t, dir, "script", "echo $PWD >> "+dir+"/starts; exec "+filepath.Join(outside, "langkern-plugin-probe"))
	command := "--set=kernel={plugin: sum, kernels: [{plugin: probe, command: [/bin/sh, " + script + "]}]}"
	strict := s.worker("--allow-command", "/bin/sh", "--allow-url", service.URL+"/vllm", "--allow-key", "MY_KEY", "--allow-key", "OTHER="+service.URL+"/vllm")
	s.start("run", offline, "--out", s.folder(), command).exits(1, "starts the command", "--allow-command")
	s.start("run", remote, "--out", s.folder(), "--set="+service.writer("openai", "vllm", "")).exits(1, "--allow-key MY_KEY="+service.URL+"/vllm")
	s.start("run", remote, "--out", s.folder(), "--set=models.writer={plugin: openai, model: m, base_url: '"+service.URL+"/other'}").exits(1, "--allow-url")
	// Only loading shows that this spec is bad.
	s.start("run", tiny, "--out", s.folder(), "--set=models.writer.model="+dir).exits(1, "models.writer")
	if starts := string(check.Must(os.ReadFile(dir + "/starts"))(t)); strings.Contains(starts, strict.Dir) || service.calls() > 0 || strings.Contains(strict.said(), "attempt 2") {
		t.Errorf("it started the command in %s, made %d calls, or tried again", starts, service.calls())
	}

	lenient := s.worker("--task-queue=other", "--allow-command", "/bin/sh "+script)
	s.start("run", offline, "--out", s.folder(), command, "--task-queue=other").exits(0)
	if !strings.Contains(string(check.Must(os.ReadFile(dir+"/starts"))(t)), lenient.Dir) {
		t.Error("the worker that may did not start the command")
	}
}

func TestARunThatFailsOnWorkersSpoilsNoOther(t *testing.T) {
	s, out := newSite(t), result.Folder{}
	w := s.worker()
	out.Dir = s.folder()
	s.start("run", offline, "--out", out.Dir, "--set=kernel={plugin: probe}", "--set=sweep={grid: {kernel.act: [nan, work]}}").exits(1, "kernel.act=nan")
	runs := check.Must(result.Open(out))(t).Runs
	if runs[0].Status != result.Failed || runs[1].Status != result.Done || strings.Count(w.said(), "begun") != 4 || !out.In(runs[0].Dir).Has(result.LogFile) {
		t.Errorf("the first should fail three times, and leave its log: %+v", runs)
	}

	// Only --fail-fast can end the run that hangs.
	s.worker("--task-queue=wide", "--jobs=2")
	s.start("run", offline, "--out", s.folder(), "--task-queue=wide", "--fail-fast", "--set=kernel={plugin: probe}", "--set=sweep={grid: {kernel.act: [nan, hang]}}").exits(1, "1 runs were stopped")

	out.Dir = s.folder()
	client := s.start("run", offline, "--out", out.Dir, "--task-queue=late")
	client.says("Submitted")
	check.OK(t, os.RemoveAll(out.Dir))
	s.worker("--task-queue=late")
	client.exits(2, "a worker cannot read the sweep", "at the same path")
}

var largeRuns = flag.Int("runs", 250, "the size of the large sweep on workers, a multiple of 50 up to 5000")

func TestALargeSweepStaysWithinTemporalsLimits(t *testing.T) {
	s := newSite(t)
	out := result.Folder{Dir: s.folder()}
	for range 3 {
		s.worker("--jobs=2")
	}
	client := s.start("run", offline, "--out", out.Dir, fmt.Sprint("--set=repeats=", *largeRuns/50), "--set=chain.accept=none", "--set=search={c0: null}",
		"--set=features.0.embedder.dimensions=16", "--set=sweep={grid: {search.c: "+strings.ReplaceAll(fmt.Sprint(fifty()), " ", ", ")+"}}")
	client.exits(0)
	runs := check.Must(result.Open(out))(t).Runs
	if len(runs) != *largeRuns || slices.ContainsFunc(runs, func(r result.Run) bool { return r.Status != result.Done }) {
		t.Errorf("not all of %d runs are done", len(runs))
	}
	var events, size, largest int
	for _, history := range s.histories(client) {
		bytes := 0
		for _, e := range history {
			bytes, largest = bytes+proto.Size(e), max(largest, proto.Size(e))
		}
		events, size = max(events, len(history)), max(size, bytes)
	}
	// These are where a server begins to warn; it refuses at 51,200 events, 50 MB, and 2 MB in a payload.
	if t.Logf("at most %d events and %d bytes in a history, and %d bytes in an event", events, size, largest); events > 10240 || size > 10<<20 || largest > 256<<10 {
		t.Fail()
	}
}

func fifty() (values []int) {
	for i := range 50 {
		values = append(values, i+1)
	}
	return values
}
