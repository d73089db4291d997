package serve

import (
	"errors"
	"io"
	"math"
	"sync"
)

// minDefaultQueueBytes is the default of [Options.MaxQueueBytes], unless [Options.MaxBody] calls for more.
const minDefaultQueueBytes = 64 << 20

var errMemoryFull = errors.New("the requests that are waiting hold too many bytes; try again shortly, or send less")

// memoryBudget bounds the bytes of all the requests that are being read, or that wait for an answer.
type memoryBudget struct {
	limit int64

	mu   sync.Mutex
	held int64
}

func newMemoryBudget(options Options) *memoryBudget {
	if options.MaxQueueBytes != 0 {
		return &memoryBudget{limit: options.MaxQueueBytes}
	}
	maxBody := min(options.MaxBody, math.MaxInt64/8) // A larger one could overflow.
	return &memoryBudget{limit: max(minDefaultQueueBytes, 4*maxBody)}
}

// reserve takes n more bytes for a request. The request must also leave its own size free, so that large requests
// never take the room that small ones need.
func (m *memoryBudget) reserve(n, requestSize int64) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.held+n+requestSize > m.limit {
		return errMemoryFull
	}
	m.held += n
	return nil
}

func (m *memoryBudget) release(n int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.held -= n
}

// meteredBody reserves a request's bytes as they arrive, so that a client that only announces a large body holds
// nothing.
type meteredBody struct {
	body   io.Reader
	budget *memoryBudget
	// contentLength is -1 if the client did not give one.
	contentLength int64
	held          int64
}

func (b *meteredBody) Read(p []byte) (int, error) {
	n, readErr := b.body.Read(p)
	if n == 0 {
		return 0, readErr
	}
	requestSize := max(b.contentLength, b.held+int64(n))
	if err := b.budget.reserve(int64(n), requestSize); err != nil {
		return 0, err
	}
	b.held += int64(n)
	return n, readErr
}

// release gives back all the bytes that were read.
func (b *meteredBody) release() { b.budget.release(b.held) }
