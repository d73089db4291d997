package host

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/langkern/langkern/internal/checksum"
	"github.com/langkern/langkern/internal/contract"
)

// outsidePrefix begins the file name of every outside plugin that is found on a search path.
const outsidePrefix = "langkern-plugin-"

// UnknownError says that no plugin offers a component.
type UnknownError struct {
	Kind contract.Kind
	Name string
	// Choices are the sorted names of the components of that kind that there are.
	Choices []string
}

func (e *UnknownError) Error() string {
	return fmt.Sprintf("unknown %s %q; the choices are %s", e.Kind, e.Name, strings.Join(e.Choices, ", "))
}

// Listing describes a plugin and what it offers.
type Listing struct {
	Name, Version string
	// Path is empty for a built-in plugin.
	Path       string
	Components []contract.Description
	// Err is why the plugin did not start.
	Err error
}

// registry finds the plugin that offers a component, and starts each plugin only once.
type registry struct {
	executable string
	builtins   Catalogue
	config     *processConfig

	mu sync.Mutex // guards all that follows, and is held while a plugin starts
	// started has the result of starting each command.
	started map[string]startResult
	// discovered are the running plugins from the search paths. A spec's own commands are not among them, so
	// that no other spec gets their components.
	discovered []*plugin
}

// startResult has either a plugin, or the reason that it did not start.
type startResult struct {
	plugin *plugin
	err    error
}

func newRegistry(host Config, config *processConfig) *registry {
	return &registry{
		executable: host.Executable,
		builtins:   host.Builtins,
		config:     config,
		started:    map[string]startResult{},
	}
}

// find returns the running plugin that offers a component. If the controls give a command or a checksum, only
// that plugin will do. Otherwise a built-in plugin comes before any outside one.
func (r *registry) find(ctx context.Context, kind contract.Kind, name string, controls Controls) (*plugin, error) {
	r.mu.Lock()
	defer r.mu.Unlock()

	var p *plugin
	var err error
	if len(controls.Command) > 0 || controls.SHA256 != "" {
		p, err = r.startSpecified(ctx, name, controls)
	} else if builtin, found := r.builtinOffering(kind, name); found {
		p, err = r.startBuiltin(ctx, builtin)
	} else {
		return r.findOutside(ctx, kind, name)
	}
	if err != nil {
		return nil, err
	}
	if _, offered := p.describe(kind, name); !offered {
		return nil, unknownError(kind, name, componentNames(kind, p))
	}
	return p, nil
}

// findOutside starts as few outside plugins as it can. It looks in those that run already, then in the one that
// has the component's name, and then in all the rest.
func (r *registry) findOutside(ctx context.Context, kind contract.Kind, name string) (*plugin, error) {
	if p := r.discoveredOffering(kind, name); p != nil {
		return p, nil
	}

	if path, found := r.outsidePath(name); found {
		if _, err := r.discover(ctx, path); err != nil {
			return nil, err
		}
	}
	if p := r.discoveredOffering(kind, name); p != nil {
		return p, nil
	}

	for _, path := range r.outsidePaths() {
		_, _ = r.discover(ctx, path) // a broken plugin of another name must not stop the search
	}
	if p := r.discoveredOffering(kind, name); p != nil {
		return p, nil
	}

	choices := append(r.builtinNames(kind), componentNames(kind, r.discovered...)...)
	return nil, unknownError(kind, name, choices)
}

// builtinOffering returns the name of the built-in plugin that offers a component.
func (r *registry) builtinOffering(kind contract.Kind, name string) (pluginName string, found bool) {
	for _, pluginName := range slices.Sorted(maps.Keys(r.builtins)) {
		if slices.Contains(r.builtins[pluginName], CatalogueEntry(kind, name)) {
			return pluginName, true
		}
	}
	return "", false
}

// discoveredOffering returns the first running outside plugin that offers a component, or nil.
func (r *registry) discoveredOffering(kind contract.Kind, name string) *plugin {
	for _, p := range r.discovered {
		if _, offered := p.describe(kind, name); offered {
			return p
		}
	}
	return nil
}

// builtinNames lists the built-in components of a kind.
func (r *registry) builtinNames(kind contract.Kind) []string {
	var names []string
	for _, entries := range r.builtins {
		for _, entry := range entries {
			if name, ok := strings.CutPrefix(entry, CatalogueEntry(kind, "")); ok {
				names = append(names, name)
			}
		}
	}
	return names
}

// componentNames lists the components of a kind that some plugins offer.
func componentNames(kind contract.Kind, plugins ...*plugin) []string {
	var names []string
	for _, p := range plugins {
		for _, description := range p.components {
			if description.Kind == kind {
				names = append(names, description.Name)
			}
		}
	}
	return names
}

func unknownError(kind contract.Kind, name string, choices []string) error {
	slices.Sort(choices)
	return &UnknownError{Kind: kind, Name: name, Choices: slices.Compact(choices)}
}

