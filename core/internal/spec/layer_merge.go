package spec

// This file merges layers. A value's origin is added, moved and removed together with the value.

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/knadh/koanf/providers/confmap"
	"github.com/knadh/koanf/v2"
)

// mergeLayers merges the top-level keys that are wanted, and records their origins in the document.
//
// koanf holds the result and deep-copies each layer, which a sweep's variants share. The rules are in [merger],
// because koanf's own merge keeps no positions, and cannot remove a key, change one entry of a list, or replace a
// component whole.
func (d *Document) mergeLayers(layers []*layer, wanted func(key string) bool) (map[string]any, error) {
	merged := koanf.New("\x00") // Keys may hold dots, so the delimiter must be something else.
	for _, l := range layers {
		if !strings.HasPrefix(l.dir, builtinPrefix) {
			d.partsWhere = cmp.Or(l.origins["use"].where, l.origins[""].where, d.partsWhere)
		}
		if o, set := l.origins["sweep"]; set {
			d.origins["sweep"] = o // A sweep is not merged here, but an error may still point to it.
		}
		m := merger{from: l.origins, into: d.origins}
		if l.key == "" {
			m.updateOrigin("")
		}

		tree := maps.Clone(l.tree)
		maps.DeleteFunc(tree, func(key string, _ any) bool { return !wanted(key) })
		merge := koanf.WithMergeFunc(func(src, dst map[string]any) error { return m.mergeMaps("", src, dst) })
		if err := merged.Load(confmap.Provider(tree, ""), nil, merge); err != nil {
			return nil, err
		}
	}

	root := d.origins[""]
	root.empty = slices.DeleteFunc(root.empty, func(k emptyKey) bool { return !wanted(k.name) })
	d.origins[""] = root
	return merged.Raw(), nil
}

// componentKey matches the key of a component, or of anything within one.
var componentKey = regexp.MustCompile(`^(models\.[^.]+|features\.\d+\.embedder|proposer|judge|kernel|solver)(\.|$)`)

// exclusiveKeys lists, for a key, the keys beside it that setting it removes. "data" stands for any [dataKey].
var exclusiveKeys = map[string][]string{
	"search.c":            {"c0"},
	"search.c0":           {"c"},
	"data.file":           {"dataset", "split"},
	"data.dataset":        {"file", "text", "label", "format"},
	"seeds.first.prompts": {"from"},
}

// dataKey matches the keys that hold a source of data.
var dataKey = regexp.MustCompile(`^(task\.eval|task\.train|task\.unlabelled|seeds\.first\.from)$`)

// merger merges one layer into those before it.
type merger struct {
	// from has the origins of the layer, and into those of the result.
	from, into map[string]origin
}

// merge returns the result of merging src into dst, the value at a key. It may change dst.
// Mappings merge key by key, a mapping such as {1: x} changes one entry of a list, and anything else replaces dst.
func (m merger) merge(key string, src, dst any) (any, error) {
	patch, isMapping := src.(map[string]any)
	if !isMapping {
		m.dropOrigins(key, dst)
		walk(src, func(path string) { m.into[joinKey(key, path)] = m.from[joinKey(key, path)] })
		return src, nil
	}

	if key == "features" && dst == nil && patch["0"] != nil {
		dst = []any{} // A part that changes the first block may be the first to have any.
	}
	if list, isList := dst.([]any); isList && len(patch) == 1 {
		for name, value := range patch {
			if i, err := strconv.Atoi(name); err == nil {
				m.updateOrigin(key)
				return m.mergeEntry(key, name, i, value, list)
			}
		}
	}

	mapping, isMapping := dst.(map[string]any)
	if !isMapping {
		m.dropOrigins(key, dst)
		mapping = map[string]any{}
	}
	m.updateOrigin(key)
	if err := m.mergeMaps(key, patch, mapping); err != nil {
		return nil, err
	}
	return mapping, nil
}

// mergeMaps merges src into dst, the mapping at a key. A null in src removes its key.
func (m merger) mergeMaps(key string, src, dst map[string]any) error {
	if changesPlugin(key, src, dst) {
		m.clearComponent(key, dst)
	}
	m.recordEmptyKeys(key, src, dst)
	m.removeExclusiveKeys(key, src, dst)

	for name, value := range src {
		merged, err := m.merge(joinKey(key, name), value, dst[name])
		if err != nil {
			return err
		}
		if merged == nil {
			delete(dst, name)
		} else {
			dst[name] = merged
		}
	}
	return nil
}

