package e2e

// These tests run sweeps on workers, through a real Temporal server. They do not run in parallel, because a busy
// machine could make a worker miss its heartbeats.

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.temporal.io/api/history/v1"
	"google.golang.org/protobuf/proto"

	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/check"
)

// quickHeartbeats makes workers send a heartbeat every two seconds, so that they soon learn of a cancellation.
const quickHeartbeats = "--heartbeat-timeout=12s"

func TestASweepOutlivesItsWorkersItsClientAndItsServer(t *testing.T) {
	t.Run("folder", func(t *testing.T) {
		c := newTestCluster(t)
		testSweepOutlivesFailures(t, c, store.Folder{Dir: c.newFolder()})
	})
	t.Run("bucket", func(t *testing.T) {
		c := newTestCluster(t)
		testSweepOutlivesFailures(t, c, c.startBucket())
	})
}

func testSweepOutlivesFailures(t *testing.T, c *testCluster, out store.Folder) {
	sweep := newPausableSweep(t)
	want := outcomeOf(t, c.results(sweep.argsWith()...))
	sweep.slow.Store(true)
	submit := sweep.argsWith("--out", out.Dir, "--heartbeat-timeout=5s")

	// In the middle of their runs, one worker dies and another is suspended.
	killed := c.startWorker(sweep.allowKey)
	suspended := c.startWorker(sweep.allowKey)
	survivor := c.startWorker(sweep.allowKey)
	firstClient := c.startClient(submit...)
	interruptedRuns := sweep.pauseMidRun(t, out, killed, suspended)
	killed.kill()
	suspended.signal(syscall.SIGSTOP)

	// The client leaves. Another may attach, but only with the same sweep.
	firstClient.signal(syscall.SIGINT)
	firstClient.wantExit(130, "The sweep goes on")
	c.startClient(withSets(submit, "repeats=4")...).wantExit(2, "a sweep with other runs")
	secondClient := c.startClient(submit...)
	secondClient.waitForOutput("Attached")

	// The server dies and comes back, and the last worker finishes the sweep.
	c.temporal.kill()
	c.startTemporal()
	sweep.slow.Store(false)
	sweep.resume()
	secondClient.wantExit(0, "passed")

	wantWokenWorkerChangesNothing(t, out, suspended)
	wantOutcome(t, download(t, out), want)
	wantOutcome(t, c.results("merge", out.Dir), want)
	files := filesOf(t, out)
	for _, run := range want.summary.Runs {
		if slices.Contains(interruptedRuns, run.ID) {
			wantContains(t, "the log of the interrupted run "+run.ID, files[run.Dir+"/"+store.LogFile], `"resumed"`)
			wantContains(t, "the last worker's output", survivor.output(), run.ID)
		}
	}

	events := slices.Concat(c.histories(secondClient)...)
	wantNothingPrivateIn(t, events)
	wantEachRunRecordedOnce(t, events)

	// A sweep that has finished needs no worker.
	suspended.kill()
	survivor.kill()
	c.startClient(submit...).wantExit(0, "has already finished", "passed")
}

// wantWokenWorkerChangesNothing wakes a suspended worker, which believes that it still owns a run that another has
// finished. It may leave a draft in work/ and add to the ledger in spent/. The sweep itself must leave no draft.
func wantWokenWorkerChangesNothing(t *testing.T, out store.Folder, suspended worker) {
	t.Helper()
	before := filesOf(t, out)
	suspended.signal(syscall.SIGCONT)
	waitUntil(t, "the woken worker gives up", func() bool { return suspended.currentRun() == "" })
	after := filesOf(t, out)

	isLedger := func(name, _ string) bool { return strings.HasPrefix(name, "spent/") }
	isDraft := func(name, _ string) bool { return strings.HasPrefix(name, "work/") }
	maps.DeleteFunc(before, isLedger)
	maps.DeleteFunc(after, isLedger)
	maps.DeleteFunc(after, isDraft)

	names := slices.Sorted(maps.Keys(before))
	wantSameRows(t, "the files after the worker woke", slices.Sorted(maps.Keys(after)), names)
	for _, name := range names {
		wantSameFile(t, name+" after the worker woke", after[name], before[name])
	}
}

