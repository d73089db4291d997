package host

// This file puts options in one form, so that two ways of asking for the same thing compare equal.

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/langkern/langkern/core/plugin"
)

// object is a decoded JSON object.
type object = map[string]any

// changedOptions returns the component's options, overridden by a revision's pin, without those at their defaults.
func (c *Component) changedOptions(pin json.RawMessage) (object, error) {
	pinned, err := overlay([]json.RawMessage{c.Choice.Options, pin})
	if err != nil {
		return nil, fmt.Errorf("the options of %s: %w", c, err)
	}
	options, _ := decode(pinned).(object)
	return c.session.withoutDefaults(options, c.description()), nil
}

// withoutDefaults returns the options that can change a component's results, and that differ from their defaults.
func (s *Session) withoutDefaults(options object, description plugin.Description) object {
	options = maps.Clone(options)
	for _, key := range append(ControlKeys(), KeyOption) {
		delete(options, key)
	}
	schema, _ := decode(description.Schema).(object)
	return s.changedMembers(options, schema, nil)
}

// changedMembers compares an object with its defaults, member by member. A member's default comes from the
// default of the whole object, if there is one, and otherwise from its own schema.
func (s *Session) changedMembers(members, schema, defaults object) object {
	properties, _ := schema["properties"].(object)
	changed := object{}
	for name := range defaults {
		if _, present := members[name]; !present && defaults[name] != nil {
			changed[name] = nil // a plugin may leave out a member that has been set to zero
		}
	}
	for name, value := range members {
		property, _ := properties[name].(object)
		fallback, given := defaults[name]
		if !given {
			fallback = property["default"]
		}
		reduced := s.reduce(value, property, fallback)
		if !isDefault(reduced, s.reduce(fallback, property, fallback)) {
			changed[name] = reduced
		}
	}
	return changed
}

// isDefault also counts an empty object as the default of an option that has none.
func isDefault(value, fallback any) bool {
	return reflect.DeepEqual(value, fallback) || (fallback == nil && reflect.DeepEqual(value, object{}))
}

// reduce removes the defaults from the nested components and the groups of options within a value.
func (s *Session) reduce(value any, schema object, fallback any) any {
	switch value := value.(type) {
	case []any:
		itemSchema, _ := schema["items"].(object)
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = s.reduce(item, itemSchema, nil)
		}
		return items
	case object:
		comment, _ := schema["$comment"].(string)
		if kind := plugin.Kind(comment); kind == plugin.KindKernel || kind == plugin.KindProposer {
			return s.withoutDefaults(value, s.nestedDescription(kind, value))
		}
		if schema["properties"] != nil {
			defaults, _ := fallback.(object)
			return s.changedMembers(value, schema, defaults)
		}
	}
	return value
}

// nestedDescription finds a nested component among those that are open, since its parent has opened it.
// One that is not open gets an empty description, and so keeps all its options.
func (s *Session) nestedDescription(kind plugin.Kind, options object) plugin.Description {
	words, _ := options["command"].([]any)
	sameWord := func(a string, b any) bool { return a == b }
	for _, c := range s.Components() {
		sameName := c.Kind == kind && c.Choice.Plugin == options["plugin"]
		if sameName && slices.EqualFunc(c.controls.Command, words, sameWord) {
			return c.description()
		}
	}
	return plugin.Description{}
}

// decode returns a JSON value with each number in one spelling, or nil if it is not JSON.
func decode(data []byte) any {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var value any
	if decoder.Decode(&value) != nil {
		return nil
	}
	return mapScalars(value, func(scalar any) any {
		if number, ok := scalar.(json.Number); ok {
			return canonicalNumber(number)
		}
		return scalar
	})
}

// canonicalNumber writes 1.0 as 1, and 0.00001 as 1e-05. A whole number keeps digits that a float64 would lose.
func canonicalNumber(number json.Number) json.Number {
	value, err := number.Float64()
	switch {
	case err != nil || !strings.ContainsAny(number.String(), ".eE"):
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
