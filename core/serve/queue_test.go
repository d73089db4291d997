package serve

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/internal/check"
)

func texts(all ...string) (inputs []classify.Input) {
	for _, text := range all {
		inputs = append(inputs, classify.Input{Text: text})
	}
	return inputs
}

func TestAWordGoesBeforeTheMegabytesThatWait(t *testing.T) {
	q := newQueue(100)
	for i := range 32 {
		check.Must(q.add(texts(strings.Repeat("x", 1<<20-i))))(t)
	}
	for range 31 {
		if batch, _ := q.next(); len(batch) != 1 {
			t.Fatalf("a batch has %d large texts, want 1", len(batch))
		}
		word := check.Must(q.add(texts("word")))(t)
		if batch, _ := q.next(); len(batch) != 1 || batch[0].job != word {
			t.Fatalf("with %d large texts waiting, the next batch is not the word alone", q.texts)
		}
	}
}

func TestSmallRequestsDoNotKeepALargeOneWaitingForEver(t *testing.T) {
	q := newQueue(100)
	large := check.Must(q.add(texts(strings.Repeat("x", 100_000))))(t)
	for overtaken := 0; large.taken == 0; overtaken += textOverhead {
		if overtaken > 100_000 {
			t.Fatal("more than its own size has gone before it")
		}
		check.Must(q.add(texts("word")))(t)
		q.next()
	}
}

func TestARequestWhoseClientHasGoneLeavesTheQueue(t *testing.T) {
	q := newQueue(2)
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := q.predict(gone, texts("one", "two"))
	if !errors.Is(err, context.Canceled) || len(q.jobs) != 0 || q.room(2) != nil {
		t.Errorf("got %v, with %d jobs and %d texts left", err, len(q.jobs), q.texts)
	}
}

// working starts a server's worker, without HTTP.
func working(t *testing.T, p Predictor) *server {
	s := newServer(t.Context(), classify.Info{}, Options{MaxQueue: 1000, Log: func(string) {}})
	go s.newWorker(p).run(t.Context())
	t.Cleanup(s.queue.close)
	return s
}

func TestALongRequestIsAnsweredInOrderOverSeveralBatches(t *testing.T) {
	e := &echo{}
	var inputs []classify.Input
	for i := range 150 {
		inputs = append(inputs, classify.Input{Text: strconv.Itoa(i)})
	}
	got := check.Must(working(t, e).queue.predict(t.Context(), inputs))(t)
	echoes := func(p classify.Prediction, in classify.Input) bool { return p.Label == in.Text }
	if !slices.EqualFunc(got, inputs, echoes) {
		t.Errorf("got %v", got)
	}
	if want := []int{64, 64, 22}; !slices.Equal(e.batches, want) {
		t.Errorf("the batches had %v texts, want %v", e.batches, want)
	}
}

// slow takes a second for each batch.
type slow struct{ echo }

func (s *slow) Predict(ctx context.Context, inputs []classify.Input) ([]classify.Prediction, error) {
	time.Sleep(time.Second)
	return s.echo.Predict(ctx, inputs)
}

func TestARequestThatKeepsCrashingIsNotTriedForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &slow{}
		s := working(t, p)
		send := func(text string) error {
			_, err := s.queue.predict(t.Context(), texts(text))
			return err
		}
		for range 5 {
			if send("crash") == nil {
				t.Error("the bad text was answered")
			}
			check.OK(t, send("good"))
		}
		if got := p.crashes.Load(); got != 2 {
			t.Errorf("it was tried %d times, want 2", got)
		}
		time.Sleep(time.Minute)
		if err := send("crash"); !errors.Is(err, classify.ErrCrashed) {
			t.Errorf("a minute later it got %v, want another try", err)
		}

		// A text that fails only because everything does is not to blame.
		p.down.Store(true)
		for range 3 {
			check.Fails(t, send("good"), "stopped answering")
		}
		p.down.Store(false)
		check.OK(t, send("good"))
	})
}

func TestAClassifierThatIsStuckIsNotHealthy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := &echo{gate: make(chan struct{}), waiting: make(chan struct{})}
		s := working(t, e)
		check.Must(s.queue.add(texts("wait")))(t)
		check.Fails(t, s.health.check(t.Context()), "answered nothing")
		close(e.gate)
		check.OK(t, s.health.check(t.Context()))
	})
}
