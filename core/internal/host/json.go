package host

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"
	"strings"
)

// object is a decoded JSON object.
type object = map[string]any

// mergeObjects returns one JSON object with the members of several, of which the later ones override the earlier.
// It skips any that is empty, and leaves some keys out of the result.
func mergeObjects(objects []json.RawMessage, without ...string) (json.RawMessage, error) {
	members := map[string]json.RawMessage{}
	for _, data := range objects {
		if len(data) == 0 {
			continue
		}
		if err := json.Unmarshal(data, &members); err != nil {
			return nil, err
		}
	}
	for _, key := range without {
		delete(members, key)
	}
	return json.Marshal(members)
}

// decodeObject is [decodeJSON] for an object. It returns nil for anything else.
func decodeObject(data []byte) object {
	members, _ := decodeJSON(data).(object)
	return members
}

// decodeJSON returns a JSON value with each number in its canonical spelling, or nil if the data is not JSON.
func decodeJSON(data []byte) any {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil
	}
	return mapScalars(value, func(scalar any) any {
		if number, ok := scalar.(json.Number); ok {
			return canonicalNumber(number)
		}
		return scalar
	})
}

// canonicalNumber writes 1.0 as 1, and 0.00001 as 1e-05. An integer keeps the digits that a float64 would lose.
func canonicalNumber(number json.Number) json.Number {
	value, err := number.Float64()
	isInteger := !strings.ContainsAny(number.String(), ".eE")
	switch {
	case err != nil || isInteger:
		return number
	case value == math.Trunc(value):
		return json.Number(strconv.FormatFloat(value, 'f', -1, 64))
	}
	return json.Number(strconv.FormatFloat(value, 'g', -1, 64))
}

// mapScalars returns a copy of a decoded JSON value, with each string, number, boolean and null replaced.
func mapScalars(value any, replace func(any) any) any {
	switch value := value.(type) {
	case object:
		members := object{}
		for name, member := range value {
			members[name] = mapScalars(member, replace)
		}
		return members
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = mapScalars(item, replace)
		}
		return items
	}
	return replace(value)
}
