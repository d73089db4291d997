package host

// The calls in this file are those that may be paid for: they are cached, limited and counted.

import (
	"cmp"
	"context"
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
	// standIn is the longest reply that a request could have.
	standIn func(*Component, In) Out
}

var (
	generating = operation[plugin.Generation, plugin.Completion]{
		"generate", (*plugin.Remote).Generate, (*plugin.Completion).UnmarshalBinary,
		func(c plugin.Completion) (int, int) { return c.PromptTokens, c.OutputTokens }, standInCompletion,
	}
	scoring = operation[plugin.Continuation, plugin.Score]{
		"score", (*plugin.Remote).Score, (*plugin.Score).UnmarshalBinary,
		func(s plugin.Score) (int, int) { return s.LogProb().Tokens, 0 }, standInScore,
	}
	embedding = operation[plugin.Item, plugin.Embedding]{
		"embed", (*plugin.Remote).Embed, (*plugin.Embedding).UnmarshalBinary,
		func(e plugin.Embedding) (int, int) { return e.Tokens, 0 }, standInEmbedding,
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
	if c.rehearses() {
		return op.rehearse(c, batch), nil
	}
	if _, err := c.Load(ctx, nil); err != nil {
		return nil, err
	}
	keys, err := replyKeys(ctx, c, op.name, batch)
	if err != nil {
		return nil, err
	}
	e := &exchange[In, Out]{operation: op, c: c, batch: batch, keys: keys, out: make([]Out, len(batch))}
	first := map[cache.Key]int{}
	var left []int
	for i, key := range keys {
		if _, repeated := first[key]; !repeated {
			first[key], left = i, append(left, i)
		}
	}
	for len(left) > 0 {
		var claim claim
		claim, left = c.claim(keys, left)
		if err := claim.settle(ctx, e.fill); err != nil {
			return nil, err
		}
	}
	for i, key := range keys {
		if first[key] != i {
			e.out[i] = e.out[first[key]]
			e.reused(i)
		}
	}
	return e.out, nil
}

// exchange is a batch on its way to being answered.
type exchange[In any, Out encoding.BinaryMarshaler] struct {
	operation[In, Out]
	c     *Component
	batch []In
	keys  []cache.Key
	out   []Out
}

func (e *exchange[In, Out]) reused(i int) {
	input, output := e.tokens(e.out[i])
	e.c.spend(Usage{CachedCalls: 1, Tokens: input + output})
}

func pick[T any](all []T, indices []int) []T {
	out := make([]T, len(indices))
	for j, i := range indices {
		out[j] = all[i]
	}
	return out
}

// fill answers some of the batch.
func (e *exchange[In, Out]) fill(ctx context.Context, indices []int) error {
	stored, err := e.c.store().Get(ctx, pick(e.keys, indices))
	if err != nil {
		return err
	}
	var missing []int
	for j, i := range indices {
		if stored[j] == nil || e.decode(&e.out[i], stored[j]) != nil {
			missing = append(missing, i)
		} else {
			e.reused(i)
		}
	}
	if len(missing) > 0 && e.c.store() != nil && e.c.replays() {
		return fmt.Errorf("%s: %s %.200s: %w", e.c, e.name, fmt.Sprintf("%+v", e.batch[missing[0]]), ErrNotCached)
	}
	return eachChunk(e.c, missing, func(g *gate, chunk []int) error { return e.fetch(ctx, g, chunk) })
}

// fetch asks for some of the batch, and has the replies in the cache before it returns.
func (e *exchange[In, Out]) fetch(ctx context.Context, g *gate, chunk []int) error {
	c, meter := e.c, e.c.session.Meter
	if !c.counts() {
		meter = nil
	}
	replies, err := retried(ctx, c, g, func(ctx context.Context, r *plugin.Remote) ([]Out, error) {
		// This comes after any wait for the gate, during which others may have spent the rest.
		if meter != nil {
			if err := meter.Allow(); err != nil {
				return nil, err
			}
		}
		return e.call(r, ctx, pick(e.batch, chunk))
	})
	if err != nil {
		return err
	}
	var used Usage
	entries, source := make([]cache.Entry, len(chunk)), c.source()
	for j, i := range chunk {
		e.out[i], entries[j] = replies[j], cache.Entry{Key: e.keys[i], Source: source, Operation: e.name}
		used = used.Add(c.cost(e.tokens(e.out[i])))
		if entries[j].Value, err = e.out[i].MarshalBinary(); err != nil {
			return err
		}
	}
	g.charge(used.Tokens)
	if c.spend(used); meter != nil {
		err = meter.Charge(used)
	}
	return errors.Join(c.store().Put(context.WithoutCancel(ctx), entries), err)
}

// cost is that of one call.
func (c *Component) cost(input, output int) Usage {
	return Usage{Calls: 1, Tokens: input + output, Dollars: (float64(input)*c.controls.Price.Input + float64(output)*c.controls.Price.Output) / 1e6}
}

// counts reports whether calls are usage. An embedder with no revision has no model behind it.
func (c *Component) counts() bool { return c.Kind == plugin.KindModel || c.Revision().ID != "" }

func (c *Component) spend(u Usage) {
	if c.counts() {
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
