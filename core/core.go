// Package core is the langkern command. The executable's main function gives it the built-in plugins.
//
// Programs that use langkern import core/classify to use a saved classifier, or core/plugin to add a component.
package core

import (
	"github.com/langkern/langkern/core/internal/cli"
	"github.com/langkern/langkern/core/plugin"
)

// Main runs the command that the process was given, and returns its exit code. builtins has the
// plugins that the executable serves itself, by name.
func Main(builtins map[string]func() []plugin.Component) int {
	return cli.Main(builtins)
}
