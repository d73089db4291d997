package spec

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/knadh/koanf/providers/confmap"
	"github.com/knadh/koanf/v2"

	"github.com/langkern/langkern/configs"
	"github.com/langkern/langkern/core/plugin"
)

// Document is a spec that knows where each of its values was set.
type Document struct {
	Spec    Spec
	origins map[string]origin
	schemas *schemas
	// partsWhere is the user's last use, or the start of their file. It is empty if all is built in.
	partsWhere string
	// params are those of the variant that it was resolved for, if any.
	params Params
}

// Experiment is a spec as it was written: the variants that it stands for, and the keys that
// concern them all.
type Experiment struct {
	// Name is the first variant's.
	Name string
	// Variants has one entry if there is no sweep.
	Variants []*Variant
	// Keys are the swept ones, in the order they were declared.
	Keys []string
	// Baseline singles out the variants that others are compared with, or is nil.
	Baseline   Params
	Budget     Budget
	Thresholds []Threshold
	// Dropped says, of each threshold that some part has and Thresholds lacks, why that is.
	Dropped []string
	// Reaches has those of all variants, but for calls to services at their own addresses.
	Reaches []Reach

	// outer knows where those keys were set.
	outer *Document
	mu    sync.Mutex // guards the composer's files
	files *composer
	sets  []*layer
	// unpinned has the variants as they were before any override fixed a swept key. It is nil if none did.
	unpinned []*Variant
	// bySpelling has the swept keys whose values stay as typed.
	bySpelling map[string]bool
}

// Load reads a file, or else the built-in experiment of that name, applies KEY=VALUE overrides, and
// expands its sweep. It checks all but what only plugins can; see [Document.CheckOptions]. Faults are
// of type [*Error].
func Load(name string, sets []string) (*Experiment, error) {
	top, ok := find(name, ".")
	if !ok {
		return nil, &Error{Where: name, Message: "no such file, nor a built-in experiment; " + Choices(name, Experiments())}
	}
	e := &Experiment{files: newComposer()}
	err := e.files.addFile(top, nil, true)
	if err == nil {
		e.sets, err = parseSets("", sets)
	}
	if err != nil {
		return nil, err
	}
	all := &composer{layers: slices.Clone(e.files.layers), parsed: e.files.parsed}
	if err := all.override(e.sets); err != nil {
		return nil, err
	}
	if err := e.readLimits(all.layers); err != nil {
		return nil, err
	}
	if err := e.expand(all.layers); err != nil {
		return nil, err
	}
	e.respellThresholds()
	if err := e.survey(); err != nil {
		return nil, err
	}
	return e, e.findDropped(all.layers)
}

// Files lists the paths of the spec and of its parts, but for the built-in ones.
func (e *Experiment) Files() (paths []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for file := range e.files.parsed {
		if !strings.HasPrefix(file.id, builtin) {
			paths = append(paths, file.id)
		}
	}
	return paths
}

// SetByUser reports whether a key has its value from a file on disk or from an override, and not from
// a built-in part or a default.
func (d *Document) SetByUser(key string) bool {
	o, set := d.origins[key]
	return set && !o.isBuiltin()
}

// Errorf returns an [Error] at the place that set a key under sweep, budget or thresholds.
func (e *Experiment) Errorf(key, format string, args ...any) error {
	return e.outer.Errorf(key, format, args...)
}

// Alone returns the default stack with overrides whose keys start from the given one, for commands
// that use one component outside any task.
func Alone(key string, sets []string) (*Document, error) {
	l, err := parseFile("", ".", []byte("{name: none, task: {description: none, labels: [a, b]}}"))
	if err != nil {
		return nil, err
	}
	c := newComposer()
	c.layers = []*layer{l}
	return c.finish(key, sets, Spec{})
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
	c := newComposer()
	c.stacked = true
	plain, _ := findIn(configs.Files, "machines/plain")
	if err := c.addFile(plain, nil, false); err != nil {
		return nil, err
	}
	return c.finish("", sets, machineKeys{})
}

// finish adds the overrides, which start from a key. The result may have the keys of shape.
func (c *composer) finish(under string, sets []string, shape any) (*Document, error) {
	overrides, err := parseSets(under, sets)
	if err == nil {
		err = c.override(overrides)
	}
	if err != nil {
		return nil, err
	}
	return c.resolve(shape, &schemas{}, "use")
}

// combine merges the layers' keys that are wanted, and notes where they were set.
func (d *Document) combine(layers []*layer, wanted func(key string) bool) (map[string]any, error) {
	merged := koanf.New("\x00") // keys may hold dots
	for _, l := range layers {
		if !strings.HasPrefix(l.dir, builtin) {
			d.partsWhere = cmp.Or(l.origins["use"].where, l.origins[""].where, d.partsWhere)
		}
		if o, set := l.origins["sweep"]; set {
			d.origins["sweep"] = o // A sweep is not merged, and may still be blamed as a whole.
		}
		m := merger{from: l.origins, into: d.origins}
		if l.key == "" {
			m.touch("")
		}
		tree := maps.Clone(l.tree)
		maps.DeleteFunc(tree, func(key string, _ any) bool { return !wanted(key) })
		merge := koanf.WithMergeFunc(func(src, dst map[string]any) error { return m.mergeMaps("", src, dst) })
		if err := merged.Load(confmap.Provider(tree, ""), nil, merge); err != nil {
			return nil, err
		}
	}
	root := d.origins[""]
	root.empty = slices.DeleteFunc(root.empty, func(e emptyKey) bool { return !wanted(e.name) })
	d.origins[""] = root
	return merged.Raw(), nil
}

// resolve merges the layers, then checks and decodes the result. beside are keys that are valid, but
// were read elsewhere.
func (c *composer) resolve(shape any, compiled *schemas, beside ...string) (*Document, error) {
	layers, err := c.stack()
	if err != nil {
		return nil, err
	}
	d := &Document{Spec: defaults(), origins: map[string]origin{}, schemas: compiled, params: c.params}
	merged, err := d.combine(layers, func(key string) bool { return !slices.Contains(beside, key) })
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(layers, usesNoStack) {
		standardizeByDefault(merged["features"])
	}
	e := &easer{Document: d}
	data, err := e.conform("", merged, compiled.source(shape), beside)
	if err != nil {
		return nil, err
	}
	respellParams(d.params, e.texts)
	if err := json.Unmarshal(data, &d.Spec); err != nil {
		return nil, d.Errorf("", "%v", err)
	}
	check := &checker{Document: d}
	check.search()
	if _, whole := shape.(Spec); whole {
		d.Spec.complete()
		check.experiment()
	}
	return d, errors.Join(check.faults[:min(len(check.faults), maxFaults)]...)
}
