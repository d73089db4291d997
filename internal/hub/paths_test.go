package hub

import (
	"os"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

func TestOnlyPathsAreExpanded(t *testing.T) {
	home := check.Must(os.UserHomeDir())(t)
	env := map[string]string{"HF_HOME": "~/hf", "HF_HUB_CACHE": "${DISK}/$UNSET", "HF_TOKEN": "$DISK", "DISK": "/big"}
	getenv := ExpandPaths(func(name string) string { return env[name] })
	for name, want := range map[string]string{
		"HF_HOME":      home + "/hf",
		"HF_HUB_CACHE": "/big/$UNSET",
		"HF_TOKEN":     "$DISK",
	} {
		check.Equal(t, name, getenv(name), want)
	}
}
