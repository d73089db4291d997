package cli

import (
	"encoding/json"
	"os"

	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/core/plugin"
)

// Builtins are the plugins that the executable serves itself, by name. Each runs in its own process.
type Builtins map[string]func() []plugin.Component

// serve makes this process the named plugin, and returns the exit code once the host has stopped it.
func (b Builtins) serve(name string) int {
	plugin.Serve(plugin.Plugin{Version: version(), Components: b[name]()})
	return exitDone
}

// catalogue lists each plugin's components, so that the host can find one without starting every plugin.
func (b Builtins) catalogue() host.Catalogue {
	catalogue := host.Catalogue{}
	for name, components := range b {
		for _, c := range components() {
			catalogue[name] = append(catalogue[name], host.CatalogueEntry(c.Kind, c.Name))
		}
	}
	return catalogue
}

// printCatalogue prints the catalogue as JSON, for a host in another program, and returns the exit code.
func (b Builtins) printCatalogue() int {
	if err := json.NewEncoder(os.Stdout).Encode(b.catalogue()); err != nil {
		return exitFailed
	}
	return exitDone
}