// wantNothingPrivateIn expects that Temporal has seen neither a key nor the task's description.
func wantNothingPrivateIn(t *testing.T, events []*history.HistoryEvent) {
	t.Helper()
	for _, event := range events {
		encoded := string(check.Must(proto.Marshal(event))(t))
		wantLacks(t, "an event of the history", encoded, plantedKey, plantedS3Secret, "Messages to a shop")
	}
}

// wantEachRunRecordedOnce expects one Record activity for each of the six runs, and one for the report.
func wantEachRunRecordedOnce(t *testing.T, events []*history.HistoryEvent) {
	t.Helper()
	got := map[string]int{}
	for _, event := range events {
		activity := event.GetActivityTaskScheduledEventAttributes()
		if activity.GetActivityType().GetName() != "langkern.Record" {
			continue
		}
		input := string(activity.GetInput().GetPayloads()[0].GetData())
		_, rest, _ := strings.Cut(input, `"run":`)
		index, _, _ := strings.Cut(rest, ",")
		got[index]++
	}
	// The report has the index -1.
	want := map[string]int{"-1": 1, "0": 1, "1": 1, "2": 1, "3": 1, "4": 1, "5": 1}
	if !maps.Equal(got, want) {
		t.Errorf("the Record activities by the run's index: got %v, want %v", got, want)
	}
}

func TestASweepOnWorkersIsStoppedAndGoesOn(t *testing.T) {
	c := newTestCluster(t)
	sweep := newPausableSweep(t)
	local := c.results(sweep.argsWith("--cache=off")...)
	want := outcomeOf(t, local)
	sweep.slow.Store(true)
	out := store.Folder{Dir: c.newFolder()}
	submit := sweep.argsWith("--out", out.Dir, quickHeartbeats)

	// The sweep owns its folder even before any worker has come.
	client := c.startClient(submit...)
	client.waitForOutput("No worker is on the queue")
	_, err := c.try(sweep.argsWith("--cache=off", "--out", out.Dir)...)
	check.Fails(t, err, "exit status 2", "workers are writing a sweep")

	shutDownWorkerMidRun(t, c, sweep, out)
	cancelMidRun(t, c, sweep, out)
	client.wantExit(1, "was cancelled")
	c.startClient("cancel", out.Dir).wantExit(2, "no sweep is running")
	checkpoints := check.Must(filepath.Glob(out.Dir + "/runs/*/" + store.CheckpointFile))(t)
	wantAtLeast(t, "the checkpoints that were kept", len(checkpoints), 2)

	// The workers share a budget. Either one alone would stay within this one.
	wholeSweep := spentIn(t, local).Tokens
	budget := spentIn(t, out.Dir).Tokens + wholeSweep/8
	c.startClient(withSets(submit, fmt.Sprint("budget.tokens=", budget))...).wantExit(4, "budget.tokens ran out")
	spent := spentIn(t, out.Dir).Tokens
	wantAtLeast(t, "the tokens spent, against the budget", spent, budget)
	wantBelow(t, "the tokens spent, against the whole sweep's", spent, wholeSweep)
	c.startClient(withSets(submit, "budget.time=1ms")...).wantExit(4, "budget.time ran out")

	// One machine can finish what workers began.
	sweep.slow.Store(false)
	copied := download(t, out)
	c.must(sweep.argsWith("--out", copied)...)
	wantOutcome(t, copied, want)

	// So can the workers.
	c.startClient(withSets(submit, "thresholds=[accuracy > 1]")...).wantExit(3, "2 of 2 thresholds were missed")
	c.startClient(submit...).wantExit(0)
	wantOutcome(t, out.Dir, want)
	if out.Has("work") {
		t.Errorf("got the drafts %v, want none left", check.Must(out.In("work").List())(t))
	}
}

