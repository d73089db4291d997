package numeric

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// Parallel calls work(0) to work(n-1) on all cores, and returns when all have finished.
func Parallel(n int, work func(i int)) {
	var next atomic.Int64
	drain := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			work(i)
		}
	}
	var helpers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		helpers.Go(drain)
	}
	drain()
	helpers.Wait()
}

// Team keeps all cores awake for a quick succession of loops, each of which may be over sooner than a
// sleeping core would wake. One goroutine leads it. A nil Team is that goroutine alone.
type Team struct {
	size   int
	loop   atomic.Pointer[loop]
	closed atomic.Bool
}

// loop gives each member a stretch of the indices. One that finishes its own helps with the others'.
type loop struct {
	work    func(i int)
	n       int
	stretch []counter
	done    atomic.Int64
}

// counter has a cache line to itself.
type counter struct {
	atomic.Int64
	_ [120]byte
}

// NewTeam starts a team, which must be closed.
func NewTeam() *Team {
	t := &Team{size: runtime.GOMAXPROCS(0)}
	for member := 1; member < t.size; member++ {
		go func() {
			for last := (*loop)(nil); !t.closed.Load(); {
				await(func() bool { return t.loop.Load() != last || t.closed.Load() })
				if last = t.loop.Load(); last != nil {
					last.join(member)
				}
			}
		}()
	}
	return t
}

// Close lets the cores go.
func (t *Team) Close() { t.closed.Store(true) }

// Each is [Parallel] on the team. A core mostly gets neighbouring indices, in order.
func (t *Team) Each(n int, work func(i int)) {
	if t == nil || min(t.size, n) <= 1 {
		for i := range n {
			work(i)
		}
		return
	}
	l := &loop{work: work, n: n, stretch: make([]counter, t.size)}
	t.loop.Store(l)
	l.join(0)
	await(func() bool { return int(l.done.Load()) == n })
}

func (l *loop) join(member int) {
	done, size := 0, len(l.stretch)
	for turn := range size {
		owner := (member + turn) % size
		first, end, taken := owner*l.n/size, (owner+1)*l.n/size, &l.stretch[owner]
		for i := first + int(taken.Add(1)) - 1; i < end; i = first + int(taken.Add(1)) - 1 {
			l.work(i)
			done++
		}
	}
	l.done.Add(int64(done))
}

// await spins, but not for long: on a busy machine, the one that it waits for may need its core.
func await(ready func() bool) {
	const patience = 500 * time.Microsecond
	for began := time.Now(); !ready(); {
		if time.Since(began) > patience {
			time.Sleep(patience / 10)
		}
	}
}
