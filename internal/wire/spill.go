package wire

// A large block of numbers goes through a spill file, and not in the gRPC message. The protocol calls such a file an
// Aside. The files are reused, so they stay in the page cache. A block is then copied twice, where a message would
// copy it five times. If a file cannot be written, as on a full disk, the block goes in the message after all.

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/langkern/langkern/internal/handshake"
	"github.com/langkern/langkern/internal/linalg"
	"github.com/langkern/langkern/internal/pb"
)

// minSpillBytes is the size from which a call's numbers are worth a file.
const minSpillBytes = 256 << 10

// filePool keeps a client's spill files between calls. With an empty dir, the client uses none.
type filePool struct {
	dir string

	mu   sync.Mutex
	idle []string
}

// acquire returns the path of a file that no other call is using.
func (p *filePool) acquire() (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		path := p.idle[last]
		p.idle = p.idle[:last]
		return path, nil
	}
	file, err := os.CreateTemp(p.dir, handshake.SpillFilePattern)
	if err != nil {
		return "", err
	}
	_ = file.Close() // Nothing has been written yet.
	return file.Name(), nil
}

// release takes back a call's spill file, if it had one. If the call failed, the other side may still be writing to
// the file, so it is removed and not reused.
func (p *filePool) release(file *pb.Aside, callErr error) {
	if file == nil {
		return
	}
	if callErr != nil {
		_ = os.Remove(file.GetPath())
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, file.GetPath())
}

// spill writes rows to a spill file, which the caller must release. It returns nil if the rows are to go in the
// message. callBytes is the size of the call's numbers in both directions.
func spill[T float](r *Remote, callBytes int, rows [][]T) *pb.Aside {
	pool := &r.client.files
	if !r.takesSpillFiles || pool.dir == "" || callBytes < minSpillBytes {
		return nil
	}
	path, err := pool.acquire()
	if err != nil {
		return nil
	}
	size, err := writeSpillFile(path, rows)
	if err != nil {
		_ = os.Remove(path)
		return nil
	}
	return &pb.Aside{Path: path, Bytes: size}
}

// spillVectors moves the points' vectors to a spill file, if they and a reply of replyBytes are worth one. Each point
// then has only the width of its vector.
func (r *Remote) spillVectors(points []*pb.Point, replyBytes int) *pb.Aside {
	vectors := make([][]float32, len(points))
	callBytes := replyBytes
	for i, point := range points {
		vectors[i] = unpack[float32](point.GetVector())
		callBytes += len(point.GetVector())
	}
	file := spill(r, callBytes, vectors)
	if file == nil {
		return nil
	}
	for i, point := range points {
		point.Vector = nil
		point.Width = int64(len(vectors[i]))
	}
	return file
}

// restoreVectors undoes [Remote.spillVectors] in the server.
func restoreVectors(points []*pb.Point, file *pb.Aside) error {
	data, readErr := readSpillFile(file.GetPath(), file.GetBytes())
	for _, point := range points {
		width := point.GetWidth()
		if width < 0 || width > int64(len(data)/float32Bytes) {
			return errors.Join(readErr, errors.New("the aside is too short for its points"))
		}
		if width > 0 {
			point.Vector = data[:float32Bytes*width]
			data = data[float32Bytes*width:]
		}
	}
	return readErr
}

// readRows returns rows of a Gram matrix, where width gives the length of each. They are the first spilledBytes of
// the file or, if that is 0, the bytes that came in the message.
func readRows(file *pb.Aside, spilledBytes int64, inMessage []byte, width func(row int) int) ([][]float64, error) {
	if spilledBytes == 0 {
		return unpackRows(inMessage, width)
	}
	data, err := readSpillFile(file.GetPath(), spilledBytes)
	if err != nil {
		return nil, err
	}
	return unpackRows(data, width)
}

var spillWriters = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, minSpillBytes) }}

// writeSpillFile writes rows over the beginning of an existing file, and returns their size in bytes.
func writeSpillFile[T float](path string, rows [][]T) (int64, error) {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return 0, err
	}
	writer := spillWriters.Get().(*bufio.Writer)
	defer spillWriters.Put(writer)
	writer.Reset(file)

	var size int64
	for _, row := range rows {
		n, _ := writer.Write(pack(row)) // Flush reports any error.
		size += int64(n)
	}
	flushErr := writer.Flush()
	return size, errors.Join(flushErr, file.Close())
}

// readSpillFile returns the first size bytes of a file. If size is 0, there need be no file.
func readSpillFile(path string, size int64) ([]byte, error) {
	if size == 0 {
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()

	info, err := file.Stat()
	if err != nil || size < 0 || size > info.Size() {
		return nil, fmt.Errorf("%s does not hold %d bytes", path, size)
	}
	data := make([]byte, size)
	// Most of the time goes to the first use of new memory, which the cores can share.
	parts := slices.Collect(slices.Chunk(data, minSpillBytes))
	errs := make([]error, len(parts))
	linalg.Parallel(len(parts), func(i int) { _, errs[i] = file.ReadAt(parts[i], int64(i)*minSpillBytes) })
	return data, cmp.Or(errs...)
}
