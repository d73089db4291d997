package wire

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/pb"
)

// These tests are about the two ways to save copying: remembered points and spill files.

// recorder is a kernel and a solver that keeps what it was last given, and the message that brought it.
type recorder struct {
	canned

	mu      sync.Mutex
	message any
	points  []contract.Point
	rows    [][]float64
}

func (r *recorder) intercept(
	ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler,
) (any, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.message = proto.Clone(request.(proto.Message))
	return handle(ctx, request)
}

// Gram gives the product of two points' first elements. It fails on a row whose text is "fail".
func (r *recorder) Gram(_ context.Context, block contract.Block) ([][]float64, error) {
	values := block.Zeros()
	for i, row := range block.Rows {
		if row.Text == "fail" {
			return nil, errors.New("failed on purpose")
		}
		for j, column := range block.Columns {
			values[i][j] = float64(row.Vector[0] * column.Vector[0])
		}
	}
	return values, nil
}

func (r *recorder) Fit(_ context.Context, points []contract.Point) ([]byte, error) {
	r.points = points
	return nil, nil
}

func (r *recorder) Extend(_ context.Context, _ int, rows [][]float64) error {
	r.rows = rows
	return nil
}

func (r *recorder) lastMessage() any {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.message
}

// openRecorder opens a recorder as a kernel. Spill files go in dir, unless that is empty.
func openRecorder(t *testing.T, dir string) (*Remote, *recorder) {
	r := &recorder{}
	client := connect(t, r, r.intercept)
	client.UseFolder(dir)
	return open(t, client, contract.KindKernel), r
}

// keyed returns points whose vectors hold their keys.
func keyed(keys ...uint64) []contract.Point {
	return mapSlice(keys, func(key uint64) contract.Point {
		return contract.Point{Key: key, Vector: []float32{float32(key)}}
	})
}

// keysSentAlone asks for a block, checks its values, and returns the keys of the points that were not sent in full.
func keysSentAlone(t *testing.T, remote *Remote, r *recorder, block contract.Block) []uint64 {
	t.Helper()
	got := check.Must(remote.Gram(t.Context(), block))(t)
	expect(t, "the values", got, check.Must(r.Gram(t.Context(), block))(t))

	request := r.lastMessage().(*pb.GramRequest)
	keys := []uint64{}
	for _, point := range slices.Concat(request.GetRows(), request.GetColumns()) {
		if point.GetItem() == nil {
			keys = append(keys, point.GetKey())
		}
	}
	return keys
}

func TestOnlyThePointsOfTheLastRequestWithKeysAreRemembered(t *testing.T) {
	remote, r := openRecorder(t, "")
	withoutKeys := []contract.Point{{Vector: []float32{9}}}
	for i, c := range []struct {
		rows, columns []contract.Point
		want          []uint64
	}{
		{keyed(3), keyed(1, 2), []uint64{}},
		{keyed(4), keyed(2, 3), []uint64{2, 3}},
		{withoutKeys, withoutKeys, []uint64{}},
		{keyed(4), keyed(1, 2), []uint64{4, 2}},
	} {
		got := keysSentAlone(t, remote, r, contract.Block{Rows: c.rows, Columns: c.columns})
		expect(t, fmt.Sprint("the keys sent alone in request ", i), got, c.want)
	}
}

func TestAfterAnErrorEveryPointIsSentAgain(t *testing.T) {
	remote, r := openRecorder(t, "")
	failing := []contract.Point{{Item: contract.Item{Text: "fail"}}}
	_, err := remote.Gram(t.Context(), contract.Block{Rows: failing, Columns: keyed(1, 2)})
	check.Fails(t, err, "on purpose")

	got := keysSentAlone(t, remote, r, contract.Block{Rows: keyed(1), Columns: keyed(2)})
	expect(t, "the keys sent alone", got, []uint64{})
}

func TestAKeyThatTheServerDoesNotKnowIsAnError(t *testing.T) {
	remote, _ := openRecorder(t, "")
	remote.remembered.keys = map[uint64]bool{7: true}
	_, err := remote.Gram(t.Context(), contract.Block{Rows: keyed(1), Columns: keyed(7)})
	check.Fails(t, err, "no point was kept under the key 7")
}

