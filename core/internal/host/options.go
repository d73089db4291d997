package host

// This file removes the defaults from a component's options, so that two ways of asking for the same thing
// compare equal. It also means that a new option changes no cache key or run ID until somebody sets it.

import (
	"maps"
	"reflect"

	"github.com/langkern/langkern/internal/contract"
)

// nestedDescriber returns the description of a component that is nested in another's options, as the parts of
// a sum of kernels are. With an empty description, the nested component keeps all its options.
type nestedDescriber func(kind contract.Kind, options object) contract.Description

// defaultsRemover walks through options and their JSON Schema together.
type defaultsRemover struct{ describeNested nestedDescriber }

// fromComponent returns the options that can change a component's results, and that differ from their defaults.
func (r defaultsRemover) fromComponent(options object, description contract.Description) object {
	options = maps.Clone(options)
	for _, key := range append(ControlKeys(), KeyOption) {
		delete(options, key)
	}
	return r.fromObject(options, decodeObject(description.Schema), nil)
}

// fromObject returns the members that differ from their defaults. A member's default comes from the default of
// the whole object, if that has one, and otherwise from the member's own schema.
func (r defaultsRemover) fromObject(members, schema, defaults object) object {
	changed := object{}
	for name := range defaults {
		if _, present := members[name]; !present && defaults[name] != nil {
			changed[name] = nil // a plugin may leave out a member that has been set to zero
		}
	}

	properties, _ := schema["properties"].(object)
	for name, value := range members {
		property, _ := properties[name].(object)
		defaultValue, hasDefault := defaults[name]
		if !hasDefault {
			defaultValue = property["default"]
		}
		reduced := r.fromValue(value, property, defaultValue)
		reducedDefault := r.fromValue(defaultValue, property, defaultValue)
		if !isDefault(reduced, reducedDefault) {
			changed[name] = reduced
		}
	}
	return changed
}

// fromValue removes the defaults from the nested components and the groups of options within a value.
func (r defaultsRemover) fromValue(value any, schema object, defaultValue any) any {
	switch value := value.(type) {
	case []any:
		itemSchema, _ := schema["items"].(object)
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = r.fromValue(item, itemSchema, nil)
		}
		return items
	case object:
		// The schema of a nested component has the component's kind as its comment.
		comment, _ := schema["$comment"].(string)
		if kind := contract.Kind(comment); kind == contract.KindKernel || kind == contract.KindProposer {
			return r.fromComponent(value, r.describeNested(kind, value))
		}
		if schema["properties"] != nil {
			defaults, _ := defaultValue.(object)
			return r.fromObject(value, schema, defaults)
		}
	}
	return value
}

// isDefault also counts an empty object as the default of an option that has none.
func isDefault(value, defaultValue any) bool {
	if defaultValue == nil && reflect.DeepEqual(value, object{}) {
		return true
	}
	return reflect.DeepEqual(value, defaultValue)
}