func changesPlugin(key string, src, dst map[string]any) bool {
	plugin, set := src["plugin"]
	if !set || !componentKey.MatchString(key) {
		return false
	}
	name, isText := plugin.(string)
	return !isText || dst["plugin"] != name
}

// clearComponent removes a plugin and its options, which would mean nothing to the next plugin.
// The keys that belong to the core stay.
func (m merger) clearComponent(key string, component map[string]any) {
	own := m.into[key]
	for option := range component {
		if !slices.Contains(coreKeys[key], option) {
			m.remove(key, option, component)
		}
	}
	own.empty = nil
	m.into[key] = own
}

// recordEmptyKeys keeps the keys of src that have no effect, so that a misspelled one can still be reported.
func (m merger) recordEmptyKeys(key string, src, dst map[string]any) {
	own := m.into[key]
	own.empty = slices.Concat(own.empty, m.from[key].empty)
	for name, value := range src {
		if _, present := dst[name]; value == nil && !present {
			own.empty = append(own.empty, emptyKey{name: name, where: m.from[joinKey(key, name)].where, isNull: true})
		}
	}
	m.into[key] = own
}

func (m merger) removeExclusiveKeys(key string, src, dst map[string]any) {
	parent := dataKey.ReplaceAllString(key, "data")
	for name, value := range src {
		if value == nil {
			continue
		}
		for _, other := range exclusiveKeys[joinKey(parent, name)] {
			m.remove(key, other, dst)
		}
	}
}

// mergeEntry changes or removes entry i of a list, or adds one at its end. name is i as it was written.
func (m merger) mergeEntry(key, name string, i int, value any, list []any) (any, error) {
	entryKey := joinKey(key, name)
	if i < 0 || i > len(list) || name != strconv.Itoa(i) {
		message := fmt.Sprintf("the list has %d entries, numbered from 0", len(list))
		return nil, &Error{Where: m.from[entryKey].where, Key: entryKey, Message: message}
	}
	if i == len(list) {
		list = append(list, nil)
	}
	if value == nil {
		return m.removeEntry(key, i, list), nil
	}

	// A label that was just a name becomes a mapping, so that it can gain other keys.
	_, isMapping := list[i].(map[string]any)
	if key == "task.labels" && list[i] != nil && !isMapping {
		list[i] = map[string]any{"name": list[i]}
		m.into[joinKey(entryKey, "name")] = m.into[entryKey]
	}
	merged, err := m.merge(entryKey, value, list[i])
	if err != nil {
		return nil, err
	}
	list[i] = merged
	return list, nil
}

// removeEntry removes entry i of a list, and moves the origins of the later entries to their new keys.
func (m merger) removeEntry(key string, i int, list []any) []any {
	m.dropOrigins(indexKey(key, i), list[i])
	for j := i + 1; j < len(list); j++ {
		oldKey, newKey := indexKey(key, j), indexKey(key, j-1)
		walk(list[j], func(path string) { m.into[joinKey(newKey, path)] = m.into[joinKey(oldKey, path)] })
		m.dropOrigins(oldKey, list[j])
	}
	return slices.Delete(list, i, i+1)
}

// updateOrigin records that the layer adds to the mapping or list at a key. An override that only passes through
// the key does not become its origin, so that errors about the mapping's other keys do not point to the override.
func (m merger) updateOrigin(key string) {
	earlier, known := m.into[key]
	later := m.from[key]
	result := later
	if known && later.intermediate {
		result = earlier
	}
	result.empty = earlier.empty
	result.userWhere = later.lastUserWhere()
	if later.isBuiltin() {
		result.userWhere = earlier.lastUserWhere()
	}
	m.into[key] = result
}

func (m merger) remove(key, name string, mapping map[string]any) {
	m.dropOrigins(joinKey(key, name), mapping[name])
	delete(mapping, name)
}

// dropOrigins drops the origins of a value that is gone, so that none is taken for that of a later value.
func (m merger) dropOrigins(key string, value any) {
	walk(value, func(path string) { delete(m.into, joinKey(key, path)) })
}
