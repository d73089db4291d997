package result

import (
	"io"
	"os"
)

// Append opens a file that grows by lines. A [Store] has none.
func (f Folder) Append(name string) (io.WriteCloser, error) {
	a := &appender{folder: f, name: name}
	return a, f.do("open", name, func(path string) (err error) {
		if err = os.MkdirAll(f.Dir, 0o777); err == nil {
			a.file, err = os.OpenFile(path, os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o666)
		}
		if err == nil {
			last := []byte{'\n'}
			end, _ := a.file.Seek(0, io.SeekEnd)
			_, _ = a.file.ReadAt(last, max(0, end-1))
			a.torn = last[0] != '\n'
		}
		return err
	})
}

// appender keeps a line that a full disk cut short from spoiling the next.
type appender struct {
	folder Folder
	name   string
	file   *os.File
	torn   bool
}

func (a *appender) Write(line []byte) (int, error) {
	data := line
	if a.torn {
		data = append([]byte{'\n'}, line...)
	}
	err := a.folder.do("append", a.name, func(string) error {
		n, err := a.file.Write(data)
		if n > 0 {
			a.torn = data[n-1] != '\n'
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	return len(line), nil
}

func (a *appender) Close() error { return a.file.Close() }
