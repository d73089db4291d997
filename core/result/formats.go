package result

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/langkern/langkern/core/trace"
)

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
		err = s.Check()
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
