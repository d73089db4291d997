package serve

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/langkern/langkern/core/classify"
)

const (
	// maxBatchTexts bounds the texts in a batch.
	maxBatchTexts = 64
	// maxBatchCost bounds the [cost] of a batch, unless it is a single text.
	maxBatchCost = 64 << 10
	// textOverhead is the cost of even an empty text.
	textOverhead = 256
)

var (
	errQueueFull    = errors.New("too many texts are waiting; try again shortly")
	errShuttingDown = errors.New("the server is shutting down")
)

// cost estimates the time that a text takes to classify. Its unit is the time that one byte takes.
func cost(input classify.Input) int { return textOverhead + len(input.Text) + len(input.Text2) }

// job is one request's texts. They may be spread over several batches.
type job struct {
	inputs []classify.Input

	// taken counts the inputs that have gone into batches, and remainingCost is the cost of the others.
	taken         int
	remainingCost int
	// overtakenCost is the cost of the later texts that went first while this was the oldest job.
	overtakenCost int

	// The predictions, or err, may be read once done is closed.
	done        chan struct{}
	predictions []classify.Prediction
	err         error
}

// jobPart has those of a job's inputs that are in one batch.
type jobPart struct {
	job    *job
	inputs []classify.Input
}

// queue collects the requests that arrive while the worker is busy, and hands them over together as the next batch.
// So a lone request waits for nothing, and batches grow with the load.
type queue struct {
	maxTexts int

	mu sync.Mutex
	// changed is signalled whenever nextBatch may have a reason to return.
	changed *sync.Cond
	// jobs are in the order of their arrival.
	jobs []*job
	// waitingTexts counts the jobs' inputs that have not been taken yet.
	waitingTexts int
	closed       bool
	// wakeRequested says that the worker has something to do besides jobs.
	wakeRequested bool
}

func newQueue(maxTexts int) *queue {
	q := &queue{maxTexts: maxTexts}
	q.changed = sync.NewCond(&q.mu)
	return q
}

// checkRoom returns an error if so many more texts cannot wait.
func (q *queue) checkRoom(texts int) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.checkRoomLocked(texts)
}

func (q *queue) checkRoomLocked(texts int) error {
	if q.closed {
		return errShuttingDown
	}
	if q.waitingTexts+texts > q.maxTexts {
		return errQueueFull
	}
	return nil
}

// predict adds a job and waits for its predictions. It fails at once if the queue is full or closed.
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
	for _, input := range inputs {
		j.remainingCost += cost(input)
	}

	q.mu.Lock()
	defer q.mu.Unlock()
	if err := q.checkRoomLocked(len(inputs)); err != nil {
		return nil, err
	}
	q.jobs = append(q.jobs, j)
	q.waitingTexts += len(inputs)
	q.changed.Signal()
	return j, nil
}

// remove drops what is left of a job, once it has failed or its client has gone.
func (q *queue) remove(j *job) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.removeLocked(j)
}

func (q *queue) removeLocked(j *job) {
	if i := slices.Index(q.jobs, j); i >= 0 {
		q.jobs = slices.Delete(q.jobs, i, i+1)
		q.waitingTexts -= len(j.inputs) - j.taken
	}
}

// close refuses new jobs. Those that wait are still done.
func (q *queue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.changed.Signal()
}

// wakeWorker makes nextBatch return, with an empty batch if there is no job.
func (q *queue) wakeWorker() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.wakeRequested = true
	q.changed.Signal()
}

// nextBatch waits for a batch. more is false once the queue is closed and empty.
func (q *queue) nextBatch() (batch []jobPart, more bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.jobs) == 0 && !q.closed && !q.wakeRequested {
		q.changed.Wait()
	}
	q.wakeRequested = false

	var size batchSize
	for len(q.jobs) > 0 {
		j := q.chooseJob()
		part := q.takePart(j, &size)
		if len(part.inputs) > 0 {
			batch = append(batch, part)
		}
		if j.taken < len(j.inputs) {
			break // The batch is full.
		}
		q.removeLocked(j)
	}
	return batch, len(batch) > 0 || !q.closed
}

// batchSize is how much a batch holds so far.
type batchSize struct{ texts, cost int }

// fits reports whether the batch can take one more text. An empty batch takes any.
func (s batchSize) fits(textCost int) bool {
	return s.texts == 0 || (s.texts < maxBatchTexts && s.cost+textCost <= maxBatchCost)
}

// chooseJob returns the job whose turn it is. The smallest goes before the oldest if it is much smaller, so that a word
// does not wait for megabytes. All that overtakes a job costs less than the job itself, so small requests cannot keep a
// large one waiting for ever. The caller holds the lock.
func (q *queue) chooseJob() *job {
	oldest := q.jobs[0]
	smallest := slices.MinFunc(q.jobs, func(a, b *job) int { return a.remainingCost - b.remainingCost })
	if oldest.overtakenCost+2*smallest.remainingCost <= oldest.remainingCost {
		return smallest
	}
	return oldest
}

// takePart takes as many of a job's inputs as fit in a batch, and adds them to its size. The caller holds the lock.
func (q *queue) takePart(j *job, size *batchSize) jobPart {
	first := j.taken
	oldest := q.jobs[0]
	for _, input := range j.inputs[first:] {
		textCost := cost(input)
		if !size.fits(textCost) {
			break
		}
		size.texts++
		size.cost += textCost

		j.taken++
		j.remainingCost -= textCost
		q.waitingTexts--
		if j != oldest {
			oldest.overtakenCost += textCost
		}
	}
	return jobPart{job: j, inputs: j.inputs[first:j.taken]}
}
