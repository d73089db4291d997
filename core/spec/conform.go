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
	e := &easer{Document: d, nested: map[string]nested{}}
	written := map[string]any{}
	for _, name := range host.ControlKeys() {
		if value, set := c.Options[name]; set {
			written[name] = value
			delete(c.Options, name)
		}
	}
	defer maps.Copy(c.Options, written)
	var controls host.Controls
	if len(written) > 0 {
		// Empty keys are checked below, against the plugin's options too.
		data, err := e.conform(key, written, d.schemas.source(controls), d.emptyNames(key))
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
	respellParams(d.params, e.texts)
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
	// texts has the numbers and booleans that it took as text, by their keys.
	texts map[string]string
	// faults has those of empty keys, which the schema never sees.
	faults []error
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
	d.faults = nil
	d.texts = map[string]string{}
	value = d.ease(key, value, schema, beside...)
	if invalid, ok := errors.AsType[*validator.ValidationError](schema.Validate(value)); ok {
		d.addFaults(invalid, key, source, beside)
	}
	if len(d.faults) == 0 {
		return json.Marshal(value)
	}
	slices.SortFunc(d.faults, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	return nil, errors.Join(d.faults[:min(len(d.faults), maxFaults)]...)
}

// addFaults words what the validator found in the value at a key.
func (d *easer) addFaults(e *validator.ValidationError, key string, source []byte, beside []string) {
	at := strings.Trim(join(key, strings.Join(e.InstanceLocation, ".")), ".")
	schema, _ := d.schemas.compile(source, e.SchemaURL) // Without it, a message only lacks its advice.
	// Of the forms that a value may take, one that fails further down is the one that was meant.
	isDeeper := func(cause *validator.ValidationError) bool {
		return len(cause.InstanceLocation) > len(e.InstanceLocation)
	}
	if _, isChoice := e.ErrorKind.(*kind.AnyOf); isChoice && slices.ContainsFunc(e.Causes, isDeeper) {
		d.addFaults(e.Causes[slices.IndexFunc(e.Causes, isDeeper)], key, source, beside)
		return
	}
	switch k := e.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range e.Causes {
			d.addFaults(cause, key, source, beside)
		}
	case *kind.AdditionalProperties:
		var valid []string
		if schema != nil {
			valid = slices.Collect(maps.Keys(schema.Properties))
		}
		if at == key {
			valid = append(valid, beside...)
		}
		for _, name := range k.Properties {
			d.faults = append(d.faults, d.Errorf(join(at, name), "%s", unknownKey(at, name, valid)))
		}
	case *kind.Required:
		for _, name := range k.Missing {
			d.faults = append(d.faults, d.missing(at, name))
		}
	default:
		o := d.origin(at)
		text := explain(e, schema, o.typed)
		if advice := valueAdvice(e, schema, o); advice != "" {
			text += "; " + advice
		}
		if o.lone {
			at = strings.TrimSuffix(at, ".0")
		}
		d.faults = append(d.faults, d.Errorf(at, "%s", text))
	}
}

// missing blames the null or the empty key that stands in a required key's place, or else the mapping.
func (d *Document) missing(key, name string) error {
	if d.origins[join(key, name)].typed != "" {
		return d.Errorf(join(key, name), "is missing, since null removes a key; put null in quotes if it is a text")
	}
	for _, empty := range d.origins[key].empty {
		if empty.name == name {
			return &Error{Where: empty.where, Key: join(key, name), Message: "has no value"}
		}
	}
	return d.Errorf(join(key, name), "is missing")
}

func (d *Document) emptyNames(key string) (names []string) {
	for _, empty := range d.origins[key].empty {
		names = append(names, empty.name)
	}
	return names
}

// checkEmptyKeys refuses those of the mapping at a key that its schema does not know.
func (d *easer) checkEmptyKeys(key string, mapping map[string]any, schema *validator.Schema, beside []string) {
	valid := slices.AppendSeq(slices.Clone(beside), maps.Keys(schema.Properties))
	// Where the user chooses the names, a null may remove any. The checker knows which names are labels.
	namesAreFree := len(schema.Properties) == 0 && !slices.Contains(keyedByLabel, key)
	for _, empty := range d.origins[key].empty {
		fault := &Error{Where: empty.where, Key: join(key, empty.name)}
		switch {
		case slices.Contains(valid, empty.name):
			continue
		case schema.AdditionalProperties == false:
			fault.Message = unknownKey(key, empty.name, valid)
		case namesAreFree && !empty.isNull && mapping[empty.name] == nil:
			fault.Message = noValue
		default:
			continue
		}
		d.faults = append(d.faults, fault)
	}
}

// ease lets people write what they mean: text that looks like a number stays as typed, one value
// stands for a list of one, a label may be just its name, and a path starts from its own file.
func (d *easer) ease(key string, value any, schema *validator.Schema, beside ...string) any {
	if value == nil {
		return value
	}
	object, isObject := value.(map[string]any)
	list, isList := value.([]any)
	switch want := typeOf(schema); {
	case want == "object" && isObject:
		if kind := plugin.Kind(schema.Comment); kind == plugin.KindKernel || kind == plugin.KindProposer {
			d.nested[key] = nested{kind, object}
		}
		d.checkEmptyKeys(key, object, schema, beside)
		if key == "kernel" && len(d.Spec.Search.Kernel) == 0 {
			// With no alternatives, search.kernel is never checked as a kernel of its own.
			d.checkEmptyKeys(GridKey, object, schema, beside)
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
		if o, known := d.origins[key]; known {
			o.lone = true
			d.origins[key] = o
		}
		return []any{d.ease(key, value, itemsOf(schema))}
	case want == "string" && !isObject && !isList:
		text, ok := value.(string)
		if !ok {
			text = cmp.Or(d.origin(key).typed, fmt.Sprint(value))
			d.texts[key] = text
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
