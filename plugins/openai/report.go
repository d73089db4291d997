package openai

// This file reads what each kind of server says about its model. It takes only fields that stay the same
// when the server is restarted with the same model.

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path"
	"strings"

	"github.com/langkern/langkern/plugins/internal/service"
)

// fields is a JSON object in a server's reply.
type fields map[string]any

func (f fields) text(name string) string {
	text, _ := f[name].(string)
	return text
}

// list returns the objects in the list that has this name.
func (f fields) list(name string) []fields {
	var entries []fields
	items, _ := f[name].([]any)
	for _, item := range items {
		if entry, ok := item.(map[string]any); ok {
			entries = append(entries, entry)
		}
	}
	return entries
}

// only returns the fields that have one of these names, and are not null.
func (f fields) only(names ...string) fields {
	kept := fields{}
	for _, name := range names {
		if f[name] != nil {
			kept[name] = f[name]
		}
	}
	return kept
}

// reportRoutes lists the routes at which servers describe their model. Each reader returns a name for people and the
// facts that identify the model, or an empty name if the reply has none.
var reportRoutes = []struct {
	path string
	read func(reply fields, model string) (name string, facts fields)
}{
	{"props", readLlamaCppProps},
	{"info", readTEIInfo},
	{"api/tags", readOllamaTags},
	{"v1/models", readModelList},
}

// readReport returns the server's report of its model. That is the model's name and a hash of the facts about it, such
// as "model.gguf#0123456789abcdef". It is empty if the server does not say. If a route fails, readReport returns that
// error beside the report from the other routes.
func readReport(ctx context.Context, client *service.Client, root string) (string, error) {
	var name string
	var firstErr error
	factsByRoute := map[string]fields{}
	for _, route := range reportRoutes {
		var reply fields
		err := client.Get(ctx, root+route.path, &reply)
		if err != nil {
			if !service.NotOffered(err) {
				firstErr = cmp.Or(firstErr, err)
			}
			continue
		}
		if found, facts := route.read(reply, client.Model); found != "" {
			name = cmp.Or(name, found)
			factsByRoute[route.path] = facts
		}
	}
	if name == "" {
		return "", firstErr
	}

	data, err := json.Marshal(factsByRoute)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(data)
	return fmt.Sprintf("%.80s#%x", path.Base(name), sum[:8]), firstErr
}

func readLlamaCppProps(reply fields, _ string) (string, fields) {
	// As a router for several models, the server has none of its own.
	if reply.text("role") == "router" {
		return "", nil
	}
	facts := reply.only("model_path", "chat_template")
	if strings.Contains(reply.text("chat_template"), "<think>") {
		facts["thinking"] = "off" // This sets aside any replies that were cached with thinking on.
	}
	return reply.text("model_path"), facts
}

// readTEIInfo takes the pooling from model_type, and the length at which texts are cut from max_input_length.
func readTEIInfo(reply fields, _ string) (string, fields) {
	return reply.text("model_id"), reply.only("model_id", "model_sha", "model_dtype", "model_type", "max_input_length")
}

func readOllamaTags(reply fields, model string) (string, fields) {
	for _, entry := range reply.list("models") {
		if namesModel(entry.text("name"), model) && entry.text("digest") != "" {
			return entry.text("name"), entry.only("digest")
		}
	}
	return "", nil
}

// namesModel allows for Ollama, which ignores case and adds the tag "latest" to a name that has none.
func namesModel(listed, model string) bool {
	return strings.EqualFold(listed, model) || strings.EqualFold(listed, model+":latest")
}

// readModelList reads OpenAI's list of models. vLLM adds the path of the weights as root, and llama.cpp their
// sizes as meta.
func readModelList(reply fields, model string) (string, fields) {
	entries := reply.list("data")
	for _, entry := range entries {
		named := namesModel(entry.text("id"), model)
		if !named && len(entries) > 1 {
			continue
		}

		facts := entry.only("root", "parent", "path")
		// A llama.cpp router gives each model a status, and has its meta only while it is loaded.
		if meta, ok := entry["meta"].(map[string]any); ok && entry["status"] == nil {
			facts["meta"] = fields(meta).only("vocab_type", "n_vocab", "n_ctx_train", "n_embd", "n_params", "size")
		}
		if !named {
			facts["id"] = entry["id"] // A server with one model answers to any name.
		}
		if len(facts) > 0 {
			return cmp.Or(entry.text("root"), entry.text("id")), facts
		}
	}
	return "", nil
}
