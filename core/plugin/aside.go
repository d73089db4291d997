package plugin

// A large block of numbers goes through a file that is used again and again, and so stays in memory.
// That copies it twice, where a message would copy it five times. Any fault in writing the file, such
// as a full disk, sends the block in the message after all.

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/langkern/langkern/internal/handshake"
	"github.com/langkern/langkern/internal/pb"
)

// asideBytes is the size from which a block is worth a file.
const asideBytes = 256 << 10

// shelf has a client's files that are not lent.
type shelf struct {
	dir   string
	mu    sync.Mutex
	spare []string
}

// UseFolder lets the client pass large blocks through files in a private folder, which the caller
// removes in the end. It must come before any other call.
func (c *Client) UseFolder(dir string) { c.shelf.dir = dir }

// lend returns an aside that holds the parts, or nil if the call is to do without. size is that of the
// call's numbers in both directions.
func lend[T float32 | float64](r *Remote, size int, parts [][]T) *pb.Aside {
	s := &r.client.shelf
	if !r.asides || s.dir == "" || size < asideBytes {
		return nil
	}
	a := &pb.Aside{}
	s.mu.Lock()
	if n := len(s.spare); n > 0 {
		a.Path, s.spare = s.spare[n-1], s.spare[:n-1]
	} else if file, err := os.CreateTemp(s.dir, handshake.AsidePattern); err == nil {
		a.Path, _ = file.Name(), file.Close()
	}
	s.mu.Unlock()
	var err error
	if a.Bytes, err = writeAside(a, parts); err != nil {
		s.takeBack(a, err)
		return nil
	}
	return a
}

// takeBack ends a loan. After an error the other side may still write to the file, so it is not used again.
func (s *shelf) takeBack(a *pb.Aside, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if a != nil && err == nil {
		s.spare = append(s.spare, a.GetPath())
	} else if a != nil {
		_ = os.Remove(a.GetPath())
	}
}

var asideWriters = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, asideBytes) }}

func writeAside[T float32 | float64](a *pb.Aside, parts [][]T) (size int64, _ error) {
	file, err := os.OpenFile(a.GetPath(), os.O_WRONLY, 0)
	if err != nil {
		return 0, err
	}
	w := asideWriters.Get().(*bufio.Writer)
	defer asideWriters.Put(w)
	w.Reset(file)
	for _, part := range parts {
		n, _ := w.Write(pack(part)) // Flush reports any error
		size += int64(n)
	}
	return size, errors.Join(w.Flush(), file.Close())
}

// readAside returns the first bytes of an aside, or with none, what the message itself holds.
func readAside(a *pb.Aside, size int64, inline []byte) ([]byte, error) {
	if size == 0 {
		return inline, nil
	}
	file, err := os.Open(a.GetPath())
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err != nil || size < 0 || size > info.Size() {
		return nil, fmt.Errorf("%s does not hold %d bytes", a.GetPath(), size)
	}
	data := make([]byte, size)
	_, err = io.ReadFull(file, data)
	return data, err
}

// setAside moves the points' vectors to an aside, if that and a reply of some bytes are worth one.
func (r *Remote) setAside(points []*pb.Point, reply int) *pb.Aside {
	vectors, size := make([][]float32, len(points)), reply
	for i, p := range points {
		vectors[i], size = unpack[float32](p.GetVector()), size+len(p.GetVector())
	}
	a := lend(r, size, vectors)
	for i := 0; i < len(points) && a != nil; i++ {
		points[i].Vector, points[i].Width = nil, int64(len(vectors[i]))
	}
	return a
}

// putBack undoes setAside.
func putBack(points []*pb.Point, a *pb.Aside) error {
	data, err := readAside(a, a.GetBytes(), nil)
	for _, p := range points {
		if width := p.GetWidth(); width < 0 || width > int64(len(data)/4) {
			return errors.Join(err, errors.New("the aside is too short for its points"))
		} else if width > 0 {
			p.Vector, data = data[:4*width], data[4*width:]
		}
	}
	return err
}
