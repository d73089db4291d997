package cli

// This file ends the process after a signal. The signal cancels the command's context, and the command then has a
// grace period in which to return. After that the process exits without it, so code that only reads or computes need
// not watch the context.

import (
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// defaultGrace is for a command that has nothing to save.
	defaultGrace = 2 * time.Second
	// savingGrace lets runs write their checkpoints and a summary. On a worker, the runs first get 10 seconds of it to
	// end their step.
	savingGrace = 30 * time.Second
	// drainingGrace lets a server that got SIGTERM answer its waiting requests, for which it allows itself a minute.
	drainingGrace = 65 * time.Second

	// cleanupTimeout is short, because the command may hold a lock that a cleanup needs. Plugins exit by themselves
	// once the core is gone.
	cleanupTimeout = time.Second
)

// shutdown records what must be done if a signal ends a command. The command fills it in as it goes.
type shutdown struct {
	// runsBegun says that there may be checkpoints to save.
	runsBegun atomic.Bool

	mu       sync.Mutex
	cleanups []func()
}

// grace returns the time that a command has to return after a signal.
func (s *shutdown) grace(command string, signal os.Signal) time.Duration {
	switch {
	case command == "serve" && signal == syscall.SIGTERM:
		return drainingGrace
	case command == "worker" || s.runsBegun.Load():
		return savingGrace
	}
	return defaultGrace
}

// addCleanup registers something to do if the process exits before the command has returned. The command should defer
// the function that it returns. Whichever comes first, the cleanup runs only once.
func (s *shutdown) addCleanup(cleanup func()) func() {
	once := sync.OnceFunc(cleanup)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, once)
	return once
}

// runCleanups runs all the cleanups side by side, and waits for them for at most cleanupTimeout.
func (s *shutdown) runCleanups() {
	s.mu.Lock()
	defer s.mu.Unlock()
	var running sync.WaitGroup
	for _, cleanup := range s.cleanups {
		running.Go(cleanup)
	}

	done := make(chan struct{})
	go func() {
		running.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(cleanupTimeout):
	}
}

// awaitInterrupted waits for a command whose context the first signal has cancelled, and returns the exit code.
// The wait ends when the command does, when its grace period does, or with a second signal.
func (a *app) awaitInterrupted(command string, first os.Signal, signals <-chan os.Signal, ended <-chan error) int {
	began := time.Now()
	deadline := time.After(defaultGrace)
	for {
		select {
		case err := <-ended:
			// A signal is the normal way to stop a server or a worker.
			if err == nil && (command == "serve" || command == "review" || command == "worker") {
				return exitDone
			}
			return a.abort()
		case <-signals:
			return a.abort()
		case <-deadline:
			left := a.shutdown.grace(command, first) - time.Since(began)
			if left <= 0 {
				return a.abort()
			}
			go a.printErr("Finishing the work in hand. Interrupt again to stop at once.")
			deadline = time.After(left)
		}
	}
}

// abort cleans up after an interrupted command, and returns the exit code.
func (a *app) abort() int {
	// Standard error may be a full pipe. As one of the cleanups, the message cannot block the exit.
	a.shutdown.addCleanup(func() { a.printErr("interrupted") })
	a.shutdown.runCleanups()
	return exitInterrupted
}
