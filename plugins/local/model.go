package local

import (
	"context"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/plugins/local/internal/engine"
)

// model is the language model. Its methods Generate and Score are those of the decoder, which is nil until Load.
type model struct {
	*engine.Decoder
	source source
	// vars has the environment variables that say where the hub and its cache are.
	vars  map[string]string
	cache *modelCache[engine.Decoder]
}

func (c modelCaches) openModel(ctx context.Context, env plugin.Env, from source) (any, error) {
	return c.newModel(ctx, env, from)
}

// newModel returns a model that is not loaded yet.
func (c modelCaches) newModel(ctx context.Context, env plugin.Env, from source) (*model, error) {
	if err := c.decoders.check(ctx, from, env.Vars); err != nil {
		return nil, err
	}
	return &model{source: from, vars: env.Vars, cache: c.decoders}, nil
}

func (m *model) Load(ctx context.Context, report func(plugin.Progress)) (plugin.Revision, error) {
	loaded, err := m.cache.load(ctx, m.source, m.vars, report)
	if err != nil {
		return plugin.Revision{}, err
	}
	m.Decoder = loaded.model
	return loaded.revision(loaded.pinned)
}
