package host

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/langkern/langkern/core/plugin"
)

// Component is an open component, whose use is counted.
type Component struct {
	*plugin.Remote
	Kind plugin.Kind
	// Choice has the options with their defaults filled in.
	Choice Choice
	// Version is its plugin's.
	Version string

	session  *Session
	mu       sync.Mutex
	revision *plugin.Revision
}

// Load implements [plugin.Loader]. It does the work once.
func (c *Component) Load(ctx context.Context, report func(plugin.Progress)) (plugin.Revision, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.revision == nil {
		if report == nil {
			report = func(plugin.Progress) {}
		}
		revision, err := c.Remote.Load(ctx, report)
		if err != nil {
			return revision, err
		}
		c.revision = &revision
	}
	return *c.revision, nil
}

// Revision returns what the component loaded, which is nothing before Load.
func (c *Component) Revision() plugin.Revision {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.revision == nil {
		return plugin.Revision{}
	}
	return *c.revision
}

// Pinned returns the choice that opens this loaded component again, with the same weights and state.
func (c *Component) Pinned() (Choice, error) {
	choice, options := c.Choice, map[string]json.RawMessage{}
	for _, layer := range []json.RawMessage{choice.Options, c.Revision().Pin} {
		if err := json.Unmarshal(layer, &options); err != nil && len(layer) > 0 {
			return choice, fmt.Errorf("%s %s reported options that are no JSON object: %w", c.Kind, choice.Plugin, err)
		}
	}
	var err error
	choice.Options, err = json.Marshal(options)
	return choice, err
}

// Fitted returns the embedder or kernel fitted to the points: itself, if it has nothing to fit.
func (c *Component) Fitted(ctx context.Context, points []plugin.Point) (*Component, error) {
	if !c.Traits().Fits {
		return c, nil
	}
	choice := c.Choice
	var err error
	if choice.State, err = c.Fit(ctx, points); err != nil {
		return nil, err
	}
	return c.session.Ready(ctx, c.Kind, choice)
}

// Generate implements [plugin.Generator].
func (c *Component) Generate(ctx context.Context, batch []plugin.Generation) ([]plugin.Completion, error) {
	out, err := c.Remote.Generate(ctx, batch)
	spend(c.session, out, func(r plugin.Completion) int { return r.PromptTokens + r.OutputTokens })
	return out, err
}

// Score implements [plugin.Scorer].
func (c *Component) Score(ctx context.Context, batch []plugin.Continuation) ([]plugin.Score, error) {
	out, err := c.Remote.Score(ctx, batch)
	spend(c.session, out, func(r plugin.Score) int { return r.LogProb().Tokens })
	return out, err
}

// Embed implements [plugin.Embedder].
func (c *Component) Embed(ctx context.Context, items []plugin.Item) ([]plugin.Embedding, error) {
	out, err := c.Remote.Embed(ctx, items)
	spend(c.session, out, func(r plugin.Embedding) int { return r.Tokens })
	return out, err
}
