package runner

import (
	"bytes"
	"io"
	"sync"

	"github.com/langkern/langkern/core/result"
)

// laterWriter is a run's log. It holds lines back until the run turns out to have work to do. A line
// that cannot be written is dropped, since the results matter more.
type laterWriter struct {
	mu   sync.Mutex
	held bytes.Buffer
	file io.WriteCloser
}

func (w *laterWriter) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.file == nil {
		return w.held.Write(line)
	}
	_, _ = w.file.Write(line)
	return len(line), nil
}

func (w *laterWriter) open(f result.Folder) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	file, err := f.Append(result.LogFile)
	if err == nil {
		w.file = file
		_, _ = w.held.WriteTo(file)
	}
	return err
}

func (w *laterWriter) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.file != nil {
		_ = w.file.Close()
		w.file = nil
	}
}
