package serve

import (
	"context"
	"errors"
	"sync"

	"github.com/langkern/langkern/core/classify"
)

// batchTexts is the size at which a batch takes no more requests.
const batchTexts = 64

var (
	errFull    = errors.New("too many texts are waiting; try again shortly")
	errClosing = errors.New("the server is shutting down")
)

// job is one request's texts. Its answer is there once done is closed.
type job struct {
	ctx    context.Context
	inputs []classify.Input

	done        chan struct{}
	predictions []classify.Prediction
	err         error
}

// queue joins the requests that arrive while a batch is being worked on into the next. So a lone
// request waits for nothing, and batches grow with the load.
type queue struct {
	predictor Predictor
	limit     int

	mu     sync.Mutex
	wake   *sync.Cond
	jobs   []*job
	texts  int
	closed bool
}

func newQueue(p Predictor, limit int) *queue {
	q := &queue{predictor: p, limit: limit}
	q.wake = sync.NewCond(&q.mu)
	return q
}

// admit says why so many more texts cannot wait. The caller holds the lock.
func (q *queue) admit(texts int) error {
	if q.closed {
		return errClosing
	} else if q.texts+texts > q.limit {
		return errFull
	}
	return nil
}

func (q *queue) room(texts int) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.admit(texts)
}

// predict waits for the answers, unless the queue is full or closed.
func (q *queue) predict(ctx context.Context, inputs []classify.Input) ([]classify.Prediction, error) {
	j := &job{ctx: ctx, inputs: inputs, done: make(chan struct{})}
	q.mu.Lock()
	err := q.admit(len(inputs))
	if err == nil {
		q.jobs, q.texts = append(q.jobs, j), q.texts+len(inputs)
		q.wake.Signal()
	}
	if q.mu.Unlock(); err != nil {
		return nil, err
	}
	select {
	case <-j.done:
		return j.predictions, j.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// close refuses new jobs. Those that wait are still done.
func (q *queue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.wake.Signal()
}

// next waits for a batch, and reports whether the queue goes on. It leaves out jobs whose clients have gone.
func (q *queue) next() (batch []*job, more bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.jobs) == 0 && !q.closed {
		q.wake.Wait()
	}
	more = len(q.jobs) > 0
	for texts := 0; len(q.jobs) > 0 && texts < batchTexts; q.jobs[0], q.jobs = nil, q.jobs[1:] {
		j := q.jobs[0]
		if q.texts -= len(j.inputs); j.ctx.Err() == nil {
			batch, texts = append(batch, j), texts+len(j.inputs)
		}
	}
	return batch, more
}

// run works until the queue is closed and empty.
func (q *queue) run(ctx context.Context) {
	for batch, more := q.next(); more; batch, more = q.next() {
		q.work(ctx, batch)
	}
}

func (q *queue) work(ctx context.Context, batch []*job) {
	var inputs []classify.Input
	for _, j := range batch {
		inputs = append(inputs, j.inputs...)
	}
	predictions, err := q.predictor.Predict(ctx, inputs)
	for _, j := range batch {
		if err != nil && len(batch) > 1 {
			q.work(ctx, []*job{j}) // one client's text must not fail the others'
			continue
		} else if j.err = err; err == nil {
			j.predictions, predictions = predictions[:len(j.inputs)], predictions[len(j.inputs):]
		}
		close(j.done)
	}
}
