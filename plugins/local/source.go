package local

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/hub"
	"github.com/langkern/langkern/plugins/local/internal/engine"
)

// source says where a model's files are, and how they are held.
type source struct {
	Model     string           `json:"model" jsonschema_extras:"$comment=path" jsonschema_description:"A name on huggingface.co, or a folder"`
	Revision  string           `json:"revision" jsonschema:"minLength=1" jsonschema_description:"A branch, tag or commit on the hub"`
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
	model  *M
	id     string
	pinned source
}

func newShelf[M any](read func(engine.Files, engine.Precision) (*M, error)) *shelf[M] {
	return &shelf[M]{read: read, models: map[source]loaded[M]{}}
}

func (s *shelf[M]) load(ctx context.Context, from source, vars map[string]string, report func(plugin.Progress)) (loaded[M], error) {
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
		l.model, l.id, err = s.readFolder(from.Model, from.Precision)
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

// readFolder identifies a model by its files' names, sizes and times: hashing gigabytes of weights
// would take longer than loading them.
func (s *shelf[M]) readFolder(dir string, precision engine.Precision) (*M, string, error) {
	stamp := sha256.New()
	model, err := s.read(func(name string) (string, error) {
		if !filepath.IsLocal(name) {
			return "", fmt.Errorf("%s lies outside the model's folder", name)
		}
		path := filepath.Join(dir, name)
		info, err := os.Stat(path)
		if err == nil {
			_, _ = fmt.Fprintln(stamp, name, info.Size(), info.ModTime().UnixNano())
		}
		return path, err
	}, precision)
	return model, fmt.Sprintf("folder-%x", stamp.Sum(nil)[:8]), err
}
