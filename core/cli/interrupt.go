package cli

import (
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// A signal cancels the command's context. These are the times that it then has to return, after which
// the process ends without it. No code that reads or computes has to watch the context for that.
const (
	// plainGrace is for a command that has nothing to save.
	plainGrace = 2 * time.Second
	// savingGrace is for runs, which write their checkpoints and a summary, and for a worker, whose runs
	// first get 10 seconds to end their step.
	savingGrace = 30 * time.Second
	// drainingGrace lets a server that is terminated answer its waiting requests, for which it takes a minute.
	drainingGrace = 65 * time.Second
)

// shutdown is what must be seen to when a signal ends a command. The command fills it in as it goes.
type shutdown struct {
	// saving says that runs have begun.
	saving atomic.Bool

	mu       sync.Mutex
	cleanups []func()
}

// grace returns the time that a command has to return after a signal.
func (s *shutdown) grace(command string, signal os.Signal) time.Duration {
	switch {
	case command == "serve" && signal == syscall.SIGTERM:
		return drainingGrace
	case command == "worker" || s.saving.Load():
		return savingGrace
	}
	return plainGrace
}

// onAbandon adds something to do if the process ends before the command has returned. It returns the
// same work for the command to defer, and the work is done only once.
func (s *shutdown) onAbandon(cleanup func()) func() {
	once := sync.OnceFunc(cleanup)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, once)
	return once
}

// abandon cleans up after a command that has not returned. It waits only a moment, since the command
// may hold a lock, and plugins end by themselves once the core is gone.
func (s *shutdown) abandon() {
	s.mu.Lock()
	defer s.mu.Unlock()
	var cleaning sync.WaitGroup
	for _, cleanup := range s.cleanups {
		cleaning.Go(cleanup)
	}
	cleaned := make(chan struct{})
	go func() {
		cleaning.Wait()
		close(cleaned)
	}()
	select {
	case <-cleaned:
	case <-time.After(time.Second):
	}
}

// awaitInterrupted waits for a command whose context a signal has cancelled, and returns the exit
// code. A second signal ends the wait.
func (a *app) awaitInterrupted(command string, first os.Signal, signals <-chan os.Signal, ended <-chan error) int {
	began := time.Now()
	limit := time.After(plainGrace)
	for {
		select {
		case err := <-ended:
			// A signal is how a server or a worker is meant to end.
			if err == nil && (command == "serve" || command == "worker") {
				return exitDone
			}
		case <-signals:
		case <-limit:
			if left := a.shutdown.grace(command, first) - time.Since(began); left > 0 {
				go a.complain("Finishing the work in hand. Interrupt again to stop at once.")
				limit = time.After(left)
				continue
			}
		}
		// Standard error may be a full pipe, so the message is part of what is waited for only briefly.
		a.shutdown.onAbandon(func() { a.complain("interrupted") })
		a.shutdown.abandon()
		return exitInterrupted
	}
}
