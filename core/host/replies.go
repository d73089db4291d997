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
	"time"

	"github.com/langkern/langkern/core/cache"
	"github.com/langkern/langkern/core/plugin"
)

// ErrNotCached says that a replay needed a reply that the cache does not have.
var ErrNotCached = errors.New("the cache has no reply to this request, and a replay makes no call")

// operation is one kind of request to a model or an embedder.
type operation[In any, Out encoding.BinaryMarshaler] struct {
	name      string
	call      func(*plugin.Remote, context.Context, []In) ([]Out, error)
	unmarshal func(*Out, []byte) error
	// whole reports whether a stored reply has what every reply has.
	whole func(Out) bool
	count func(*Component, In, *Out) tokenCount
	// standIn is the longest reply that a request could have.
	standIn func(*Component, In) Out
}

var (
	generating = operation[plugin.Generation, plugin.Completion]{
		name:      "generate",
		call:      (*plugin.Remote).Generate,
		unmarshal: (*plugin.Completion).UnmarshalBinary,
		whole:     func(c plugin.Completion) bool { return c.Finish != "" },
		count:     countCompletion,
		standIn:   standInCompletion,
	}
	scoring = operation[plugin.Continuation, plugin.Score]{
		name:      "score",
		call:      (*plugin.Remote).Score,
		unmarshal: (*plugin.Score).UnmarshalBinary,
		whole:     func(plugin.Score) bool { return true },
		count:     countScore,
		standIn:   standInScore,
	}
	embedding = operation[plugin.Item, plugin.Embedding]{
		name:      "embed",
		call:      (*plugin.Remote).Embed,
		unmarshal: (*plugin.Embedding).UnmarshalBinary,
		whole:     func(e plugin.Embedding) bool { return len(e.Vector) > 0 },
		count:     countEmbedding,
		standIn:   standInEmbedding,
	}
)

// decode reads a value of the cache, and reports whether it is a reply.
func (op operation[In, Out]) decode(value []byte) (reply Out, ok bool) {
	if value == nil || op.unmarshal(&reply, value) != nil {
		return reply, false
	}
	return reply, op.whole(reply)
}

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
	e := &exchange[In, Out]{operation: op, c: c, batch: batch, keys: keys}
	e.out = make([]Out, len(batch))
	e.counts = make([]tokenCount, len(batch))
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
			c.reuse(e.counts[first[key]])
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
	// out and counts have each request's reply and its tokens, once it is answered.
	out    []Out
	counts []tokenCount
}

// answerWith makes a reply that of request i.
func (e *exchange[In, Out]) answerWith(i int, reply Out) {
	e.counts[i] = e.count(e.c, e.batch[i], &reply)
	e.out[i] = reply
}

func pick[T any](all []T, indices []int) []T {
	out := make([]T, len(indices))
	for j, i := range indices {
		out[j] = all[i]
	}
	return out
}

// The wait for another process's replies doubles from the first of these to the second.
const (
	firstPoll   = 5 * time.Millisecond
	longestPoll = 200 * time.Millisecond
)

// fill answers some of the batch. It waits for the replies that another process is fetching.
func (e *exchange[In, Out]) fill(ctx context.Context, indices []int) error {
	for poll := firstPoll; ; poll = min(2*poll, longestPoll) {
		missing, err := e.lookUp(ctx, indices)
		if err != nil || len(missing) == 0 {
			return err
		}
		if e.c.store() != nil && e.c.replays() {
			return fmt.Errorf("%s: %s %.200s: %w", e.c, e.name, fmt.Sprintf("%+v", e.batch[missing[0]]), ErrNotCached)
		}
		indices, err = e.fetchUnclaimed(ctx, missing)
		if err != nil || len(indices) == 0 {
			return err
		}
		if err := sleep(ctx, poll); err != nil {
			return err
		}
	}
}

