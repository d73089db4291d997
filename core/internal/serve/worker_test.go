package serve

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/internal/check"
)

// echoPredictor labels each text with itself. Three texts are special: "wait" holds up its batch until resume is
// closed, "fail" fails its batch, and "crash" fails it in the way of a plugin that dies.
type echoPredictor struct {
	// waiting is closed when the text "wait" arrives.
	waiting chan struct{}
	resume  chan struct{}
	// delay is the time that each batch takes.
	delay time.Duration
	// While down is set, every batch crashes.
	down atomic.Bool
	// crashes counts the times that the text "crash" arrived.
	crashes atomic.Int64

	mu    sync.Mutex
	sizes []int
}

func newEchoPredictor() *echoPredictor {
	return &echoPredictor{waiting: make(chan struct{}), resume: make(chan struct{})}
}

func (p *echoPredictor) Predict(_ context.Context, inputs []classify.Input) ([]classify.Prediction, error) {
	time.Sleep(p.delay)
	p.mu.Lock()
	p.sizes = append(p.sizes, len(inputs))
	p.mu.Unlock()
	if p.down.Load() {
		return nil, fmt.Errorf("a secret reason: %w", classify.ErrCrashed)
	}

	var predictions []classify.Prediction
	for _, input := range inputs {
		switch input.Text {
		case "wait":
			close(p.waiting)
			<-p.resume
		case "fail":
			return nil, errors.New("a secret reason")
		case "crash":
			p.crashes.Add(1)
			return nil, classify.ErrCrashed
		}
		explanation := &classify.Explanation{Support: make([]classify.Share, input.Explain)}
		predictions = append(predictions, classify.Prediction{Label: input.Text, Explanation: explanation})
	}
	return predictions, nil
}

// batchSizes returns the number of texts in each call so far.
func (p *echoPredictor) batchSizes() []int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.sizes)
}

// startWorker starts a server's queue and worker, without HTTP.
func startWorker(t *testing.T, predictor Predictor) *server {
	s := newServer(t.Context(), classify.Info{}, Options{MaxQueue: 1000, Log: func(string) {}})
	go s.newWorker(predictor).run(t.Context())
	t.Cleanup(s.queue.close)
	return s
}

func TestALongRequestIsAnsweredInOrderOverSeveralBatches(t *testing.T) {
	predictor := newEchoPredictor()
	s := startWorker(t, predictor)
	var texts []string
	for i := range 150 {
		texts = append(texts, strconv.Itoa(i))
	}

	var labels []string
	for _, prediction := range check.Must(s.queue.predict(t.Context(), inputsOf(texts...)))(t) {
		labels = append(labels, prediction.Label)
	}
	if !slices.Equal(labels, texts) {
		t.Errorf("got the labels %v, want %v", labels, texts)
	}
	if got, want := predictor.batchSizes(), []int{64, 64, 22}; !slices.Equal(got, want) {
		t.Errorf("got batches of %v texts, want %v", got, want)
	}
}

func TestARequestThatKeepsCrashingIsNotTriedForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		predictor := newEchoPredictor()
		predictor.delay = time.Second
		s := startWorker(t, predictor)
		send := func(text string) error {
			_, err := s.queue.predict(t.Context(), inputsOf(text))
			return err
		}

		for range 5 {
			if err := send("crash"); err == nil {
				t.Error("the bad text got an answer, want an error")
			}
			check.OK(t, send("good"))
		}
		if got := predictor.crashes.Load(); got != 2 {
			t.Errorf("the bad text was tried %d times, want 2", got)
		}

		time.Sleep(time.Minute)
		if err := send("crash"); !errors.Is(err, classify.ErrCrashed) {
			t.Errorf("a minute later it got %v, want another try", err)
		}

		// A text that fails only because every text does is not to blame.
		predictor.down.Store(true)
		for range 3 {
			check.Fails(t, send("good"), "stopped answering")
		}
		predictor.down.Store(false)
		check.OK(t, send("good"))
	})
}

func TestAClassifierThatIsStuckIsNotHealthy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		predictor := newEchoPredictor()
		s := startWorker(t, predictor)
		check.Must(s.queue.add(inputsOf("wait")))(t)
		check.Fails(t, s.health.check(t.Context()), "answered nothing")

		close(predictor.resume)
		check.OK(t, s.health.check(t.Context()))
	})
}
