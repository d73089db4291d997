package classify

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"testing"

	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/internal/check"
)

// readTickets returns a made-up model that can be read but not opened. It has one sentence for billing, and then
// two for delivery. The last is private.
func readTickets(t *testing.T) *Model {
	t.Helper()
	return check.Must(Read("testdata/tickets"))(t)
}

func TestAPrivateTextIsShownOnlyIfAskedFor(t *testing.T) {
	for show, want := range map[bool]string{false: "(private row 1)", true: "Order 1234 never came."} {
		m := readTickets(t)
		m.ShowPrivate = show
		if got := m.Support()[2].Text; got != want {
			t.Errorf("with ShowPrivate %t, got %q, want %q", show, got, want)
		}
	}
}

func TestAMissingModelIsAModelError(t *testing.T) {
	_, err := Read(t.TempDir())
	if !errors.As(err, new(*ModelError)) {
		t.Errorf("got the error %v, want a *ModelError", err)
	}
}

func TestContentsHasAPrivatePartOnlyIfThereIsAPrivateText(t *testing.T) {
	if _, private := readTickets(t).Contents(); private == nil {
		t.Error("with a private text, got no private part, want one")
	}
	plain := &Model{saved: &machine.Model{}}
	if _, private := plain.Contents(); private != nil {
		t.Errorf("with no private text, got the private part %#v, want nil", private)
	}
}

func TestOnlyAMissingAbsolutePathIsLookedForBesideTheModel(t *testing.T) {
	dir := t.TempDir()
	beside := check.File(t, dir, "encoder", "")
	existing := check.File(t, t.TempDir(), "encoder", "")
	missing := filepath.Join(t.TempDir(), "gone")
	for path, want := range map[string]string{
		filepath.Join(missing, "encoder"): beside,
		`Q:\gone\encoder`:                 beside,
		existing:                          existing,
		missing:                           missing,
		"owner/encoder":                   "owner/encoder",
	} {
		options := check.Must(json.Marshal(map[string]any{"model": path, "layers": 2}))(t)
		var got struct{ Model string }
		check.OK(t, json.Unmarshal(relocatePaths(options, dir), &got))
		if got.Model != want {
			t.Errorf("%s became %s, want %s", path, got.Model, want)
		}
	}
}
