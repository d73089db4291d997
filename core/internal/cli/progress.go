package cli

// This file shows progress: as a bar on a terminal, and as occasional lines in a log.

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/langkern/langkern/core/internal/report"
	"github.com/langkern/langkern/core/internal/runner"
)

const (
	// logInterval is the least time between two lines about one stage.
	logInterval = 10 * time.Second
	// logDelay is how long a count must stay the same before it is logged. Steps end in batches, and the first step of
	// a batch would give a wrong rate.
	logDelay = 500 * time.Millisecond
	// minShownDownload is the size in bytes from which a download is worth showing.
	minShownDownload = 1 << 20
)

// display shows the progress of one stage at a time, such as a download or a sweep's runs.
type display struct {
	out      io.Writer
	terminal bool

	mu sync.Mutex
	// stage and view are nil until the first update.
	stage *stage
	view  stageView
}

// stageView draws one stage. Its methods are called with the display's lock held.
type stageView interface {
	advance(runner.Progress)
	// end draws the stage for the last time. It may be called more than once.
	end()
}

func newDisplay(out io.Writer, getenv func(string) string) *display {
	return &display{out: out, terminal: isTerminal(out) && getenv("TERM") != "dumb"}
}

// update shows new progress. If that is of another stage, the current stage ends.
func (d *display) update(p runner.Progress) {
	if p.Bytes && p.Total < minShownDownload {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()

	if d.stage == nil || p.Stage != d.stage.name {
		d.beginStage(p)
	}
	d.stage.update(p)
	d.view.advance(p)
	if p.Done >= p.Total {
		d.view.end()
	}
}

func (d *display) beginStage(p runner.Progress) {
	if d.view != nil {
		d.view.end()
	}
	d.stage = newStage(p)
	if d.terminal {
		d.view = newBarView(d.out, d.stage, p.Total)
	} else {
		d.view = newLogView(d.out, d.stage, &d.mu)
	}
}

// close ends the current stage.
func (d *display) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.view != nil {
		d.view.end()
	}
}

// stage tracks how far one stage has come, and how fast.
type stage struct {
	name  string
	began time.Time
	// doneAtStart is left out of the rate. It is above 0 for work that was resumed.
	doneAtStart int64

	// mu is needed because a bar is drawn from a goroutine of its own.
	mu      sync.Mutex
	latest  runner.Progress
	updated time.Time
}

func newStage(first runner.Progress) *stage {
	s := &stage{name: first.Stage, began: time.Now(), doneAtStart: first.Done}
	s.update(first)
	return s
}

func (s *stage) update(p runner.Progress) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.latest = p
	s.updated = time.Now()
}

// String gives the count, and the time left at the mean rate so far, such as "12/40, 35s left".
func (s *stage) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()

	done, total := s.latest.Done, s.latest.Total
	count := fmt.Sprintf("%d/%d", done, total)
	if s.latest.Bytes {
		count = fmt.Sprintf("%d/%d MB", done/1e6, total/1e6)
	}
	spent := s.updated.Sub(s.began)
	switch {
	case done >= total:
		return fmt.Sprintf("%s in %s", count, spent.Round(time.Second))
	case done > s.doneAtStart:
		leftAtUpdate := time.Duration(float64(spent) * float64(total-done) / float64(done-s.doneAtStart))
		left := max(time.Second, leftAtUpdate-time.Since(s.updated))
		return fmt.Sprintf("%s, %s left", count, left.Round(time.Second))
	}
	return fmt.Sprintf("%s, %s so far", count, time.Since(s.began).Round(time.Second))
}

// barView draws a stage as a bar on a terminal.
type barView struct {
	container *mpb.Progress
	bar       *mpb.Bar
	ended     bool
}

func newBarView(out io.Writer, s *stage, total int64) *barView {
	const nameWidth, barWidth = 31, 24
	name := decor.Name(report.Printable(s.name), decor.WC{W: nameWidth, C: decor.DindentRight | decor.DextraSpace})
	status := decor.Any(func(decor.Statistics) string { return s.String() })

	container := mpb.New(mpb.WithOutput(out), mpb.WithWidth(barWidth))
	bar := container.AddBar(total, mpb.PrependDecorators(name), mpb.AppendDecorators(status))
	return &barView{container: container, bar: bar}
}

func (v *barView) advance(p runner.Progress) { v.bar.SetCurrent(p.Done) }

func (v *barView) end() {
	if v.ended {
		return
	}
	v.ended = true
	v.bar.Abort(false) // With false, the bar stays on the screen.
	v.container.Wait()
}

// logView prints a line about a stage now and then, and one when it ends.
type logView struct {
	out   io.Writer
	stage *stage
	// timer fires once the count has stayed the same for logDelay.
	timer     *time.Timer
	printedAt time.Time
	ended     bool
}

// newLogView starts the view's timer. That fires in a goroutine of its own, so it holds displayLock while it prints.
func newLogView(out io.Writer, s *stage, displayLock sync.Locker) *logView {
	v := &logView{out: out, stage: s}
	v.timer = time.AfterFunc(logDelay, func() {
		displayLock.Lock()
		defer displayLock.Unlock()
		if !v.ended && time.Since(v.printedAt) >= logInterval {
			v.printLine()
		}
	})
	return v
}

func (v *logView) advance(p runner.Progress) {
	if p.Bytes {
		v.timer.Reset(0) // A download never pauses, so it would never be logged after a delay.
	} else {
		v.timer.Reset(logDelay)
	}
}

func (v *logView) end() {
	if v.ended {
		return
	}
	v.ended = true
	v.printLine()
}

func (v *logView) printLine() {
	v.printedAt = time.Now()
	_, _ = fmt.Fprintf(v.out, "%s: %s\n", report.Printable(v.stage.name), v.stage)
}
