package spec

import (
	"maps"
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

// mergeMaps lays src over dst. Mappings merge key by key, and anything else replaces.
func (d *Document) mergeMaps(key string, src, dst map[string]any) error {
	if name, ok := src["plugin"]; ok && componentKey.MatchString(key) && !sameText(name, dst["plugin"]) {
		maps.DeleteFunc(dst, func(k string, _ any) bool { return key != "solver" || !slices.Contains(solverKeys, k) })
	}
	for name, value := range src {
		if value != nil {
			for _, other := range displaced[join(dataKey.ReplaceAllString(key, "data"), name)] {
				delete(dst, other)
			}
		}
	}
	for name, value := range src {
		var err error
		if value == nil {
			delete(dst, name)
		} else if dst[name], err = d.merge(join(key, name), value, dst[name]); err != nil {
			return err
		}
	}
	return nil
}

func sameText(a, b any) bool {
	text, ok := a.(string)
	return ok && b == text
}

func (d *Document) merge(key string, src, dst any) (any, error) {
	patch, ok := src.(map[string]any)
	if !ok {
		return src, nil
	}
	if key == "features" && dst == nil && patch["0"] != nil {
		dst = []any{} // a part that changes the first block may be the first to have any
	}
	if list, ok := dst.([]any); ok && len(patch) == 1 {
		// A number as the only key addresses one entry of a list, or adds one at its end.
		for name, value := range patch {
			i, err := strconv.Atoi(name)
			if err != nil {
				break
			}
			if i < 0 || i > len(list) {
				return nil, d.Errorf(join(key, name), "the list has %d entries, numbered from 0", len(list))
			}
			if i == len(list) {
				list = append(list, nil)
			}
			if value == nil {
				return slices.Delete(list, i, i+1), nil
			}
			if name, ok := list[i].(string); ok && key == "task.labels" {
				list[i] = map[string]any{"name": name}
			}
			list[i], err = d.merge(join(key, name), value, list[i])
			return list, err
		}
	}
	into, ok := dst.(map[string]any)
	if !ok {
		into = map[string]any{}
	}
	return into, d.mergeMaps(key, patch, into)
}
