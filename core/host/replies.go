package host

// The calls in this file are those that may be paid for: they are cached, limited and counted.

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/langkern/langkern/core/cache"
	"github.com/langkern/langkern/core/plugin"
)

// ErrNotCached says that a replay needed a reply that the cache does not have.
var ErrNotCached = errors.New("the cache has no reply to this request, and a replay makes no call")

// operation is one kind of request to a model or an embedder.
type operation[In any, Out encoding.BinaryMarshaler] struct {
	name   string
	call   func(*plugin.Remote, context.Context, []In) ([]Out, error)
	decode func(*Out, []byte) error
	tokens func(Out) (input, output int)
}

var (
	generating = operation[plugin.Generation, plugin.Completion]{
		"generate", (*plugin.Remote).Generate, (*plugin.Completion).UnmarshalBinary,
		func(c plugin.Completion) (int, int) { return c.PromptTokens, c.OutputTokens },
	}
	scoring = operation[plugin.Continuation, plugin.Score]{
		"score", (*plugin.Remote).Score, (*plugin.Score).UnmarshalBinary,
		func(s plugin.Score) (int, int) { return s.LogProb().Tokens, 0 },
	}
	embedding = operation[plugin.Item, plugin.Embedding]{
		"embed", (*plugin.Remote).Embed, (*plugin.Embedding).UnmarshalBinary,
		func(e plugin.Embedding) (int, int) { return e.Tokens, 0 },
	}
)

// Generate implements [plugin.Generator].
func (c *Component) Generate(ctx context.Context, batch []plugin.Generation) ([]plugin.Completion, error) {
	out, err := generating.answer(ctx, c, batch)
	return out, c.blameless(err)
}

// Score implements [plugin.Scorer].
func (c *Component) Score(ctx context.Context, batch []plugin.Continuation) ([]plugin.Score, error) {
	out, err := scoring.answer(ctx, c, batch)
	return out, c.blameless(err)
}

// Embed implements [plugin.Embedder].
func (c *Component) Embed(ctx context.Context, items []plugin.Item) ([]plugin.Embedding, error) {
	out, err := embedding.answer(ctx, c, items)
	return out, c.blameless(err)
}

// Probe finds out whether a service that claims to score text does, before anything is spent on it.
func (c *Component) Probe(ctx context.Context) error {
	if !c.traits.Service || !c.traits.Scores {
		return nil
	}
	scores, err := scoring.answer(ctx, c, []plugin.Continuation{{Prompt: plugin.Prompt{Start: "The weather"}, Text: " was cold and wet today"}})
	if err == nil && !(scores[0].LogProb().Sum < 0) {
		return fmt.Errorf("%s gave a sentence the log-probability %v, so it does not score text", c, scores[0].LogProb().Sum)
	}
	return err
}

// answer takes what it can from the cache, and asks for the rest, each different request once.
func (op operation[In, Out]) answer(ctx context.Context, c *Component, batch []In) ([]Out, error) {
	if _, err := c.Load(ctx, nil); err != nil {
		return nil, err
	}
	store := c.store()
	keys, err := keysOf(c, op.name, c.Revision(), batch)
	if err != nil {
		return nil, err
	}
	stored, err := store.Get(ctx, keys)
	if err != nil {
		return nil, err
	}
	out, first := make([]Out, len(batch)), map[cache.Key]int{}
	var missing []int
	for i, key := range keys {
		if _, repeated := first[key]; repeated {
			continue
		}
		if first[key] = i; stored[i] == nil || op.decode(&out[i], stored[i]) != nil {
			missing = append(missing, i)
		}
	}
	if len(missing) > 0 && store != nil && c.replays() {
		return nil, fmt.Errorf("%s: %s %.200s: %w", c, op.name, fmt.Sprintf("%+v", batch[missing[0]]), ErrNotCached)
	}
	err = eachChunk(c, missing, func(g *gate, chunk []int) error {
		return op.fetch(ctx, c, g, chunk, batch, keys, out)
	})
	if err != nil {
		return nil, err
	}
	for i, key := range keys {
		if _, asked := slices.BinarySearch(missing, i); !asked {
			out[i] = out[first[key]]
			input, output := op.tokens(out[i])
			c.spend(Usage{CachedCalls: 1, Tokens: input + output})
		}
	}
	return out, nil
}

// fetch asks for some of a batch, and has the replies in the cache before it returns.
func (op operation[In, Out]) fetch(ctx context.Context, c *Component, g *gate, chunk []int, batch []In, keys []cache.Key, out []Out) error {
	requests := make([]In, len(chunk))
	for j, i := range chunk {
		requests[j] = batch[i]
	}
	replies, err := retried(ctx, c, g, func(ctx context.Context, r *plugin.Remote) ([]Out, error) { return op.call(r, ctx, requests) })
	if err != nil {
		return err
	}
	entries, source := make([]cache.Entry, len(chunk)), c.source()
	for j, i := range chunk {
		out[i], entries[j] = replies[j], cache.Entry{Key: keys[i], Source: source, Operation: op.name}
		input, output := op.tokens(out[i])
		g.charge(input + output)
		c.spend(Usage{Calls: 1, Tokens: input + output, Dollars: (float64(input)*c.controls.Price.Input + float64(output)*c.controls.Price.Output) / 1e6})
		if entries[j].Value, err = out[i].MarshalBinary(); err != nil {
			return err
		}
	}
	return c.store().Put(context.WithoutCancel(ctx), entries)
}

