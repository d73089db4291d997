package serve

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/internal/check"
)

func inputsOf(texts ...string) []classify.Input {
	var inputs []classify.Input
	for _, text := range texts {
		inputs = append(inputs, classify.Input{Text: text})
	}
	return inputs
}

func TestAWordGoesBeforeTheMegabytesThatWait(t *testing.T) {
	q := newQueue(100)
	for i := range 32 {
		check.Must(q.add(inputsOf(strings.Repeat("x", 1<<20-i))))(t)
	}
	for range 31 {
		batch, _ := q.nextBatch()
		if len(batch) != 1 {
			t.Fatalf("got a batch of %d large texts, want 1", len(batch))
		}

		word := check.Must(q.add(inputsOf("word")))(t)
		batch, _ = q.nextBatch()
		if len(batch) != 1 {
			t.Fatalf("with %d texts waiting, got a batch of %d, want the word alone", q.waitingTexts, len(batch))
		}
		if batch[0].job != word {
			t.Fatalf("with %d texts waiting, got a large text, want the word", q.waitingTexts)
		}
	}
}

func TestSmallRequestsDoNotKeepALargeOneWaitingForEver(t *testing.T) {
	const largeSize = 100_000
	q := newQueue(100)
	large := check.Must(q.add(inputsOf(strings.Repeat("x", largeSize))))(t)
	for overtaken := 0; large.taken == 0; overtaken += textOverhead {
		if overtaken > largeSize {
			t.Fatalf("a cost of %d has gone before it, want at most its own size, %d", overtaken, largeSize)
		}
		check.Must(q.add(inputsOf("word")))(t)
		q.nextBatch()
	}
}

func TestARequestWhoseClientHasGoneLeavesTheQueue(t *testing.T) {
	q := newQueue(2)
	gone, cancel := context.WithCancel(t.Context())
	cancel()

	if _, err := q.predict(gone, inputsOf("one", "two")); !errors.Is(err, context.Canceled) {
		t.Errorf("got the error %v, want %v", err, context.Canceled)
	}
	if len(q.jobs) != 0 {
		t.Errorf("got %d jobs left, want none", len(q.jobs))
	}
	if err := q.checkRoom(2); err != nil {
		t.Errorf("got %v with %d texts left, want room for 2", err, q.waitingTexts)
	}
}
