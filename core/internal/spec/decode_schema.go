package spec

// This file checks values against JSON Schemas: our own for a spec, and a plugin's for its options.

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/invopop/jsonschema"
	validator "github.com/santhosh-tekuri/jsonschema/v6"
)

// validated is a value that has passed its schema.
type validated struct {
	json []byte
	// texts has the numbers and booleans that were taken as text, by their keys.
	texts map[string]string
	// components has the components that are options of another, by their keys.
	components map[string]nestedComponent
}

// validate coerces the value at a key in place, and checks it against the schema whose JSON is source.
// otherKeys are valid at the value's top level, although the schema does not list them.
func (d *Document) validate(key string, value any, source []byte, otherKeys []string) (*validated, error) {
	schema, err := d.schemas.compile(source, schemaURL)
	if err != nil {
		return nil, fmt.Errorf("the schema of %s is not valid: %w", cmp.Or(key, "specs"), err)
	}
	c := &coercer{Document: d, texts: map[string]string{}, components: map[string]nestedComponent{}}
	value = c.coerce(key, value, schema, otherKeys...)

	errs := c.errs
	if invalid, ok := errors.AsType[*validator.ValidationError](schema.Validate(value)); ok {
		x := explainer{Document: d, root: key, source: source, otherKeys: otherKeys}
		errs = append(errs, x.explain(invalid)...)
	}
	if len(errs) > 0 {
		slices.SortFunc(errs, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
		return nil, joinErrors(errs)
	}

	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return &validated{json: data, texts: c.texts, components: c.components}, nil
}

// schemaURL is the name under which the validator knows a schema. Nothing is fetched from it.
const schemaURL = "spec:schema"

// reflectSchema returns the schema of a value's type, which it reads from the struct tags.
func reflectSchema(shape any) *jsonschema.Schema {
	reflector := &jsonschema.Reflector{Anonymous: true, DoNotReference: true, RequiredFromJSONSchemaTags: true}
	return reflector.Reflect(shape)
}

// schemaCache compiles each schema once for all of a sweep's variants.
type schemaCache struct {
	// sources maps a Go type to the JSON of its schema.
	sources sync.Map

	mu sync.Mutex
	// compilers has one for each schema, by its JSON.
	compilers map[string]*validator.Compiler
}

// sourceOf returns the schema of one of our own types, as JSON.
func (s *schemaCache) sourceOf(shape any) []byte {
	source, known := s.sources.Load(reflect.TypeOf(shape))
	if !known {
		source, _ = json.Marshal(reflectSchema(shape))
		s.sources.Store(reflect.TypeOf(shape), source)
	}
	return source.([]byte)
}

// compile returns the part of a schema that is at a location. The location of the whole is [schemaURL].
func (s *schemaCache) compile(source []byte, location string) (*validator.Schema, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if compiler, known := s.compilers[string(source)]; known {
		return compiler.Compile(location)
	}

	document, err := validator.UnmarshalJSON(bytes.NewReader(source))
	if err != nil {
		return nil, err
	}
	compiler := validator.NewCompiler()
	compiler.UseLoader(validator.SchemeURLLoader{}) // With no loaders, a schema cannot refer to files or addresses.
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return nil, err
	}
	if s.compilers == nil {
		s.compilers = map[string]*validator.Compiler{}
	}
	s.compilers[string(source)] = compiler
	return compiler.Compile(location)
}

// typeOf returns the one type that a schema takes, or "".
func typeOf(schema *validator.Schema) string {
	if schema == nil || schema.Types == nil || len(schema.Types.ToStrings()) != 1 {
		return ""
	}
	return schema.Types.ToStrings()[0]
}

// holdsText reports whether a schema takes a text, or lists of texts.
func holdsText(schema *validator.Schema) bool {
	for typeOf(schema) == "array" {
		schema = schema.Items2020
	}
	return typeOf(schema) == "string"
}
