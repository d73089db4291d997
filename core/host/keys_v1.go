package host

// This file finds the replies that are stored under keys of version 1. Its records are frozen: they are the
// JSON that those keys were hashed from, and must not follow the types in package plugin.

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/cache"
	"github.com/langkern/langkern/core/plugin"
)

// firstEngine is the code of the built-in plugins whose replies have keys of version 1.
const firstEngine = "engine-1"

// HasFirstCode reports whether the component may still compute what it did when keys and run IDs named no code.
// It is false only for a built-in engine past its first version: an outside plugin's past is not known.
func (c *Component) HasFirstCode() bool { return !c.process.builtin || c.process.code == firstEngine }

// responderV1 is what a key of version 1 says about a component. It has no code, task or fingerprint.
type responderV1 struct {
	plugin, version string
	options         json.RawMessage
	state           []byte
	id, arithmetic  string
}

func (r responderV1) prefix(operation string) (cache.Key, error) {
	data, err := json.Marshal([]any{operation, r.plugin, r.version, r.options, r.state, r.id, r.arithmetic})
	return sha256.Sum256(data), err
}

type promptV1 struct{ System, User, Start string }

type samplingV1 struct {
	Temperature float64  `json:"temperature"`
	TopK        int      `json:"top_k"`
	TopP        float64  `json:"top_p"`
	MaxTokens   int      `json:"max_tokens"`
	Stop        []string `json:"stop"`
}

type generationV1 struct {
	Prompt   promptV1
	Sampling samplingV1
	Seed     uint64
}

type continuationV1 struct {
	Prompt      promptV1
	Text        string
	Temperature float64
	Ends        bool
	Stop        []string
}

type itemV1 struct{ Text, Text2 string }

func requestV1(request any) any {
	prompt := func(p plugin.Prompt) promptV1 { return promptV1{p.System, p.User, p.Start} }
	switch r := request.(type) {
	case plugin.Generation:
		s := r.Sampling
		return generationV1{prompt(r.Prompt), samplingV1{s.Temperature, s.TopK, s.TopP, s.MaxTokens, s.Stop}, r.Seed}
	case plugin.Continuation:
		return continuationV1{prompt(r.Prompt), r.Text, r.Temperature, r.Ends, r.Stop}
	case plugin.Item:
		return itemV1{r.Text, r.Text2}
	}
	return "" // the request under which a revision is kept
}

func keysV1[In any](r responderV1, operation string, batch []In) ([]cache.Key, error) {
	prefix, err := r.prefix(operation)
	if err != nil {
		return nil, err
	}
	keys := make([]cache.Key, len(batch))
	for i, request := range batch {
		data, err := json.Marshal(requestV1(request))
		if err != nil {
			return nil, err
		}
		keys[i] = sha256.Sum256(append(prefix[:], data...))
	}
	return keys, nil
}

// optionNamesV1 lists the options that langkern's own components have in keys of version 1.
func optionNamesV1(kind plugin.Kind, name string) []string {
	const service = "model base_url revision extra "
	const local = "model revision precision "
	const transformers = "model revision device dtype "
	return strings.Fields(map[string]string{
		"model anthropic":       service + "send extra_tokens",
		"model gemini":          service + "send extra_tokens",
		"model openai":          service + "send extra_tokens key_header api limit_field template",
		"embedder gemini":       service + "prefix batch normalize task_type",
		"embedder openai":       service + "prefix batch normalize key_header",
		"model local":           local,
		"embedder local":        local + "prefix pooling normalize max_tokens",
		"embedder hidden-state": local + "max_tokens system user start depth",
		"embedder surprisal":    local + "max_tokens start statistics",
		"model transformers":    transformers,
		"embedder transformers": transformers + "prefix pooling normalize max_tokens",
	}[Entry(kind, name)])
}

