package host

// This file keeps a plugin's crash or hang from harming any call but the one that causes it.
//
// Runs share a plugin's process, so a crash fails all the calls under way, and nothing says which of them was
// the cause. Each is made again. A call that meets a second crash moves its run to a process of its own, where
// other runs can neither harm it nor be harmed. Restarts are counted for each call, so a bad text does not use
// up those of any other.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/wire"
)

const (
	// defaultMaxRestarts is the default of [SessionConfig.MaxRestarts].
	defaultMaxRestarts = 5
	// sharedRestarts is how often a call restarts the shared process, before its run gets one of its own.
	sharedRestarts = 1
	// loadTimeoutFactor is how many times its time-out a component may take to load, or to report progress.
	loadTimeoutFactor = 5
	// longestPing bounds the wait to learn whether a service's plugin is itself stuck.
	longestPing = 10 * time.Second
)

// ErrCrashed is wrapped by the error of a call on which a plugin hung, or crashed every time.
var ErrCrashed = errors.New("stopped answering")

// hangError says that a plugin gave no answer in time, and that its process has to be stopped.
type hangError struct{ error }

func (e hangError) Unwrap() []error { return []error{e.error, ErrCrashed} }

// supervisor keeps one component open in a running process of its plugin, and makes its calls there.
type supervisor struct {
	// name is the component's kind and name, for messages.
	name   string
	plugin *plugin
	// request opens the component, the first time and after each restart.
	request     wire.OpenRequest
	maxRestarts int
	isolation   *isolation
	secrets     *secrets
	// progress may be nil.
	progress func(contract.Progress)

	// These two follow from the component's traits, so they are set once it is open.
	// A timeout of 0 means none.
	timeout time.Duration
	service bool

	mu sync.Mutex // guards all that follows, and is held while the component opens or loads
	// remote is the component as it is open in process. loaded says that it has been loaded there.
	process *process
	remote  *wire.Remote
	loaded  bool
	// revision is nil until the component has been loaded, or a replay has read it from the cache.
	revision *contract.Revision
	// stateLosses counts how often a solver has lost its points since it last solved something.
	stateLosses int
}

func newSupervisor(s *Session, p *plugin, request wire.OpenRequest) *supervisor {
	return &supervisor{
		name:        CatalogueEntry(request.Kind, request.Name),
		plugin:      p,
		request:     request,
		maxRestarts: cmp.Or(s.MaxRestarts, defaultMaxRestarts),
		isolation:   &s.isolation,
		secrets:     &s.host.secrets,
		progress:    s.Progress,
	}
}

// open opens the component for the first time.
func (s *supervisor) open(ctx context.Context) (*wire.Remote, error) {
	var remote *wire.Remote
	err := s.withRestarts(ctx, func() (proc *process, err error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		proc, err = s.ensureOpen(ctx)
		remote = s.remote
		return proc, err
	})
	return remote, err
}

// load loads the component, unless its present process has done so already.
func (s *supervisor) load(ctx context.Context) (contract.Revision, error) {
	err := s.withRestarts(ctx, func() (*process, error) {
		_, proc, err := s.connect(ctx)
		return proc, err
	})
	if err != nil && !errors.Is(err, component.ErrStateLost) {
		return contract.Revision{}, err
	}
	return s.currentRevision(), nil
}

// call makes one call to the loaded component, within its time-out.
func (s *supervisor) call(ctx context.Context, request remoteCall) error {
	return s.withRestarts(ctx, func() (*process, error) {
		remote, proc, err := s.connect(ctx)
		if err != nil {
			return proc, err
		}
		err = proc.callWithTimeout(ctx, s.request.Scope, s.timeout, func(ctx context.Context, _ func()) error {
			return request(ctx, remote)
		})
		if err == nil || ctx.Err() != nil {
			return proc, err
		}
		return proc, s.explainFailure(ctx, proc, err)
	})
}

// withRestarts makes an attempt, and makes it again if the plugin's process dies meanwhile. With its error, an
// attempt returns the process that it called, or nil if the error did not come from a call.
func (s *supervisor) withRestarts(ctx context.Context, attempt func() (*process, error)) error {
	for restarts := 0; ; restarts++ {
		proc, err := attempt()
		if err == nil || proc == nil || ctx.Err() != nil {
			return s.secrets.redactError(err)
		}
		_, hung := errors.AsType[hangError](err)
		if !hung && !proc.diedDuring(ctx, err) {
			return s.secrets.redactError(err)
		}

		// A plugin that takes one call at a time is also late for the calls that wait behind a stuck one.
		causedHang := hung && !proc.busyWithOthers(s.request.Scope)
		proc.stop() // a stuck process might otherwise use a core for ever
		if causedHang {
			return s.secrets.redactError(err)
		}
		if restarts == s.maxRestarts {
			return s.crashError(proc)
		}
		if hung || restarts >= sharedRestarts {
			s.isolation.isolate(s.plugin)
		}
		proc.logRestart()
	}
}

// connect returns the component, open and loaded in a running process. With an error, it returns a process
// only if a call to that process failed.
func (s *supervisor) connect(ctx context.Context) (*wire.Remote, *process, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	proc, err := s.ensureOpen(ctx)
	if err != nil {
		return nil, proc, err
	}
	if err := s.ensureLoaded(ctx); err != nil {
		return nil, proc, err
	}
	return s.remote, proc, nil
}

