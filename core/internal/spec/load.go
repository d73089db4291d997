package spec

import (
	"slices"
	"strings"
	"sync"

	"github.com/langkern/langkern/configs"
	"github.com/langkern/langkern/internal/contract"
)

// Experiment is a spec as it was written. It holds the variants of its sweep, and the keys that apply to them all.
type Experiment struct {
	// Name is the name of the first variant.
	Name string
	// Variants has one entry if there is no sweep.
	Variants []*Variant
	// Keys lists the swept keys, in the order they were written.
	Keys []string
	// Baseline matches the variants that others are compared with. It is nil if there are none.
	Baseline   Params
	Budget     Budget
	Thresholds []Threshold
	// DroppedThresholds has a message for each threshold that is written somewhere but will not be checked.
	DroppedThresholds []string
	// ExternalAccesses lists the commands, addresses and keys that any variant names. It leaves out calls to a service
	// at its default address, which only the plugin knows of.
	ExternalAccesses []ExternalAccess

	// shared knows where the keys under budget, sweep and thresholds were set.
	shared *Document
	// files has the layers of the spec and its parts. mu guards it, since a variant may parse further parts.
	mu    sync.Mutex
	files *composer
	// overrides has a layer for each --set.
	overrides []*layer
	// beforeOverrides has the variants as they were before --set fixed a swept key. It is nil if none did.
	beforeOverrides []*Variant
	// literalKeys has the swept keys whose values are kept as they were typed; see [findLiteralKeys].
	literalKeys map[string]bool
}

// experimentKeys apply to a whole experiment, and are no part of any run's spec.
var experimentKeys = []string{"budget", "sweep", "thresholds"}

// Load reads a file, or else the built-in experiment of that name. It applies the KEY=VALUE overrides in sets,
// expands the sweep, and checks each variant. Only the options of plugins are left for [Document.CheckOptions].
// A mistake in the spec is reported as an [*Error].
func Load(name string, sets []string) (*Experiment, error) {
	top, ok := findFile(name, ".")
	if !ok {
		message := "no such file, nor a built-in experiment; " + Choices(name, Experiments())
		return nil, &Error{Where: name, Message: message}
	}
	files := newComposer()
	if err := files.addFile(top, nil, true); err != nil {
		return nil, err
	}
	overrides, err := parseSets("", sets)
	if err != nil {
		return nil, err
	}
	e := &Experiment{files: files, overrides: overrides}

	// The experiment's own keys come from the files and the overrides, with no swept value between them.
	common := &composer{layers: slices.Clone(files.layers), parsed: files.parsed}
	if err := common.addOverrides(overrides); err != nil {
		return nil, err
	}
	if err := e.readLimits(common.layers); err != nil {
		return nil, err
	}
	if err := e.expandSweep(common.layers); err != nil {
		return nil, err
	}
	e.useLiteralsInThresholds()

	if err := e.checkVariants(); err != nil {
		return nil, err
	}
	if err := e.findDroppedThresholds(common.layers); err != nil {
		return nil, err
	}
	return e, nil
}

// Files lists the paths of the spec and of its parts, except for the built-in ones.
func (e *Experiment) Files() (paths []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for file := range e.files.parsed {
		if !strings.HasPrefix(file.id, builtinPrefix) {
			paths = append(paths, file.id)
		}
	}
	return paths
}

// Errorf returns an [Error] at the place that set a key under sweep, budget or thresholds.
func (e *Experiment) Errorf(key, format string, args ...any) error {
	return e.shared.Errorf(key, format, args...)
}

// LoadComponent loads a spec for a command that uses one component outside any task. It has the default stack and the
// overrides, whose keys are relative to key: with the key kernel, gamma=2 sets kernel.gamma.
func LoadComponent(key string, sets []string) (*Document, error) {
	return loadText("{name: none, task: {description: none, labels: [a, b]}}", key, sets)
}

// loadText loads a spec that is in no file and has no sweep. The overrides' keys are relative to keyPrefix.
func loadText(text, keyPrefix string, sets []string) (*Document, error) {
	l, err := parseFile("", ".", []byte(text))
	if err != nil {
		return nil, err
	}
	c := newComposer()
	c.layers = []*layer{l}
	return c.decodeWithSets(keyPrefix, sets, Spec{})
}

// machineKeys are the keys that [LoadMachine] allows.
type machineKeys struct {
	Seed uint64 `json:"seed" jsonschema:"minimum=0,maximum=1000000000000000"`
	Task struct {
		Type contract.TaskType `json:"type" jsonschema:"enum=classification,enum=regression,enum=one-class"`
	} `json:"task"`
	Kernel Component `json:"kernel" jsonschema:"required"`
	Solver Solver    `json:"solver" jsonschema:"required"`
	Search Search    `json:"search" jsonschema:"required"`
}

// LoadMachine loads a spec that has only a kernel, a solver and a search: the part machines/plain with overrides.
// Its task has no labels, and no type unless an override sets one.
func LoadMachine(sets []string) (*Document, error) {
	c := newComposer()
	c.hasStack = true
	plain, _ := findBuiltin(configs.Files, "machines/plain")
	if err := c.addFile(plain, nil, false); err != nil {
		return nil, err
	}
	return c.decodeWithSets("", sets, machineKeys{})
}

// decodeWithSets adds overrides whose keys are relative to keyPrefix, and then calls [composer.decode].
func (c *composer) decodeWithSets(keyPrefix string, sets []string, shape any) (*Document, error) {
	overrides, err := parseSets(keyPrefix, sets)
	if err != nil {
		return nil, err
	}
	if err := c.addOverrides(overrides); err != nil {
		return nil, err
	}
	return c.decode(shape, &schemaCache{}, "use")
}

// ResolvedReader reads specs as [Spec.YAML] writes them. The zero value is ready, and is safe for concurrent use.
type ResolvedReader struct{ schemas schemaCache }

// Read checks a spec as [Load] does, but reads no part or other file. Relative paths start from dir.
func (r *ResolvedReader) Read(name, dir string, text []byte) (*Document, error) {
	l, err := parseFile(name, dir, text)
	if err != nil {
		return nil, err
	}
	c := &composer{layers: []*layer{l}, hasStack: true}
	return c.decode(Spec{}, &r.schemas, "use")
}
