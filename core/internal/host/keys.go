package host

// This file makes the cache's keys. Stored caches depend on every byte that it writes into a record.
//
// The key of a reply is SHA-256(SHA-256(the component's record) + the request's record).

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/langkern/langkern/core/internal/cache"
	"github.com/langkern/langkern/internal/checksum"
	"github.com/langkern/langkern/internal/contract"
)

// keyVersion is the version of the records in this file. Version 1 is in keys_v1.go.
const keyVersion = 2

// keyspace makes the keys of one loaded component.
type keyspace struct {
	// prefix is the hash of the component's record.
	prefix cache.Key
	// v1 is nil unless the cache may have replies of this component's under keys of version 1.
	v1 *keyspaceV1
}

// newKeyspace returns the keyspace of a component that has loaded a revision. The store may be nil.
func newKeyspace(
	ctx context.Context, def *definition, revision contract.Revision, store *cache.Cache,
) (*keyspace, error) {
	fields, err := keyFieldsOf(def, revision)
	if err != nil {
		return nil, err
	}
	v1, err := newKeyspaceV1(ctx, def, revision, store)
	if err != nil {
		return nil, err
	}
	return &keyspace{prefix: fields.record().key(), v1: v1}, nil
}

// replyKeys returns the key under which the cache holds, or will hold, the reply to each request.
func replyKeys[Request any](
	ctx context.Context, space *keyspace, operation string, requests []Request,
) ([]cache.Key, error) {
	keys := make([]cache.Key, len(requests))
	for i, request := range requests {
		r, err := requestRecord(operation, request)
		if err != nil {
			return nil, err
		}
		keys[i] = sha256.Sum256(append(space.prefix[:], r...))
	}
	if space.v1 == nil {
		return keys, nil
	}

	oldKeys, err := keysV1(space.v1.fields, operation, requests)
	if err != nil {
		return nil, err
	}
	if err := space.v1.fallBack(ctx, operation, keys, oldKeys); err != nil {
		return nil, err
	}
	return keys, nil
}

// revisionKey returns the key under which the cache holds what a component last loaded. The pin, which may be
// nil, overrides the component's options.
func revisionKey(def *definition, pin json.RawMessage) (cache.Key, error) {
	fields, err := keyFieldsOf(def, contract.Revision{Pin: pin})
	if err != nil {
		return cache.Key{}, err
	}
	r := fields.record()
	r.addText("operation", loadOperation)
	return r.key(), nil
}

// keyFields are all the facts about a component that decide its reply to a request.
type keyFields struct {
	// identity has the options as the revision pins them, with each file's checksum in place of its path.
	identity            Identity
	state               []byte
	weights, arithmetic string
	// task is empty if the component ignores it.
	task contract.Task
}

func keyFieldsOf(def *definition, revision contract.Revision) (keyFields, error) {
	identity, err := def.identity()
	if err != nil {
		return keyFields{}, err
	}
	options, err := def.changedOptions(revision.Pin)
	if err != nil {
		return keyFields{}, err
	}
	if revision.Fingerprint != "" {
		removeFolderPaths(options, def.description)
	}
	identity.Options, err = json.Marshal(mapScalars(options, pathToChecksum))
	if err != nil {
		return keyFields{}, err
	}

	fields := keyFields{
		identity:   identity,
		state:      def.choice.State,
		weights:    weightsOf(revision),
		arithmetic: revision.Arithmetic,
	}
	// A question means nothing without the task's labels, so a judge cannot ignore the task.
	if def.description.TaskUse != contract.TaskIgnored || def.kind == contract.KindJudge {
		fields.task = def.task
	}
	return fields, nil
}

// removeFolderPaths takes the path of a model's folder out of the options, since the revision's fingerprint
// stands for its content. The folder need not exist, as a replay does without it.
func removeFolderPaths(options object, description contract.Description) {
	properties, _ := decodeObject(description.Schema)["properties"].(object)
	for name, value := range options {
		property, _ := properties[name].(object)
		path, _ := value.(string)
		if property["$comment"] == "path" && filepath.IsAbs(path) && !isFile(path) {
			options[name] = object{"folder": true}
		}
	}
}

// pathToChecksum replaces the path of a file by its checksum. So a copy of the file gives the same keys, and an
// edit gives new ones. Any other option is returned as it is.
func pathToChecksum(option any) any {
	path, _ := option.(string)
	if !filepath.IsAbs(path) || !isFile(path) {
		return option
	}
	sum, err := checksum.File(path)
	if err != nil {
		return option
	}
	return object{"sha256": sum}
}

func (f keyFields) record() record {
	var r record
	r.addUint("version", keyVersion)
	r.addText("kind", string(f.identity.Kind))
	r.addText("plugin", f.identity.Plugin)
	r.addText("plugin.version", f.identity.Version)
	r.addText("plugin.code", f.identity.Code)
	r.addText("options", string(f.identity.Options))
	r.addText("state", string(f.state))
	r.addText("weights", f.weights)
	r.addText("arithmetic", f.arithmetic)
	r.addText("task.description", f.task.Description)
	r.addList("task.labels", f.task.Labels...)
	r.addList("task.label_descriptions", f.task.LabelDescriptions...)
	r.addList("task.label_values", f.task.LabelValues...)
	r.addFlag("task.pair", f.task.Pair)
	r.addUint("task.seed", f.task.Seed)
	return r
}

// requestRecord lists every field of a request to a model, an embedder or a judge.
func requestRecord(operation string, request any) (record, error) {
	var r record
	r.addText("operation", operation)
	addPrompt := func(prompt contract.Prompt) {
		r.addText("system", prompt.System)
		r.addText("user", prompt.User)
		r.addText("start", prompt.Start)
	}

	switch request := request.(type) {
	case contract.Generation:
		addPrompt(request.Prompt)
		r.addFloat("temperature", request.Sampling.Temperature)
		r.addFloat("top_k", float64(request.Sampling.TopK))
		r.addFloat("top_p", request.Sampling.TopP)
		r.addFloat("max_tokens", float64(request.Sampling.MaxTokens))
		r.addList("stop", request.Sampling.Stop...)
		r.addUint("seed", request.Seed)
	case contract.Continuation:
		addPrompt(request.Prompt)
		r.addText("text", request.Text)
		r.addFloat("temperature", request.Temperature)
		r.addFlag("ends", request.Ends)
		r.addList("stop", request.Stop...)
	case contract.Item:
		r.addText("text", request.Text)
		r.addText("text2", request.Text2)
	case contract.Question:
		r.addText("text", request.Text)
		r.addText("text2", request.Text2)
		for _, label := range request.Labels {
			r.addList("labels", strconv.Itoa(label))
		}
	default:
		return nil, fmt.Errorf("the cache has no key for a request of type %T", request)
	}
	return r, nil
}
