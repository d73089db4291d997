package cli

import (
	"io"
	"os"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

func TestOnlyWorkThatWouldBeLostDelaysTheExit(t *testing.T) {
	for _, test := range []struct {
		command   string
		signal    os.Signal
		runsBegun bool
		want      time.Duration
	}{
		{"run", os.Interrupt, false, defaultGrace},
		{"run", os.Interrupt, true, savingGrace},
		{"worker", syscall.SIGTERM, false, savingGrace},
		{"serve", os.Interrupt, false, defaultGrace},
		{"serve", syscall.SIGTERM, false, drainingGrace},
	} {
		var s shutdown
		s.runsBegun.Store(test.runsBegun)
		if got := s.grace(test.command, test.signal); got != test.want {
			t.Errorf("%s after %v, with runs begun %t: got a grace of %s, want %s",
				test.command, test.signal, test.runsBegun, got, test.want)
		}
	}
}

func TestACommandThatFinishesAfterASignalWasStillInterrupted(t *testing.T) {
	for command, want := range map[string]int{"validate": exitInterrupted, "serve": exitDone} {
		a := &app{stderr: io.Discard}
		ended := make(chan error, 1)
		ended <- nil
		if got := a.awaitInterrupted(command, os.Interrupt, nil, ended); got != want {
			t.Errorf("%s: got the exit code %d, want %d", command, got, want)
		}
	}
}

func TestASecondSignalStopsThePluginsAndEndsTheWait(t *testing.T) {
	a := &app{stderr: io.Discard}
	a.shutdown.runsBegun.Store(true)
	var cleanups atomic.Int64
	a.shutdown.addCleanup(func() { cleanups.Add(1) })
	signals := make(chan os.Signal, 1)
	signals <- os.Interrupt

	if got := a.awaitInterrupted("run", os.Interrupt, signals, nil); got != exitInterrupted {
		t.Errorf("got the exit code %d, want %d", got, exitInterrupted)
	}
	if got := cleanups.Load(); got != 1 {
		t.Errorf("got %d cleanups, want 1", got)
	}
}
