package e2e

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/experiments"
	"github.com/langkern/langkern/internal/check"
)

func TestTheBuiltInSweepsAreValid(t *testing.T) {
	t.Parallel()
	dataDir := check.Data(t, ".")
	for _, name := range spec.Experiments() {
		content := check.Must(fs.ReadFile(experiments.Files, name+".yaml"))(t)
		if !strings.Contains(string(content), "\nsweep:") {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			user := newAccount(t)
			user.env = append(user.env, "LANGKERN_DATA="+dataDir)
			user.must("validate", name)
		})
	}
}
