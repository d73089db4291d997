package trust

import (
	"slices"
	"testing"

	"github.com/langkern/langkern/core/internal/spec"
)

// newUser returns the environment of a user who has approved nothing.
func newUser(t *testing.T) func(string) string {
	env := map[string]string{"LANGKERN_CACHE": t.TempDir()}
	return func(name string) string { return env[name] }
}

func TestOnlyWhatIsNeitherSafeNorApprovedNeedsApproval(t *testing.T) {
	getenv := newUser(t)
	approved := spec.ExternalAccess{What: "starts a"}
	other := spec.ExternalAccess{What: "starts b"}
	safe := spec.ExternalAccess{What: "starts c", Safe: true}
	Approve([]spec.ExternalAccess{approved}, getenv)

	got := Unapproved([]spec.ExternalAccess{approved, other, safe}, getenv)
	if want := []spec.ExternalAccess{other}; !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestARelativeCommandIsApprovedForOneFolder(t *testing.T) {
	getenv := newUser(t)
	relative := spec.ExternalAccess{What: "starts python3 -m plugin", Relative: true}
	both := []spec.ExternalAccess{relative, {What: "starts /bin/plugin"}}
	t.Chdir(t.TempDir())
	Approve(both, getenv)
	if got := Unapproved(both, getenv); len(got) != 0 {
		t.Errorf("in the same folder got %+v, want none", got)
	}

	t.Chdir(t.TempDir())
	got := Unapproved(both, getenv)
	if want := []spec.ExternalAccess{relative}; !slices.Equal(got, want) {
		t.Errorf("in another folder got %+v, want %+v", got, want)
	}
}
