package cli

import (
	"runtime/debug"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

func TestTheVersionNamesTheCommitAndAnyChanges(t *testing.T) {
	revision := debug.BuildSetting{Key: "vcs.revision", Value: "0a1b"}
	changed := debug.BuildSetting{Key: "vcs.modified", Value: "true"}
	check.Equal(t, "a clean build", describeCommit([]debug.BuildSetting{revision}), "commit 0a1b")
	check.Equal(t, "a changed one", describeCommit([]debug.BuildSetting{revision, changed}), "commit 0a1b with changes")
	check.Equal(t, "one from no checkout", describeCommit(nil), "commit unknown")
}
