package wire

// A Gram matrix grows by rows, so each request to a kernel repeats the points of the one before. The server therefore
// remembers the points of the last request that had keys, and the client sends those again as their keys alone.

import (
	"slices"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/pb"
)

// rememberedKeys is the client's record of the points that a kernel remembers. Hold its lock for a whole call.
type rememberedKeys struct {
	sync.Mutex
	keys map[uint64]bool
}

func hasKeys(block contract.Block) bool {
	hasKey := func(p contract.Point) bool { return p.Key != 0 }
	return slices.ContainsFunc(block.Rows, hasKey) || slices.ContainsFunc(block.Columns, hasKey)
}

// nextEncoder returns the function that encodes the points of the next request, which is for this block. The points
// that it encodes take the place of those on record.
func (r *rememberedKeys) nextEncoder(block contract.Block) func(contract.Point) *pb.Point {
	previous := r.keys
	r.keys = make(map[uint64]bool, len(block.Rows)+len(block.Columns))
	return func(point contract.Point) *pb.Point {
		if point.Key == 0 {
			return encodePoint(point)
		}
		r.keys[point.Key] = true
		if previous[point.Key] {
			return &pb.Point{Key: point.Key}
		}
		encoded := encodePoint(point)
		encoded.Key = point.Key
		return encoded
	}
}

// forget makes the next request send all its points in full.
func (r *rememberedKeys) forget() { r.keys = nil }

// decodeBlock returns a request's block, with the remembered points filled in. If the block has keys, its points
// take the place of the remembered ones.
func (s *server) decodeBlock(request *pb.GramRequest) (contract.Block, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	kernel, ok := s.open[request.GetHandle()]
	if !ok {
		kernel = &openComponent{} // It has been closed since the call began, so nothing is remembered for it.
	}

	next := make(map[uint64]contract.Point, len(request.GetColumns()))
	rows, err := decodeKeyedPoints(request.GetRows(), kernel.remembered, next)
	if err != nil {
		return contract.Block{}, err
	}
	columns, err := decodeKeyedPoints(request.GetColumns(), kernel.remembered, next)
	if err != nil {
		return contract.Block{}, err
	}
	if len(next) > 0 {
		kernel.remembered = next
	}
	return contract.Block{Rows: rows, Columns: columns, Triangle: request.GetTriangle()}, nil
}

// decodeKeyedPoints decodes points, and takes those that came as a key alone from previous. It adds every point that
// has a key to next.
func decodeKeyedPoints(messages []*pb.Point, previous, next map[uint64]contract.Point) ([]contract.Point, error) {
	points := make([]contract.Point, len(messages))
	for i, message := range messages {
		key := message.GetKey()
		if key == 0 {
			points[i] = decodePoint(message)
			continue
		}

		point, known := previous[key]
		if message.GetItem() != nil {
			point = decodePoint(message)
			point.Key = key
		} else if !known {
			return nil, status.Errorf(codes.FailedPrecondition, "no point was kept under the key %d", key)
		}
		points[i] = point
		next[key] = point
	}
	return points, nil
}
