package host_test

import (
	"errors"
	"sync"
	"testing"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

func expectErrorIs(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got the error %v, want %q", err, want)
	}
}

// pid returns the ID of the process that serves a model.
func (f *fixture) pid(model host.Model) string {
	f.t.Helper()
	return check.Must(f.ask(model, "pid"))(f.t)[0]
}

func TestACallIsMadeAgainAfterACrash(t *testing.T) {
	f := newFixture(t)
	model := f.model(f.session(), nil)

	f.expectReplies(model, "crash once")
	f.expectCalls("crash once", "crash once")
	if loads := len(f.lines("loads")); loads != 2 {
		t.Errorf("the model was loaded %d times, want once in each of 2 processes", loads)
	}
}

func TestACallThatAlwaysCrashesFailsAndTheNextIsAnswered(t *testing.T) {
	f := newFixture(t)
	model := f.model(f.host.Session(host.SessionConfig{MaxRestarts: 2}), nil)

	_, err := f.ask(model, "crash")
	expectErrorIs(t, err, host.ErrCrashed)
	check.Fails(t, err, "model fake: plugin fakes", "restarted 2 times", "my last words")
	f.expectCalls("crash", "crash", "crash")

	f.expectReplies(model, "a")
}

func TestAnOrdinaryErrorRestartsNothing(t *testing.T) {
	f := newFixture(t)
	model := f.model(f.session(), nil)
	before := f.pid(model)

	_, err := f.ask(model, "garbled")
	check.Fails(t, err, "makes no sense")
	if after := f.pid(model); after != before {
		t.Errorf("the process is now %s, want still %s", after, before)
	}
}

func TestASessionGetsAProcessOfItsOwnOnlyAtTheSecondCrash(t *testing.T) {
	f := newFixture(t)
	unlucky := f.model(f.host.Session(host.SessionConfig{MaxRestarts: 2}), nil)
	other := f.model(f.session(), nil)

	f.expectReplies(unlucky, "crash once")
	if got, want := f.pid(unlucky), f.pid(other); got != want {
		t.Errorf("after one crash the session is in process %s, want the shared %s", got, want)
	}

	_, err := f.ask(unlucky, "crash")
	expectErrorIs(t, err, host.ErrCrashed)
	shared := f.pid(other)
	if f.pid(unlucky) == shared {
		t.Error("after repeated crashes the session is still in the shared process")
	}

	_, err = f.ask(unlucky, "crash")
	expectErrorIs(t, err, host.ErrCrashed)
	if got := f.pid(other); got != shared {
		t.Errorf("an isolated session's crash moved another from process %s to %s", shared, got)
	}
}

func TestACallOutlastsAnotherSessionsCrashes(t *testing.T) {
	f := newFixture(t)
	// A service takes several calls at once, so the crashing call does not queue behind the waiting one.
	service := options{"service": true}
	healthy := f.model(f.session(), service)
	crashing := f.model(f.host.Session(host.SessionConfig{MaxRestarts: 2}), service)

	var waiting sync.WaitGroup
	waiting.Go(func() { f.expectReplies(healthy, "wait") })
	f.awaitCall("wait")
	_, err := f.ask(crashing, "crash")
	expectErrorIs(t, err, host.ErrCrashed)
	f.proceed()
	waiting.Wait()
}

func TestAHangFailsItsCallAndEndsTheProcess(t *testing.T) {
	f := newFixture(t)
	impatient := f.model(f.session(), options{"limits": options{"timeout": "500ms"}})
	other := f.model(f.session(), nil)
	before := f.pid(other)

	_, err := f.ask(impatient, "hang")
	expectErrorIs(t, err, host.ErrCrashed)
	check.Fails(t, err, "gave no answer within 500ms")
	if f.pid(other) == before {
		t.Error("the process that hung is still in use")
	}
}

func TestALateCallIsMadeAgainIfAnotherSessionsCallMayHaveHeldItUp(t *testing.T) {
	f := newFixture(t)
	slow := f.model(f.session(), nil)
	impatient := f.model(f.session(), options{"limits": options{"timeout": "500ms"}})

	var waiting sync.WaitGroup
	waiting.Go(func() { f.expectReplies(slow, "wait") })
	f.awaitCall("wait")
	f.expectReplies(impatient, "hang once")
	f.proceed()
	waiting.Wait()
}

func TestALateServiceIsAskedAgainInTheSameProcess(t *testing.T) {
	f := newFixture(t)
	service := f.model(f.session(), options{"service": true, "limits": options{"timeout": "500ms", "backoff": "1ms"}})
	before := f.pid(service)

	f.expectReplies(service, "hang once")
	if after := f.pid(service); after != before {
		t.Errorf("the process is now %s, want still %s", after, before)
	}
}

func TestARestartMustLoadTheSameWeights(t *testing.T) {
	f := newFixture(t)
	model := f.model(f.session(), options{"revision": "old"})
	check.File(t, f.dir, "newer-revision", "new")

	_, err := f.ask(model, "crash once")
	check.Fails(t, err, `loaded "new" after its restart, and "old" before`)
}

// The fake solver solves the first of these, and crashes on the second.
var (
	easyProblem  = []contract.Problem{{}}
	fatalProblem = []contract.Problem{{Rows: []int{0}, Targets: []float64{1}, Bounds: []float64{1}}}
)

func (f *fixture) solver(maxRestarts int) component.Solver {
	session := f.host.Session(host.SessionConfig{MaxRestarts: maxRestarts})
	return check.Must(session.OpenSolver(f.t.Context(), f.choice("fake", nil)))(f.t)
}

func TestASolverThatKeepsLosingItsPointsFails(t *testing.T) {
	solver := newFixture(t).solver(2)
	for _, want := range []error{component.ErrStateLost, component.ErrStateLost, host.ErrCrashed} {
		check.OK(t, solver.Extend(t.Context(), 0, [][]float64{{1}}))
		_, err := solver.Solve(t.Context(), fatalProblem)
		expectErrorIs(t, err, want)
	}
}

func TestASolverThatSolvesSomethingHasItsRestartsAgain(t *testing.T) {
	solver := newFixture(t).solver(1)
	for range 2 {
		_, err := solver.Solve(t.Context(), fatalProblem)
		expectErrorIs(t, err, component.ErrStateLost)
		check.Must(solver.Solve(t.Context(), easyProblem))(t)
	}
}
