package serve

import (
	"context"
	"errors"
	"time"

	"github.com/langkern/langkern/core/classify"
)

// worker takes batches from the queue to the classifier, one at a time.
type worker struct {
	predictor Predictor
	queue     *queue
	health    *health
	crashes   *crashLog
	// probeInput is a text that any working classifier answers.
	probeInput classify.Input
}

func (s *server) newWorker(predictor Predictor) *worker {
	probeInput := classify.Input{Text: "Is this working?"}
	if s.info.Pair {
		probeInput.Text2 = "It is."
	}
	return &worker{
		predictor:  predictor,
		queue:      s.queue,
		health:     s.health,
		crashes:    newCrashLog(),
		probeInput: probeInput,
	}
}

// run works until the queue is closed and empty.
func (w *worker) run(ctx context.Context) {
	for {
		batch, more := w.queue.nextBatch()
		if !more {
			return
		}
		w.process(ctx, batch)

		// Any answer ends a health check, so one is still pending only if nothing has been answered since it came.
		if w.health.hasPendingCheck() {
			w.probe(ctx)
		}
	}
}

// process classifies a batch in one call. If that fails, each part gets a call of its own, so that one client's text
// cannot fail the requests of the others.
func (w *worker) process(ctx context.Context, batch []jobPart) {
	var parts []jobPart
	for _, part := range batch {
		if w.crashes.blocks(part.job.inputs) {
			w.fail(part.job, errBlocked)
		} else {
			parts = append(parts, part)
		}
	}

	if len(parts) > 1 {
		if err := w.predict(ctx, parts...); err == nil {
			return
		}
	}
	for _, part := range parts {
		w.processAlone(ctx, part)
	}
}

func (w *worker) processAlone(ctx context.Context, part jobPart) {
	began := time.Now()
	err := w.predict(ctx, part)
	if err == nil {
		return
	}
	w.fail(part.job, err)
	if !errors.Is(err, classify.ErrCrashed) {
		return
	}

	// The request is to blame for the crash only if the classifier still answers another text.
	if healthy := w.probe(ctx); healthy {
		w.crashes.add(part.job.inputs, time.Since(began))
	}
}

// predict classifies some parts together, and finishes the jobs that they complete.
func (w *worker) predict(ctx context.Context, parts ...jobPart) error {
	var inputs []classify.Input
	for _, part := range parts {
		inputs = append(inputs, part.inputs...)
	}
	predictions, err := w.predictor.Predict(ctx, inputs)
	if err != nil {
		w.health.markUnknown()
		return err
	}
	w.health.markUp()

	for _, part := range parts {
		j := part.job
		j.predictions = append(j.predictions, predictions[:len(part.inputs)]...)
		predictions = predictions[len(part.inputs):]
		if len(j.predictions) == len(j.inputs) {
			close(j.done)
		}
	}
	return nil
}

// fail ends a job with an error, and drops any of its texts that still wait.
func (w *worker) fail(j *job, err error) {
	w.queue.remove(j)
	j.err = err
	close(j.done)
}

// probe finds out whether the classifier answers at all. The call also restarts any plugin that has died.
func (w *worker) probe(ctx context.Context) (healthy bool) {
	if _, err := w.predictor.Predict(ctx, []classify.Input{w.probeInput}); err != nil {
		w.health.markDown(err)
		return false
	}
	w.health.markUp()
	return true
}
