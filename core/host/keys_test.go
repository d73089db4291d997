package host

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"reflect"
	"testing"

	"github.com/langkern/langkern/core/cache"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/check"
)

var (
	goldenPrompt     = plugin.Prompt{System: "s", User: "u<", Start: "é"}
	goldenSampling   = plugin.Sampling{Temperature: 0.7, TopK: 4, TopP: 0.9, MaxTokens: 8, Stop: []string{"", "."}}
	goldenGeneration = plugin.Generation{Prompt: goldenPrompt, Sampling: goldenSampling, Seed: 1<<64 - 1}
	goldenScore      = plugin.Continuation{
		Prompt: goldenPrompt, Text: "t", Temperature: 2, Ends: true, Stop: []string{"."},
	}
	goldenItem = plugin.Item{Text: "a", Text2: "b"}
)

// Stored caches hold keys that were hashed from these bytes, so the expected values never change.
func TestRecordsAreAsStoredCachesHaveThem(t *testing.T) {
	const prompt = "system 1:s\nuser 2:u<\nstart 2:é\n"
	const promptV1 = `{"Prompt":{"System":"s","User":"u\u003c","Start":"é"},`
	for _, c := range []struct {
		operation    string
		request      any
		want, wantV1 string
	}{
		{
			"generate", goldenGeneration,
			"operation 8:generate\n" + prompt + "temperature 3:0.7\ntop_k 1:4\ntop_p 3:0.9\nmax_tokens 1:8\n" +
				"stop[] 0:\nstop[] 1:.\nseed 20:18446744073709551615\n",
			promptV1 + `"Sampling":{"temperature":0.7,"top_k":4,"top_p":0.9,"max_tokens":8,"stop":["","."]},` +
				`"Seed":18446744073709551615}`,
		},
		{
			"score", goldenScore,
			"operation 5:score\n" + prompt + "text 1:t\ntemperature 1:2\nends 4:true\nstop[] 1:.\n",
			promptV1 + `"Text":"t","Temperature":2,"Ends":true,"Stop":["."]}`,
		},
		{"embed", goldenItem, "operation 5:embed\ntext 1:a\ntext2 1:b\n", `{"Text":"a","Text2":"b"}`},
	} {
		if got := check.Must(requestRecord(c.operation, c.request))(t); string(got) != c.want {
			t.Errorf("got the record %q, want %q", got, c.want)
		}
		if got := check.Must(json.Marshal(requestV1(c.request)))(t); string(got) != c.wantV1 {
			t.Errorf("got %s for version 1, want %s", got, c.wantV1)
		}
	}
}

func TestAKeyIsAsStoredCachesHaveIt(t *testing.T) {
	c := describedAs(&Session{}, plugin.KindEmbedder, "e", `{"properties": {"n": {"default": 1}}}`, `{"n": 1, "m": "x"}`)
	c.process.builtin = false
	c.process.components[0].TaskUse = plugin.TaskUseUnknown
	c.request.Env.Task = plugin.Task{Description: "d", Labels: []string{"no", "yes"}, Pair: true, Seed: 3}
	c.Choice.State = []byte("fit")
	c.revision = &plugin.Revision{ID: "id", Fingerprint: "f", Arithmetic: "int8", Pin: json.RawMessage(`{"m": "y"}`)}
	c.session.host = &Host{}

	prefix := sha256.Sum256([]byte("version 1:2\nkind 8:embedder\nplugin 1:e\nplugin.version 6:v9.9.9\n" +
		"plugin.code 8:engine-1\noptions 9:{\"m\":\"y\"}\nstate 3:fit\nweights 1:f\narithmetic 4:int8\n" +
		"task.description 1:d\ntask.labels[] 2:no\ntask.labels[] 3:yes\ntask.pair 4:true\ntask.seed 1:3\n"))
	want := sha256.Sum256(append(prefix[:], "operation 5:embed\ntext 1:a\ntext2 1:b\n"...))
	if got := check.Must(replyKeys(t.Context(), c, "embed", []plugin.Item{goldenItem}))(t)[0]; got != want {
		t.Errorf("got the key %x, want %x", got, want)
	}
}

// A field that is added to a request fails this test until the golden request sets it and the record has it.
func TestEveryFieldOfARequestIsInItsKey(t *testing.T) {
	for _, request := range []any{goldenGeneration, goldenScore, goldenItem} {
		whole := check.Must(requestRecord("", request))(t)
		copied := reflect.New(reflect.TypeOf(request)).Elem()
		var visit func(value reflect.Value, name string)
		visit = func(value reflect.Value, name string) {
			if value.Kind() == reflect.Struct {
				for i := range value.NumField() {
					visit(value.Field(i), name+"."+value.Type().Field(i).Name)
				}
				return
			}
			copied.Set(reflect.ValueOf(request))
			value.SetZero()
			if string(check.Must(requestRecord("", copied.Interface()))(t)) == string(whole) {
				t.Errorf("%s is not in the key", name)
			}
		}
		visit(copied, copied.Type().Name())
	}
}

// openaiEmbedder has the options of the embedder in the stored cache of the end-to-end tests, and a later one.
func openaiEmbedder(store *cache.Cache, later string) *Component {
	const schema = `{"properties": {"later": {"default": "off"}}}`
	options := `{"model": "m", "base_url": "http://service.invalid/openai", "api_key_env": "MY_KEY", "revision": "",
		"key_header": "Authorization", "prefix": "", "batch": 32, "normalize": true, "later": "` + later + `"}`
	c := describedAs(&Session{host: &Host{config: Config{Cache: store}}}, plugin.KindEmbedder, "openai", schema, options)
	c.traits.Service = true
	c.revision = &plugin.Revision{ID: "m"}
	return c
}

