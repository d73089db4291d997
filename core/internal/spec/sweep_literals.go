package spec

// This file keeps swept values as they were typed. As numbers, 1.1 and 1.10 are one value; as text they are two.

import (
	"reflect"
)

// mapScalars returns a copy of the value at a key, with each scalar replaced by what replace returns for it.
func mapScalars(key string, value any, replace func(key string, scalar any) any) any {
	switch v := value.(type) {
	case nil:
		return nil
	case map[string]any:
		mapping := make(map[string]any, len(v))
		for name, member := range v {
			mapping[name] = mapScalars(joinKey(key, name), member, replace)
		}
		return mapping
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = mapScalars(indexKey(key, i), item, replace)
		}
		return list
	}
	return replace(key, value)
}

// withLiterals returns the value at a key with each number and boolean as the text that was typed.
func withLiterals(origins map[string]origin, key string, value any) any {
	return mapScalars(key, value, func(key string, scalar any) any {
		if _, isText := scalar.(string); isText {
			return scalar
		}
		return origins[key].literal
	})
}

// findLiteralKeys returns the swept keys that have two values which differ only in how they were typed.
// Whether a key takes text is not known until its plugin is asked, so such values are kept apart as text.
func findLiteralKeys(points []point) map[string]bool {
	type param struct{ name, value string }
	literalOf := map[param]string{}
	keys := map[string]bool{}
	for _, p := range points {
		for _, v := range p.params {
			parsed := param{name: v.name, value: Text(v.value)}
			literal := Text(withLiterals(v.from.origins, v.key, v.value))
			if other, seen := literalOf[parsed]; seen && other != literal {
				keys[v.name] = true
			}
			literalOf[parsed] = literal
		}
	}
	return keys
}

// param returns a swept value in the form that [Params] has it.
func (e *Experiment) param(v sweepValue) any {
	if e.literalKeys[v.name] {
		return withLiterals(v.from.origins, v.key, v.value)
	}
	return v.value
}

// useLiteralsInThresholds lets a threshold's where tell the variant 1.10 from the variant 1.1.
func (e *Experiment) useLiteralsInThresholds() {
	for i, t := range e.Thresholds {
		for key, value := range t.Where {
			if e.literalKeys[key] {
				t.Where[key] = withLiterals(e.shared.origins, joinKey(ThresholdKey(i)+".where", key), value)
			}
		}
	}
}

// useLiteralsInParams updates a variant's params where its spec took a number as text, so that results say 007
// and not 7. texts has those values by their keys.
func useLiteralsInParams(params Params, texts map[string]string) {
	for name, value := range params {
		updated := mapScalars(name, value, func(key string, scalar any) any {
			text, isText := texts[key]
			if isText && text != Text(scalar) && Text(plainValue(text)) == Text(scalar) {
				return text
			}
			return scalar
		})
		// Other goroutines may be reading params by the time a variant is decoded again, so avoid needless writes.
		if !reflect.DeepEqual(updated, value) {
			params[name] = updated
		}
	}
}
