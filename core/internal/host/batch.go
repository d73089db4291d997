package host

// This file answers a batch of requests to a model, an embedder or a judge, so that no reply is paid for twice.
//
// A request is sent to the plugin only if no earlier request in the batch is the same, the cache has no reply to
// it, and no other session or process is fetching it. In the last case, the batch waits for that reply. The
// functions below come in that order. They name requests by their indices in the batch.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/langkern/langkern/core/internal/cache"
	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/internal/wire"
)

// ErrNotCached says that a replay needed a reply that the cache does not have.
var ErrNotCached = errors.New("the cache has no reply to this request, and a replay makes no call")

// The wait between looks for another process's replies doubles from the first of these to the second.
const (
	firstPoll   = 5 * time.Millisecond
	longestPoll = 200 * time.Millisecond
)

// batch is some requests on their way to being answered. Its slices are equally long.
type batch[Request, Reply any] struct {
	*pipeline
	op       operation[Request, Reply]
	requests []Request
	keys     []cache.Key
	// replies and counts have each request's reply and its tokens, once it is answered.
	replies []Reply
	counts  []tokenCount
}

func newBatch[Request, Reply any](
	ctx context.Context, p *pipeline, op operation[Request, Reply], requests []Request,
) (*batch[Request, Reply], error) {
	space, err := p.cache.keyspace(ctx)
	if err != nil {
		return nil, err
	}
	keys, err := replyKeys(ctx, space, op.name, requests)
	if err != nil {
		return nil, err
	}
	return &batch[Request, Reply]{
		pipeline: p,
		op:       op,
		requests: requests,
		keys:     keys,
		replies:  make([]Reply, len(requests)),
		counts:   make([]tokenCount, len(requests)),
	}, nil
}

// answerAll answers each distinct request once, and copies its reply to any duplicates.
func (b *batch[Request, Reply]) answerAll(ctx context.Context) ([]Reply, error) {
	firstWithKey := map[cache.Key]int{}
	var distinct []int
	for i, key := range b.keys {
		if _, seen := firstWithKey[key]; !seen {
			firstWithKey[key] = i
			distinct = append(distinct, i)
		}
	}

	if err := b.answerAcrossSessions(ctx, distinct); err != nil {
		return nil, err
	}

	for i, key := range b.keys {
		if first := firstWithKey[key]; first != i {
			b.replies[i] = b.replies[first]
			b.account.addCached(b.counts[first])
		}
	}
	return b.replies, nil
}

// answerAcrossSessions answers some requests, and takes turns with the other sessions that have the same ones.
// It releases its own claim before it waits for theirs, so that no two sessions wait for each other.
func (b *batch[Request, Reply]) answerAcrossSessions(ctx context.Context, pending []int) error {
	for len(pending) > 0 {
		claim := b.cache.claimInProcess(b.keys, pending)
		err := b.answerAcrossProcesses(ctx, claim.granted)
		claim.release()
		if err != nil {
			return err
		}
		if err := claim.waitForOthers(ctx); err != nil {
			return err
		}
		pending = claim.denied
	}
	return nil
}

// answerAcrossProcesses answers some requests from the cache or the plugin. It polls the cache for the replies
// that another process is fetching.
func (b *batch[Request, Reply]) answerAcrossProcesses(ctx context.Context, pending []int) error {
	for poll := firstPoll; ; poll = min(2*poll, longestPoll) {
		missing, err := b.answerFromCache(ctx, pending)
		if err != nil || len(missing) == 0 {
			return err
		}
		if b.cache.store() != nil && b.cache.replay {
			request := fmt.Sprintf("%+v", b.requests[missing[0]])
			return fmt.Errorf("%s: %s %.200s: %w", b.def, b.op.name, request, ErrNotCached)
		}

		pending, err = b.fetchUnclaimed(ctx, missing)
		if err != nil || len(pending) == 0 {
			return err
		}
		if err := sleep(ctx, poll); err != nil {
			return err
		}
	}
}

// answerFromCache answers the requests whose replies are stored, and returns the rest.
func (b *batch[Request, Reply]) answerFromCache(ctx context.Context, indices []int) (missing []int, _ error) {
	stored, err := b.cache.store().Get(ctx, elementsAt(b.keys, indices))
	if err != nil {
		return nil, err
	}
	for j, i := range indices {
		reply, usable := b.op.decode(stored[j])
		if !usable {
			missing = append(missing, i)
			continue
		}
		b.setReply(i, reply)
		b.account.addCached(b.counts[i])
	}
	return missing, nil
}

// fetchUnclaimed fetches the replies that no other process is fetching, and returns the rest. It holds no claim
// once it returns, so no two processes can wait for each other.
func (b *batch[Request, Reply]) fetchUnclaimed(ctx context.Context, indices []int) (denied []int, _ error) {
	store := b.cache.store()
	isGranted, err := store.Claim(ctx, elementsAt(b.keys, indices))
	if err != nil {
		return nil, err
	}
	var granted []int
	for j, i := range indices {
		if isGranted[j] {
			granted = append(granted, i)
		} else {
			denied = append(denied, i)
		}
	}

	// Another process may have stored a reply, and ended its claim, since the last look.
	missing, err := b.answerFromCache(ctx, granted)
	if err == nil {
		err = b.fetch(ctx, missing)
	}

	// Storing a reply ends its claim, so claims are left only if some reply was not stored here.
	if err != nil || len(missing) < len(granted) {
		releaseErr := store.Release(context.WithoutCancel(ctx), elementsAt(b.keys, granted))
		return denied, cmp.Or(err, releaseErr)
	}
	return denied, nil
}

