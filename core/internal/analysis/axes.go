package analysis

// This file finds a sweep's axes from its variants alone, so that it also serves a zip, cases, and exclusions.

import (
	"cmp"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/store"
)

// axis is one choice that a sweep varies.
type axis struct {
	name string
	// values are in the order in which the variants first have them. valueOf has an index into them for each variant.
	values  []string
	valueOf []int
}

// newAxis takes each variant's value.
func newAxis(name string, values []string) axis {
	a := axis{name: name}
	indexOf := map[string]int{}
	for _, value := range values {
		if _, known := indexOf[value]; !known {
			indexOf[value] = len(a.values)
			a.values = append(a.values, value)
		}
		a.valueOf = append(a.valueOf, indexOf[value])
	}
	return a
}

// determines reports whether variants that have the same value of a always have the same value of other.
func (a axis) determines(other axis) bool {
	implied := map[int]int{}
	for variant, value := range a.valueOf {
		if earlier, seen := implied[value]; seen && earlier != other.valueOf[variant] {
			return false
		}
		implied[value] = other.valueOf[variant]
	}
	return true
}

// taskAxis has the variants' tasks as its values.
func taskAxis(variants []store.Variant) axis {
	var tasks []string
	for _, v := range variants {
		tasks = append(tasks, v.Task)
	}
	return newAxis("task", tasks)
}

// sweptAxes returns an axis for each swept key that varies. A key whose value follows from another's, as in a zip,
// cannot be told apart from it, and so the two share an axis.
func sweptAxes(s *store.Summary) []axis {
	var keys []axis
	for _, key := range s.Keys {
		if a := axisOfKeys(s.Variants, []string{key}); len(a.values) > 1 {
			keys = append(keys, a)
		}
	}

	var axes []axis
	for i, key := range keys {
		var together []string
		isOwnAxis := true
		for j, other := range keys {
			if key.determines(other) {
				together = append(together, other.name)
			}
			// If two keys determine each other, the earlier one keeps the axis.
			if other.determines(key) && (j < i || !key.determines(other)) {
				isOwnAxis = false
			}
		}
		if isOwnAxis {
			axes = append(axes, axisOfKeys(s.Variants, together))
		}
	}
	return axes
}

func axisOfKeys(variants []store.Variant, keys []string) axis {
	var values []string
	for _, v := range variants {
		value := v.Params.Name(keys)
		if only, isSet := v.Params[keys[0]]; isSet && len(keys) == 1 {
			value = spec.Text(only)
		}
		values = append(values, cmp.Or(value, "as written"))
	}
	return newAxis(strings.Join(keys, " with "), values)
}

// referenceVariant returns the variant whose values the other values are compared with.
func referenceVariant(variants []store.Variant) int {
	return max(0, slices.IndexFunc(variants, func(v store.Variant) bool { return v.IsChosenBaseline }))
}
