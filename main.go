// Command langkern builds explainable text classifiers by Support Vector Generation.
package main

import (
	"fmt"
	"os"

	"github.com/langkern/langkern/core"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/plugins/anthropic"
	"github.com/langkern/langkern/plugins/gemini"
	"github.com/langkern/langkern/plugins/judges"
	"github.com/langkern/langkern/plugins/kernels"
	"github.com/langkern/langkern/plugins/lexical"
	"github.com/langkern/langkern/plugins/local"
	"github.com/langkern/langkern/plugins/openai"
	"github.com/langkern/langkern/plugins/proposers"
	"github.com/langkern/langkern/plugins/solvers"
)

func main() {
	os.Exit(core.Main(builtins()))
}

// builtins returns the built-in plugins, each with the version of its engine.
//
// The version is part of run IDs and cache keys. Raise it when the plugin may give other results for the same
// options, or when a default changes. The test in engines_test.go fails until you do. Once it is raised, the plugin's
// cached replies are no longer used, so a release that computes the same results keeps its versions.
func builtins() map[string]func() []plugin.Component {
	return map[string]func() []plugin.Component{
		"anthropic": engine(1, anthropic.Components),
		"gemini":    engine(1, gemini.Components),
		"openai":    engine(1, openai.Components),
		"judges":    engine(1, judges.Components),
		"kernels":   engine(1, kernels.Components),
		"lexical":   engine(1, lexical.Components),
		"local":     engine(1, local.Components),
		"proposers": engine(1, proposers.Components),
		"solvers":   engine(1, solvers.Components),
	}
}

// engine makes a version the code of each component, in place of the checksum of the executable.
func engine(version int, components func() []plugin.Component) func() []plugin.Component {
	return func() []plugin.Component {
		versioned := components()
		for i := range versioned {
			versioned[i].Code = fmt.Sprintf("engine-%d", version)
		}
		return versioned
	}
}
