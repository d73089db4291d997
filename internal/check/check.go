// Package check holds the few assertions that the project's tests share.
package check

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

// OK ends the test on an error.
func OK(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Must returns a call's value, or ends the test on its error:
//
//	data := check.Must(os.ReadFile(path))(t)
//
// The test comes in a second call, because Go passes both results of a call only if they are the only arguments.
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		OK(t, err)
		return value
	}
}

// Fails expects an error whose message holds every one of parts.
func Fails(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
			return
		}
	}
}

// Equal fails the test if two values differ. what names the value in the message.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

// DeepEqual is [Equal] for values that hold slices, maps or pointers. It compares them with [reflect.DeepEqual].
func DeepEqual[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

// Near expects got to be within tolerance of want. NaN is near nothing.
func Near(t testing.TB, what string, got, want, tolerance float64) {
	t.Helper()
	near := got == want || math.Abs(got-want) <= tolerance // the first part is for infinities
	if !near {
		t.Errorf("%s is %.10g, want %.10g ± %.1g", what, got, want, tolerance)
	}
}

// Data returns the path of a file under $LANGKERN_DATA, which has the real data sets. If that is not set, it skips the
// test.
func Data(t testing.TB, name string) string {
	t.Helper()
	root := os.Getenv("LANGKERN_DATA")
	if root == "" {
		t.Skipf("needs %s; set LANGKERN_DATA to the absolute path of the folder that has it", name)
	}
	return filepath.Join(root, name)
}

// File writes a file, with its folders, and returns its path.
func File(t testing.TB, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	OK(t, os.MkdirAll(filepath.Dir(path), 0o777))
	OK(t, os.WriteFile(path, []byte(content), 0o666))
	return path
}
