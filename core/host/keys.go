package host

// This file makes the cache's keys. Stored caches depend on every byte that it writes into a record.

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/langkern/langkern/core/cache"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/checksum"
)

// keyVersion is that of the records in this file. Version 1 is in keys_v1.go.
const keyVersion = 2

// responder is all that decides a component's reply to a request.
type responder struct {
	// identity has the options as the revision pins them, and files by their content.
	identity            Identity
	state               []byte
	weights, arithmetic string
	// task is empty if the component ignores it.
	task plugin.Task
}

func (r responder) record() record {
	var out record
	out.integer("version", keyVersion)
	out.text("kind", string(r.identity.Kind))
	out.text("plugin", r.identity.Plugin)
	out.text("plugin.version", r.identity.Version)
	out.text("plugin.code", r.identity.Code)
	out.text("options", string(r.identity.Options))
	out.text("state", string(r.state))
	out.text("weights", r.weights)
	out.text("arithmetic", r.arithmetic)
	out.text("task.description", r.task.Description)
	out.list("task.labels", r.task.Labels)
	out.flag("task.pair", r.task.Pair)
	out.integer("task.seed", r.task.Seed)
	return out
}

// requestRecord lists all that a request to a model or an embedder holds.
func requestRecord(operation string, request any) (record, error) {
	var out record
	out.text("operation", operation)
	addPrompt := func(p plugin.Prompt) {
		out.text("system", p.System)
		out.text("user", p.User)
		out.text("start", p.Start)
	}
	switch r := request.(type) {
	case plugin.Generation:
		addPrompt(r.Prompt)
		out.number("temperature", r.Sampling.Temperature)
		out.number("top_k", float64(r.Sampling.TopK))
		out.number("top_p", r.Sampling.TopP)
		out.number("max_tokens", float64(r.Sampling.MaxTokens))
		out.list("stop", r.Sampling.Stop)
		out.integer("seed", r.Seed)
	case plugin.Continuation:
		addPrompt(r.Prompt)
		out.text("text", r.Text)
		out.number("temperature", r.Temperature)
		out.flag("ends", r.Ends)
		out.list("stop", r.Stop)
	case plugin.Item:
		out.text("text", r.Text)
		out.text("text2", r.Text2)
	default:
		return nil, fmt.Errorf("the cache has no key for a request of type %T", request)
	}
	return out, nil
}

// keyOf joins the hash of a responder's record to a request's record.
func keyOf(prefix cache.Key, request record) cache.Key {
	return sha256.Sum256(append(prefix[:], request...))
}

// responder describes the component as it is with a revision.
func (c *Component) responder(revision plugin.Revision) (responder, error) {
	identity, err := c.Identity()
	if err != nil {
		return responder{}, err
	}
	options, err := c.changedOptions(revision.Pin)
	if err != nil {
		return responder{}, err
	}
	if revision.Fingerprint != "" {
		dropFolders(options, c.description())
	}
	identity.Options, err = json.Marshal(mapScalars(options, byContent))
	r := responder{
		identity:   identity,
		state:      c.Choice.State,
		weights:    weightsOf(revision),
		arithmetic: revision.Arithmetic,
	}
	if c.description().TaskUse != plugin.TaskIgnored {
		r.task = c.request.Env.Task
	}
	return r, err
}

// dropFolders removes the path of a model's folder, for which a fingerprint of its content stands.
// It does not look for the folder, which a replay does not need.
func dropFolders(options object, description plugin.Description) {
	schema, _ := decode(description.Schema).(object)
	properties, _ := schema["properties"].(object)
	for name, value := range options {
		property, _ := properties[name].(object)
		path, _ := value.(string)
		if property["$comment"] == "path" && filepath.IsAbs(path) && !isFile(path) {
			options[name] = object{"folder": true}
		}
	}
}

// byContent replaces the path of a file by its checksum, so that a copy has the same keys and an edit has not.
func byContent(option any) any {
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

// keyspace makes the keys of a loaded component. It is made once, since the files that options name may be
// large, and may be edited after the plugin has read them.
type keyspace struct {
	mu     sync.Mutex
	made   bool
	prefix cache.Key
	// v1 is nil if the replies under keys of version 1 are not this component's.
	v1 *responderV1
}

func (c *Component) keyspace(ctx context.Context) (*keyspace, error) {
	space := &c.keys
	space.mu.Lock()
	defer space.mu.Unlock()
	if space.made {
		return space, nil
	}
	r, err := c.responder(c.Revision())
	if err != nil {
		return nil, err
	}
	description := r.record()
	space.prefix = description.key()
	space.v1, err = c.claimV1(ctx)
	space.made = err == nil
	return space, err
}

// replyKeys returns the key under which the cache holds, or will hold, the reply to each request.
func replyKeys[In any](ctx context.Context, c *Component, operation string, batch []In) ([]cache.Key, error) {
	space, err := c.keyspace(ctx)
	if err != nil {
		return nil, err
	}
	keys := make([]cache.Key, len(batch))
	for i, request := range batch {
		described, err := requestRecord(operation, request)
		if err != nil {
			return nil, err
		}
		keys[i] = keyOf(space.prefix, described)
	}
	if space.v1 == nil {
		return keys, nil
	}
	oldKeys, err := keysV1(*space.v1, operation, batch)
	if err != nil {
		return nil, err
	}
	return keys, c.fallBackToV1(ctx, operation, keys, oldKeys)
}
