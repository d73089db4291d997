package cli

import (
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/internal/linalg"
)

func newVersionCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version, and the commit that it was built from",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return a.printf("langkern %s (%s, %s, %s/%s, %s kernels)\n",
				version(), commit(), runtime.Version(), runtime.GOOS, runtime.GOARCH, linalg.InstructionSet())
		},
	}
}

// version returns the module's version, which Go derives from the tag or commit that was built.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return "development"
}

// commit describes the commit that was built. Go records it in a build from a checkout.
func commit() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		info = &debug.BuildInfo{}
	}
	return describeCommit(info.Settings)
}

func describeCommit(settings []debug.BuildSetting) string {
	values := map[string]string{}
	for _, setting := range settings {
		values[setting.Key] = setting.Value
	}
	switch revision := values["vcs.revision"]; {
	case revision == "":
		return "commit unknown"
	case values["vcs.modified"] == "true":
		return "commit " + revision + " with changes"
	default:
		return "commit " + revision
	}
}
