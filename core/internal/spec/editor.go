package spec

// This file describes specs as people write them, for completion in editors and shells.

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/internal/contract"
)

// object is a JSON object, here usually a schema.
type object = map[string]any

// writtenKeys are the keys that a file may have besides those of a [Spec].
type writtenKeys struct {
	Use   []string `json:"use" jsonschema_description:"Parts to merge in order, with this file last"`
	Sweep struct {
		Grid object `json:"grid" jsonschema_description:"Keys, each with a list of values; every combination is a variant"`

		Zip object `json:"zip" jsonschema_description:"Keys whose lists of values go in step"`

		Cases map[string]object `json:"cases" jsonschema_description:"Named sets of keys, each crossed with the grid"`

		Include []object `json:"include" jsonschema_description:"Further variants"`

		Exclude []object `json:"exclude" jsonschema_description:"Combinations to leave out"`

		Baseline object `json:"baseline" jsonschema_description:"The swept values of the variants that others are compared with"`
	} `json:"sweep"`
	limitKeys
}

func schemaOf(shape any) (schema object) {
	data, _ := json.Marshal(reflectSchema(shape)) // Our own schemas always encode.
	_ = json.Unmarshal(data, &schema)
	return schema
}

func properties(schema any) object {
	found, _ := schema.(object)["properties"].(object)
	return found
}

// writtenSchema returns the schema of all the keys that a file may have.
func writtenSchema() object {
	schema := schemaOf(Spec{})
	maps.Copy(properties(schema), properties(schemaOf(writtenKeys{})))
	return schema
}

// Keys lists the dotted keys that --set can set, except for plugins' options.
// A key that takes one of a fixed set of values maps to those values.
func Keys() map[string][]string {
	keys := map[string][]string{}
	addLeafKeys(keys, "", writtenSchema())
	keys["use"] = builtinParts()
	return keys
}

func addLeafKeys(keys map[string][]string, key string, schema object) {
	if members := properties(schema); len(members) > 0 {
		for name, member := range members {
			if member, ok := member.(object); ok {
				addLeafKeys(keys, joinKey(key, name), member)
			}
		}
		return
	}
	values, _ := schema["enum"].([]any)
	if schema["type"] == "boolean" {
		values = []any{true, false}
	}
	var texts []string
	for _, value := range values {
		texts = append(texts, fmt.Sprint(value))
	}
	keys[key] = texts
}

// EditorSchema returns a JSON Schema of a spec or a part, with the options of the given components. It
// requires no key, since another part may set it, and allows the short forms that a spec may use.
func EditorSchema(components []contract.Description) (map[string]any, error) {
	kinds := []contract.Kind{
		contract.KindModel, contract.KindEmbedder, contract.KindProposer, contract.KindJudge,
		contract.KindKernel, contract.KindSolver,
	}
	definitions := object{}
	for _, kind := range kinds {
		definition, err := kindSchema(kind, components)
		if err != nil {
			return nil, err
		}
		definitions[string(kind)] = definition
	}

	schema := writtenSchema()
	top := properties(schema)
	features := top["features"].(object)
	top["models"].(object)["additionalProperties"] = refTo(contract.KindModel)
	properties(features["items"])["embedder"] = refTo(contract.KindEmbedder)
	top["proposer"] = refTo(contract.KindProposer)
	top[JudgeKey] = refTo(contract.KindJudge)
	top["kernel"] = refTo(contract.KindKernel)
	top["solver"] = refTo(contract.KindSolver)
	top["use"].(object)["items"].(object)["examples"] = builtinParts()
	schema = allowShortForms(schema)

	// A part may change one block by its number, as in features: {0: {weight: 2}}.
	features["type"] = append(features["type"].([]string), "object")
	features["propertyNames"] = object{"pattern": "^[0-9]+$"}
	schema["title"] = "A langkern spec"
	schema["$defs"] = definitions
	return schema, nil
}

// refTo returns a reference to the [kindSchema] of a kind.
func refTo(kind contract.Kind) object { return object{"$ref": "#/$defs/" + string(kind)} }

// kindSchema returns the schema of a component of one kind, with a rule for the options of each known plugin.
func kindSchema(kind contract.Kind, components []contract.Description) (object, error) {
	ownKeys := properties(schemaOf(host.Controls{}))
	if kind == contract.KindSolver {
		maps.Copy(ownKeys, properties(schemaOf(SolverKeys{})))
	}
	if kind == contract.KindJudge {
		maps.Copy(ownKeys, properties(schemaOf(JudgeKeys{})))
	}
	var names []string
	var rules []any
	for _, c := range components {
		if c.Kind != kind || slices.Contains(names, c.Name) {
			continue
		}
		rule, err := pluginRule(c, ownKeys)
		if err != nil {
			return nil, err
		}
		names = append(names, c.Name)
		rules = append(rules, rule)
	}

	ownKeys["plugin"] = object{"type": "string", "examples": names}
	schema := allowShortForms(object{"type": "object", "properties": ownKeys})
	if len(rules) > 0 {
		schema["allOf"] = rules
	}
	return schema, nil
}

// pluginRule returns the rule that a component which names this plugin may have its options and the core's keys.
func pluginRule(c contract.Description, ownKeys object) (object, error) {
	var options object
	if err := json.Unmarshal(c.Schema, &options); err != nil {
		return nil, fmt.Errorf("the schema of %s %s: %w", c.Kind, c.Name, err)
	}
	allowed := object{"plugin": object{"description": c.Summary}}
	for name := range ownKeys {
		allowed[name] = true
	}
	maps.Copy(allowed, properties(options))

	condition := object{
		// A command may serve another component of the same name, so the rule is only for those without one.
		"properties": object{"plugin": object{"const": c.Name}, "command": false},
		"required":   []string{"plugin"},
	}
	then := object{"properties": allowed, "additionalProperties": options["additionalProperties"] != false}
	return object{"if": condition, "then": allowShortForms(then)}, nil
}

// allowShortForms makes a schema accept what loading does: the forms of [coercer], and a null that removes a key.
// It changes the schema in place, unless that is a nested component's.
func allowShortForms(schema object) object {
	comment, _ := schema["$comment"].(string)
	if kind := contract.Kind(comment); kind == contract.KindKernel || kind == contract.KindProposer {
		return refTo(kind)
	}
	delete(schema, "required")
	delete(schema, "$comment")

	members := properties(schema)
	for name, member := range members {
		if member, ok := member.(object); ok {
			members[name] = allowShortForms(member)
		}
	}
	for _, keyword := range []string{"items", "additionalProperties"} {
		if below, ok := schema[keyword].(object); ok {
			schema[keyword] = allowShortForms(below)
		}
	}

	if values, ok := schema["enum"].([]any); ok {
		schema["enum"] = append(values, nil)
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		if forms, ok := schema[keyword].([]any); ok {
			schema[keyword] = append(forms, object{"type": "null"})
		}
	}

	scalars := []string{"string", "number", "boolean", "null"}
	isThresholdOrLabel := members["check"] != nil || members["text2"] != nil
	switch typeName, _ := schema["type"].(string); {
	case typeName == "string":
		schema["type"] = scalars
	case typeName == "array", typeName == "object" && isThresholdOrLabel:
		schema["type"] = append([]string{typeName}, scalars...)
	case typeName != "":
		schema["type"] = []string{typeName, "null"}
	}
	return schema
}
