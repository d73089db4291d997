package host

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"

	"github.com/langkern/langkern/core/internal/cache"
	"github.com/langkern/langkern/internal/contract"
)

// ServeCommand is the hidden command that makes the langkern executable serve a built-in plugin. With no
// plugin's name after it, the executable prints its [Catalogue] as JSON.
const ServeCommand = "serve-plugin"

// Catalogue lists the components of each built-in plugin, in the form that [CatalogueEntry] gives. With it, the host
// starts only the plugins that a run uses.
type Catalogue map[string][]string

// CatalogueEntry names a component in a [Catalogue], as in "kernel rbf".
func CatalogueEntry(kind contract.Kind, name string) string { return string(kind) + " " + name }

// Config says where a [Host] finds plugins, and where it keeps their replies.
type Config struct {
	// Executable serves each plugin of Builtins, when it is started with [ServeCommand] and the plugin's name.
	Executable string
	Builtins   Catalogue
	Getenv     func(string) string
	// Cache, if it is set, keeps the replies of models and embedders.
	Cache *cache.Cache
	// Replay says that those replies must come from the cache. A request that it lacks is an error.
	Replay bool
}

// ConfigOf asks a langkern executable for its built-in plugins. The executable is a path, or a name on PATH.
func ConfigOf(ctx context.Context, executable string) (Config, error) {
	config, err := readConfig(ctx, executable)
	if err != nil {
		return Config{}, fmt.Errorf("the plugins come from a langkern executable: %w", err)
	}
	return config, nil
}

func readConfig(ctx context.Context, executable string) (Config, error) {
	path, err := exec.LookPath(executable)
	if err != nil {
		return Config{}, err
	}
	path, err = filepath.Abs(path)
	if err != nil {
		return Config{}, err
	}

	catalogue, err := exec.CommandContext(ctx, path, ServeCommand).Output()
	if err != nil {
		return Config{}, err
	}
	config := Config{Executable: path}
	err = json.Unmarshal(catalogue, &config.Builtins)
	return config, err
}
