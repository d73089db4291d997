// Package check holds the few assertions that the project's tests share.
package check

import (
	"math"
	"os"
	"path/filepath"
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

// Must returns a call's value, or ends the test on its error: Must(f())(t).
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

// Near expects got to be within tolerance of want. NaN is near nothing.
func Near(t testing.TB, what string, got, want, tolerance float64) {
	t.Helper()
	if got != want && !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.10g, want %.10g ± %.1g", what, got, want, tolerance)
	}
}

// Data returns the path of a real data set's file, or skips the test.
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
