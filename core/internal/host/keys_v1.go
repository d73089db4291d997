package host

// This file finds the replies that release 2ea3250 stored, under keys of version 1. The structs here are frozen.
// They give the JSON that those keys were hashed from, and must not follow the types of package contract.

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/internal/cache"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/wire"
)

// firstEngine is the code that the built-in plugins had when they wrote keys of version 1.
const firstEngine = "engine-1"

// hasFirstCode is false only for a built-in plugin whose results have changed since keys of version 1.
func (p *plugin) hasFirstCode() bool { return !p.builtin || p.code == firstEngine }

// keyspaceV1 finds one component's replies under keys of version 1.
type keyspaceV1 struct {
	fields  keyFieldsV1
	store   *cache.Cache
	service bool
}

// newKeyspaceV1 returns nil if the replies under the component's keys of version 1 are not its own.
//
// Those keys do not say which code, files or fingerprint made a reply. So the first component to ask is taken
// for their maker, and leaves notes on itself in the cache. A component that differs from the notes gets none of
// the replies.
func newKeyspaceV1(
	ctx context.Context, def *definition, revision contract.Revision, store *cache.Cache,
) (*keyspaceV1, error) {
	// No judge ever wrote a key of version 1.
	if store == nil || !def.plugin.hasFirstCode() || def.kind == contract.KindJudge {
		return nil, nil
	}
	fields, err := keyFieldsV1Of(def, revision)
	if err != nil {
		return nil, err
	}
	notes, err := makerNotesOf(def, revision)
	if err != nil {
		return nil, err
	}

	space := &keyspaceV1{fields: fields, store: store, service: def.traits.Service}
	for _, note := range notes {
		agrees, err := space.compareOrStore(ctx, note, def.source())
		if err != nil || !agrees {
			return nil, err
		}
	}
	return space, nil
}

// fallBack replaces each key that has no reply by its key of version 1, if that has one.
func (k *keyspaceV1) fallBack(ctx context.Context, operation string, keys, oldKeys []cache.Key) error {
	oldReplies, err := k.store.Get(ctx, oldKeys)
	if err != nil {
		return err
	}
	var found []int
	for i, reply := range oldReplies {
		// Version 1 stored a vector of zeros where a service had sent nulls.
		if reply == nil || (k.service && isZeroEmbedding(operation, reply)) {
			continue
		}
		found = append(found, i)
	}
	if len(found) == 0 {
		return nil
	}

	newReplies, err := k.store.Get(ctx, elementsAt(keys, found))
	if err != nil {
		return err
	}
	for j, i := range found {
		if newReplies[j] == nil {
			keys[i] = oldKeys[i]
		}
	}
	return nil
}

func isZeroEmbedding(operation string, reply []byte) bool {
	if operation != embedOperation.name {
		return false
	}
	embedding, err := wire.UnmarshalEmbedding(reply)
	if err != nil {
		return false
	}
	return !slices.ContainsFunc(embedding.Vector, func(value float32) bool { return value != 0 })
}

// makerNote is one fact about the maker of replies of version 1. Its value is empty if it is not known.
type makerNote struct{ subject, value string }

// makerNotesOf keeps the facts apart, since they may become known at different times. A plugin reports its code
// only once its SDK is upgraded, and neither a replay nor a server that is down gives a fingerprint.
func makerNotesOf(def *definition, revision contract.Revision) ([]makerNote, error) {
	fields, err := keyFieldsOf(def, contract.Revision{Pin: revision.Pin})
	if err != nil {
		return nil, err
	}
	var files record
	if !def.plugin.builtin {
		files = commandRecord(def.plugin.command)
	}
	files.addText("options", string(fields.identity.Options))

	notes := []makerNote{
		{"files", files.digest()},
		{"code", def.description.Code},
		{"fingerprint", revision.Fingerprint},
	}
	// A plugin that does not say most likely ignores the task, and a sweep has paid for many tasks and seeds.
	if def.description.TaskUse == contract.TaskRead {
		task := keyFields{task: fields.task}.record()
		notes = append(notes, makerNote{"task", task.digest()})
	}
	return notes, nil
}

// compareOrStore reports whether the cache has the same note. If it has none on that subject, this one agrees,
// and is stored under the name of the source.
func (k *keyspaceV1) compareOrStore(ctx context.Context, note makerNote, source string) (agrees bool, _ error) {
	key, err := k.fields.prefix("note on the " + note.subject)
	if err != nil {
		return false, err
	}
	stored, err := k.store.Get(ctx, []cache.Key{key})
	if err != nil {
		return false, err
	}
	if stored[0] != nil {
		return string(stored[0]) == note.value, nil
	}
	if note.value == "" {
		return true, nil
	}

	entry := cache.Entry{Key: key, Source: source, Operation: loadOperation, Value: []byte(note.value)}
	if err := k.store.Put(ctx, []cache.Entry{entry}); err != nil {
		return false, err
	}
	return true, nil
}

