package spec

// This file describes specs as people write them, for editors and shells.

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/plugin"
)

type object = map[string]any

// writtenKeys are those beside a [Spec]'s.
type writtenKeys struct {
	Use   []string `json:"use" jsonschema_description:"Parts to merge in order, with this file last"`
	Sweep struct {
		Grid     object            `json:"grid" jsonschema_description:"Keys, each with a list of values; every combination is a variant"`
		Zip      object            `json:"zip" jsonschema_description:"Keys whose lists of values go in step"`
		Cases    map[string]object `json:"cases" jsonschema_description:"Named sets of keys, each crossed with the grid"`
		Include  []object          `json:"include" jsonschema_description:"Further variants"`
		Exclude  []object          `json:"exclude" jsonschema_description:"Combinations to leave out"`
		Baseline object            `json:"baseline" jsonschema_description:"The swept values of the variants that others are compared with"`
	} `json:"sweep"`
	limitKeys
}

func schemaOf(shape any) (schema object) {
	data, _ := json.Marshal(reflectSchema(shape)) // it is our own
	_ = json.Unmarshal(data, &schema)
	return schema
}

func properties(schema any) object {
	found, _ := schema.(object)["properties"].(object)
	return found
}

func writtenSchema() object {
	schema := schemaOf(Spec{})
	maps.Copy(properties(schema), properties(schemaOf(writtenKeys{})))
	return schema
}

// Keys lists the dotted keys that an override can set, but for plugins' options, each with its
// values if it has a list of them.
func Keys() map[string][]string {
	keys := map[string][]string{}
	var visit func(key string, schema object)
	visit = func(key string, schema object) {
		for name, below := range properties(schema) {
			if below, ok := below.(object); ok {
				visit(join(key, name), below)
			}
		}
		if len(properties(schema)) > 0 {
			return
		}
		values, _ := schema["enum"].([]any)
		if keys[key] = nil; schema["type"] == "boolean" {
			values = []any{true, false}
		}
		for _, value := range values {
			keys[key] = append(keys[key], fmt.Sprint(value))
		}
	}
	visit("", writtenSchema())
	keys["use"] = Parts()
	return keys
}

// EditorSchema returns a JSON Schema of a spec or a part, with the options of some components. It
// requires no key, since another part may set it, and allows the short forms that a spec may use.
func EditorSchema(components []plugin.Description) (map[string]any, error) {
	schema, definitions := writtenSchema(), object{}
	refer := func(kind plugin.Kind) object { return object{"$ref": "#/$defs/" + string(kind)} }
	top := properties(schema)
	top["models"].(object)["additionalProperties"] = refer(plugin.KindModel)
	properties(top["features"].(object)["items"])["embedder"] = refer(plugin.KindEmbedder)
	top["proposer"], top["kernel"], top["solver"] = refer(plugin.KindProposer), refer(plugin.KindKernel), refer(plugin.KindSolver)
	top["use"].(object)["items"].(object)["examples"] = Parts()

	for _, kind := range []plugin.Kind{plugin.KindModel, plugin.KindEmbedder, plugin.KindProposer, plugin.KindKernel, plugin.KindSolver} {
		shared := properties(schemaOf(host.Controls{}))
		if kind == plugin.KindSolver {
			maps.Copy(shared, properties(schemaOf(SolverKeys{})))
		}
		var names []string
		var rules []any
		for _, c := range components {
			if c.Kind != kind || slices.Contains(names, c.Name) {
				continue
			}
			var options object
			if err := json.Unmarshal(c.Schema, &options); err != nil {
				return nil, fmt.Errorf("the schema of %s %s: %w", kind, c.Name, err)
			}
			own := object{"plugin": object{"description": c.Summary}}
			for name := range shared {
				own[name] = true
			}
			maps.Copy(own, properties(options))
			names, rules = append(names, c.Name), append(rules, object{
				// A command may serve another component of the same name.
				"if":   object{"properties": object{"plugin": object{"const": c.Name}, "command": false}, "required": []string{"plugin"}},
				"then": loosen(object{"properties": own, "additionalProperties": options["additionalProperties"] != false}),
			})
		}
		shared["plugin"] = object{"type": "string", "examples": names}
		definition := loosen(object{"type": "object", "properties": shared}).(object)
		if definitions[string(kind)] = definition; len(rules) > 0 {
			definition["allOf"] = rules
		}
	}
	schema = loosen(schema).(object)
	// A part may change one block by its number.
	features := top["features"].(object)
	features["type"] = append(features["type"].([]string), "object")
	features["propertyNames"] = object{"pattern": "^[0-9]+$"}
	schema["title"], schema["$defs"] = "A langkern spec", definitions
	return schema, nil
}

// loosen makes a schema allow what loading does: see [easer.ease], and a null that removes a key.
func loosen(value any) any {
	schema, ok := value.(object)
	if !ok {
		return value
	}
	if kind, _ := schema["$comment"].(string); kind == string(plugin.KindKernel) || kind == string(plugin.KindProposer) {
		return object{"$ref": "#/$defs/" + kind}
	}
	delete(schema, "required")
	delete(schema, "$comment")
	for name, below := range properties(schema) {
		properties(schema)[name] = loosen(below)
	}
	for _, key := range []string{"items", "additionalProperties"} {
		if below, set := schema[key]; set {
			schema[key] = loosen(below)
		}
	}
	if values, set := schema["enum"].([]any); set {
		schema["enum"] = append(values, nil)
	}
	for _, key := range []string{"anyOf", "oneOf"} {
		if ways, set := schema[key].([]any); set {
			schema[key] = append(ways, object{"type": "null"})
		}
	}
	scalars := []string{"string", "number", "boolean", "null"}
	switch kind, _ := schema["type"].(string); {
	case kind == "string":
		schema["type"] = scalars
	case kind == "array":
		schema["type"] = append([]string{kind}, scalars...)
	case kind == "object" && (properties(schema)["check"] != nil || properties(schema)["text2"] != nil):
		schema["type"] = append([]string{kind}, scalars...) // a threshold, or a label
	case kind != "":
		schema["type"] = []string{kind, "null"}
	}
	return schema
}
