package spec

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	validator "github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/plugin"
)

// maxFaults is how many faults one message lists.
const maxFaults = 20

// Describer returns a component's description, or a [*host.UnknownError].
type Describer func(kind plugin.Kind, name string, controls host.Controls) (plugin.Description, error)

// CheckOptions checks the component at a key against its plugin's schema, and any component among
// its options against that one's. It leaves the options in the form that the host takes.
func (d *Document) CheckOptions(key string, kind plugin.Kind, c *Component, describe Describer) error {
	if err := c.SetOptions(c.Choice().Options); err != nil { // a deep copy
		return err
	}
	e, written := &easer{Document: d, nested: map[string]nested{}}, map[string]any{}
	for _, name := range host.ControlKeys() {
		if value, set := c.Options[name]; set {
			written[name] = value
			delete(c.Options, name)
		}
	}
	defer maps.Copy(c.Options, written)
	var controls host.Controls
	if len(written) > 0 {
		data, err := e.conform(key, written, d.schemas.source(controls), nil)
		if err = cmp.Or(err, json.Unmarshal(data, &controls)); err != nil {
			return err
		}
	}
	description, err := describe(kind, c.Plugin, controls)
	if err != nil {
		return d.Blame(key, err)
	}
	beside := append(host.ControlKeys(), "plugin")
	if kind == plugin.KindSolver {
		beside = append(beside, solverKeys...)
	}
	if _, err := e.conform(key, c.Options, description.Schema, beside); err != nil {
		return err
	}
	for _, at := range slices.Sorted(maps.Keys(e.nested)) {
		n := e.nested[at]
		inner := Component{Options: maps.Clone(n.keys)}
		inner.Plugin, _ = n.keys["plugin"].(string)
		delete(inner.Options, "plugin")
		if err := d.CheckOptions(at, n.kind, &inner, describe); err != nil {
			return err
		}
		maps.Copy(n.keys, inner.Options)
	}
	return nil
}

// easer notes the nested components that it passes, by their keys.
type easer struct {
	*Document
	nested map[string]nested
}

type nested struct {
	kind plugin.Kind
	keys map[string]any
}