// responderV1 describes the component as a key of version 1 does. It returns nil for a built-in engine that
// has changed since.
func (c *Component) responderV1(revision plugin.Revision) (*responderV1, error) {
	if !c.HasFirstCode() {
		return nil, nil
	}
	r := &responderV1{plugin: c.Choice.Plugin, state: c.Choice.State, id: revision.ID, arithmetic: revision.Arithmetic}
	if !c.process.builtin {
		r.version = c.Version
	}
	changed, err := c.changedOptions(revision.Pin)
	if err != nil {
		return nil, err
	}
	layers := []json.RawMessage{c.Choice.Options, revision.Pin}
	leftOut := append(ControlKeys(), KeyOption)
	if known := optionNamesV1(c.Kind, c.Choice.Plugin); len(known) > 0 {
		merged, err := overlay(layers)
		if err != nil {
			return nil, err
		}
		options, _ := decode(merged).(object)
		for name := range options {
			// An option that was added later changes nothing while it is at its default.
			if _, set := changed[name]; !set && !slices.Contains(known, name) {
				leftOut = append(leftOut, name)
			}
		}
		if _, set := changed["revision"]; !set && options["revision"] == "auto" {
			layers = append(layers, json.RawMessage(`{"revision":"main"}`)) // the default in these keys
		}
	}
	r.options, err = overlay(layers, leftOut...)
	return r, err
}

// claimV1 returns the component's record of version 1, if the replies under it are this component's.
//
// Those keys do not say which code, files or fingerprint made a reply. So the first component to ask is taken
// for their maker, and leaves notes in the cache. A component that differs from the notes gets none of them.
func (c *Component) claimV1(ctx context.Context) (*responderV1, error) {
	if c.store() == nil {
		return nil, nil
	}
	revision := c.Revision()
	old, err := c.responderV1(revision)
	if old == nil || err != nil {
		return nil, err
	}
	notes, err := c.notesOnV1(revision)
	if err != nil {
		return nil, err
	}
	for _, note := range notes {
		agrees, err := c.agreesWithNote(ctx, *old, note)
		if !agrees || err != nil {
			return nil, err
		}
	}
	return old, nil
}

// noteV1 is one fact about the maker of replies of version 1. Its value is empty if it is not known.
type noteV1 struct{ subject, value string }

// notesOnV1 keeps the facts apart, since they may become known at different times. A plugin reports its code
// only once its SDK is upgraded, and a replay or a server that is down gives no fingerprint.
func (c *Component) notesOnV1(revision plugin.Revision) ([]noteV1, error) {
	maker, err := c.responder(plugin.Revision{Pin: revision.Pin})
	if err != nil {
		return nil, err
	}
	var files record
	if !c.process.builtin {
		files = commandRecord(c.process.command)
	}
	files.text("options", string(maker.identity.Options))
	notes := []noteV1{{"files", files.digest()}, {"code", c.description().Code}, {"fingerprint", revision.Fingerprint}}
	// A plugin that does not say most likely ignores the task, and a sweep has paid for many tasks and seeds.
	if c.description().TaskUse == plugin.TaskRead {
		task := responder{task: maker.task}.record()
		notes = append(notes, noteV1{"task", task.digest()})
	}
	return notes, nil
}

// agreesWithNote reports whether the cache has the same note. If it has none on that subject, this one is stored.
func (c *Component) agreesWithNote(ctx context.Context, old responderV1, note noteV1) (bool, error) {
	key, err := old.prefix("note on the " + note.subject)
	if err != nil {
		return false, err
	}
	stored, err := c.store().Get(ctx, []cache.Key{key})
	switch {
	case err != nil:
		return false, err
	case stored[0] != nil:
		return string(stored[0]) == note.value, nil
	case note.value == "":
		return true, nil
	}
	entry := cache.Entry{Key: key, Source: c.source(), Operation: loadOperation, Value: []byte(note.value)}
	return true, c.store().Put(ctx, []cache.Entry{entry})
}

// fallBackToV1 replaces each key that has no reply by its key of version 1, if that has one.
func (c *Component) fallBackToV1(ctx context.Context, operation string, keys, oldKeys []cache.Key) error {
	oldReplies, err := c.store().Get(ctx, oldKeys)
	if err != nil {
		return err
	}
	var found []int
	for i, reply := range oldReplies {
		if reply != nil && (!c.traits.Service || !readFromNulls(operation, reply)) {
			found = append(found, i)
		}
	}
	if len(found) == 0 {
		return nil
	}
	replies, err := c.store().Get(ctx, pick(keys, found))
	if err != nil {
		return err
	}
	for j, i := range found {
		if replies[j] == nil {
			keys[i] = oldKeys[i]
		}
	}
	return nil
}

// readFromNulls reports whether a service's reply is a vector of zeros, which is how version 1 stored nulls.
func readFromNulls(operation string, reply []byte) bool {
	var stored plugin.Embedding
	if operation != "embed" || stored.UnmarshalBinary(reply) != nil {
		return false
	}
	return !slices.ContainsFunc(stored.Vector, func(value float32) bool { return value != 0 })
}
