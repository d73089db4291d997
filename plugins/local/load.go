package local

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/hub"
	"github.com/langkern/langkern/internal/linalg"
	"github.com/langkern/langkern/plugins/local/internal/engine"
	"github.com/langkern/langkern/plugins/local/internal/modelfile"
)

// modelCache holds the decoders, or the embedders, that this process has loaded. Each is loaded once, and never freed.
type modelCache[M any] struct {
	read       func(engine.Loading) (*M, error)
	stampFiles []string

	mu     sync.Mutex
	models map[source]loadedModel[M]

	// checks has the result of [modelCache.check] for each source, as a func() error.
	checks sync.Map
}

func newModelCache[M any](read func(engine.Loading) (*M, error), stampFiles []string) *modelCache[M] {
	return &modelCache[M]{read: read, stampFiles: stampFiles, models: map[source]loadedModel[M]{}}
}

// check refuses a model that is not supported, if its files are at hand. It downloads nothing, and loads no weights.
func (c *modelCache[M]) check(ctx context.Context, from source, vars map[string]string) error {
	if err := from.check(); err != nil {
		return err
	}
	if from.Revision == auto {
		from.Revision = hub.DefaultRevision(from.Model)
	}
	if !from.isFolder() && hub.IsPinned(from.Model, from.Revision) {
		return nil // These are known to work, and reading a tokenizer twice would slow every start.
	}

	once, _ := c.checks.LoadOrStore(from, sync.OnceValue(func() error {
		files := filesAtHand(ctx, from, vars)
		_, err := c.read(engine.Loading{Files: files, Precision: from.Precision, When: engine.Never})
		return err
	}))
	if err := once.(func() error)(); errors.Is(err, modelfile.ErrUnsupported) {
		return loadError(from, err)
	}
	return nil
}

// filesAtHand finds a model's files in its folder, or in the hub's cache.
func filesAtHand(ctx context.Context, from source, vars map[string]string) modelfile.Files {
	if from.isFolder() {
		return (&folder{dir: from.Model}).locate
	}
	offline := func(name string) string {
		if name == "HF_HUB_OFFLINE" {
			return "1"
		}
		return vars[name]
	}
	repo := hub.New(offline).Model(from.Model, from.Revision, nil)
	return func(name string) (string, error) { return repo.File(ctx, name) }
}

// loadedModel is a decoder or an embedder, with what identifies its weights.
type loadedModel[M any] struct {
	model *M
	// id is the commit of a model from the hub, or the stamp of a folder.
	id string
	// fingerprint is empty for a model from the hub, whose commit already names its content.
	fingerprint string
	// pinned is the source that gives these very weights again. It has a commit in place of a branch.
	pinned source
}

// revision describes the model to the core. The options that ask for it again are given as pin.
func (l loadedModel[M]) revision(pin any) (plugin.Revision, error) {
	encodedPin, err := json.Marshal(pin)
	if err != nil {
		return plugin.Revision{}, err
	}
	return plugin.Revision{
		ID:          l.id,
		Fingerprint: l.fingerprint,
		Arithmetic:  string(l.pinned.Precision) + "/" + linalg.InstructionSet(),
		Pin:         encodedPin,
	}, nil
}

// load returns a model from the cache, or else reads it. The variables in vars say where the hub and its cache are.
func (c *modelCache[M]) load(
	ctx context.Context, from source, vars map[string]string, report func(plugin.Progress),
) (loadedModel[M], error) {
	if from.Revision == auto {
		from.Revision = hub.DefaultRevision(from.Model)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if loaded, ok := c.models[from]; ok {
		return loaded, nil
	}

	debug.SetGCPercent(100)
	defer collectGarbageEagerly()

	var loaded loadedModel[M]
	var err error
	if from.isFolder() {
		loaded, err = c.readFolder(from)
	} else {
		loaded, err = c.readFromHub(ctx, from, vars, report)
	}
	if err != nil {
		return loadedModel[M]{}, loadError(from, err)
	}
	c.models[from] = loaded
	c.models[loaded.pinned] = loaded
	return loaded, nil
}

// collectGarbageEagerly is called after each attempt to load weights. They are then most of the heap, and are never
// freed. With Go's default setting, which loading itself uses, the heap could double before the next collection.
func collectGarbageEagerly() {
	const (
		leastPercent = 5
		leastGrowth  = 24 << 20 // bytes; with less, a small model would spend its time on collections
	)
	debug.FreeOSMemory()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	debug.SetGCPercent(max(leastPercent, int(100*leastGrowth/stats.HeapAlloc)))
}

func (c *modelCache[M]) readFolder(from source) (loadedModel[M], error) {
	files := &folder{dir: from.Model}
	model, err := c.read(engine.Loading{Files: files.find, Precision: from.Precision, When: engine.Now})
	if err != nil {
		return loadedModel[M]{}, err
	}
	fingerprint, err := files.fingerprint()
	if err != nil {
		return loadedModel[M]{}, err
	}
	return loadedModel[M]{model: model, id: files.stamp(c.stampFiles), fingerprint: fingerprint, pinned: from}, nil
}

func (c *modelCache[M]) readFromHub(
	ctx context.Context, from source, vars map[string]string, report func(plugin.Progress),
) (loadedModel[M], error) {
	getenv := func(name string) string { return vars[name] }
	reportDownload := func(file string, done, total int64) {
		report(plugin.Progress{What: from.Model + " " + file, Done: done, Total: total})
	}
	repo := hub.New(getenv).Model(from.Model, from.Revision, reportDownload)

	find := func(name string) (string, error) { return repo.File(ctx, name) }
	model, err := c.read(engine.Loading{Files: find, Precision: from.Precision, When: engine.OnFirstUse})
	if err != nil {
		return loadedModel[M]{}, err
	}
	pinned := from
	pinned.Revision = repo.Commit()
	return loadedModel[M]{model: model, id: repo.Commit(), pinned: pinned}, nil
}

const withoutTheHub = "Without the hub, give a folder as the model, or use stacks/offline, which downloads nothing " +
	"(quickstart-offline shows how)"

// loadError says why a model could not be loaded. If another model would work, it blames the option.
func loadError(from source, err error) error {
	switch {
	case errors.Is(err, hub.ErrUnreachable):
		return fmt.Errorf("%s: %w\n%s", from.Model, err, withoutTheHub)
	case errors.Is(err, modelfile.ErrUnsupported):
		return plugin.Invalid("model", "%s: %v by plugin: local; use plugin: transformers for this model",
			from.Model, err)
	case errors.Is(err, hub.ErrRefused), errors.Is(err, fs.ErrNotExist):
		return plugin.Invalid("model", "%s: %v", from.Model, err)
	}
	return fmt.Errorf("%s: %w", from.Model, err)
}
