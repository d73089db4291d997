package spec

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Params has the values of swept keys, by their dotted names.
type Params map[string]any

// Text formats a swept value for people to read. A component comes out as "rbf (gamma: 2)".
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
		return mappingText(v)
	}
	data, err := json.Marshal(value) // This makes 100 and 1e2 read the same.
	if err != nil {
		return fmt.Sprint(value)
	}
	return string(data)
}

func mappingText(mapping map[string]any) string {
	plugin, isComponent := mapping["plugin"].(string)
	var members []string
	for _, key := range slices.Sorted(maps.Keys(mapping)) {
		if key != "plugin" || !isComponent {
			members = append(members, key+": "+Text(mapping[key]))
		}
	}
	switch {
	case !isComponent:
		return "{" + strings.Join(members, ", ") + "}"
	case len(members) == 0:
		return plugin
	}
	return plugin + " (" + strings.Join(members, ", ") + ")"
}

// Name lists the values of some keys, as in "seed=1, chain.steps=3". A case or a part is shown without its key.
func (p Params) Name(keys []string) string {
	var parts []string
	for _, key := range keys {
		value, set := p[key]
		if !set {
			continue
		}
		if key == caseKey || isUse(key) {
			parts = append(parts, Text(value))
		} else {
			parts = append(parts, key+"="+Text(value))
		}
	}
	return strings.Join(parts, ", ")
}

// Match reports whether p has every wanted value. Keys may be dotted or nested on either side: kernel.plugin
// looks into a swept kernel, and {chain: {steps: 3}} matches a swept chain.steps.
func (p Params) Match(wanted Params) bool {
	for key, want := range wanted {
		if !p.matchKey(key, want) {
			return false
		}
	}
	return true
}

func (p Params) matchKey(key string, want any) bool {
	if got, found := lookUp(map[string]any(p), key); found {
		return matches(got, want)
	}
	nested, _ := want.(map[string]any)
	for name, value := range nested {
		if !p.matchKey(key+"."+name, value) {
			return false
		}
	}
	return len(nested) > 0
}

// lookUp returns the value at a dotted key, in nested mappings whose own keys may hold dots.
func lookUp(value any, key string) (any, bool) {
	members, _ := value.(map[string]any)
	if got, found := members[key]; found {
		return got, true
	}
	for name, member := range members {
		if rest, below := strings.CutPrefix(key, name+"."); below {
			if got, found := lookUp(member, rest); found {
				return got, true
			}
		}
	}
	return nil, false
}

// matches reports whether a swept value is the wanted one. A mapping may have more keys than are wanted.
func matches(got, want any) bool {
	gotMapping, gotIsMapping := got.(map[string]any)
	wantMapping, wantIsMapping := want.(map[string]any)
	if gotIsMapping && wantIsMapping {
		return Params(gotMapping).Match(wantMapping)
	}

	// A key that takes text has 007 as it was typed, where a filter has the number 7.
	gotText, gotIsText := got.(string)
	_, wantIsText := want.(string)
	if gotIsText && !wantIsText && Text(plainValue(gotText)) == Text(want) {
		return true
	}
	return Text(got) == Text(want)
}
