package spec

// This file expands search.kernel into the kernels that cross-validation chooses from.

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// maxKernels bounds the combinations in search.kernel, since each needs a Gram matrix of its own.
const maxKernels = 64

// GridKey is where a kernel's alternatives are set.
const GridKey = "search.kernel"

// KernelChoice is the kernel with one combination of the alternatives in search.kernel.
type KernelChoice struct {
	Component
	// Chosen has the alternatives, by their dotted keys.
	Chosen map[string]any
}

// Kernels returns the kernel with each combination of the alternatives in search.kernel.
// If there are none, it returns the kernel alone.
func (d *Document) Kernels(kernel Component) ([]KernelChoice, error) {
	alternatives := map[string][]any{}
	flattenAlternatives("", d.Spec.Search.Kernel, alternatives)

	combinations := []map[string]any{{}}
	for _, key := range slices.Sorted(maps.Keys(alternatives)) {
		values := alternatives[key]
		if len(values) == 0 || len(values)*len(combinations) > maxKernels {
			return nil, d.Errorf(joinKey(GridKey, key),
				"each list needs a value, and together they may make at most %d kernels", maxKernels)
		}
		var longer []map[string]any
		for _, earlier := range combinations {
			for _, value := range values {
				chosen := maps.Clone(earlier)
				chosen[key] = value
				longer = append(longer, chosen)
			}
		}
		combinations = longer
	}

	var choices []KernelChoice
	for _, chosen := range combinations {
		changed, err := withOptions(kernel, chosen)
		if err != nil {
			return nil, err
		}
		choices = append(choices, KernelChoice{Component: changed, Chosen: chosen})
	}
	return choices, nil
}

// flattenAlternatives adds each list within a value to lists, under its dotted key. A scalar is a list of one.
func flattenAlternatives(key string, value any, lists map[string][]any) {
	switch v := value.(type) {
	case map[string]any:
		for name, member := range v {
			flattenAlternatives(joinKey(key, name), member, lists)
		}
	case []any:
		lists[key] = v
	default:
		lists[key] = []any{v}
	}
}

// withOptions returns a copy of a kernel with some dotted keys set, by the rules that merge layers.
func withOptions(kernel Component, options map[string]any) (Component, error) {
	data, err := json.Marshal(kernel)
	if err != nil {
		return Component{}, err
	}
	var tree map[string]any
	if err := json.Unmarshal(data, &tree); err != nil {
		return Component{}, err
	}

	// A change of plugin clears its options, so it has to come first.
	keys := slices.SortedFunc(maps.Keys(options), func(a, b string) int {
		return strings.Compare(strings.TrimSuffix(a, "plugin"), strings.TrimSuffix(b, "plugin"))
	})
	for _, key := range keys {
		patch := nestUnder(strings.Split(key, "."), options[key])
		m := merger{into: map[string]origin{}}
		if _, err := m.merge("kernel", patch, tree); err != nil {
			return Component{}, err
		}
	}

	data, _ = json.Marshal(tree) // It was decoded from JSON.
	var changed Component
	err = changed.UnmarshalJSON(data)
	return changed, err
}
