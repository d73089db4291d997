package store

import (
	"io"
	"os"

	"github.com/langkern/langkern/internal/atomicfile"
)

// Append opens a file to which whole lines are added, such as a log. The folder must be on the disk.
func (f Folder) Append(name string) (io.WriteCloser, error) {
	a := &appender{path: f.Path(name), fault: f.Fault}
	err := a.fault.Do("open", a.path, func() error {
		if err := os.MkdirAll(f.Dir, 0o777); err != nil {
			return err
		}
		file, err := os.OpenFile(a.path, os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o666)
		if err != nil {
			return err
		}
		a.file = file
		a.midLine = endsMidLine(file)
		return nil
	})
	return a, err
}

// endsMidLine reports whether a file's last line has no newline. An empty file has no last line.
func endsMidLine(file *os.File) bool {
	last := []byte{'\n'}
	size, _ := file.Seek(0, io.SeekEnd)
	_, _ = file.ReadAt(last, max(0, size-1))
	return last[0] != '\n'
}

// appender adds lines to a file. If a full disk cut one line short, the next still starts on a line of its own.
type appender struct {
	path    string
	fault   atomicfile.FaultInjector
	file    *os.File
	midLine bool
}

func (a *appender) Write(line []byte) (int, error) {
	data := line
	if a.midLine {
		data = append([]byte{'\n'}, line...)
	}
	err := a.fault.Do("append", a.path, func() error {
		n, err := a.file.Write(data)
		if n > 0 {
			a.midLine = data[n-1] != '\n'
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	return len(line), nil
}

func (a *appender) Close() error { return a.file.Close() }