func TestAnOptionThatIsAddedLaterKeepsTheKeysOfVersion1(t *testing.T) {
	const stored = "EsFeG8PoIrCQ7ForXhMfS5OybETPnbTV9SUDRNokBAs=" // from internal/e2e/testdata/stored/cache-1
	for later, want := range map[string]bool{"off": true, "on": false} {
		old := check.Must(openaiEmbedder(nil, later).responderV1(plugin.Revision{}))(t)
		key := check.Must(keysV1(*old, loadOperation, []string{""}))(t)[0]
		if got := base64.StdEncoding.EncodeToString(key[:]); (got == stored) != want {
			t.Errorf("with the option %s the key is %s; the stored one is %s", later, got, stored)
		}
	}
}

func TestRepliesOfVersion1BelongToTheFirstComponentThatAsks(t *testing.T) {
	type change func(*Component)
	same := func(*Component) {}
	outside := func(argument, reported string) change {
		return func(c *Component) {
			c.process.builtin = false
			c.process.command = []string{"python3", argument}
			c.process.components[0].Code = reported
			c.Version = ""
		}
	}
	served := func(model string) change { return func(c *Component) { c.revision.Fingerprint = model } }
	inTask := func(use plugin.TaskUse, description string) change {
		return func(c *Component) {
			c.process.components[0].TaskUse = use
			c.request.Env.Task.Description = description
		}
	}
	laterEngine := func(c *Component) { c.process.code = "engine-2" }
	const read = plugin.TaskRead
	for name, c := range map[string]struct {
		changes []change
		want    []bool
	}{
		"the same engine": {[]change{same, same}, []bool{true, true}},
		"a later engine":  {[]change{laterEngine}, []bool{false}},
		"another command": {[]change{outside("a", ""), outside("b", ""), outside("a", "")}, []bool{true, false, true}},
		"an upgraded SDK": {
			[]change{outside("a", ""), outside("a", "x"), outside("a", "y")},
			[]bool{true, true, false},
		},
		"a server's model": {[]change{same, served("a"), served("b"), same}, []bool{true, true, false, false}},
		"a task it reads":  {[]change{inTask(read, "a"), inTask(read, "b")}, []bool{true, false}},
		"a sweep of tasks": {[]change{inTask("", "a"), inTask("", "b")}, []bool{true, true}},
	} {
		store, oldKey := cacheWithReplyV1(t, []float32{1, 0})
		for i, change := range c.changes {
			component := openaiEmbedder(store, "off")
			change(component)
			keys := check.Must(replyKeys(t.Context(), component, "embed", []plugin.Item{goldenItem}))(t)
			if found := keys[0] == oldKey; found != c.want[i] {
				t.Errorf("%s, use %d: the reply was found: %t, want %t", name, i+1, found, c.want[i])
			}
		}
	}
}

func TestAVectorThatVersion1ReadFromNullsIsNotUsed(t *testing.T) {
	store, oldKey := cacheWithReplyV1(t, []float32{0, 0})
	keys := check.Must(replyKeys(t.Context(), openaiEmbedder(store, "off"), "embed", []plugin.Item{goldenItem}))(t)
	if keys[0] == oldKey {
		t.Error("the vector of zeros was used")
	}
}

func cacheWithReplyV1(t *testing.T, vector []float32) (*cache.Cache, cache.Key) {
	dir := t.TempDir()
	store := cache.New(func(string) string { return dir })
	t.Cleanup(func() { _ = store.Close() })
	old := check.Must(openaiEmbedder(nil, "off").responderV1(plugin.Revision{ID: "m"}))(t)
	key := check.Must(keysV1(*old, "embed", []plugin.Item{goldenItem}))(t)[0]
	reply := check.Must(plugin.Embedding{Vector: vector}.MarshalBinary())(t)
	check.OK(t, store.Put(t.Context(), []cache.Entry{{Key: key, Value: reply}}))
	return store, key
}

func TestPathsInOptionsCountByTheirContent(t *testing.T) {
	const schema = `{"properties": {"model": {"$comment": "path"}, "prefix": {}}}`
	prefixOf := func(option, value, fingerprint string) cache.Key {
		options := check.Must(json.Marshal(map[string]string{option: value}))(t)
		c := describedAs(&Session{}, plugin.KindEmbedder, "e", schema, string(options))
		description := check.Must(c.responder(plugin.Revision{ID: "id", Fingerprint: fingerprint}))(t).record()
		return description.key()
	}
	file := func(content string) string { return check.File(t, t.TempDir(), "words", content) }
	for _, c := range []struct {
		option, first, second, fingerprint string
		same                               bool
	}{
		{"model", file("a"), file("a"), "", true},
		{"model", file("a"), file("b"), "", false},
		{"model", t.TempDir(), t.TempDir(), "f", true},
		{"model", t.TempDir(), t.TempDir(), "", false},
		{"prefix", "/think", "/no_think", "f", false},
	} {
		same := prefixOf(c.option, c.first, c.fingerprint) == prefixOf(c.option, c.second, c.fingerprint)
		if same != c.same {
			t.Errorf("%+v: the keys are the same: %t", c, same)
		}
	}
}
