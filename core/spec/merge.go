package spec

// This file merges layers. Each value's origin comes, moves and goes with the value.

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
)

var componentKey = regexp.MustCompile(`^(models\.[^.]+|features\.\d+\.embedder|proposer|kernel|solver)(\.|$)`)

// displaced lists the keys that setting one makes meaningless.
var displaced = map[string][]string{
	"search.c":            {"c0"},
	"search.c0":           {"c"},
	"data.file":           {"dataset", "split"},
	"data.dataset":        {"file", "text", "label", "format"},
	"seeds.first.prompts": {"from"},
}

// dataKey matches the keys that hold a source of data, which displaced calls data.
var dataKey = regexp.MustCompile(`^(task\.eval|task\.train|seeds\.first\.from)$`)

// merger merges one layer into those before it.
type merger struct {
	// from has the origins of the layer, and into those of the result.
	from, into map[string]origin
}

// mergeMaps merges src into dst. Mappings merge key by key, and anything else replaces.
func (m merger) mergeMaps(key string, src, dst map[string]any) error {
	own := m.into[key]
	if name, ok := src["plugin"]; ok && componentKey.MatchString(key) && !sameText(name, dst["plugin"]) {
		own.empty = nil
		for option := range dst {
			if key != "solver" || !slices.Contains(solverKeys, option) {
				m.remove(key, option, dst)
			}
		}
	}
	own.empty = slices.Concat(own.empty, m.from[key].empty)
	for name, value := range src {
		if _, present := dst[name]; value == nil && !present {
			own.empty = append(own.empty, emptyKey{name: name, where: m.from[join(key, name)].where, isNull: true})
		}
	}
	m.into[key] = own

	for name, value := range src {
		if value != nil {
			for _, other := range displaced[join(dataKey.ReplaceAllString(key, "data"), name)] {
				m.remove(key, other, dst)
			}
		}
	}
	for name, value := range src {
		merged, err := m.merge(join(key, name), value, dst[name])
		if err != nil {
			return err
		}
		dst[name] = merged
		if merged == nil {
			delete(dst, name)
		}
	}
	return nil
}

func sameText(a, b any) bool {
	text, ok := a.(string)
	return ok && b == text
}

func (m merger) merge(key string, src, dst any) (any, error) {
	patch, isMapping := src.(map[string]any)
	if !isMapping {
		m.forget(key, dst)
		walk(src, func(path string) { m.into[join(key, path)] = m.from[join(key, path)] })
		return src, nil
	}
	if key == "features" && dst == nil && patch["0"] != nil {
		dst = []any{} // A part that changes the first block may be the first to have any.
	}
	if list, isList := dst.([]any); isList && len(patch) == 1 {
		for name, value := range patch {
			if i, err := strconv.Atoi(name); err == nil {
				m.touch(key)
				return m.mergeEntry(key, name, i, value, list)
			}
		}
	}
	mapping, isMapping := dst.(map[string]any)
	if !isMapping {
		m.forget(key, dst)
		mapping = map[string]any{}
	}
	m.touch(key)
	return mapping, m.mergeMaps(key, patch, mapping)
}

// mergeEntry changes or removes entry i of a list, or adds one at its end. name is i as it was written.
func (m merger) mergeEntry(key, name string, i int, value any, list []any) (any, error) {
	written := join(key, name)
	entryKey := func(i int) string { return join(key, strconv.Itoa(i)) }
	if i < 0 || i > len(list) || written != entryKey(i) {
		message := fmt.Sprintf("the list has %d entries, numbered from 0", len(list))
		return nil, &Error{Where: m.from[written].where, Key: written, Message: message}
	}
	if i == len(list) {
		list = append(list, nil)
	}
	if value == nil {
		m.forget(written, list[i])
		for j := i + 1; j < len(list); j++ {
			walk(list[j], func(path string) { m.into[join(entryKey(j-1), path)] = m.into[join(entryKey(j), path)] })
			m.forget(entryKey(j), list[j])
		}
		return slices.Delete(list, i, i+1), nil
	}
	_, isMapping := list[i].(map[string]any)
	if key == "task.labels" && list[i] != nil && !isMapping {
		list[i] = map[string]any{"name": list[i]}
		m.into[join(written, "name")] = m.into[written]
	}
	merged, err := m.merge(written, value, list[i])
	list[i] = merged
	return list, err
}

// touch notes that the layer adds to a mapping or a list. An override that only passes through takes no blame for
// its other keys.
func (m merger) touch(key string) {
	earlier, known := m.into[key]
	later := m.from[key]
	result := later
	if known && later.passing {
		result = earlier
	}
	result.empty = earlier.empty
	result.userWhere = later.user()
	if later.isBuiltin() {
		result.userWhere = earlier.user()
	}
	m.into[key] = result
}

// user returns the last place where the user wrote the key, or "" if only built-in parts have.
func (o origin) user() string {
	if o.isBuiltin() {
		return o.userWhere
	}
	return cmp.Or(o.userWhere, o.where)
}

func (m merger) remove(key, name string, mapping map[string]any) {
	m.forget(join(key, name), mapping[name])
	delete(mapping, name)
}

// forget drops the origins of a value that is gone, so that none is taken for that of a later value.
func (m merger) forget(key string, value any) {
	walk(value, func(path string) { delete(m.into, join(key, path)) })
}