// ensureOpen opens the component, unless it is open in a process that still runs. It returns the process as
// connect does. The caller holds the lock.
func (s *supervisor) ensureOpen(ctx context.Context) (*process, error) {
	if s.process != nil && !s.process.ended() {
		return s.process, nil
	}

	// A solver's caller starts again after each restart, so no single call sees them all. They are counted here.
	losesState := s.process != nil && s.request.Kind == contract.KindSolver
	if losesState && s.stateLosses == s.maxRestarts {
		s.stateLosses = 0
		return nil, s.crashError(s.process)
	}
	if losesState && s.stateLosses >= sharedRestarts {
		s.isolation.isolate(s.plugin)
	}

	proc, err := s.isolation.launcherOf(s.plugin).running(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.name, err)
	}
	remote, err := s.openIn(ctx, proc)
	if err != nil {
		return proc, err
	}
	s.process = proc
	s.remote = remote
	s.loaded = false

	if losesState {
		s.stateLosses++
		return nil, component.ErrStateLost
	}
	return proc, nil
}

func (s *supervisor) openIn(ctx context.Context, proc *process) (*wire.Remote, error) {
	var remote *wire.Remote
	err := proc.callWithTimeout(ctx, s.request.Scope, startTimeout, func(ctx context.Context, _ func()) (err error) {
		remote, err = proc.client.Open(ctx, s.request)
		return err
	})
	if errors.Is(err, errTimedOut) {
		return nil, hangError{fmt.Errorf("%s did not open within %s%s", s.name, startTimeout, proc.output)}
	}
	return remote, err
}

// ensureLoaded loads the open component, unless that has been done. The caller holds the lock.
func (s *supervisor) ensureLoaded(ctx context.Context) error {
	if s.loaded {
		return nil
	}

	var revision contract.Revision
	load := func(ctx context.Context, resetTimer func()) (err error) {
		revision, err = s.remote.Load(ctx, func(progress contract.Progress) {
			resetTimer()
			if s.progress != nil {
				s.progress(progress)
			}
		})
		return err
	}
	err := s.process.callWithTimeout(ctx, s.request.Scope, loadTimeoutFactor*s.timeout, load)
	if errors.Is(err, errTimedOut) {
		return hangError{fmt.Errorf("%s did not load within %d times its limits.timeout of %s%s",
			s.name, loadTimeoutFactor, s.timeout, s.process.output)}
	}
	if err != nil {
		return err
	}

	// After a restart the weights must be the same. A server that is down is taken to have kept its model.
	if before := s.revision; before != nil {
		if revision.Unreachable {
			revision.Fingerprint = before.Fingerprint
		} else if weightsOf(revision) != weightsOf(*before) {
			return fmt.Errorf("%s loaded %q after its restart, and %q before",
				s.name, weightsOf(revision), weightsOf(*before))
		}
	}
	s.revision = &revision
	s.loaded = true
	return nil
}

// explainFailure words the error of a call. An outside plugin's last output is added to any final error.
func (s *supervisor) explainFailure(ctx context.Context, proc *process, err error) error {
	if errors.Is(err, errTimedOut) {
		return s.timeoutError(ctx, proc)
	}
	_, transient := errors.AsType[*contract.TransientError](err)
	if s.plugin.builtin || transient {
		return err
	}
	return fmt.Errorf("%w%s", err, proc.output)
}

// timeoutError returns the error of a call that ran out of time. A service may be asked again, and its plugin
// counts as hung only if that does not answer either.
func (s *supervisor) timeoutError(ctx context.Context, proc *process) error {
	message := fmt.Sprintf("%s gave no answer within %s (its limits.timeout)", s.name, s.timeout)
	if !s.service {
		return hangError{fmt.Errorf("%s%s", message, proc.output)}
	}
	transient := &contract.TransientError{Message: message}
	if s.plugin.builtin {
		return transient
	}
	if err := proc.ping(ctx, min(s.timeout, longestPing)); err != nil {
		return hangError{transient}
	}
	return transient
}

func (s *supervisor) crashError(dead *process) error {
	return fmt.Errorf("%s: plugin %s %w, and was restarted %d times%s",
		s.name, s.plugin.name, ErrCrashed, s.maxRestarts, dead.output)
}

// markRecovered records that a solver has used its points. Taking them is not enough to show that it has
// recovered, since a solver that crashes on a problem takes its points each time without trouble.
func (s *supervisor) markRecovered() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stateLosses = 0
}

// release closes the component, if its process still runs.
func (s *supervisor) release(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.process == nil || s.process.ended() {
		return nil
	}
	err := s.remote.Release(ctx)
	return s.secrets.redactError(err)
}

// currentRevision returns what the component has loaded. It is empty if that is not yet known.
func (s *supervisor) currentRevision() contract.Revision {
	revision, _ := s.knownRevision()
	return revision
}

func (s *supervisor) knownRevision() (revision contract.Revision, known bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.revision == nil {
		return contract.Revision{}, false
	}
	return *s.revision, true
}

// assumeRevision takes a revision for the component's, without loading it.
func (s *supervisor) assumeRevision(revision contract.Revision) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.revision = &revision
}

// assumeFingerprint replaces the fingerprint of the loaded component.
func (s *supervisor) assumeFingerprint(fingerprint string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.revision.Fingerprint = fingerprint
}