// list starts every plugin, and describes it.
func (r *registry) list(ctx context.Context) []Listing {
	r.mu.Lock()
	defer r.mu.Unlock()
	var listings []Listing
	add := func(name, path string, p *plugin, err error) {
		listing := Listing{Name: name, Path: path, Err: err}
		if p != nil {
			listing.Version = p.version
			listing.Components = p.components
		}
		listings = append(listings, listing)
	}

	for _, name := range slices.Sorted(maps.Keys(r.builtins)) {
		p, err := r.startBuiltin(ctx, name)
		add(name, "", p, err)
	}
	for _, path := range r.outsidePaths() {
		p, err := r.discover(ctx, path)
		add(outsideName(path), path, p, err)
	}
	return listings
}

// startOnce starts a plugin, unless its command has been tried before. Then it returns the earlier result.
func (r *registry) startOnce(ctx context.Context, p *plugin) (*plugin, error) {
	key := strings.Join(p.command, "\x00")
	if earlier, tried := r.started[key]; tried {
		return earlier.plugin, earlier.err
	}

	p.config = r.config
	if err := p.start(ctx); err != nil {
		// A start that was only interrupted may be tried again.
		if ctx.Err() == nil {
			r.started[key] = startResult{err: err}
		}
		return nil, err
	}
	r.started[key] = startResult{plugin: p}
	return p, nil
}

func (r *registry) startBuiltin(ctx context.Context, name string) (*plugin, error) {
	command := []string{r.executable, ServeCommand, name}
	return r.startOnce(ctx, &plugin{name: name, builtin: true, command: command})
}

// discover starts an outside plugin from a search path, and makes its components known to later searches.
func (r *registry) discover(ctx context.Context, path string) (*plugin, error) {
	p, err := r.startOnce(ctx, &plugin{name: outsideName(path), command: []string{path}})
	if err != nil {
		return nil, err
	}
	if !slices.Contains(r.discovered, p) {
		r.discovered = append(r.discovered, p)
	}
	return p, nil
}

// startSpecified starts a spec's command or, if there is none, the outside plugin of that name. If the spec
// gives a checksum, the program must have it.
func (r *registry) startSpecified(ctx context.Context, name string, controls Controls) (*plugin, error) {
	command := slices.Clone(controls.Command)
	if len(command) == 0 {
		path, found := r.outsidePath(name)
		if !found {
			const message = "there is no command, and no %s%s on LANGKERN_PLUGIN_PATH or PATH, to check"
			return nil, contract.Invalid("sha256", message, outsidePrefix, name)
		}
		command = []string{path}
	}
	program, err := exec.LookPath(command[0])
	if err != nil {
		return nil, contract.Invalid("command", "%v", err)
	}
	command[0] = program

	if controls.SHA256 != "" {
		if err := verifyChecksum(programFile(command), controls.SHA256); err != nil {
			return nil, err
		}
	}
	return r.startOnce(ctx, &plugin{name: name, command: command})
}

func verifyChecksum(path, want string) error {
	sum, err := checksum.File(path)
	if err != nil {
		return err
	}
	if !strings.EqualFold(sum, want) {
		return contract.Invalid("sha256", "%s has the checksum %s, so it was not started", path, sum)
	}
	return nil
}

// programFile returns the last word of a command that is a file. For "python3 plugin.py", that is the script.
func programFile(command []string) string {
	for _, word := range slices.Backward(command) {
		if isFile(word) {
			return word
		}
	}
	return command[0]
}

// outsidePath returns the path of the outside plugin with that name.
func (r *registry) outsidePath(name string) (path string, found bool) {
	for _, path := range r.outsidePaths() {
		if outsideName(path) == name {
			return path, true
		}
	}
	return "", false
}

// outsidePaths lists the plugin programs in the search folders. The first of a name hides any other.
func (r *registry) outsidePaths() []string {
	var paths []string
	seen := map[string]bool{}
	for _, dir := range r.searchFolders() {
		entries, _ := os.ReadDir(dir) // a search path may name a folder that is not there
		for _, entry := range entries {
			isPlugin := strings.HasPrefix(entry.Name(), outsidePrefix) && !entry.IsDir()
			name := outsideName(entry.Name())
			if isPlugin && !seen[name] {
				seen[name] = true
				paths = append(paths, filepath.Join(dir, entry.Name()))
			}
		}
	}
	return paths
}

// searchFolders returns the folders of LANGKERN_PLUGIN_PATH and then those of PATH, as absolute paths.
func (r *registry) searchFolders() []string {
	var folders []string
	for _, variable := range []string{"LANGKERN_PLUGIN_PATH", "PATH"} {
		for _, dir := range filepath.SplitList(r.config.getenv(variable)) {
			if dir == "" || (variable == "PATH" && !filepath.IsAbs(dir)) {
				continue // as in os/exec, PATH never means the working folder
			}
			absolute, _ := filepath.Abs(dir)
			folders = append(folders, absolute)
		}
	}
	return folders
}

// outsideName returns the name of the outside plugin at a path: "words" for "/bin/langkern-plugin-words".
func outsideName(path string) string {
	name := strings.TrimPrefix(filepath.Base(path), outsidePrefix)
	return strings.TrimSuffix(name, ".exe")
}
