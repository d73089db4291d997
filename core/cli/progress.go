package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/mattn/go-isatty"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/langkern/langkern/core/report"
	"github.com/langkern/langkern/core/runner"
)

const (
	// lineEvery is the least time between two lines about one stage, in a log.
	lineEvery = 10 * time.Second
	// settle is how long a count must hold before it goes to a log. Work ends in batches, and the
	// first step of a batch would give a wrong rate.
	settle = 500 * time.Millisecond
	// smallestDownload is the size from which a download is worth showing.
	smallestDownload = 1 << 20
)

// stage is the progress of one stage. Its times are those of its first and latest updates.
type stage struct {
	mu           sync.Mutex
	first, now   runner.Progress
	began, moved time.Time
}

func (s *stage) update(p runner.Progress) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.began.IsZero() {
		s.first, s.began = p, time.Now()
	}
	s.now, s.moved = p, time.Now()
}

// String gives the count, and the time left at the mean rate so far.
func (s *stage) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	text := fmt.Sprintf("%d/%d", s.now.Done, s.now.Total)
	if s.now.Bytes {
		text = fmt.Sprintf("%d/%d MB", s.now.Done/1e6, s.now.Total/1e6)
	}
	spent := s.moved.Sub(s.began)
	switch {
	case s.now.Done >= s.now.Total:
		return fmt.Sprintf("%s in %s", text, spent.Round(time.Second))
	case s.now.Done > s.first.Done:
		left := time.Duration(float64(spent) * float64(s.now.Total-s.now.Done) / float64(s.now.Done-s.first.Done))
		return fmt.Sprintf("%s, %s left", text, max(time.Second, left-time.Since(s.moved)).Round(time.Second))
	}
	return fmt.Sprintf("%s, %s so far", text, time.Since(s.began).Round(time.Second))
}

// display shows progress: as bars on a terminal, and elsewhere as occasional lines.
type display struct {
	out      io.Writer
	terminal bool

	mu    sync.Mutex
	name  string
	stage *stage
	// end finishes the display of the current stage.
	end     func()
	advance func(runner.Progress)
}

func newDisplay(out io.Writer, getenv func(string) string) *display {
	file, ok := out.(*os.File)
	return &display{out: out, terminal: ok && isatty.IsTerminal(file.Fd()) && getenv("TERM") != "dumb", end: func() {}}
}

func (d *display) update(p runner.Progress) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if p.Bytes && p.Total < smallestDownload {
		return
	}
	if p.Stage != d.name {
		d.end()
		d.name, d.stage = p.Stage, &stage{}
		if d.stage.update(p); d.terminal {
			d.beginBar(p)
		} else {
			d.beginLines()
		}
	}
	d.stage.update(p)
	if d.advance(p); p.Done >= p.Total {
		d.end()
	}
}

func (d *display) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.end()
}

func (d *display) beginBar(p runner.Progress) {
	bars, s := mpb.New(mpb.WithOutput(d.out), mpb.WithWidth(24)), d.stage
	bar := bars.AddBar(p.Total,
		mpb.PrependDecorators(decor.Name(report.Plain(p.Stage), decor.WC{W: 31, C: decor.DindentRight | decor.DextraSpace})),
		mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return s.String() })))
	d.advance = func(p runner.Progress) { bar.SetCurrent(p.Done) }
	d.end = sync.OnceFunc(func() {
		bar.Abort(false)
		bars.Wait()
	})
}

func (d *display) beginLines() {
	name, s := report.Plain(d.name), d.stage
	line := func() { _, _ = fmt.Fprintf(d.out, "%s: %s\n", name, s) }
	var ended bool
	var printed time.Time
	settled := time.AfterFunc(settle, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		if !ended && time.Since(printed) >= lineEvery {
			printed = time.Now()
			line()
		}
	})
	d.advance = func(p runner.Progress) {
		// A download never pauses, so it need not settle.
		if p.Bytes {
			settled.Reset(0)
		} else {
			settled.Reset(settle)
		}
	}
	d.end = sync.OnceFunc(func() {
		ended = true
		line()
	})
}
