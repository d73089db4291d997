package spec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/internal/contract"
)

// maxErrors is the most errors that one message lists.
const maxErrors = 20

// Error is a mistake in a spec, or in an input that the spec names.
type Error struct {
	// Where is FILE:LINE, or the flag that set the value.
	Where string
	// Key is the dotted path of the value, if the mistake is in one value.
	Key     string
	Message string
}

func (e *Error) Error() string {
	parts := []string{e.Where, e.Key, e.Message}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return strings.Join(parts, ": ")
}

// joinErrors joins the first maxErrors errors. It returns nil if there are none.
func joinErrors(errs []error) error { return errors.Join(errs[:min(len(errs), maxErrors)]...) }

// Errorf returns an [Error] at the place that set a key, or else the nearest key above it.
//
// The user cannot edit a built-in part. An error in one therefore points to where the user wrote the same key,
// or else to where they chose their parts.
func (d *Document) Errorf(key, format string, args ...any) error {
	o := d.origin(key)
	err := &Error{Where: o.where, Key: key, Message: fmt.Sprintf(format, args...)}
	if !o.isBuiltin() {
		return err
	}
	err.Where = cmp.Or(o.userWhere, d.partsWhere, o.where)
	_, hasOwnOrigin := d.origins[key]
	if hasOwnOrigin && o.literal != "" && err.Where != o.where {
		part, _, _ := strings.Cut(strings.TrimPrefix(o.where, builtinPrefix), ".yaml")
		err.Message += " (this key comes from the part " + part + ")"
	}
	return err
}

// LocateError turns a plugin's error about the component at a key into an [Error] at its place in the spec.
// Any other error is returned as it is.
func (d *Document) LocateError(key string, err error) error {
	if option, ok := errors.AsType[*contract.OptionError](err); ok {
		return d.Errorf(joinKey(key, option.Option), "%s", option.Message)
	}
	if unknown, ok := errors.AsType[*host.UnknownError](err); ok {
		choices := Choices(unknown.Name, unknown.Choices)
		return d.Errorf(joinKey(key, "plugin"), "unknown %s %q; %s", unknown.Kind, unknown.Name, choices)
	}
	return err
}

// Choices returns the end of a message about an unknown name. It lists the valid names, and suggests one that is
// close, as in "did you mean accept? (the choices are accept, count)".
func Choices(name string, valid []string) string {
	if len(valid) == 0 {
		return "there are none"
	}
	list := "the choices are " + strings.Join(valid, ", ")
	if nearest, isClose := Misspelled(name, valid); isClose {
		return "did you mean " + nearest + "? (" + list + ")"
	}
	return list
}

// Misspelled returns the valid name that is nearest to another, and whether it is near enough to have been meant.
func Misspelled(name string, valid []string) (nearest string, isClose bool) {
	nearest = slices.MinFunc(valid, func(a, b string) int { return editDistance(name, a) - editDistance(name, b) })
	return nearest, editDistance(name, nearest) <= min(2, len(nearest)/2)
}

// editDistance returns the Levenshtein distance between two texts, ignoring case.
func editDistance(a, b string) int {
	a = strings.ToLower(a)
	b = strings.ToLower(b)
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			substitution := diagonal
			if a[i] != b[j] {
				substitution++
			}
			diagonal = row[j+1]
			row[j+1] = min(substitution, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