// lookUp answers what it can from the cache, and returns the rest.
func (e *exchange[In, Out]) lookUp(ctx context.Context, indices []int) (missing []int, _ error) {
	stored, err := e.c.store().Get(ctx, pick(e.keys, indices))
	if err != nil {
		return nil, err
	}
	for j, i := range indices {
		reply, ok := e.decode(stored[j])
		if !ok {
			missing = append(missing, i)
			continue
		}
		e.answerWith(i, reply)
		e.c.reuse(e.counts[i])
	}
	return missing, nil
}

// fetchUnclaimed fetches the replies that no other process is fetching, and returns the rest. It holds
// no claim once it returns, so no two processes can wait for each other.
func (e *exchange[In, Out]) fetchUnclaimed(ctx context.Context, indices []int) (rest []int, _ error) {
	store := e.c.store()
	granted, err := store.Claim(ctx, pick(e.keys, indices))
	if err != nil {
		return nil, err
	}
	var mine []int
	for j, i := range indices {
		if granted[j] {
			mine = append(mine, i)
		} else {
			rest = append(rest, i)
		}
	}
	// Another process may have stored a reply, and ended its claim, since the last look.
	missing, err := e.lookUp(ctx, mine)
	if err == nil {
		err = eachChunk(e.c, missing, func(g *gate, chunk []int) error { return e.fetch(ctx, g, chunk) })
	}
	// Storing a reply ends its claim, so claims are left only if some reply was not stored here.
	if err != nil || len(missing) < len(mine) {
		err = cmp.Or(err, store.Release(context.WithoutCancel(ctx), pick(e.keys, mine)))
	}
	return rest, err
}

// fetch asks for some of the batch, and has the replies in the cache before it returns.
func (e *exchange[In, Out]) fetch(ctx context.Context, g *gate, chunk []int) error {
	c := e.c
	requests := pick(e.batch, chunk)
	replies, err := retried(ctx, c, g, func(timed context.Context, r *plugin.Remote) ([]Out, error) {
		// This comes after any wait for the gate, during which others may have spent the rest.
		if err := c.allow(); err != nil {
			return nil, err
		}
		replies, err := e.call(r, timed, requests)
		if err != nil && ctx.Err() == nil && c.billed() && !refused(err) {
			err = cmp.Or(c.charge(g, e.mostUsage(requests)), err)
		}
		return replies, err
	})
	if err != nil {
		return err
	}
	var used Usage
	for j, i := range chunk {
		e.answerWith(i, replies[j])
		used = used.Add(c.cost(e.counts[i]))
	}
	err = c.charge(g, used)
	return errors.Join(e.save(context.WithoutCancel(ctx), chunk, replies), err)
}

// mostUsage bounds what some requests have used, when no reply tells.
func (e *exchange[In, Out]) mostUsage(requests []In) Usage {
	var used Usage
	for _, request := range requests {
		used = used.Add(e.c.cost(e.count(e.c, request, new(Out))))
	}
	return used
}

// save stores replies as they came, without estimates. Where the cache has gained another reply
// meanwhile, that one is the answer, so that all who share the cache agree with a replay.
func (e *exchange[In, Out]) save(ctx context.Context, chunk []int, replies []Out) error {
	store := e.c.store()
	if store == nil {
		return nil
	}
	source := e.c.source()
	entries := make([]cache.Entry, len(chunk))
	for j, i := range chunk {
		value, err := replies[j].MarshalBinary()
		if err != nil {
			return err
		}
		entries[j] = cache.Entry{Key: e.keys[i], Source: source, Operation: e.name, Value: value}
	}
	earlier, err := store.Add(ctx, entries, func(value []byte) bool {
		_, ok := e.decode(value)
		return ok
	})
	if err != nil {
		return err
	}
	for j, i := range chunk {
		if reply, ok := e.decode(earlier[j]); ok {
			e.answerWith(i, reply)
		}
	}
	return nil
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
