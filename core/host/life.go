package host

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/langkern/langkern/core/plugin"
)

// life is one run of a plugin's executable.
type life struct {
	client *plugin.Client
	output *tail
	exited func() bool
	// stop and logRestart each act only once.
	stop       func()
	logRestart func()
	stopping   atomic.Bool

	mu sync.Mutex
	// unanswered counts each session's calls that the plugin may still be working on, by the session's scope.
	unanswered map[string]int
}

// ended reports whether the process is gone, or is being stopped.
func (l *life) ended() bool { return l.stopping.Load() || l.exited() }

// errLate is what [life.within] returns for a call that ran out of time.
var errLate = errors.New("no answer in time")

// within makes a session's call, with a time limit unless that is 0. The call may use extend to start
// the time again.
func (l *life) within(
	ctx context.Context, s *Session, limit time.Duration, work func(ctx context.Context, extend func()) error,
) error {
	timed, cancel := context.WithCancel(ctx)
	defer cancel()
	extend := func() {}
	if limit > 0 {
		timer := time.AfterFunc(limit, cancel)
		defer timer.Stop()
		extend = func() { timer.Reset(limit) }
	}
	l.count(s, 1)
	err := work(timed, extend)
	switch {
	case err == nil || timed.Err() == nil:
		// A call that was cancelled stays counted, because the plugin may be stuck in it.
		l.count(s, -1)
	case ctx.Err() == nil:
		return errLate
	}
	return err
}

func (l *life) count(s *Session, calls int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unanswered[s.scope] += calls
	if l.unanswered[s.scope] == 0 {
		delete(l.unanswered, s.scope)
	}
}

// busyWithOthers reports whether another session's call may be what keeps the plugin from answering.
func (l *life) busyWithOthers(s *Session) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for scope := range l.unanswered {
		if scope != s.scope {
			return true
		}
	}
	return false
}

// ping makes the cheapest call that every plugin answers.
func (l *life) ping(ctx context.Context, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	_, _, err := l.client.Describe(ctx)
	return err
}

// exitPatience is how long a process may take to end, once its connection has broken.
const exitPatience = 2 * time.Second

// died reports whether a call failed because the plugin's process ended.
func (l *life) died(ctx context.Context, err error) bool {
	if code := status.Code(err); code != codes.Unavailable && code != codes.Canceled {
		return l.ended()
	}
	// Exited also waits for its last words, which may still be in the pipe.
	deadline := time.Now().Add(exitPatience)
	for !l.ended() && time.Now().Before(deadline) {
		time.Sleep(10 * time.Millisecond)
	}
	// A process whose children hold that pipe open never counts as exited, but it cannot be reached either.
	return l.ended() || status.Code(l.ping(ctx, exitPatience)) == codes.Unavailable
}
