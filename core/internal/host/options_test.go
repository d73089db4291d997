package host

import (
	"encoding/json"
	"testing"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

// builtinDefinition describes a component of a built-in plugin, which ignores the task and has that schema.
func builtinDefinition(kind contract.Kind, name, schema, options string) *definition {
	return &definition{
		kind:   kind,
		choice: component.Choice{Plugin: name, Options: json.RawMessage(options)},
		plugin: &plugin{builtin: true, version: "v9.9.9", code: firstEngine},
		description: contract.Description{
			Kind:    kind,
			Name:    name,
			Schema:  json.RawMessage(schema),
			TaskUse: contract.TaskIgnored,
		},
	}
}

func TestIdentityHasOnlyTheOptionsThatDifferFromTheirDefaults(t *testing.T) {
	const schema = `{"properties": {
		"factor": {"default": 1}, "weights": {}, "extra": {"type": "object"},
		"sampling": {"properties": {"top_k": {}, "stop": {}}, "default": {"top_k": 5, "stop": ["."]}},
		"table": {"type": "object", "default": {"a": 1}},
		"kernels": {"items": {"$comment": "kernel"}, "default": [{"plugin": "rbf"}]}}}`
	rbf := builtinDefinition(contract.KindKernel, "rbf", `{"properties": {"gamma": {"default": "scale"}}}`, `{}`)
	session := &Session{opened: []*Component{{Kind: contract.KindKernel, def: rbf}}}

	for _, c := range []struct{ options, want string }{
		{`{"factor": 1.0, "weights": null, "extra": {}}`, `{}`},
		{`{"limits": {"retries": 1}, "command": ["x"], "api_key_env": "K"}`, `{}`},
		{
			`{"weights": [0.00001, 2.0, 9007199254740993], "factor": 0}`,
			`{"factor":0,"weights":[1e-05,2,9007199254740993]}`,
		},
		{`{"extra": {"price": 1, "factor": 1}}`, `{"extra":{"factor":1,"price":1}}`},
		{`{"sampling": {"top_k": 5, "stop": ["."]}, "table": {"a": 1}}`, `{}`},
		{`{"sampling": {"top_k": 0, "stop": ["."]}}`, `{"sampling":{"top_k":0}}`},
		{`{"sampling": {"stop": ["."]}}`, `{"sampling":{"top_k":null}}`},
		{`{"table": {}}`, `{"table":{}}`},
		{`{"kernels": [{"plugin": "rbf", "gamma": "scale", "sha256": "ab"}]}`, `{}`},
		{
			`{"kernels": [{"plugin": "rbf", "gamma": "scale"}, {"plugin": "rbf"}]}`,
			`{"kernels":[{"plugin":"rbf"},{"plugin":"rbf"}]}`,
		},
		{
			`{"kernels": [{"plugin": "rbf", "gamma": 2, "limits": {"retries": 1}}]}`,
			`{"kernels":[{"gamma":2,"plugin":"rbf"}]}`,
		},
	} {
		sum := builtinDefinition(contract.KindKernel, "sum", schema, c.options)
		sum.describeNested = session.describeNested
		identity := check.Must(sum.identity())(t)
		if string(identity.Options) != c.want {
			t.Errorf("%s: got the options %s, want %s", c.options, identity.Options, c.want)
		}
		if identity.Version != "" {
			t.Errorf("%s: got the version %q, want none for a built-in plugin", c.options, identity.Version)
		}
		if identity.Code != firstEngine {
			t.Errorf("%s: got the code %q, want %q", c.options, identity.Code, firstEngine)
		}
	}
}
