package host_test

import (
	"bytes"
	"context"
	"encoding/json"
	"sync"
	"testing"
	"time"

	"github.com/langkern/langkern/core/internal/cache"
	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

// cached are the options of a fake component whose replies are cached.
var cached = options{"revision": "r1"}

func TestOnlyRequestsThatAreNotCachedReachThePlugin(t *testing.T) {
	f := newFixture(t)
	f.expectReplies(f.model(f.session(), cached), "a", "b")

	f.startHost(false)
	later := f.session()
	f.expectReplies(f.model(later, cached), "b", "c", "a")
	f.expectCalls("a+b", "c")
	expectUsage(t, later, component.Usage{Calls: 1, CachedCalls: 2, Tokens: 3 * replyTokens})
}

func TestAModelWithNoRevisionIsNotCached(t *testing.T) {
	f := newFixture(t)
	model := f.model(f.session(), nil)
	f.expectReplies(model, "a")
	f.expectReplies(model, "a")
	f.expectCalls("a", "a")
}

func TestNewWeightsGetNoneOfTheOldReplies(t *testing.T) {
	f := newFixture(t)
	f.expectReplies(f.model(f.session(), cached), "a")
	check.File(t, f.dir, "newer-revision", "r2")
	f.expectReplies(f.model(f.session(), cached), "a")
	f.expectCalls("a", "a")
}

func TestDuplicatesInABatchAreAskedOnce(t *testing.T) {
	f := newFixture(t)
	session := f.session()
	f.expectReplies(f.model(session, nil), "a", "b", "a", "a")
	f.expectCalls("a+b")
	expectUsage(t, session, component.Usage{Calls: 2, CachedCalls: 2, Tokens: 4 * replyTokens})
}

func TestAFailedChunkStopsTheBatchAndEarlierChunksAreKept(t *testing.T) {
	f := newFixture(t)
	model := f.model(f.session(), options{"revision": "r1", "batch": 2})
	_, err := f.ask(model, "a", "b", "garbled", "c", "d")
	check.Fails(t, err, "makes no sense")
	f.expectCalls("a+b", "garbled+c")

	f.expectReplies(model, "a", "b", "c", "d")
	f.expectCalls("a+b", "garbled+c", "c+d")
}

func TestTwoWhoAskAtOncePayOnce(t *testing.T) {
	// Two hosts claim requests as two processes do.
	for name, separateHosts := range map[string]bool{"sessions of one host": false, "two hosts": true} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			service := options{"revision": "r1", "service": true}
			first := f.model(f.session(), service)
			if separateHosts {
				f.startHost(false)
			}
			second := f.model(f.session(), service)

			var asking sync.WaitGroup
			asking.Go(func() { f.expectReplies(first, "wait") })
			f.awaitCall("wait")
			// The call for "b" shows that the second has met the claim on "wait".
			asking.Go(func() { f.expectReplies(second, "b", "wait") })
			f.awaitCall("b")
			f.proceed()
			asking.Wait()
			f.expectCalls("wait", "b")
		})
	}
}

func TestAFailedRequestIsLeftToAnotherHost(t *testing.T) {
	f := newFixture(t)
	_, err := f.ask(f.model(f.session(), cached), "garbled once")
	check.Fails(t, err, "makes no sense")

	f.startHost(false)
	model := f.model(f.session(), cached)
	// If the first host kept its claim, this one would wait for ever.
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	check.Must(model.Generate(ctx, generations("garbled once")))(t)
}

// keyOfOnlyReply returns the key of the one generated reply in the cache.
func (f *fixture) keyOfOnlyReply() cache.Key {
	var export bytes.Buffer
	check.Must(f.cache.Export(f.t.Context(), &export, cache.Filter{}))(f.t)
	for line := range bytes.Lines(export.Bytes()) {
		var entry struct {
			Key       []byte
			Operation string
		}
		check.OK(f.t, json.Unmarshal(line, &entry))
		if entry.Operation == "generate" {
			return cache.Key(entry.Key)
		}
	}
	f.t.Fatal("the cache has no reply")
	return cache.Key{}
}

func TestAStoredValueThatIsNoReplyIsFetchedAgainOnce(t *testing.T) {
	f := newFixture(t)
	model := f.model(f.session(), cached)
	f.expectReplies(model, "a")
	key := f.keyOfOnlyReply()

	for _, junk := range []string{"\xff\xff", ""} {
		check.OK(t, f.cache.Put(t.Context(), []cache.Entry{{Key: key, Value: []byte(junk)}}))
		f.expectReplies(model, "a")
		f.expectReplies(model, "a")
	}
	f.expectCalls("a", "a", "a")
}

func TestAReplayNeitherLoadsNorCalls(t *testing.T) {
	f := newFixture(t)
	f.expectReplies(f.model(f.session(), cached), "a")

	f.startHost(true)
	model := f.model(f.session(), cached)
	f.expectReplies(model, "a")
	_, err := f.ask(model, "b")
	expectErrorIs(t, err, host.ErrNotCached)

	f.expectCalls("a")
	if loads := len(f.lines("loads")); loads != 1 {
		t.Errorf("the model was loaded %d times, want only the once before the replay", loads)
	}
}

func TestAReplayRefusesAServiceThatTheCacheDoesNotKnow(t *testing.T) {
	f := newFixture(t)
	f.startHost(true)
	_, err := f.session().OpenAndLoad(t.Context(), contract.KindModel, f.choice("fake", options{"service": true}))
	expectErrorIs(t, err, host.ErrNotCached)
}

func TestAReplayStillCallsAnEmbedderThatIsNeverCached(t *testing.T) {
	f := newFixture(t)
	f.startHost(true)
	embedder := check.Must(f.session().OpenEmbedder(t.Context(), f.choice("fake", nil)))(t)
	check.Must(embedder.Embed(t.Context(), []contract.Item{{Text: "a"}}))(t)
	f.expectCalls("a")
}
