package chain

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

// The method must be readable and testable without any of the machinery around it. It must also have no way to reach
// the evaluation data. This package imports the machine, so the test covers both.
func TestTheMethodLinksNoProcessesDatabaseOrData(t *testing.T) {
	const module = "github.com/langkern/langkern/"
	forbidden := []string{
		module + "core/internal/host",
		module + "core/internal/store",
		module + "internal/dataset",
		"github.com/hashicorp/go-plugin",
		"google.golang.org/grpc",
		"modernc.org/sqlite",
		"database/sql",
		"os/exec",
		"net",
	}
	output := check.Must(exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output())(t)
	linked := strings.Fields(string(output))
	if !slices.Contains(linked, module+"core/internal/machine") {
		t.Fatalf("the machine is not among the dependencies: %v", linked)
	}
	for _, name := range forbidden {
		if slices.Contains(linked, name) {
			t.Errorf("the method imports %s, directly or not", name)
		}
	}
}
