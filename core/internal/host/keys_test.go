package host

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"reflect"
	"testing"

	"github.com/langkern/langkern/core/internal/cache"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/wire"
)

var (
	goldenPrompt     = contract.Prompt{System: "s", User: "u<", Start: "é"}
	goldenSampling   = contract.Sampling{Temperature: 0.7, TopK: 4, TopP: 0.9, MaxTokens: 8, Stop: []string{"", "."}}
	goldenGeneration = contract.Generation{Prompt: goldenPrompt, Sampling: goldenSampling, Seed: 1<<64 - 1}
	goldenScore      = contract.Continuation{
		Prompt: goldenPrompt, Text: "t", Temperature: 2, Ends: true, Stop: []string{"."},
	}
	goldenItem     = contract.Item{Text: "a", Text2: "b"}
	goldenQuestion = contract.Question{Item: goldenItem, Labels: []int{2, 0}}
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
	def := builtinDefinition(contract.KindEmbedder, "e", `{"properties": {"n": {"default": 1}}}`, `{"n": 1, "m": "x"}`)
	def.plugin.builtin = false
	def.description.TaskUse = contract.TaskUseUnknown
	def.task = contract.Task{Description: "d", Labels: []string{"no", "yes"}, Pair: true, Seed: 3}
	def.choice.State = []byte("fit")
	revision := contract.Revision{ID: "id", Fingerprint: "f", Arithmetic: "int8", Pin: json.RawMessage(`{"m": "y"}`)}

	prefix := sha256.Sum256([]byte("version 1:2\nkind 8:embedder\nplugin 1:e\nplugin.version 6:v9.9.9\n" +
		"plugin.code 8:engine-1\noptions 9:{\"m\":\"y\"}\nstate 3:fit\nweights 1:f\narithmetic 4:int8\n" +
		"task.description 1:d\ntask.labels[] 2:no\ntask.labels[] 3:yes\ntask.pair 4:true\ntask.seed 1:3\n"))
	want := sha256.Sum256(append(prefix[:], "operation 5:embed\ntext 1:a\ntext2 1:b\n"...))
	if got := keyOfGoldenItem(t, def, revision, nil); got != want {
		t.Errorf("got the key %x, want %x", got, want)
	}
}

// A field that is added to a request fails this test until the golden request sets it and the record has it.
func TestEveryFieldOfARequestIsInItsKey(t *testing.T) {
	for _, request := range []any{goldenGeneration, goldenScore, goldenItem, goldenQuestion} {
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
			withoutField := check.Must(requestRecord("", copied.Interface()))(t)
			if string(withoutField) == string(whole) {
				t.Errorf("%s is not in the key", name)
			}
		}
		visit(copied, copied.Type().Name())
	}
}

// openaiEmbedder has the options of the embedder in the stored cache of the end-to-end tests. It also has one
// that was added later, whose default is "off".
func openaiEmbedder(later string) *definition {
	const schema = `{"properties": {"later": {"default": "off"}}}`
	options := `{"model": "m", "base_url": "http://service.invalid/openai", "api_key_env": "MY_KEY", "revision": "",
		"key_header": "Authorization", "prefix": "", "batch": 32, "normalize": true, "later": "` + later + `"}`
	def := builtinDefinition(contract.KindEmbedder, "openai", schema, options)
	def.traits.Service = true
	return def
}

func TestAnOptionThatIsAddedLaterKeepsTheKeysOfVersion1(t *testing.T) {
	const stored = "EsFeG8PoIrCQ7ForXhMfS5OybETPnbTV9SUDRNokBAs=" // from core/internal/e2e/testdata/stored/cache-1
	for later, wantSame := range map[string]bool{"off": true, "on": false} {
		key := check.Must(revisionKeyV1(openaiEmbedder(later)))(t)
		got := base64.StdEncoding.EncodeToString(key[:])
		if (got == stored) != wantSame {
			t.Errorf("with the option %s the key is %s; the stored one is %s", later, got, stored)
		}
	}
}

// variation changes an embedder, or what it has loaded.
type variation func(*definition, *contract.Revision)

func unchanged(*definition, *contract.Revision) {}