// spend counts usage. An embedder with no revision has no model behind it, and so uses nothing.
func (c *Component) spend(u Usage) {
	if c.Kind == plugin.KindModel || c.Revision().ID != "" {
		c.session.spend(u)
	}
}

// eachChunk works through the indices, as many at once as the component takes. After a failure it
// begins no more, but lets those under way finish: they are paid for.
func eachChunk(c *Component, indices []int, work func(*gate, []int) error) error {
	g := c.session.host.gate(c)
	chunks := slices.Collect(slices.Chunk(indices, cmp.Or(max(0, c.traits.Batch), len(indices)+1)))
	errs := make([]error, len(chunks))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(len(chunks), cap(g.slots)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(chunks); i = int(next.Add(1)) - 1 {
				if errs[i] = work(g, chunks[i]); errs[i] != nil {
					next.Store(int64(len(chunks)))
				}
			}
		})
	}
	workers.Wait()
	return cmp.Or(errs...)
}

// source names the component for people who look at the cache.
func (c *Component) source() string {
	var options struct{ Model any }
	if _ = json.Unmarshal(c.Choice.Options, &options); options.Model == nil {
		return c.Choice.Plugin
	}
	return fmt.Sprint(c.Choice.Plugin, " ", options.Model)
}

// store returns the cache, if the component's replies belong in it.
func (c *Component) store() *cache.Cache {
	if c.Revision().ID == "" {
		return nil
	}
	return c.session.host.config.Cache
}

// keysOf hashes all that decides each reply. Stored caches depend on this mapping.
func keysOf[In any](c *Component, operation string, revision plugin.Revision, batch []In) ([]cache.Key, error) {
	options, err := overlay([]json.RawMessage{c.Choice.Options, revision.Pin}, append(ControlKeys(), KeyOption)...)
	if err != nil {
		return nil, err
	}
	version := c.Version
	if c.process.builtin {
		version = "" // an upgrade must not throw away what was paid for
	}
	component, err := json.Marshal([]any{operation, c.Choice.Plugin, version, options, c.Choice.State, revision.ID, revision.Arithmetic})
	keys, prefix := make([]cache.Key, len(batch)), sha256.Sum256(component)
	for i := 0; i < len(batch) && err == nil; i++ {
		var request []byte
		request, err = json.Marshal(batch[i])
		keys[i] = sha256.Sum256(append(prefix[:], request...))
	}
	return keys, err
}

// replays reports whether the component's revision and replies must come from the cache.
func (c *Component) replays() bool {
	return c.session.host.config.Replay && (c.Kind == plugin.KindModel || c.Kind == plugin.KindEmbedder)
}

// revisionKeys are those under which a replay finds what the component last loaded: as the spec
// asked for it, and as it was pinned.
func (c *Component) revisionKeys() ([]cache.Key, error) {
	asked, err := keysOf(c, "load", plugin.Revision{}, []string{""})
	pinned, other := keysOf(c, "load", plugin.Revision{Pin: c.Revision().Pin}, []string{""})
	return append(asked, pinned...), errors.Join(err, other)
}

// recordRevision lets a replay do without the model's weights or key.
func (c *Component) recordRevision(ctx context.Context) error {
	if c.replays() || (c.Kind != plugin.KindModel && c.Kind != plugin.KindEmbedder) {
		return nil
	}
	keys, err := c.revisionKeys()
	value, other := c.Revision().MarshalBinary()
	if err = errors.Join(err, other); err != nil {
		return err
	}
	var entries []cache.Entry
	for _, key := range keys {
		entries = append(entries, cache.Entry{Key: key, Source: c.source(), Operation: "load", Value: value})
	}
	return c.store().Put(ctx, entries)
}

// recallRevision takes the revision from the cache. Without one there, the component is loaded, to
// see whether it is one that is never cached, and computes its replies for nothing.
func (c *Component) recallRevision(ctx context.Context) (plugin.Revision, error) {
	c.mu.Lock()
	known := c.revision != nil
	c.mu.Unlock()
	if known {
		return c.Revision(), nil
	}
	keys, err := c.revisionKeys()
	if err != nil {
		return plugin.Revision{}, err
	}
	stored, err := c.session.host.config.Cache.Get(ctx, keys[:1])
	if err != nil {
		return plugin.Revision{}, err
	}
	if revision := new(plugin.Revision); stored[0] != nil && revision.UnmarshalBinary(stored[0]) == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.revision = revision
		return *revision, nil
	}
	if c.traits.Service {
		return plugin.Revision{}, fmt.Errorf("%s: %w", c, ErrNotCached)
	}
	_, err = supervised(ctx, c, true, func(*plugin.Remote, *life) (any, error) { return nil, nil })
	return c.Revision(), err
}
