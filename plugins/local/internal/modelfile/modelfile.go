// Package modelfile reads a model's files, whether they are in a folder or on the hub.
package modelfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// ErrUnsupported marks a model that the engine would not compute as transformers does.
var ErrUnsupported = errors.New("not supported")

// Unsupported returns an [ErrUnsupported] that says what is not supported.
func Unsupported(format string, args ...any) error {
	return fmt.Errorf("%s is %w", fmt.Sprintf(format, args...), ErrUnsupported)
}

// Files returns the local path of one of a model's files. If the model has no such file, the error wraps
// [fs.ErrNotExist].
type Files func(name string) (string, error)

// Read returns a file's content.
func (f Files) Read(name string) ([]byte, error) {
	path, err := f(name)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// ReadJSON decodes a file.
func (f Files) ReadJSON(name string, into any) error {
	data, err := f.Read(name)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// ReadOptionalJSON leaves into as it is if the model has no such file.
func (f Files) ReadOptionalJSON(name string, into any) error {
	err := f.ReadJSON(name, into)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// List is a list that a file may also write as its only element.
type List[T any] []T

// UnmarshalJSON accepts both forms.
func (l *List[T]) UnmarshalJSON(data []byte) error {
	var list []T
	if json.Unmarshal(data, &list) == nil {
		*l = list
		return nil
	}
	var one T
	if err := json.Unmarshal(data, &one); err != nil {
		return err
	}
	*l = List[T]{one}
	return nil
}