func laterEngine(def *definition, _ *contract.Revision) { def.plugin.code = "engine-2" }

func outsidePlugin(argument, reportedCode string) variation {
	return func(def *definition, _ *contract.Revision) {
		def.plugin.builtin = false
		def.plugin.command = []string{"python3", argument}
		def.plugin.version = ""
		def.description.Code = reportedCode
	}
}

func servedModel(fingerprint string) variation {
	return func(_ *definition, revision *contract.Revision) { revision.Fingerprint = fingerprint }
}

func inTask(use contract.TaskUse, description string) variation {
	return func(def *definition, _ *contract.Revision) {
		def.description.TaskUse = use
		def.task.Description = description
	}
}

func TestRepliesOfVersion1BelongToTheFirstComponentThatAsks(t *testing.T) {
	for name, uses := range map[string][]struct {
		vary      variation
		wantFound bool
	}{
		"the same engine": {{unchanged, true}, {unchanged, true}},
		"a later engine":  {{laterEngine, false}},
		"another command": {
			{outsidePlugin("a", ""), true}, {outsidePlugin("b", ""), false}, {outsidePlugin("a", ""), true},
		},
		"an upgraded SDK": {
			{outsidePlugin("a", ""), true}, {outsidePlugin("a", "x"), true}, {outsidePlugin("a", "y"), false},
		},
		"a server's model": {
			{unchanged, true}, {servedModel("a"), true}, {servedModel("b"), false}, {unchanged, false},
		},
		"a task it reads":  {{inTask(contract.TaskRead, "a"), true}, {inTask(contract.TaskRead, "b"), false}},
		"a sweep of tasks": {{inTask("", "a"), true}, {inTask("", "b"), true}},
	} {
		store, oldKey := cacheWithReplyV1(t, []float32{1, 0})
		for i, use := range uses {
			def := openaiEmbedder("off")
			revision := contract.Revision{ID: "m"}
			use.vary(def, &revision)
			found := keyOfGoldenItem(t, def, revision, store) == oldKey
			if found != use.wantFound {
				t.Errorf("%s, use %d: the reply was found: %t, want %t", name, i+1, found, use.wantFound)
			}
		}
	}
}

func TestAVectorThatVersion1ReadFromNullsIsNotUsed(t *testing.T) {
	store, oldKey := cacheWithReplyV1(t, []float32{0, 0})
	if keyOfGoldenItem(t, openaiEmbedder("off"), contract.Revision{ID: "m"}, store) == oldKey {
		t.Error("the vector of zeros was used")
	}
}

func keyOfGoldenItem(t *testing.T, def *definition, revision contract.Revision, store *cache.Cache) cache.Key {
	space := check.Must(newKeyspace(t.Context(), def, revision, store))(t)
	keys := check.Must(replyKeys(t.Context(), space, "embed", []contract.Item{goldenItem}))(t)
	return keys[0]
}

// cacheWithReplyV1 returns a cache that has a vector for the golden item, and its key of version 1.
func cacheWithReplyV1(t *testing.T, vector []float32) (*cache.Cache, cache.Key) {
	dir := t.TempDir()
	store := cache.New(func(string) string { return dir })
	t.Cleanup(func() { _ = store.Close() })

	fields := check.Must(keyFieldsV1Of(openaiEmbedder("off"), contract.Revision{ID: "m"}))(t)
	key := check.Must(keysV1(fields, "embed", []contract.Item{goldenItem}))(t)[0]
	reply := check.Must(wire.MarshalEmbedding(contract.Embedding{Vector: vector}))(t)
	check.OK(t, store.Put(t.Context(), []cache.Entry{{Key: key, Value: reply}}))
	return store, key
}

func TestPathsInOptionsCountByTheirContent(t *testing.T) {
	const schema = `{"properties": {"model": {"$comment": "path"}, "prefix": {}}}`
	prefixOf := func(option, value, fingerprint string) cache.Key {
		options := check.Must(json.Marshal(map[string]string{option: value}))(t)
		def := builtinDefinition(contract.KindEmbedder, "e", schema, string(options))
		fields := check.Must(keyFieldsOf(def, contract.Revision{ID: "id", Fingerprint: fingerprint}))(t)
		return fields.record().key()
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
