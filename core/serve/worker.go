package serve

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/langkern/langkern/core/classify"
)

// worker takes batches from the queue to the classifier, one at a time.
type worker struct {
	predictor Predictor
	queue     *queue
	health    *health
	// probeInput is a text that any working classifier answers.
	probeInput classify.Input
	crashes    crashes
}

// run works until the queue is closed and empty.
func (w *worker) run(ctx context.Context) {
	for batch, more := w.queue.next(); more; batch, more = w.queue.next() {
		w.work(ctx, batch)
		// An answer settles a health check, so one still waits only if nothing has been answered since it came.
		if w.health.awaited() {
			_ = w.probe(ctx)
		}
	}
}

func (w *worker) work(ctx context.Context, batch []part) {
	var parts []part
	for _, p := range batch {
		if err := w.crashes.barred(p.job.inputs); err != nil {
			w.fail(p.job, err)
		} else {
			parts = append(parts, p)
		}
	}
	if len(parts) > 1 && w.answer(ctx, parts...) == nil {
		return
	}
	// One client's text must not fail the others', so each gets a try of its own.
	for _, p := range parts {
		began := time.Now()
		err := w.answer(ctx, p)
		if err == nil {
			continue
		}
		w.fail(p.job, err)
		// The request is to blame only if the classifier answers another.
		if errors.Is(err, classify.ErrCrashed) && w.probe(ctx) == nil {
			w.crashes.note(p.job.inputs, time.Since(began))
		}
	}
}

// answer classifies some parts together, and finishes the jobs that they complete.
func (w *worker) answer(ctx context.Context, parts ...part) error {
	var inputs []classify.Input
	for _, p := range parts {
		inputs = append(inputs, p.inputs...)
	}
	predictions, err := w.predictor.Predict(ctx, inputs)
	if err != nil {
		w.health.doubt()
		return err
	}
	w.health.settle(nil)
	for _, p := range parts {
		j := p.job
		j.predictions = append(j.predictions, predictions[:len(p.inputs)]...)
		predictions = predictions[len(p.inputs):]
		if len(j.predictions) == len(j.inputs) {
			close(j.done)
		}
	}
	return nil
}

func (w *worker) fail(j *job, err error) {
	w.queue.remove(j)
	j.err = err
	close(j.done)
}

// probe finds out whether the classifier answers at all. It also restarts any plugin that has died.
func (w *worker) probe(ctx context.Context) error {
	_, err := w.predictor.Predict(ctx, []classify.Input{w.probeInput})
	if err != nil {
		err = fmt.Errorf("the classifier cannot answer: %w", err)
	}
	w.health.settle(err)
	return err
}
