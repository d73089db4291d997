package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"sync"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/hub"
	"github.com/langkern/langkern/plugins/local/internal/engine"
)

// source says where a model's files are, and how they are held.
type source struct {
	Model     string           `json:"model" jsonschema_extras:"$comment=path" jsonschema_description:"A name on huggingface.co, or a folder"`
	Revision  string           `json:"revision" jsonschema:"minLength=1" jsonschema_description:"A branch, tag or commit on the hub; auto is a fixed commit of a default model, and otherwise main"`
	Precision engine.Precision `json:"precision" jsonschema:"enum=float32,enum=int8" jsonschema_description:"int8 rounds the weights to 8 bits, for speed and memory"`
}

func (s source) isFolder() bool {
	info, err := os.Stat(s.Model)
	return err == nil && info.IsDir()
}

func (s source) check() error {
	if !s.isFolder() && !hub.ValidName(s.Model) {
		return plugin.Invalid("model", "%q is neither a folder nor a name on the hub, such as intfloat/e5-small-v2", s.Model)
	}
	return nil
}

// shelf holds the models of one kind that this process has loaded.
type shelf[M any] struct {
	read   func(engine.Files, engine.Precision) (*M, error)
	mu     sync.Mutex
	models map[source]loaded[M]
}

type loaded[M any] struct {
	model *M
	id    string
	// fingerprint is empty for a model from the hub, whose commit already names its content.
	fingerprint string
	pinned      source
}

func newShelf[M any](read func(engine.Files, engine.Precision) (*M, error)) *shelf[M] {
	return &shelf[M]{read: read, models: map[source]loaded[M]{}}
}

func (s *shelf[M]) load(ctx context.Context, from source, vars map[string]string, report func(plugin.Progress)) (loaded[M], error) {
	if from.Revision == auto {
		from.Revision = hub.DefaultRevision(from.Model)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if l, ok := s.models[from]; ok {
		return l, nil
	}
	// The heap is mostly weights, which are never freed: by default it could double before a collection.
	debug.SetGCPercent(100)
	defer debug.FreeOSMemory()
	defer debug.SetGCPercent(5)

	l := loaded[M]{pinned: from}
	var err error
	if from.isFolder() {
		files := &folder{dir: from.Model}
		l.model, err = s.read(files.find, from.Precision)
		if err == nil {
			l.id = files.stamp()
			l.fingerprint, err = files.fingerprint()
		}
	} else {
		repo := hub.New(func(name string) string { return vars[name] }).Model(from.Model, from.Revision, func(file string, done, total int64) {
			report(plugin.Progress{What: from.Model + " " + file, Done: done, Total: total})
		})
		l.model, err = s.read(func(name string) (string, error) { return repo.File(ctx, name) }, from.Precision)
		l.id, l.pinned.Revision = repo.Commit(), repo.Commit()
	}
	switch {
	case errors.Is(err, hub.ErrUnreachable):
		return l, fmt.Errorf("%s: %w\nWithout the hub, give a folder as the model, or use stacks/offline, which downloads nothing (quickstart-offline shows how)", from.Model, err)
	case errors.Is(err, hub.ErrRefused), errors.Is(err, engine.ErrUnsupported), errors.Is(err, fs.ErrNotExist):
		return l, plugin.Invalid("model", "%s: %v", from.Model, err)
	case err != nil:
		return l, fmt.Errorf("%s: %w", from.Model, err)
	}
	s.models[from], s.models[l.pinned] = l, l
	return l, nil
}
