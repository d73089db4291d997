package e2e

// Each assertion in this file states one fact. If it is false, the test fails and continues. The argument "what"
// names the value in the message, as in "the number of calls: got 3, want 1".

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

func wantNotEqual[T comparable](t testing.TB, what string, got, unwanted T) {
	t.Helper()
	if got == unwanted {
		t.Errorf("%s: got %+v, want anything else", what, got)
	}
}

func wantAtLeast[T cmp.Ordered](t testing.TB, what string, got, bound T) {
	t.Helper()
	if cmp.Less(got, bound) {
		t.Errorf("%s: got %v, want at least %v", what, got, bound)
	}
}

func wantAtMost[T cmp.Ordered](t testing.TB, what string, got, bound T) {
	t.Helper()
	if got > bound {
		t.Errorf("%s: got %v, want at most %v", what, got, bound)
	}
}

func wantAbove[T cmp.Ordered](t testing.TB, what string, got, bound T) {
	t.Helper()
	if got <= bound {
		t.Errorf("%s: got %v, want more than %v", what, got, bound)
	}
}

func wantBelow[T cmp.Ordered](t testing.TB, what string, got, bound T) {
	t.Helper()
	if got >= bound {
		t.Errorf("%s: got %v, want less than %v", what, got, bound)
	}
}

// wantContains expects a text to contain every one of parts.
func wantContains(t testing.TB, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s: want %q in it, got:\n%s", what, part, text)
		}
	}
}

// wantLacks expects a text to contain none of parts.
func wantLacks(t testing.TB, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%s: want no %q in it, got:\n%s", what, part, text)
		}
	}
}

// wantSameRows expects two slices to be deeply equal, and reports the first row in which they differ.
func wantSameRows[T any](t testing.TB, what string, got, want []T) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if !reflect.DeepEqual(got[i], want[i]) {
			t.Errorf("%s, row %d: got %s, want %s", what, i, describe(got[i]), describe(want[i]))
			return
		}
	}
	check.Equal(t, what+", the number of rows", len(got), len(want))
}

// describe formats a value as JSON if it can, which shows what its pointers point to.
func describe(value any) string {
	encoded, err := json.Marshal(value)
	if err != nil {
		return fmt.Sprintf("%+v", value)
	}
	return string(encoded)
}

// wantAmong expects a slice to have an element.
func wantAmong[T comparable](t testing.TB, what string, got []T, want T) {
	t.Helper()
	if !slices.Contains(got, want) {
		t.Errorf("%s: got %v, want %v among them", what, got, want)
	}
}