// keyFieldsV1 are what a key of version 1 says about a component. They have no code, task or fingerprint.
type keyFieldsV1 struct {
	plugin, version string
	options         json.RawMessage
	state           []byte
	id, arithmetic  string
}

func keyFieldsV1Of(def *definition, revision contract.Revision) (keyFieldsV1, error) {
	options, err := optionsV1(def, revision.Pin)
	if err != nil {
		return keyFieldsV1{}, err
	}
	return keyFieldsV1{
		plugin:     def.choice.Plugin,
		version:    def.plugin.outsideVersion(),
		options:    options,
		state:      def.choice.State,
		id:         revision.ID,
		arithmetic: revision.Arithmetic,
	}, nil
}

func (f keyFieldsV1) prefix(operation string) (cache.Key, error) {
	data, err := json.Marshal([]any{operation, f.plugin, f.version, f.options, f.state, f.id, f.arithmetic})
	return sha256.Sum256(data), err
}

// optionsV1 returns the options as a key of version 1 has them, which is with their defaults.
func optionsV1(def *definition, pin json.RawMessage) (json.RawMessage, error) {
	changed, err := def.changedOptions(pin)
	if err != nil {
		return nil, err
	}
	layers := []json.RawMessage{def.choice.Options, pin}
	leftOut := append(ControlKeys(), KeyOption)
	namesV1 := strings.Fields(optionNamesV1[def.String()])
	if len(namesV1) == 0 {
		return mergeObjects(layers, leftOut...)
	}

	merged, err := mergeObjects(layers)
	if err != nil {
		return nil, err
	}
	options := decodeObject(merged)
	for name := range options {
		// An option that was added later changes nothing while it is at its default.
		if _, isChanged := changed[name]; !isChanged && !slices.Contains(namesV1, name) {
			leftOut = append(leftOut, name)
		}
	}
	// The default revision was "main" then.
	if _, isChanged := changed["revision"]; !isChanged && options["revision"] == "auto" {
		layers = append(layers, json.RawMessage(`{"revision":"main"}`))
	}
	return mergeObjects(layers, leftOut...)
}

const (
	serviceOptionsV1      = "model base_url revision extra "
	localOptionsV1        = "model revision precision "
	transformersOptionsV1 = "model revision device dtype "
)

// optionNamesV1 lists the options that langkern's own components have in keys of version 1.
var optionNamesV1 = map[string]string{
	"model anthropic":       serviceOptionsV1 + "send extra_tokens",
	"model gemini":          serviceOptionsV1 + "send extra_tokens",
	"model openai":          serviceOptionsV1 + "send extra_tokens key_header api limit_field template",
	"embedder gemini":       serviceOptionsV1 + "prefix batch normalize task_type",
	"embedder openai":       serviceOptionsV1 + "prefix batch normalize key_header",
	"model local":           localOptionsV1,
	"embedder local":        localOptionsV1 + "prefix pooling normalize max_tokens",
	"embedder hidden-state": localOptionsV1 + "max_tokens system user start depth",
	"embedder surprisal":    localOptionsV1 + "max_tokens start statistics",
	"model transformers":    transformersOptionsV1,
	"embedder transformers": transformersOptionsV1 + "prefix pooling normalize max_tokens",
}

func keysV1[Request any](fields keyFieldsV1, operation string, requests []Request) ([]cache.Key, error) {
	prefix, err := fields.prefix(operation)
	if err != nil {
		return nil, err
	}
	keys := make([]cache.Key, len(requests))
	for i, request := range requests {
		data, err := json.Marshal(requestV1(request))
		if err != nil {
			return nil, err
		}
		keys[i] = sha256.Sum256(append(prefix[:], data...))
	}
	return keys, nil
}

// revisionKeyV1 is [revisionKey] for version 1, which stored a revision as the reply to an empty string.
func revisionKeyV1(def *definition) (cache.Key, error) {
	fields, err := keyFieldsV1Of(def, contract.Revision{})
	if err != nil {
		return cache.Key{}, err
	}
	keys, err := keysV1(fields, loadOperation, []string{""})
	if err != nil {
		return cache.Key{}, err
	}
	return keys[0], nil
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

// requestV1 copies a request into its frozen struct.
func requestV1(request any) any {
	prompt := func(p contract.Prompt) promptV1 { return promptV1{p.System, p.User, p.Start} }
	switch r := request.(type) {
	case contract.Generation:
		s := r.Sampling
		return generationV1{prompt(r.Prompt), samplingV1{s.Temperature, s.TopK, s.TopP, s.MaxTokens, s.Stop}, r.Seed}
	case contract.Continuation:
		return continuationV1{prompt(r.Prompt), r.Text, r.Temperature, r.Ends, r.Stop}
	case contract.Item:
		return itemV1{r.Text, r.Text2}
	}
	return "" // the request of [revisionKeyV1]
}
