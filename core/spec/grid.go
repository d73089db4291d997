package spec

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// maxKernels bounds search.kernel. Each one has a Gram matrix of its own.
const maxKernels = 64

// GridKey is where a kernel's alternatives are set.
const GridKey = "search.kernel"

// KernelChoice is the kernel with one combination of the alternatives in search.kernel.
type KernelChoice struct {
	Component
	// Chosen has the alternatives, by their dotted keys.
	Chosen map[string]any
}

// Kernels returns the forms of a kernel that the search chooses from: without search.kernel, just it.
func (d *Document) Kernels(kernel Component) ([]KernelChoice, error) {
	alternatives := map[string][]any{}
	var gather func(key string, value any)
	gather = func(key string, value any) {
		switch v := value.(type) {
		case map[string]any:
			for name, below := range v {
				gather(join(key, name), below)
			}
		case []any:
			alternatives[key] = v
		default:
			alternatives[key] = []any{v}
		}
	}
	gather("", d.Spec.Search.Kernel)

	combinations := []map[string]any{{}}
	for _, key := range slices.Sorted(maps.Keys(alternatives)) {
		if n := len(alternatives[key]); n == 0 || n*len(combinations) > maxKernels {
			return nil, d.Errorf(join(GridKey, key), "each list needs a value, and together they may make at most %d kernels", maxKernels)
		}
		var longer []map[string]any
		for _, c := range combinations {
			for _, value := range alternatives[key] {
				longer = append(longer, maps.Clone(c))
				longer[len(longer)-1][key] = value
			}
		}
		combinations = longer
	}
	out := make([]KernelChoice, len(combinations))
	for i, chosen := range combinations {
		var err error
		if out[i], err = d.kernelWith(kernel, chosen); err != nil {
			return nil, err
		}
	}
	return out, nil
}

func (d *Document) kernelWith(kernel Component, chosen map[string]any) (KernelChoice, error) {
	var tree map[string]any
	data, err := json.Marshal(kernel)
	if err == nil {
		err = json.Unmarshal(data, &tree)
	}
	// A change of plugin clears its options, so it has to come first.
	keys := slices.SortedFunc(maps.Keys(chosen), func(a, b string) int {
		return strings.Compare(strings.TrimSuffix(a, "plugin"), strings.TrimSuffix(b, "plugin"))
	})
	for i := 0; i < len(keys) && err == nil; i++ {
		patch := chosen[keys[i]]
		for _, name := range slices.Backward(strings.Split(keys[i], ".")) {
			patch = map[string]any{name: patch}
		}
		_, err = merger{into: map[string]origin{}}.merge("kernel", patch, tree)
	}
	v := KernelChoice{Chosen: chosen}
	if err == nil {
		data, _ = json.Marshal(tree) // it was decoded from JSON
		err = v.UnmarshalJSON(data)
	}
	return v, err
}
