package spec

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Params are the values of swept keys.
type Params map[string]any

// Text returns a swept value in short: a component as "rbf (gamma: 2)".
func Text(value any) string {
	switch v := value.(type) {
	case string:
		return v
	case []any:
		texts := make([]string, len(v))
		for i, item := range v {
			texts[i] = Text(item)
		}
		return "[" + strings.Join(texts, ", ") + "]"
	case map[string]any:
		var members []string
		name, isComponent := v["plugin"].(string)
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if key != "plugin" || !isComponent {
				members = append(members, key+": "+Text(v[key]))
			}
		}
		if !isComponent {
			return "{" + strings.Join(members, ", ") + "}"
		} else if len(members) > 0 {
			name += " (" + strings.Join(members, ", ") + ")"
		}
		return name
	}
	data, err := json.Marshal(value) // so that 100 and 1e2 read the same
	if err != nil {
		return fmt.Sprint(value)
	}
	return string(data)
}

// Name lists the values of those keys that it has.
func (p Params) Name(keys []string) string {
	var parts []string
	for _, key := range keys {
		if value, set := p[key]; set && (key == CaseKey || isUse(key)) {
			parts = append(parts, Text(value))
		} else if set {
			parts = append(parts, key+"="+Text(value))
		}
	}
	return strings.Join(parts, ", ")
}

// Match reports whether it has every wanted value. A key may reach into a value, as kernel.plugin
// does into a swept kernel.
func (p Params) Match(wanted Params) bool {
	for key, want := range wanted {
		got, found := reach(map[string]any(p), key)
		if nested, _ := want.(map[string]any); !found && len(nested) > 0 {
			for name, value := range nested {
				if !p.Match(Params{key + "." + name: value}) {
					return false
				}
			}
		} else if !found || !holds(got, want) {
			return false
		}
	}
	return true
}

func reach(value any, key string) (any, bool) {
	members, _ := value.(map[string]any)
	if got, found := members[key]; found {
		return got, true
	}
	for name, member := range members {
		if rest, below := strings.CutPrefix(key, name+"."); below {
			if got, found := reach(member, rest); found {
				return got, true
			}
		}
	}
	return nil, false
}

// holds lets a mapping match one that has more.
func holds(got, want any) bool {
	have, isMap := got.(map[string]any)
	if wanted, ok := want.(map[string]any); ok && isMap {
		return Params(have).Match(wanted)
	}
	// A key that takes text has 007 as typed, where a filter has the number 7.
	text, gotText := got.(string)
	if _, wantText := want.(string); gotText && !wantText && Text(plainValue(text)) == Text(want) {
		return true
	}
	return Text(got) == Text(want)
}
