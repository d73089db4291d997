package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// NewerError says that a file was written by a later version of langkern.
type NewerError struct {
	Path string
	// Format is the file's version, and Ours is the latest that this build reads.
	Format, Ours int
}

func (e *NewerError) Error() string {
	return fmt.Sprintf("%s has format %d, and this langkern reads up to %d; upgrade it, or choose another folder",
		e.Path, e.Format, e.Ours)
}

// ErrDamaged is wrapped by the error for a file that could be read, but whose content is not valid.
var ErrDamaged = errors.New("is damaged")

// Read reads one of the JSON files. The error is a [*NewerError] if the file has a later format, and wraps
// [ErrDamaged] if its content is not valid.
func Read[T Summary | Finished | Provenance | Figures](f Folder, name string) (*T, error) {
	data, err := f.ReadFile(name)
	if err != nil {
		return nil, err
	}
	damaged := func(cause error) error { return fmt.Errorf("%s %w: %w", f.Path(name), ErrDamaged, cause) }

	// The version is read first, since a later format may not fit T.
	var header struct{ Format int }
	err = json.Unmarshal(data, &header)
	switch {
	case header.Format > ResultFormat:
		return nil, &NewerError{Path: f.Path(name), Format: header.Format, Ours: ResultFormat}
	case err != nil:
		return nil, damaged(err)
	case header.Format < 1:
		return nil, fmt.Errorf("%s %w, or was not written by langkern", f.Path(name), ErrDamaged)
	}

	content := new(T)
	if err := json.Unmarshal(data, content); err != nil {
		return nil, damaged(err)
	}
	if summary, ok := any(content).(*Summary); ok {
		if err := summary.Check(); err != nil {
			return nil, damaged(err)
		}
	}
	return content, nil
}

// WriteJSON writes v to a file with [EncodeJSON].
func (f Folder) WriteJSON(name string, v any) error {
	return f.Write(name, func(w io.Writer) error { return EncodeJSON(w, v) })
}

// EncodeJSON writes v for people to read: indented, and with <, > and & left as they are.
func EncodeJSON(w io.Writer, v any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(v)
}
