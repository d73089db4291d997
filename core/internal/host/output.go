package host

import (
	"bytes"
	"strings"
	"sync"
)

const (
	// keptLines is how many of a plugin's last lines an error quotes.
	keptLines = 20
	// longestLine is where a line is cut off, in bytes.
	longestLine = 4 << 10
)

// outputLog logs what a plugin writes, line by line, and keeps the last lines for error messages.
type outputLog struct {
	redact func(line string) string
	log    func(line string)

	mu    sync.Mutex // guards all that follows
	lines []string
	// partial is the start of a line that has not yet ended.
	partial []byte
}

func (o *outputLog) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for piece := range bytes.Lines(data) {
		room := longestLine - len(o.partial)
		o.partial = append(o.partial, piece[:min(len(piece), room)]...)
		if bytes.HasSuffix(piece, []byte("\n")) {
			o.endLine()
		}
	}
	return len(data), nil
}

func (o *outputLog) endLine() {
	line := o.redact(strings.TrimRight(string(o.partial), "\r\n"))
	o.partial = nil
	o.log(line)

	if len(o.lines) == keptLines {
		o.lines = o.lines[1:]
	}
	o.lines = append(o.lines, line)
}

// String returns the last lines, in a form that can follow an error's message. It is empty if there are none.
func (o *outputLog) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.lines) == 0 {
		return ""
	}
	return "\nIts last output was:\n  " + strings.Join(o.lines, "\n  ")
}
