package spec

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"sync"

	"github.com/invopop/jsonschema"
	validator "github.com/santhosh-tekuri/jsonschema/v6"
)

const schemaURL = "spec:schema"

func reflectSchema(v any) *jsonschema.Schema {
	return (&jsonschema.Reflector{Anonymous: true, DoNotReference: true, RequiredFromJSONSchemaTags: true}).Reflect(v)
}

// schemas compiles each schema once for all of a sweep's variants.
type schemas struct {
	sources sync.Map // by type

	compiling sync.Mutex
	compilers map[string]*validator.Compiler // by source
}

// source returns the schema of one of our own types.
func (s *schemas) source(shape any) []byte {
	source, known := s.sources.Load(reflect.TypeOf(shape))
	if !known {
		source, _ = json.Marshal(reflectSchema(shape))
		s.sources.Store(reflect.TypeOf(shape), source)
	}
	return source.([]byte)
}

// compile returns a schema, or the part of it at a location.
func (s *schemas) compile(source []byte, location string) (*validator.Schema, error) {
	s.compiling.Lock()
	defer s.compiling.Unlock()
	if compiler, known := s.compilers[string(source)]; known {
		return compiler.Compile(location)
	}
	document, err := validator.UnmarshalJSON(bytes.NewReader(source))
	compiler := validator.NewCompiler()
	compiler.UseLoader(validator.SchemeURLLoader{}) // a schema may not refer to files or addresses
	if err = errors.Join(err, compiler.AddResource(schemaURL, document)); err != nil {
		return nil, err
	}
	if s.compilers == nil {
		s.compilers = map[string]*validator.Compiler{}
	}
	s.compilers[string(source)] = compiler
	return compiler.Compile(location)
}
