package plugin

// A Gram matrix grows by rows, so each request repeats the points of the one before. This file lets
// those go as their keys alone.

import (
	"slices"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/langkern/langkern/internal/pb"
)

// sent is the keys of the points that a kernel has kept.
type sent struct {
	sync.Mutex
	keys map[uint64]bool
}

func (b Block) keyed() bool {
	has := func(p Point) bool { return p.Key != 0 }
	return slices.ContainsFunc(b.Rows, has) || slices.ContainsFunc(b.Columns, has)
}

// shorten returns how to send a block's points, and notes them as kept.
func (s *sent) shorten(b Block) func(Point) *pb.Point {
	before, now := s.keys, make(map[uint64]bool, len(b.Rows)+len(b.Columns))
	s.keys = now
	return func(p Point) *pb.Point {
		if now[p.Key] = true; p.Key != 0 && before[p.Key] {
			return &pb.Point{Key: p.Key}
		}
		out := p.wire()
		out.Key = p.Key
		return out
	}
}

// recall returns a request's block, and keeps its points in place of those before.
func (s *server) recall(r *pb.GramRequest) (b Block, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before, now := s.kept[r.GetHandle()], make(map[uint64]Point, len(r.GetColumns()))
	read := func(sent *pb.Point) Point {
		key := sent.GetKey()
		p, known := before[key]
		if key == 0 || sent.GetItem() != nil {
			p = readPoint(sent)
		} else if !known {
			err = status.Errorf(codes.FailedPrecondition, "no point was kept under the key %d", key)
		}
		if p.Key = key; key != 0 {
			now[key] = p
		}
		return p
	}
	b = Block{Rows: convert(r.GetRows(), read), Columns: convert(r.GetColumns(), read), Triangle: r.GetTriangle()}
	if _, open := s.instances[r.GetHandle()]; open && len(now) > 0 {
		s.kept[r.GetHandle()] = now
	}
	return b, err
}
