// Command langkern builds explainable text classifiers by Support Vector Generation.
package main

import (
	"os"

	"github.com/langkern/langkern/core/cli"
	"github.com/langkern/langkern/plugins/anthropic"
	"github.com/langkern/langkern/plugins/gemini"
	"github.com/langkern/langkern/plugins/kernels"
	"github.com/langkern/langkern/plugins/lexical"
	"github.com/langkern/langkern/plugins/local"
	"github.com/langkern/langkern/plugins/openai"
	"github.com/langkern/langkern/plugins/proposers"
	"github.com/langkern/langkern/plugins/solvers"
)

func main() {
	os.Exit(cli.Main(cli.Builtins{
		"anthropic": anthropic.Components,
		"gemini":    gemini.Components,
		"openai":    openai.Components,
		"kernels":   kernels.Components,
		"lexical":   lexical.Components,
		"local":     local.Components,
		"proposers": proposers.Components,
		"solvers":   solvers.Components,
	}))
}