// shutDownWorkerMidRun starts a worker, and expects it to hand its run back when it is told to shut down.
func shutDownWorkerMidRun(t *testing.T, c *testCluster, sweep *pausableSweep, out store.Folder) {
	t.Helper()
	leaving := c.startWorker(sweep.allowKey, "--cache=off")
	run := sweep.pauseMidRun(t, out, leaving)[0]
	leaving.signal(syscall.SIGTERM)
	time.Sleep(time.Second) // for the signal to reach the run, which must not finish first
	sweep.resume()
	leaving.wantExit(0, run+", attempt 1: its worker was shut down")
}

// cancelMidRun starts two workers, and cancels the sweep while both are busy. The workers keep running.
func cancelMidRun(t *testing.T, c *testCluster, sweep *pausableSweep, out store.Folder) {
	t.Helper()
	first := c.startWorker(sweep.allowKey, "--cache=off")
	second := c.startWorker(sweep.allowKey, "--cache=off")
	sweep.pauseMidRun(t, out, first, second)
	cancel := c.startClient("cancel", out.Dir)
	cancel.waitForOutput("Asked")
	time.Sleep(4 * time.Second) // for each worker's next heartbeat, which is how it learns of the cancellation
	sweep.resume()
	cancel.wantExit(0, "has stopped")
}

func TestFilesReachWorkersThroughTheResultFolder(t *testing.T) {
	c := newTestCluster(t)
	inputs := t.TempDir()
	pool := check.File(t, inputs, "pool.txt", readFile(t, "testdata/pool.txt"))
	eval := check.File(t, inputs, "messages.csv", readFile(t, "testdata/messages.csv"))
	rows := check.File(t, inputs, "rows.csv", "text,label\nMy card failed,billing\nThe van is late,delivery\n")
	args := withSets([]string{"run", offlineSpec},
		"task.unlabelled={file: "+rows+"}", "judge={plugin: answers, file: "+rows+"}",
		"chain.label=predicted", "proposer={plugin: pool, file: "+pool+"}", "task.eval.file="+eval)
	local := c.results(args...)

	// The worker starts only once the original files are gone.
	out := c.newFolder()
	client := c.startClient(append(args, "--out", out)...)
	client.waitForOutput("Submitted")
	check.OK(t, os.RemoveAll(inputs))
	c.startWorker()
	client.wantExit(0)

	want := outcomeOf(t, local)
	wantOutcome(t, out, want)
	specFile := filepath.Join(want.summary.Runs[0].Dir, store.SpecFile)
	wantSameFile(t, "the worker's spec", readFile(t, out, specFile), readFile(t, local, specFile))
}

func TestAWorkerDoesOnlyWhatItsOperatorAllows(t *testing.T) {
	c := newTestCluster(t)
	service := newFakeService(t)
	submit := func(spec, set string, flags ...string) *backgroundProcess {
		return c.startClient(append([]string{"run", spec, "--out", c.newFolder(), "--set=" + set}, flags...)...)
	}

	// The script notes the folder in which it is started, and so which worker started it.
	dir := t.TempDir()
	starts := filepath.Join(dir, "starts")
	script := check.File(t, dir, "script", "echo $PWD >> "+starts+"; exec "+probePlugin)
	scriptedKernel := "kernel={plugin: sum, kernels: [{plugin: probe, command: [/bin/sh, " + script + "]}]}"

	// Each flag comes close to allowing one of the specs.
	url := service.URL + "/vllm"
	strict := c.startWorker(
		"--allow-command", "/bin/sh", "--allow-url", url, "--allow-key", "MY_KEY", "--allow-key", "OTHER="+url)
	submit(offlineSpec, scriptedKernel).wantExit(1, "starts the command", "--allow-command")
	submit(remoteSpec, service.asWriter("openai", "vllm")).wantExit(1, "--allow-key MY_KEY="+url)
	otherURL := "models.writer={plugin: openai, model: m, base_url: '" + service.URL + "/other'}"
	submit(remoteSpec, otherURL).wantExit(1, "--allow-url")
	// Only loading the model shows that this spec is bad.
	submit(tinySpec, "models.writer.model="+dir).wantExit(1, "models.writer")

	wantLacks(t, "the folders in which the script was started", readFile(t, starts), strict.cmd.Dir)
	check.Equal(t, "the calls to the service", service.calls(), 0)
	wantLacks(t, "the strict worker's output", strict.output(), "attempt 2")

	lenient := c.startWorker("--task-queue=other", "--allow-command", "/bin/sh "+script)
	submit(offlineSpec, scriptedKernel, "--task-queue=other").wantExit(0)
	wantContains(t, "the folders in which the script was started", readFile(t, starts), lenient.cmd.Dir)
}

