package host

import (
	"maps"
	"slices"
	"sync"
)

// isolation holds the copies of plugins that serve one session alone. A session gets such a copy after repeated
// crashes, for the reasons that supervisor.go gives. The zero value has none.
type isolation struct {
	mu      sync.Mutex
	private map[*plugin]*launcher
	// stopped says that no more copies may be made.
	stopped bool
}

// isolate gives the session its own copy of a plugin. A component moves there when its present process ends.
func (i *isolation) isolate(p *plugin) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.stopped || i.private[p] != nil {
		return
	}
	if i.private == nil {
		i.private = map[*plugin]*launcher{}
	}
	i.private[p] = newLauncher(p)
}

// launcherOf returns the copy of a plugin that the session opens components in.
func (i *isolation) launcherOf(p *plugin) *launcher {
	i.mu.Lock()
	defer i.mu.Unlock()
	if private := i.private[p]; private != nil {
		return private
	}
	return p.shared
}

// stop stops the session's own copies for good.
func (i *isolation) stop() {
	i.mu.Lock()
	i.stopped = true
	launchers := slices.Collect(maps.Values(i.private))
	i.mu.Unlock()

	for _, l := range launchers {
		l.stop()
	}
}
