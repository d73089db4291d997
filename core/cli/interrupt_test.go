package cli

import (
	"io"
	"os"
	"syscall"
	"testing"
	"time"
)

func TestOnlyWorkThatWouldBeLostDelaysTheEnd(t *testing.T) {
	for _, c := range []struct {
		command string
		signal  os.Signal
		saving  bool
		want    time.Duration
	}{
		{"run", os.Interrupt, false, plainGrace},
		{"run", os.Interrupt, true, savingGrace},
		{"worker", syscall.SIGTERM, false, savingGrace},
		{"serve", os.Interrupt, false, plainGrace},
		{"serve", syscall.SIGTERM, false, drainingGrace},
	} {
		var s shutdown
		s.saving.Store(c.saving)
		if got := s.grace(c.command, c.signal); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestACommandThatFinishesAfterASignalWasStillInterrupted(t *testing.T) {
	for command, want := range map[string]int{"validate": exitInterrupted, "serve": exitDone} {
		ended := make(chan error, 1)
		ended <- nil
		if got := (&app{stderr: io.Discard}).awaitInterrupted(command, os.Interrupt, nil, ended); got != want {
			t.Errorf("%s: got the exit code %d, want %d", command, got, want)
		}
	}
}

func TestASecondSignalStopsThePluginsAndEndsTheWait(t *testing.T) {
	a := &app{stderr: io.Discard}
	a.shutdown.saving.Store(true)
	stopped := make(chan bool, 1)
	a.shutdown.onAbandon(func() { stopped <- true })
	signals := make(chan os.Signal, 1)
	signals <- os.Interrupt
	if got := a.awaitInterrupted("run", os.Interrupt, signals, nil); got != exitInterrupted || len(stopped) != 1 {
		t.Errorf("got the exit code %d and %d cleanups, want %d and 1", got, len(stopped), exitInterrupted)
	}
}