// fetch sends requests to the plugin, in chunks of the size that it takes, and as many at once as its limits
// allow. After a failure it begins no more chunks. Those under way may finish, since they are paid for.
func (b *batch[Request, Reply]) fetch(ctx context.Context, indices []int) error {
	limiter := b.limiters.get(b.def)
	chunkSize := b.def.traits.Batch
	if chunkSize <= 0 {
		chunkSize = max(1, len(indices))
	}
	chunks := slices.Collect(slices.Chunk(indices, chunkSize))

	errs := make([]error, len(chunks))
	var taken atomic.Int64 // how many chunks the workers have taken
	var workers sync.WaitGroup
	for range min(len(chunks), limiter.concurrency()) {
		workers.Go(func() {
			for {
				i := int(taken.Add(1)) - 1
				if i >= len(chunks) {
					return
				}
				errs[i] = b.fetchChunk(ctx, limiter, chunks[i])
				if errs[i] != nil {
					taken.Store(int64(len(chunks)))
				}
			}
		})
	}
	workers.Wait()
	return cmp.Or(errs...)
}

// fetchChunk makes one call to the plugin, charges for it, and stores its replies.
func (b *batch[Request, Reply]) fetchChunk(ctx context.Context, limiter *limiter, chunk []int) error {
	replies, err := b.callPlugin(ctx, limiter, elementsAt(b.requests, chunk))
	if err != nil {
		return err
	}

	var used component.Usage
	for j, i := range chunk {
		b.setReply(i, replies[j])
		used = used.Add(b.account.cost(b.counts[i]))
	}
	chargeErr := b.charge(limiter, used)

	// The replies are paid for, so they are stored even if the budget is spent or the run is interrupted.
	saveErr := b.save(context.WithoutCancel(ctx), chunk, replies)
	return errors.Join(saveErr, chargeErr)
}

// callPlugin asks for some replies, with retries. It charges for each failed try that may have been billed.
func (b *batch[Request, Reply]) callPlugin(ctx context.Context, limiter *limiter, requests []Request) ([]Reply, error) {
	var replies []Reply
	try := func(callCtx context.Context, remote *wire.Remote) (err error) {
		// The budget is asked after any wait for the limiter, during which others may have spent the rest.
		if err := b.account.allow(); err != nil {
			return err
		}
		replies, err = b.op.call(remote, callCtx, requests)
		if err == nil || ctx.Err() != nil {
			return err
		}
		if b.def.mayBeBilled() && !isRefusal(err) {
			if chargeErr := b.charge(limiter, b.maxUsage(requests)); chargeErr != nil {
				return chargeErr
			}
		}
		return err
	}
	err := b.retrier.do(ctx, limiter, func() error { return b.supervisor.call(ctx, try) })
	return replies, err
}

// charge counts calls that were made, against both the rate limit and the budget.
func (b *batch[Request, Reply]) charge(limiter *limiter, used component.Usage) error {
	limiter.addTokens(used.Tokens)
	return b.account.charge(used)
}

// maxUsage bounds what some requests have used, when there are no replies to tell.
func (b *batch[Request, Reply]) maxUsage(requests []Request) component.Usage {
	var used component.Usage
	for _, request := range requests {
		var noReply Reply
		count := b.op.countTokens(b.tokens, request, &noReply)
		used = used.Add(b.account.cost(count))
	}
	return used
}

// save stores replies as they came, without our estimates of their tokens. If the cache has gained another reply
// meanwhile, that one becomes the answer, so that all who share the cache agree with a replay.
func (b *batch[Request, Reply]) save(ctx context.Context, chunk []int, replies []Reply) error {
	store := b.cache.store()
	if store == nil {
		return nil
	}
	source := b.def.source()
	entries := make([]cache.Entry, len(chunk))
	for j, i := range chunk {
		value, err := b.op.marshal(replies[j])
		if err != nil {
			return err
		}
		entries[j] = cache.Entry{Key: b.keys[i], Source: source, Operation: b.op.name, Value: value}
	}

	earlier, err := store.Add(ctx, entries, b.op.isUsable)
	if err != nil {
		return err
	}
	for j, i := range chunk {
		if reply, usable := b.op.decode(earlier[j]); usable {
			b.setReply(i, reply)
		}
	}
	return nil
}

// setReply answers request i. Counting the tokens may put estimates into this copy of the reply.
func (b *batch[Request, Reply]) setReply(i int, reply Reply) {
	b.counts[i] = b.op.countTokens(b.tokens, b.requests[i], &reply)
	b.replies[i] = reply
}

func elementsAt[T any](all []T, indices []int) []T {
	elements := make([]T, len(indices))
	for j, i := range indices {
		elements[j] = all[i]
	}
	return elements
}
