package serve

import (
	"errors"
	"io"
	"sync"
)

// defaultQueueBytes is the least default of [Options.MaxQueueBytes].
const defaultQueueBytes = 64 << 20

var errNoRoom = errors.New("the requests that are waiting hold too many bytes; try again shortly, or send less")

// memory bounds the bytes of all the requests that are being read, or that wait for an answer.
type memory struct {
	limit int64

	mu   sync.Mutex
	held int64
}

// reserve takes n more bytes for a request of some size. The request must leave its own size free, so
// that large requests never take the room that small ones need.
func (m *memory) reserve(n, size int64) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.held+n+size > m.limit {
		return errNoRoom
	}
	m.held += n
	return nil
}

func (m *memory) release(n int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.held -= n
}

// meteredBody reserves a request's bytes as they arrive, so that a client that only announces a large
// body holds nothing.
type meteredBody struct {
	body   io.Reader
	memory *memory
	// announced is the request's Content-Length, or -1.
	announced int64
	held      int64
}

func (b *meteredBody) Read(p []byte) (int, error) {
	n, err := b.body.Read(p)
	if n == 0 {
		return 0, err
	}
	if err := b.memory.reserve(int64(n), max(b.announced, b.held+int64(n))); err != nil {
		return 0, err
	}
	b.held += int64(n)
	return n, err
}

func (b *meteredBody) release() { b.memory.release(b.held) }
