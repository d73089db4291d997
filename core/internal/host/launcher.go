package host

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// failuresBeforePause is how many launches in a row may fail before the next one has to wait.
const failuresBeforePause = 3

// launcher keeps one copy of a plugin running. It launches a new process when one is asked for and the last
// has ended.
type launcher struct {
	plugin *plugin
	// output is shared by all its processes, so that an error can quote the one that has just died.
	output *outputLog

	mu      sync.Mutex // guards all that follows
	process *process
	stopped bool
	// failures counts the launches in a row that have failed.
	failures int
	// lastErr is the error of the last of them. During a pause, which lasts until retryAt, every caller gets it.
	lastErr error
	retryAt time.Time
}

func newLauncher(p *plugin) *launcher {
	output := &outputLog{
		redact: p.config.redact,
		log:    func(line string) { p.config.log(p.name, line) },
	}
	return &launcher{plugin: p, output: output}
}

// running returns the present process, and launches one if there is none.
func (l *launcher) running(ctx context.Context) (*process, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.stopped:
		return nil, fmt.Errorf("plugin %s has been shut down", l.plugin.name)
	case l.process != nil && !l.process.ended():
		return l.process, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case l.failures >= failuresBeforePause && time.Now().Before(l.retryAt):
		return nil, l.lastErr
	}
	if l.process != nil {
		l.process.stop()
		l.process.logRestart()
	}

	began := time.Now()
	next, err := l.launch(ctx)
	if err != nil {
		// The pause is as long as a launch takes, so that callers who are queued do not each wait for one.
		l.failures++
		l.lastErr = err
		l.retryAt = time.Now().Add(max(time.Second, time.Since(began)))
		return nil, err
	}
	l.process = next
	l.failures = 0
	return next, nil
}

func (l *launcher) launch(ctx context.Context) (*process, error) {
	proc, err := startProcess(ctx, l.plugin, l.output)
	if err != nil {
		return nil, err
	}
	if err := l.plugin.checkCode(ctx, proc); err != nil {
		proc.stop()
		return nil, err
	}
	return proc, nil
}

// stop ends the present process, and refuses to launch another.
func (l *launcher) stop() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stopped = true
	if l.process != nil {
		l.process.stop()
	}
}
