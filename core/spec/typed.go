package spec

// This file keeps swept values as they were typed. As numbers, 1.1 and 1.10 are one value; as text they are two.

import (
	"reflect"
	"strconv"
)

// respell returns a copy of the value at a key, with each scalar replaced as spell says.
func respell(key string, value any, spell func(key string, scalar any) any) any {
	switch v := value.(type) {
	case nil:
		return nil
	case map[string]any:
		mapping := make(map[string]any, len(v))
		for name, member := range v {
			mapping[name] = respell(join(key, name), member, spell)
		}
		return mapping
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = respell(join(key, strconv.Itoa(i)), item, spell)
		}
		return list
	}
	return spell(key, value)
}

// asTyped returns the value at a key with each number and boolean as the text that was typed.
func asTyped(origins map[string]origin, key string, value any) any {
	return respell(key, value, func(key string, scalar any) any {
		if _, isText := scalar.(string); isText {
			return scalar
		}
		return origins[key].typed
	})
}

// keysToldBySpelling returns the swept keys that have two values which differ only in how they are written.
// Whether a key takes text is not known before its plugin is asked, so such values stay apart as text.
func keysToldBySpelling(values []written) map[string]bool {
	keys := map[string]bool{}
	spellings := map[[2]string]string{}
	for _, w := range values {
		meaning := [2]string{w.name, Text(w.value)}
		spelling := Text(asTyped(w.from.origins, w.at, w.value))
		if other, seen := spellings[meaning]; seen && other != spelling {
			keys[w.name] = true
		}
		spellings[meaning] = spelling
	}
	return keys
}

// param returns a swept value in the form that [Params] has it.
func (e *Experiment) param(w written) any {
	if e.bySpelling[w.name] {
		return asTyped(w.from.origins, w.at, w.value)
	}
	return w.value
}

// respellThresholds lets a threshold single out a variant by its spelling.
func (e *Experiment) respellThresholds() {
	for i, t := range e.Thresholds {
		for key, value := range t.Where {
			if e.bySpelling[key] {
				t.Where[key] = asTyped(e.outer.origins, join(ThresholdKey(i)+".where", key), value)
			}
		}
	}
}

// respellParams gives a variant the texts that its spec took in place of numbers, so that results say 007 and not 7.
func respellParams(params Params, texts map[string]string) {
	for name, value := range params {
		typed := respell(name, value, func(key string, scalar any) any {
			text, isText := texts[key]
			if isText && text != Text(scalar) && Text(plainValue(text)) == Text(scalar) {
				return text
			}
			return scalar
		})
		if !reflect.DeepEqual(typed, value) {
			params[name] = typed
		}
	}
}
