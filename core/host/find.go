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

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/checksum"
)

const outsidePrefix = "langkern-plugin-"

// UnknownError says that no plugin offers a component.
type UnknownError struct {
	Kind    plugin.Kind
	Name    string
	Choices []string
}

func (e *UnknownError) Error() string {
	return fmt.Sprintf("unknown %s %q; the choices are %s", e.Kind, e.Name, strings.Join(e.Choices, ", "))
}

// outcome is how an attempt to start a plugin went.
type outcome struct {
	process *process
	err     error
}

// Describe returns a component's description, or an [UnknownError].
func (h *Host) Describe(ctx context.Context, kind plugin.Kind, name string, controls Controls) (plugin.Description, error) {
	_, d, err := h.find(ctx, kind, name, controls)
	return d, err
}

// find looks in the plugin that the controls single out, if they do. Otherwise it looks among the
// built-in and running plugins, then in the outside plugin of the same name, then in the other outside plugins.
// Only the one of the same name can fail that search by not starting.
func (h *Host) find(ctx context.Context, kind plugin.Kind, name string, controls Controls) (*process, plugin.Description, error) {
	h.starting.Lock()
	defer h.starting.Unlock()
	if len(controls.Command) > 0 || controls.SHA256 != "" {
		p, err := h.startExactly(ctx, name, controls)
		if err != nil {
			return nil, plugin.Description{}, err
		}
		return among([]*process{p}, kind, name)
	}
	var builtin []string
	for _, owner := range slices.Sorted(maps.Keys(h.config.Builtins)) {
		if slices.Contains(h.config.Builtins[owner], Entry(kind, name)) {
			o := h.startBuiltin(ctx, owner)
			if o.err != nil {
				return nil, plugin.Description{}, o.err
			}
			return among([]*process{o.process}, kind, name)
		}
		for _, entry := range h.config.Builtins[owner] {
			if other, ok := strings.CutPrefix(entry, Entry(kind, "")); ok {
				builtin = append(builtin, other)
			}
		}
	}
	for round := range 2 {
		if p, d, err := among(h.processes, kind, name); err == nil {
			return p, d, nil
		}
		for _, path := range h.outside() {
			if pluginName(path) == name || round == 1 {
				if err := h.discover(ctx, path).err; err != nil && round == 0 {
					return nil, plugin.Description{}, err
				}
			}
		}
	}
	return among(h.processes, kind, name, builtin...)
}

// among finds a component in some plugins. Its error also lists the choices that it is given.
func among(processes []*process, kind plugin.Kind, name string, choices ...string) (*process, plugin.Description, error) {
	for _, p := range processes {
		for _, d := range p.components {
			if d.Kind == kind && d.Name == name {
				return p, d, nil
			} else if d.Kind == kind {
				choices = append(choices, d.Name)
			}
		}
	}
	return nil, plugin.Description{}, &UnknownError{kind, name, slices.Compact(slices.Sorted(slices.Values(choices)))}
}

func (h *Host) startOnce(ctx context.Context, name string, builtin bool, command []string) outcome {
	key := strings.Join(command, "\x00")
	o, tried := h.outcomes[key]
	if !tried {
		// A start that was only interrupted may be tried again.
		if o.process, o.err = h.start(ctx, name, builtin, command); o.err == nil || ctx.Err() == nil {
			h.outcomes[key] = o
		}
	}
	return o
}

func (h *Host) startBuiltin(ctx context.Context, name string) outcome {
	return h.startOnce(ctx, name, true, []string{h.config.Executable, ServeCommand, name})
}

func (h *Host) discover(ctx context.Context, path string) outcome {
	o := h.startOnce(ctx, pluginName(path), false, []string{path})
	if o.err == nil && !slices.Contains(h.processes, o.process) {
		h.processes = append(h.processes, o.process)
	}
	return o
}

// startExactly starts a spec's command, or else the outside plugin of that name, if it has the
// checksum that the spec asks for.
func (h *Host) startExactly(ctx context.Context, name string, controls Controls) (*process, error) {
	command := slices.Clone(controls.Command)
	if len(command) == 0 {
		paths := h.outside()
		i := slices.IndexFunc(paths, func(path string) bool { return pluginName(path) == name })
		if i < 0 {
			return nil, plugin.Invalid("sha256", "there is no command, and no %s%s on LANGKERN_PLUGIN_PATH or PATH, to check", outsidePrefix, name)
		}
		command = paths[i : i+1]
	}
	var err error
	if command[0], err = exec.LookPath(command[0]); err != nil {
		return nil, plugin.Invalid("command", "%v", err)
	}
	if controls.SHA256 != "" {
		checked := programFile(command)
		if sum, err := checksum.File(checked); err != nil {
			return nil, err
		} else if !strings.EqualFold(sum, controls.SHA256) {
			return nil, plugin.Invalid("sha256", "%s has the checksum %s, so it was not started", checked, sum)
		}
	}
	o := h.startOnce(ctx, name, false, command)
	return o.process, o.err
}

// programFile returns a command's last word that is a file: the script, where there is an interpreter.
func programFile(command []string) string {
	for _, word := range slices.Backward(command) {
		if info, err := os.Stat(word); err == nil && info.Mode().IsRegular() {
			return word
		}
	}
	return command[0]
}

// outside lists the plugin executables on LANGKERN_PLUGIN_PATH, then on PATH. The first of a name hides any other.
func (h *Host) outside() (paths []string) {
	for _, variable := range []string{"LANGKERN_PLUGIN_PATH", "PATH"} {
		for _, dir := range filepath.SplitList(h.config.Getenv(variable)) {
			if dir == "" || (variable == "PATH" && !filepath.IsAbs(dir)) {
				continue // as in os/exec, PATH never means the working folder
			}
			dir, _ = filepath.Abs(dir)
			entries, _ := os.ReadDir(dir)
			for _, e := range entries {
				hidden := slices.ContainsFunc(paths, func(path string) bool { return pluginName(path) == pluginName(e.Name()) })
				if strings.HasPrefix(e.Name(), outsidePrefix) && !e.IsDir() && !hidden {
					paths = append(paths, filepath.Join(dir, e.Name()))
				}
			}
		}
	}
	return paths
}

func pluginName(path string) string {
	return strings.TrimSuffix(strings.TrimPrefix(filepath.Base(path), outsidePrefix), ".exe")
}

// Listing is a plugin and what it offers.
type Listing struct {
	Name, Version string
	// Path is empty for a built-in plugin.
	Path       string
	Components []plugin.Description
	// Err is why it did not start.
	Err error
}

// List starts every plugin, and describes it.
func (h *Host) List(ctx context.Context) (out []Listing) {
	h.starting.Lock()
	defer h.starting.Unlock()
	for _, name := range slices.Sorted(maps.Keys(h.config.Builtins)) {
		out = append(out, h.startBuiltin(ctx, name).listing(name, ""))
	}
	for _, path := range h.outside() {
		out = append(out, h.discover(ctx, path).listing(pluginName(path), path))
	}
	return out
}

func (o outcome) listing(name, path string) Listing {
	l := Listing{Name: name, Path: path, Err: o.err}
	if o.process != nil {
		l.Version, l.Components = o.process.version, o.process.components
	}
	return l
}