func TestARunThatFailsOnWorkersSpoilsNoOther(t *testing.T) {
	c := newTestCluster(t)
	const probeKernel = "--set=kernel={plugin: probe}"

	// The first run is tried three times and leaves its log. The second is done at once.
	w := c.startWorker()
	out := c.newFolder()
	client := c.startClient("run", offlineSpec, "--out", out,
		probeKernel, "--set=sweep={grid: {kernel.act: [nan, work]}}")
	client.wantExit(1, "kernel.act=nan")
	wantSameRows(t, "the statuses", statusesOf(t, out), []store.Status{store.Failed, store.Done})
	check.Equal(t, "the attempts", strings.Count(w.output(), "begun"), 4)
	failedDir := filepath.Join(out, summaryOf(t, out).Runs[0].Dir)
	wantAmong(t, "the failed run's files", fileNamesIn(t, failedDir), store.LogFile)

	// Only --fail-fast can end the run that hangs.
	c.startWorker("--task-queue=wide", "--jobs=2")
	client = c.startClient("run", offlineSpec, "--out", c.newFolder(), "--task-queue=wide", "--fail-fast",
		quickHeartbeats, probeKernel, "--set=sweep={grid: {kernel.act: [nan, hang]}}")
	client.wantExit(1, "1 runs were stopped")

	// A worker that cannot see the result folder fails the sweep, and says why.
	out = c.newFolder()
	client = c.startClient("run", offlineSpec, "--out", out, "--task-queue=late")
	client.waitForOutput("Submitted")
	check.OK(t, os.RemoveAll(out))
	c.startWorker("--task-queue=late")
	client.wantExit(2, "a worker cannot read the sweep", "at the same path")
}

var largeSweepRuns = flag.Int("runs", 250, "the size of the large sweep on workers, a multiple of 50 up to 5000")

func TestALargeSweepStaysWithinTemporalsLimits(t *testing.T) {
	c := newTestCluster(t)
	for range 3 {
		c.startWorker("--jobs=2")
	}
	const variants = 50
	var valuesOfC []string
	for i := range variants {
		valuesOfC = append(valuesOfC, strconv.Itoa(i+1))
	}
	out := c.newFolder()
	client := c.startClient(withSets([]string{"run", offlineSpec, "--out", out},
		fmt.Sprint("repeats=", *largeSweepRuns/variants),
		"chain.accept=none",
		"search={c0: null}",
		"features.0.embedder.dimensions=16",
		"sweep={grid: {search.c: ["+strings.Join(valuesOfC, ", ")+"]}}",
	)...)
	client.wantExit(0)
	wantSameRows(t, "the statuses", statusesOf(t, out), slices.Repeat([]store.Status{store.Done}, *largeSweepRuns))

	var mostEvents, largestHistory, largestEvent int
	for _, events := range c.histories(client) {
		size := 0
		for _, event := range events {
			size += proto.Size(event)
			largestEvent = max(largestEvent, proto.Size(event))
		}
		mostEvents = max(mostEvents, len(events))
		largestHistory = max(largestHistory, size)
	}
	t.Logf("at most %d events and %d bytes in a history, and %d bytes in an event",
		mostEvents, largestHistory, largestEvent)

	// A server begins to warn at these sizes. It refuses at 51,200 events, 50 MB, and 2 MB in a payload.
	wantAtMost(t, "the events in a history", mostEvents, 10240)
	wantAtMost(t, "the bytes in a history", largestHistory, 10<<20)
	wantAtMost(t, "the bytes in an event", largestEvent, 256<<10)
}
