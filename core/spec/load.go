package spec

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knadh/koanf/providers/confmap"
	"github.com/knadh/koanf/v2"

	"github.com/langkern/langkern/configs"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/experiments"
)

const (
	defaultStack = "stacks/local"
	// noStack is an empty stack, for a spec that says everything itself.
	noStack = "stacks/none"
	// builtin begins the path of a file among the built-in experiments.
	builtin = "builtin:"

	maxFileBytes = 4 << 20
	maxLayers    = 200
)

// Document is a spec that knows where each of its values was set.
type Document struct {
	Spec    Spec
	origins map[string]origin
}

// Load reads a file, or else the built-in experiment of that name, and applies KEY=VALUE overrides.
// It checks all but what only plugins can; see [Document.CheckOptions]. Faults are of type [*Error].
func Load(name string, sets []string) (*Document, error) {
	top, ok := find(name, ".")
	if !ok {
		return nil, &Error{Where: name, Message: "no such file, nor a built-in experiment; " + Choices(name, Experiments())}
	}
	c := &composer{}
	if err := c.addFile(top, nil); err != nil {
		return nil, err
	}
	return c.finish("", sets, Spec{})
}

// Alone returns the default stack with overrides whose keys start from the given one, for commands
// that use one component outside any task.
func Alone(key string, sets []string) (*Document, error) {
	l, err := parseFile("", ".", []byte("{name: none, task: {description: none, labels: [a, b]}}"))
	if err != nil {
		return nil, err
	}
	return (&composer{layers: []*layer{l}}).finish(key, sets, Spec{})
}

// machineKeys are the keys that concern a kernel and a solver alone.
type machineKeys struct {
	Seed uint64 `json:"seed" jsonschema:"minimum=0,maximum=1000000000000000"`
	Task struct {
		Type plugin.TaskType `json:"type" jsonschema:"enum=classification,enum=regression,enum=one-class"`
	} `json:"task"`
	Kernel Component `json:"kernel" jsonschema:"required"`
	Solver Solver    `json:"solver" jsonschema:"required"`
	Search Search    `json:"search" jsonschema:"required"`
}

// Machine returns a spec of a kernel, a solver and a search alone: the part machines/plain with
// overrides. Its task has no labels, and no type unless they set one.
func Machine(sets []string) (*Document, error) {
	c := &composer{stacked: true}
	plain, _ := findIn(configs.Files, "machines/plain")
	if err := c.addFile(plain, nil); err != nil {
		return nil, err
	}
	return c.finish("", sets, machineKeys{})
}

// finish adds the overrides, which start from a key, and the default stack if there is no other.
// The result may have the keys of shape.
func (c *composer) finish(under string, sets []string, shape any) (*Document, error) {
	// A change of plugin clears its options, so it has to come before the overrides that set them.
	rank := func(set string) int {
		key, _, _ := strings.Cut(set, "=")
		return slices.Index([]bool{key == "use", strings.HasSuffix("."+key, ".plugin"), true}, true)
	}
	for _, set := range slices.SortedStableFunc(slices.Values(sets), func(a, b string) int { return rank(a) - rank(b) }) {
		l, err := parseSet(under, set)
		if err == nil {
			err = c.add(l, nil)
		}
		if err != nil {
			return nil, err
		}
	}
	if !c.stacked {
		own := c.layers
		c.layers = nil
		stack, _ := findIn(configs.Files, defaultStack)
		if err := c.addFile(stack, nil); err != nil {
			return nil, err
		}
		c.layers = append(c.layers, own...)
	}
	return resolve(c.layers, shape)
}

// resolve merges the layers, then checks and decodes the result.
func resolve(layers []*layer, shape any) (*Document, error) {
	d := &Document{Spec: defaults(), origins: map[string]origin{}}
	merged := koanf.New("\x00") // keys may hold dots
	for _, l := range layers {
		for key, o := range l.origins {
			if _, known := d.origins[key]; !known || o.typed != passing {
				d.origins[key] = o
			}
		}
		merge := koanf.WithMergeFunc(func(src, dst map[string]any) error { return d.mergeMaps("", src, dst) })
		if err := merged.Load(confmap.Provider(l.tree, ""), nil, merge); err != nil {
			return nil, err
		}
	}
	schema, err := json.Marshal(reflectSchema(shape))
	if err != nil {
		return nil, err
	}
	data, err := (&easer{Document: d}).conform("", merged.Raw(), schema, []string{"use"})
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, &d.Spec); err != nil {
		return nil, d.Errorf("", "%v", err)
	}
	c := &checker{Document: d}
	c.search()
	if _, whole := shape.(Spec); whole {
		d.Spec.complete()
		c.experiment()
	}
	return d, errors.Join(c.faults[:min(len(c.faults), maxFaults)]...)
}