// largeBlock has enough values for a spill file.
func largeBlock() contract.Block {
	points := make([]contract.Point, 200)
	for i := range points {
		points[i].Vector = []float32{float32(i), 1}
	}
	return contract.Block{Rows: points, Columns: slices.Clone(points)}
}

// spillsGram asks for a block, checks its values, and reports whether the request named a spill file.
func spillsGram(t *testing.T, remote *Remote, r *recorder, block contract.Block) bool {
	t.Helper()
	got := check.Must(remote.Gram(t.Context(), block))(t)
	if want := check.Must(r.Gram(t.Context(), block))(t); !reflect.DeepEqual(got, want) {
		t.Error("the values that arrived are not those that the kernel computed")
	}
	return r.lastMessage().(*pb.GramRequest).GetAside() != nil
}

func countFiles(t *testing.T, dir string) int { return len(check.Must(os.ReadDir(dir))(t)) }

func TestOnlyLargeBlocksAreSpilledAndTheyShareOneFile(t *testing.T) {
	dir := t.TempDir()
	remote, r := openRecorder(t, dir)
	small := contract.Block{Rows: keyed(1), Columns: keyed(2)}
	expect(t, "a small block is spilled", spillsGram(t, remote, r, small), false)
	for range 2 {
		expect(t, "a large block is spilled", spillsGram(t, remote, r, largeBlock()), true)
	}
	expect(t, "the number of files", countFiles(t, dir), 1)
}

func TestABlockGoesInTheMessageIfItCannotBeSpilled(t *testing.T) {
	remote, r := openRecorder(t, filepath.Join(t.TempDir(), "missing"))
	expect(t, "it is spilled to a missing folder", spillsGram(t, remote, r, largeBlock()), false)

	remote, r = openRecorder(t, t.TempDir())
	remote.takesSpillFiles = false
	expect(t, "it is spilled to a plugin that takes no files", spillsGram(t, remote, r, largeBlock()), false)
}

func TestTheSpillFileOfAFailedCallIsRemoved(t *testing.T) {
	dir := t.TempDir()
	remote, _ := openRecorder(t, dir)
	block := largeBlock()
	block.Rows[0].Text = "fail"
	_, err := remote.Gram(t.Context(), block)
	check.Fails(t, err, "on purpose")
	expect(t, "the number of files", countFiles(t, dir), 0)
}

func TestPointsToFitArriveThroughASpillFile(t *testing.T) {
	remote, r := openRecorder(t, t.TempDir())
	points := []contract.Point{{Vector: slices.Repeat([]float32{3}, minSpillBytes)}, {Vector: []float32{1, 2}}}
	check.Must(remote.Fit(t.Context(), points))(t)
	expect(t, "they were spilled", r.lastMessage().(*pb.FitRequest).GetAside() != nil, true)
	expect(t, "they arrived unchanged", reflect.DeepEqual(r.points, points), true)
}

func TestASolversRowsArriveThroughASpillFile(t *testing.T) {
	remote, r := openRecorder(t, t.TempDir())
	rows := make([][]float64, 300)
	for i := range rows {
		rows[i] = slices.Repeat([]float64{float64(i)}, i+1)
	}
	check.OK(t, remote.Extend(t.Context(), 0, rows))
	expect(t, "they were spilled", r.lastMessage().(*pb.ExtendRequest).GetAside() != nil, true)
	expect(t, "they arrived unchanged", reflect.DeepEqual(r.rows, rows), true)
}

func TestASpillFileThatIsTooShortIsAnError(t *testing.T) {
	path := check.File(t, t.TempDir(), "spill", "1234")
	check.Fails(t, restoreVectors(nil, &pb.Aside{Path: path, Bytes: 8}), "does not hold 8 bytes")
	check.Fails(t, restoreVectors([]*pb.Point{{Width: 2}}, &pb.Aside{Path: path, Bytes: 4}), "too short")
}
