package result

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/langkern/langkern/core/trace"
	"github.com/langkern/langkern/internal/atomicfile"
)

// Folder is a result folder, or one within it. Every operation on their files goes through here.
type Folder struct {
	Dir string
	// Fault, if set, is asked before each operation, and its error is that operation's.
	Fault func(operation, path string) error
}

// FolderError says that a folder cannot serve as it was asked to.
type FolderError struct{ Err error }

func (e *FolderError) Error() string { return e.Err.Error() }
func (e *FolderError) Unwrap() error { return e.Err }

// Path returns that of a file in the folder.
func (f Folder) Path(name string) string { return filepath.Join(f.Dir, filepath.FromSlash(name)) }

// In returns a folder within this one.
func (f Folder) In(name string) Folder { return Folder{f.Path(name), f.Fault} }

func (f Folder) do(operation, name string, work func(path string) error) error {
	return atomicfile.Fault(f.Fault).Do(operation, f.Path(name), func() error { return work(f.Path(name)) })
}

// Claim makes the folder, and keeps other processes out of it. Its error is a [*FolderError].
func (f Folder) Claim() (release func(), _ error) {
	// What is there is about to be replaced, so it must be ours and no newer.
	if _, err := Read[Summary](f, SummaryFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, &FolderError{fmt.Errorf("will not overwrite: %w", err)}
	}
	lock := flock.New(f.Path(".lock"))
	err := f.do("lock", ".lock", func(string) error {
		if err := os.MkdirAll(f.Dir, 0o777); err != nil {
			return err
		}
		held, err := lock.TryLock()
		if err == nil && !held {
			err = fmt.Errorf("another langkern is writing to %s; wait for it, or choose another folder with --out", f.Dir)
		}
		return err
	})
	if err != nil {
		return nil, &FolderError{err}
	}
	f.Tidy()
	return func() { _ = lock.Unlock() }, nil
}

// Tidy removes the half-written files that a killed process left.
func (f Folder) Tidy() { atomicfile.Sweep(f.Dir) }

// Has reports whether a file is there.
func (f Folder) Has(name string) bool {
	_, err := os.Stat(f.Path(name))
	return err == nil
}

// ReadFile returns a file's content.
func (f Folder) ReadFile(name string) (data []byte, _ error) {
	err := f.do("read", name, func(path string) (err error) {
		data, err = os.ReadFile(path)
		return err
	})
	return data, err
}

// Write has fill write a file, which appears whole or not at all.
func (f Folder) Write(name string, fill func(io.Writer) error) error {
	return atomicfile.Fault(f.Fault).Write(f.Path(name), fill)
}

// WriteBytes is Write for content that is at hand.
func (f Folder) WriteBytes(name string, data []byte) error {
	return f.Write(name, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// WriteJSON writes v as indented JSON.
func (f Folder) WriteJSON(name string, v any) error {
	return f.Write(name, func(w io.Writer) error {
		e := json.NewEncoder(w)
		e.SetEscapeHTML(false)
		e.SetIndent("", "  ")
		return e.Encode(v)
	})
}

// Append opens a file that grows by lines.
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

// Remove removes a file, if it is there.
func (f Folder) Remove(name string) error {
	if err := f.do("remove", name, os.Remove); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Rename gives a file another name.
func (f Folder) Rename(from, to string) error {
	return f.do("rename", from, func(path string) error { return os.Rename(path, f.Path(to)) })
}

// NewerError says that a file was written by a later version.
type NewerError struct {
	Path         string
	Format, Ours int
}

func (e *NewerError) Error() string {
	return fmt.Sprintf("%s has format %d, and this langkern reads up to %d; upgrade it, or choose another folder", e.Path, e.Format, e.Ours)
}

// ErrDamaged is wrapped by the error for a file that was read, and is not what it should be.
var ErrDamaged = errors.New("is damaged")

// Read reads one of the JSON files.
func Read[T Summary | Finished | Provenance | Figures](f Folder, name string) (*T, error) {
	data, err := f.ReadFile(name)
	if err != nil {
		return nil, err
	}
	var head struct{ Format int }
	out := new(T)
	if err = json.Unmarshal(data, &head); head.Format > Format {
		return nil, &NewerError{f.Path(name), head.Format, Format}
	} else if err == nil && head.Format < 1 {
		return nil, fmt.Errorf("%s %w, or was not written by langkern", f.Path(name), ErrDamaged)
	} else if err == nil {
		err = json.Unmarshal(data, out)
	}
	if s, ok := any(out).(*Summary); ok && err == nil {
		err = s.complete()
	}
	if err != nil {
		return nil, fmt.Errorf("%s %w: %w", f.Path(name), ErrDamaged, err)
	}
	return out, nil
}

// WriteTable writes one of the Parquet files.
func WriteTable[T any](f Folder, name string, rows []T, metadata ...[2]string) error {
	return f.Write(name, func(w io.Writer) error { return trace.Encode(w, rows, metadata...) })
}

// ReadTable reads one of the Parquet files.
func ReadTable[T any](f Folder, name string) (trace.Table[T], error) {
	data, err := f.ReadFile(name)
	if err != nil {
		return trace.Table[T]{}, err
	}
	table, err := trace.Decode[T](data)
	if err != nil {
		err = fmt.Errorf("%s: %w", f.Path(name), err)
	}
	return table, err
}