// composer lists the layers of a spec in the order they apply.
type composer struct {
	layers  []*layer
	stacked bool
}

func (c *composer) addFile(f file, users []string) error {
	data, err := f.read()
	if err != nil {
		return &Error{Where: f.name, Message: err.Error()}
	}
	l, err := parseFile(f.name, f.dir, data)
	if err != nil {
		return err
	}
	return c.add(l, append(users, f.id))
}

// add adds the parts that a layer uses, then the layer. users are the files that led to it.
func (c *composer) add(l *layer, users []string) error {
	parts, isList := l.tree["use"].([]any)
	if use := l.tree["use"]; use != nil && !isList {
		parts = []any{use}
	}
	delete(l.tree, "use")
	for _, part := range parts {
		fail := func(format string, args ...any) error {
			return &Error{Where: l.origins["use"].where, Key: "use", Message: fmt.Sprintf(format, args...)}
		}
		name, ok := part.(string)
		if !ok {
			return fail("must be a list of names, such as [stacks/local]")
		}
		f, ok := find(name, l.dir)
		switch {
		case !ok:
			return fail("%q is neither a file beside this one nor a built-in part; %s", name, Choices(name, names(configs.Files)))
		case slices.Contains(users, f.id):
			return fail("%s uses itself", f.name)
		case len(c.layers)+len(users) > maxLayers:
			return fail("a spec may use at most %d parts", maxLayers)
		}
		c.stacked = c.stacked || strings.HasPrefix(name, "stacks/")
		if err := c.addFile(f, users); err != nil {
			return err
		}
	}
	c.layers = append(c.layers, l)
	return nil
}

// file is a spec or part, on disk or built in.
type file struct {
	name, id, dir string
	open          func() (fs.File, error)
}

func (f file) read() ([]byte, error) {
	r, err := f.open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }()
	data, err := io.ReadAll(io.LimitReader(r, maxFileBytes+1))
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("a spec may have at most %d MB", maxFileBytes>>20)
	}
	return data, err
}

// find looks in dir, then among the built-in parts and experiments.
func find(name, dir string) (file, bool) {
	if !strings.HasPrefix(dir, builtin) {
		for _, extension := range []string{"", ".yaml", ".yml"} {
			p := name + extension
			if !filepath.IsAbs(p) {
				p = filepath.Join(dir, p)
			}
			if info, err := os.Stat(p); err == nil && !info.IsDir() {
				id, _ := filepath.Abs(p)
				return file{name: p, id: id, dir: filepath.Dir(p), open: func() (fs.File, error) { return os.Open(p) }}, true
			}
		}
	}
	if f, ok := findIn(configs.Files, name); ok {
		return f, true
	}
	return findIn(experiments.Files, name)
}

func findIn(files fs.FS, name string) (file, bool) {
	p := strings.TrimSuffix(name, ".yaml") + ".yaml"
	_, err := fs.Stat(files, p)
	return file{name: builtin + p, id: builtin + p, dir: builtin + path.Dir(p), open: func() (fs.File, error) { return files.Open(p) }}, err == nil
}

// Experiments lists the built-in experiments.
func Experiments() []string { return names(experiments.Files) }

func names(files fs.FS) (out []string) {
	_ = fs.WalkDir(files, ".", func(p string, _ fs.DirEntry, _ error) error {
		if name, ok := strings.CutSuffix(p, ".yaml"); ok {
			out = append(out, name)
		}
		return nil
	})
	return out
}

// locate returns a path that a value names in a form that holds from any folder. A value that may
// also be something else, such as a model's name, changes only if it exists or begins with a dot.
func (o origin) locate(value string, isPath bool) string {
	if dir, ok := strings.CutPrefix(o.dir, builtin); ok && isPath && !strings.HasPrefix(value, builtin) {
		return builtin + path.Join(dir, value)
	} else if ok || value == "" || filepath.IsAbs(value) || strings.HasPrefix(value, builtin) {
		return value
	}
	full, err := filepath.Abs(filepath.Join(o.dir, value))
	if home, e := os.UserHomeDir(); e == nil && strings.HasPrefix(value, "~/") {
		full, isPath = filepath.Join(home, value[2:]), true
	}
	if _, missing := os.Stat(full); err == nil && (isPath || missing == nil || value[0] == '.') {
		return full
	}
	return value
}

// OpenFile opens a file that a resolved spec names.
func OpenFile(name string) (fs.File, error) {
	if p, ok := strings.CutPrefix(name, builtin); ok {
		return experiments.Files.Open(p)
	}
	return os.Open(name)
}