// conform checks the value at a key against a schema, and returns it as JSON. beside names keys that
// are valid at its top level, but are not the schema's concern.
func (d *easer) conform(key string, value any, source []byte, beside []string) ([]byte, error) {
	schema, err := d.schemas.compile(source, schemaURL)
	if err != nil {
		return nil, fmt.Errorf("the schema of %s is not valid: %w", cmp.Or(key, "specs"), err)
	}
	value = d.ease(key, value, schema)
	invalid, ok := errors.AsType[*validator.ValidationError](schema.Validate(value))
	if !ok {
		return json.Marshal(value)
	}

	var faults []error
	var visit func(e *validator.ValidationError)
	visit = func(e *validator.ValidationError) {
		at := strings.Trim(join(key, strings.Join(e.InstanceLocation, ".")), ".")
		switch k := e.ErrorKind.(type) {
		case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
			for _, cause := range e.Causes {
				visit(cause)
			}
		case *kind.AdditionalProperties:
			var valid []string
			if object, err := d.schemas.compile(source, e.SchemaURL); err == nil {
				valid = slices.Collect(maps.Keys(object.Properties))
			}
			if at == key {
				valid = append(valid, beside...)
			}
			slices.Sort(valid)
			for _, name := range k.Properties {
				faults = append(faults, d.Errorf(join(at, name), "unknown key; %s", Choices(name, valid)))
			}
		case *kind.Required:
			for _, name := range k.Missing {
				faults = append(faults, &Error{Where: d.origin(at).where, Key: join(at, name), Message: "is missing"})
			}
		default:
			faults = append(faults, d.Errorf(at, "%s", explain(e, d.origin(at).typed)))
		}
	}
	visit(invalid)
	slices.SortFunc(faults, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	return nil, errors.Join(faults[:min(len(faults), maxFaults)]...)
}

// ease lets people write what they mean: text that looks like a number stays as typed, one value
// stands for a list of one, a label may be just its name, and a path starts from its own file.
func (d *easer) ease(key string, value any, schema *validator.Schema) any {
	if schema == nil || schema.Types == nil || len(schema.Types.ToStrings()) != 1 || value == nil {
		return value
	}
	object, isObject := value.(map[string]any)
	list, isList := value.([]any)
	switch want := schema.Types.ToStrings()[0]; {
	case want == "object" && isObject:
		if kind := plugin.Kind(schema.Comment); kind == plugin.KindKernel || kind == plugin.KindProposer {
			d.nested[key] = nested{kind, object}
		}
		rest, _ := schema.AdditionalProperties.(*validator.Schema)
		for name, v := range object {
			object[name] = d.ease(join(key, name), v, cmp.Or(schema.Properties[name], rest))
		}
	case want == "object" && !isList && schema.Properties["name"] != nil && strings.HasPrefix(key, "task.labels."):
		return map[string]any{"name": d.ease(key, value, schema.Properties["name"])}
	case want == "object" && !isList && schema.Properties["check"] != nil && strings.HasPrefix(key, "thresholds"):
		return map[string]any{"check": d.ease(key, value, schema.Properties["check"])}
	case want == "array" && isList:
		for i, v := range list {
			list[i] = d.ease(join(key, strconv.Itoa(i)), v, itemsOf(schema))
		}
	case want == "array" && !isObject && key != "task.labels":
		return []any{d.ease(key, value, itemsOf(schema))}
	case want == "string" && !isObject && !isList:
		text, ok := value.(string)
		if !ok {
			text = cmp.Or(d.origin(key).typed, fmt.Sprint(value))
		}
		if schema.Comment == "file" || schema.Comment == "path" {
			return d.origin(key).locate(text, schema.Comment == "file")
		}
		return text
	}
	return value
}

// itemsOf lets a list's comment stand for its items'.
func itemsOf(list *validator.Schema) *validator.Schema {
	if list.Items2020 == nil || list.Comment == "" {
		return list.Items2020
	}
	items := *list.Items2020
	items.Comment = list.Comment
	return &items
}

var typeNames = map[string]string{
	"string": "text", "integer": "a whole number", "number": "a number", "boolean": "true or false",
	"array": "a list", "object": "a mapping", "null": "null",
}

// explain words one fault. typed is the value as written, if it is a scalar.
func explain(e *validator.ValidationError, typed string) string {
	switch k := e.ErrorKind.(type) {
	case *kind.Enum:
		return fmt.Sprintf("unknown value %q; %s", fmt.Sprint(k.Got), Choices(fmt.Sprint(k.Got), enumNames(k)))
	case *kind.Type:
		if k.Got == "array" || k.Got == "object" || k.Got == "null" {
			return "must be " + expected(e) + ", not " + typeNames[k.Got]
		}
	case *kind.MinLength:
		if k.Want == 1 {
			return "must not be empty"
		}
	case *kind.MaxItems:
		return fmt.Sprintf("may have at most %d in the list", k.Want)
	case *kind.MinItems:
		return fmt.Sprintf("needs at least %d in the list", k.Want)
	}
	if want := expected(e); want != "" && typed != "" {
		return fmt.Sprintf("must be %s, not %q", want, typed)
	} else if want != "" {
		return "must be " + want
	}
	return e.ErrorKind.LocalizedString(message.NewPrinter(language.English))
}

// expected says what would have been valid, or "" if there is no short way to.
func expected(e *validator.ValidationError) string {
	var ways []string
	switch k := e.ErrorKind.(type) {
	case *kind.Type:
		for _, name := range k.Want {
			ways = append(ways, typeNames[name])
		}
	case *kind.Enum:
		return "one of " + strings.Join(enumNames(k), ", ")
	case *kind.Minimum:
		return "at least " + k.Want.RatString()
	case *kind.ExclusiveMinimum:
		return "above " + k.Want.RatString()
	case *kind.Maximum:
		return "at most " + k.Want.RatString()
	case *kind.AnyOf, *kind.OneOf:
		for _, cause := range e.Causes {
			ways = append(ways, expected(cause))
		}
	}
	if slices.Contains(ways, "") {
		return ""
	}
	return strings.Join(ways, " or ")
}

func enumNames(k *kind.Enum) []string {
	out := make([]string, len(k.Want))
	for i, v := range k.Want {
		out[i] = fmt.Sprint(v)
	}
	return out
}
