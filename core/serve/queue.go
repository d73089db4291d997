package serve

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/langkern/langkern/core/classify"
)

const (
	// A batch has at most batchTexts texts and, unless it is one text, at most batchBytes.
	batchTexts = 64
	batchBytes = 64 << 10
	// textOverhead is the work that even an empty text takes, in bytes.
	textOverhead = 256
)

var (
	errFull    = errors.New("too many texts are waiting; try again shortly")
	errClosing = errors.New("the server is shutting down")
)

// cost stands for the time that a text takes, in bytes.
func cost(in classify.Input) int { return textOverhead + len(in.Text) + len(in.Text2) }

// job is one request's texts. Its answer is there once done is closed.
type job struct {
	inputs []classify.Input

	// taken counts the inputs that have gone into batches, and remaining is the cost of the others.
	taken, remaining int
	// overtaken is the cost of the later texts that went first while this was the oldest job.
	overtaken int

	done        chan struct{}
	predictions []classify.Prediction
	err         error
}

// part is those of a job's inputs that are in one batch.
type part struct {
	job    *job
	inputs []classify.Input
}

// queue joins the requests that arrive while a batch is being worked on into the next. So a lone
// request waits for nothing, and batches grow with the load.
type queue struct {
	limit int

	mu   sync.Mutex
	wake *sync.Cond
	// jobs are in the order of their arrival, and texts counts their inputs that are not yet taken.
	jobs   []*job
	texts  int
	closed bool
	// nudged says that the worker has something to do besides jobs.
	nudged bool
}

func newQueue(limit int) *queue {
	q := &queue{limit: limit}
	q.wake = sync.NewCond(&q.mu)
	return q
}

// admit says why so many more texts cannot wait. The caller holds the lock.
func (q *queue) admit(texts int) error {
	if q.closed {
		return errClosing
	}
	if q.texts+texts > q.limit {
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
	j, err := q.add(inputs)
	if err != nil {
		return nil, err
	}
	select {
	case <-j.done:
		return j.predictions, j.err
	case <-ctx.Done():
		q.remove(j)
		return nil, ctx.Err()
	}
}

func (q *queue) add(inputs []classify.Input) (*job, error) {
	j := &job{inputs: inputs, done: make(chan struct{})}
	for _, in := range inputs {
		j.remaining += cost(in)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if err := q.admit(len(inputs)); err != nil {
		return nil, err
	}
	q.jobs = append(q.jobs, j)
	q.texts += len(inputs)
	q.wake.Signal()
	return j, nil
}

// remove drops what is left of a job, once it has failed or its client has gone.
func (q *queue) remove(j *job) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.drop(j)
}

func (q *queue) drop(j *job) {
	if i := slices.Index(q.jobs, j); i >= 0 {
		q.jobs = slices.Delete(q.jobs, i, i+1)
		q.texts -= len(j.inputs) - j.taken
	}
}

// close refuses new jobs. Those that wait are still done.
func (q *queue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.wake.Signal()
}

// nudge makes next return, with an empty batch if there is no job.
func (q *queue) nudge() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.nudged = true
	q.wake.Signal()
}

// next waits for a batch, and reports whether the queue goes on.
func (q *queue) next() (batch []part, more bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.jobs) == 0 && !q.closed && !q.nudged {
		q.wake.Wait()
	}
	q.nudged = false
	texts := 0
	bytes := 0
	for len(q.jobs) > 0 {
		j := q.choose()
		from := j.taken
		for _, in := range j.inputs[from:] {
			if texts == batchTexts || texts > 0 && bytes+cost(in) > batchBytes {
				break
			}
			texts++
			bytes += cost(in)
			q.take(j)
		}
		if j.taken > from {
			batch = append(batch, part{job: j, inputs: j.inputs[from:j.taken]})
		}
		if j.taken < len(j.inputs) {
			break
		}
		q.drop(j)
	}
	return batch, len(batch) > 0 || !q.closed
}

// choose returns the job whose turn it is. The smallest goes before the oldest if it is much smaller, so
// that a word does not wait for megabytes. All that overtakes a job costs less than the job itself, so
// small requests cannot keep a large one waiting for ever.
func (q *queue) choose() *job {
	oldest := q.jobs[0]
	smallest := slices.MinFunc(q.jobs, func(a, b *job) int { return a.remaining - b.remaining })
	if oldest.overtaken+2*smallest.remaining <= oldest.remaining {
		return smallest
	}
	return oldest
}

// take accounts for a job's next input going into a batch.
func (q *queue) take(j *job) {
	taken := cost(j.inputs[j.taken])
	j.taken++
	j.remaining -= taken
	q.texts--
	if oldest := q.jobs[0]; oldest != j {
		oldest.overtaken += taken
	}
}
