package host

import (
	"encoding/json"
	"testing"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/check"
)

// describedAs adds a component to a session, as if a built-in plugin with that schema had opened it.
func describedAs(s *Session, kind plugin.Kind, name, schema, options string) *Component {
	description := plugin.Description{Kind: kind, Name: name, Schema: json.RawMessage(schema)}
	description.TaskUse = plugin.TaskIgnored
	c := &Component{
		Kind:    kind,
		Choice:  Choice{Plugin: name, Options: json.RawMessage(options)},
		Version: "v9.9.9",
		session: s,
		process: &process{builtin: true, code: firstEngine, components: []plugin.Description{description}},
	}
	s.opened = append(s.opened, c)
	return c
}

func TestIdentityHasOnlyTheOptionsThatDifferFromTheirDefaults(t *testing.T) {
	const schema = `{"properties": {
		"factor": {"default": 1}, "weights": {}, "extra": {"type": "object"},
		"sampling": {"properties": {"top_k": {}, "stop": {}}, "default": {"top_k": 5, "stop": ["."]}},
		"table": {"type": "object", "default": {"a": 1}},
		"kernels": {"items": {"$comment": "kernel"}, "default": [{"plugin": "rbf"}]}}}`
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
		s := &Session{}
		describedAs(s, plugin.KindKernel, "rbf", `{"properties": {"gamma": {"default": "scale"}}}`, `{}`)
		identity := check.Must(describedAs(s, plugin.KindKernel, "sum", schema, c.options).Identity())(t)
		if string(identity.Options) != c.want || identity.Version != "" || identity.Code != firstEngine {
			t.Errorf("%s: got %s, want the options %s", c.options, identity, c.want)
		}
	}
}
