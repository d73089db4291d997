package spec

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// sweepValue is a value somewhere under the key sweep, together with the layer that it was written in.
// In sweep: {grid: {seed: [7, 8]}}, the value 8 has the name "seed" and the key "sweep.grid.seed.1".
type sweepValue struct {
	// name is the key that the value has in its mapping. A list's entries share the list's name.
	name string
	// key is the value's full dotted path in its layer.
	key   string
	value any
	from  *layer
	// scalarAsList says that the value stands for a list of one.
	scalarAsList bool
}

func (v sweepValue) errorf(format string, args ...any) error {
	d := Document{origins: v.from.origins}
	return d.Errorf(v.key, format, args...)
}

func (v sweepValue) child(name string, value any) sweepValue {
	return sweepValue{name: name, key: joinKey(v.key, name), value: value, from: v.from}
}

// emptyKeys returns the keys of a mapping that have nothing after them.
func (v sweepValue) emptyKeys() []emptyKey { return v.from.origins[v.key].empty }

// members returns the members of a mapping, in the order they were written. Each must have a value.
func (v sweepValue) members() ([]sweepValue, error) {
	if empty := v.emptyKeys(); len(empty) > 0 {
		return nil, empty[0].errorIn(v.key, noValue)
	}
	return v.membersWithValues()
}

// membersWithValues is like members, but skips a key with nothing after it.
func (v sweepValue) membersWithValues() ([]sweepValue, error) {
	mapping, ok := v.value.(map[string]any)
	if !ok {
		return nil, v.errorf("must be a mapping of keys")
	}
	var members []sweepValue
	for _, name := range slices.Sorted(maps.Keys(mapping)) {
		members = append(members, v.child(name, mapping[name]))
	}
	sortAsWritten(members)
	return members, nil
}

func sortAsWritten(members []sweepValue) {
	slices.SortStableFunc(members, func(a, b sweepValue) int {
		return cmp.Compare(a.from.origins[a.key].order, b.from.origins[b.key].order)
	})
}

// leaves flattens nested mappings: {chain: {steps: [1, 2]}} has one leaf, which is named chain.steps.
func (v sweepValue) leaves() ([]sweepValue, error) {
	members, err := v.members()
	if err != nil {
		return nil, err
	}
	var leaves []sweepValue
	for _, member := range members {
		if _, isMapping := member.value.(map[string]any); !isMapping {
			leaves = append(leaves, member)
			continue
		}
		below, err := member.leaves()
		if err != nil {
			return nil, err
		}
		leaves = append(leaves, withNamePrefix(member.name, below)...)
	}
	return leaves, nil
}

// withNamePrefix puts a prefix and a dot before each value's name, in place.
func withNamePrefix(prefix string, values []sweepValue) []sweepValue {
	for i := range values {
		values[i].name = prefix + "." + values[i].name
	}
	return values
}

// items returns the entries of a list. Any other value but null counts as a list of one.
func (v sweepValue) items() []sweepValue {
	list, isList := v.value.([]any)
	if !isList && v.value != nil {
		v.scalarAsList = true
		return []sweepValue{v}
	}
	out := make([]sweepValue, len(list))
	for i, value := range list {
		out[i] = sweepValue{name: v.name, key: indexKey(v.key, i), value: value, from: v.from}
	}
	return out
}

// override returns the layer that sets the key v.name to the value, as --set would.
func (v sweepValue) override() *layer {
	key := v.name
	if isUse(key) {
		key = "use"
	}
	l := &layer{origins: map[string]origin{}, dir: v.from.dir, where: v.from.where, trusted: v.from.trusted}
	walk(v.value, func(path string) {
		o := v.from.origins[joinKey(v.key, path)]
		o.scalarAsList = v.scalarAsList
		l.origins[joinKey(key, path)] = o
		l.valueCount++
	})
	l.set(strings.Split(key, "."), v.value)
	return l
}
