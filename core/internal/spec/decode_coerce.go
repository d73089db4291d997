package spec

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	validator "github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/langkern/langkern/internal/contract"
)

// coercer rewrites the short forms that people may use into the forms that a schema expects:
//
//   - Where text is expected, a number or a boolean becomes the text that was typed.
//   - Where a list is expected, one value becomes a list of one.
//   - A label may be just its name, and a threshold just its check.
//   - A relative path starts from the file that it is written in.
//
// A schema's $comment marks a path ("file" or "path") or a nested component ("kernel" or "proposer").
type coercer struct {
	*Document
	// texts and components are as in [validated].
	texts      map[string]string
	components map[string]nestedComponent
	// errs has the errors about empty keys. The schema cannot report those, since they are not in the value.
	errs []error
}

// nestedComponent is a component that is an option of another, such as a kernel within a sum of kernels.
type nestedComponent struct {
	kind contract.Kind
	keys map[string]any
}

// coerce returns the value at a key in its full form. It changes mappings and lists in place.
func (c *coercer) coerce(key string, value any, schema *validator.Schema, otherKeys ...string) any {
	if value == nil {
		return nil
	}
	mapping, isMapping := value.(map[string]any)
	list, isList := value.([]any)
	isScalar := !isMapping && !isList

	switch want := typeOf(schema); {
	case want == "object" && isMapping:
		c.coerceMapping(key, mapping, schema, otherKeys)
	case want == "object" && isScalar:
		if name := shorthandKey(key, schema); name != "" {
			return map[string]any{name: c.coerce(key, value, schema.Properties[name])}
		}
	case want == "array" && isList:
		for i, item := range list {
			list[i] = c.coerce(indexKey(key, i), item, itemsOf(schema))
		}
	case want == "array" && isScalar && key != "task.labels":
		if o, known := c.origins[key]; known {
			o.scalarAsList = true
			c.origins[key] = o
		}
		return []any{c.coerce(key, value, itemsOf(schema))}
	case want == "string" && isScalar:
		return c.coerceText(key, value, schema)
	}
	return value
}

func (c *coercer) coerceMapping(key string, mapping map[string]any, schema *validator.Schema, otherKeys []string) {
	if kind := contract.Kind(schema.Comment); kind == contract.KindKernel || kind == contract.KindProposer {
		c.components[key] = nestedComponent{kind: kind, keys: mapping}
	}
	c.checkEmptyKeys(key, mapping, schema, otherKeys)
	if key == "kernel" && len(c.Spec.Search.Kernel) == 0 {
		// With no alternatives, search.kernel is never checked as a kernel of its own.
		c.checkEmptyKeys(GridKey, mapping, schema, otherKeys)
	}
	additional, _ := schema.AdditionalProperties.(*validator.Schema)
	for name, member := range mapping {
		memberSchema := cmp.Or(schema.Properties[name], additional)
		mapping[name] = c.coerce(joinKey(key, name), member, memberSchema)
	}
}

// shorthandKey returns the member that a scalar sets when it stands for the mapping at a key, or "" if it may not.
func shorthandKey(key string, schema *validator.Schema) string {
	switch {
	case strings.HasPrefix(key, "task.labels.") && schema.Properties["name"] != nil:
		return "name"
	case strings.HasPrefix(key, "thresholds") && schema.Properties["check"] != nil:
		return "check"
	}
	return ""
}

func (c *coercer) coerceText(key string, scalar any, schema *validator.Schema) string {
	text, isText := scalar.(string)
	if !isText {
		text = cmp.Or(c.origin(key).literal, fmt.Sprint(scalar))
		c.texts[key] = text
	}
	if schema.Comment == "file" || schema.Comment == "path" {
		return c.origin(key).resolvePath(text, schema.Comment == "file")
	}
	return text
}

// checkEmptyKeys refuses an empty key that the mapping's schema does not know.
func (c *coercer) checkEmptyKeys(key string, mapping map[string]any, schema *validator.Schema, otherKeys []string) {
	valid := slices.AppendSeq(slices.Clone(otherKeys), maps.Keys(schema.Properties))
	// Where the user chooses the names, a null may remove any. Names that must be labels are left to [specChecker].
	namesAreFree := len(schema.Properties) == 0 && !slices.Contains(keyedByLabel, key)
	for _, empty := range c.origins[key].empty {
		if slices.Contains(valid, empty.name) {
			continue
		}
		if schema.AdditionalProperties == false {
			c.errs = append(c.errs, empty.errorIn(key, unknownKey(key, empty.name, valid)))
		} else if namesAreFree && !empty.isNull && mapping[empty.name] == nil {
			c.errs = append(c.errs, empty.errorIn(key, noValue))
		}
	}
}

// itemsOf returns the schema of a list's items. A $comment on the list applies to each of them.
func itemsOf(list *validator.Schema) *validator.Schema {
	if list.Items2020 == nil || list.Comment == "" {
		return list.Items2020
	}
	items := *list.Items2020
	items.Comment = list.Comment
	return &items
}
