package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/langkern/langkern/internal/handshake"
	"github.com/langkern/langkern/internal/pb"
)

// OpenRequest asks a [Backend] for a component.
type OpenRequest struct {
	Kind    Kind
	Name    string
	Options json.RawMessage
	// Model names an entry of the spec's models, in place of Name and Options.
	Model string
	// Scope names the run, for calls back to the core.
	Scope string
	Env   Env
}

// Backend is a source of components. [Serve] and the core each have one; a plugin's author needs none.
type Backend interface {
	Describe() (version string, components []Description, err error)
	// Open returns the component, and its options with the defaults filled in.
	Open(ctx context.Context, request OpenRequest) (instance any, options json.RawMessage, err error)
}

// Scoped is a component that its backend closes, not whoever opened it.
type Scoped interface {
	// OnEnd has f called once it is closed.
	OnEnd(f func())
}

// NewServer returns a gRPC server that speaks the protocol for a backend.
func NewServer(backend Backend, options ...grpc.ServerOption) *grpc.Server {
	s := grpc.NewServer(append(slices.Concat(options, handshake.ServerOptions()),
		grpc.ChainUnaryInterceptor(func(ctx context.Context, in any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (_ any, err error) {
			defer toStatus(&err)
			return handle(ctx, in)
		}))...)
	pb.RegisterPluginServer(s, &server{backend: backend, instances: map[uint64]any{}, kept: map[uint64]map[uint64]Point{}})
	return s
}

// toStatus, deferred, turns an error or a panic into a status that keeps its meaning on the wire.
func toStatus(err *error) {
	if r := recover(); r != nil {
		fmt.Fprintf(os.Stderr, "panic: %v\n%s", r, debug.Stack())
		*err = status.Errorf(codes.Internal, "panic: %v", r)
	}
	if option, ok := errors.AsType[*OptionError](*err); ok {
		if s, e := status.New(codes.InvalidArgument, valid(option.Error())).WithDetails(&pb.OptionError{Option: option.Option, Message: valid(option.Message)}); e == nil {
			*err = s.Err()
		}
	} else if transient, ok := errors.AsType[*TransientError](*err); ok {
		if s, e := status.New(codes.Aborted, valid((*err).Error())).WithDetails(&pb.Transient{AfterMs: transient.After.Milliseconds()}); e == nil {
			*err = s.Err()
		}
	}
}

type server struct {
	pb.UnimplementedPluginServer
	backend Backend

	mu        sync.Mutex
	instances map[uint64]any
	last      uint64
	// kept has each kernel's points, by their keys.
	kept map[uint64]map[uint64]Point
}

// find returns an open component as the interface that a call needs.
func find[I any](s *server, handle uint64) (I, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	instance, open := s.instances[handle]
	typed, ok := instance.(I)
	switch {
	case !open:
		return typed, status.Errorf(codes.NotFound, "no component is open under handle %d", handle)
	case !ok:
		return typed, status.Error(codes.Unimplemented, "the component does not offer this call")
	}
	return typed, nil
}

// batch decodes a batch, hands it to a component's method and encodes the results.
func batch[I, WireIn, In, Out, WireOut any](ctx context.Context, s *server, handle uint64, in []WireIn,
	read func(WireIn) In, method func(I, context.Context, []In) ([]Out, error), write func(Out) WireOut,
) ([]WireOut, error) {
	instance, err := find[I](s, handle)
	if err != nil {
		return nil, err
	}
	out, err := method(instance, ctx, convert(in, read))
	return convert(out, write), err
}

func (s *server) Describe(context.Context, *pb.DescribeRequest) (*pb.DescribeResponse, error) {
	version, components, err := s.backend.Describe()
	return &pb.DescribeResponse{Version: version, Components: convert(components, Description.wire)}, err
}

func (s *server) Open(ctx context.Context, r *pb.OpenRequest) (*pb.OpenResponse, error) {
	instance, options, err := s.backend.Open(ctx, readOpenRequest(r))
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.last++
	handle := s.last
	s.instances[handle] = instance
	if scoped, ok := instance.(Scoped); ok {
		scoped.OnEnd(func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.instances, handle)
			delete(s.kept, handle)
		})
	}
	traits := traitsOf(instance).wire()
	traits.Remembers, traits.Asides = r.GetKind() == string(KindKernel), true
	return &pb.OpenResponse{Handle: handle, Options: options, Traits: traits}, nil
}

func (s *server) Load(r *pb.LoadRequest, stream pb.Plugin_LoadServer) (err error) {
	defer toStatus(&err)
	instance, err := find[any](s, r.GetHandle())
	loader, ok := instance.(Loader)
	if !ok {
		return err
	}
	var sending sync.Mutex
	revision, err := loader.Load(stream.Context(), func(p Progress) {
		sending.Lock()
		defer sending.Unlock()
		_ = stream.Send(&pb.LoadResponse{What: p.What, Done: p.Done, Total: p.Total}) // a broken stream cancels the context
	})
	if err != nil {
		return err
	}
	return stream.Send(&pb.LoadResponse{Revision: revision.wire()})
}

func (s *server) Close(_ context.Context, r *pb.CloseRequest) (*pb.CloseResponse, error) {
	s.mu.Lock()
	instance := s.instances[r.GetHandle()]
	delete(s.instances, r.GetHandle())
	delete(s.kept, r.GetHandle())
	s.mu.Unlock()
	if closer, ok := instance.(io.Closer); ok {
		return &pb.CloseResponse{}, closer.Close()
	}
	return &pb.CloseResponse{}, nil
}

func (s *server) Fit(ctx context.Context, r *pb.FitRequest) (*pb.FitResponse, error) {
	fitter, err := find[Fitter](s, r.GetHandle())
	if err = cmp.Or(err, putBack(r.GetPoints(), r.GetAside())); err != nil {
		return nil, err
	}
	state, err := fitter.Fit(ctx, convert(r.GetPoints(), readPoint))
	return &pb.FitResponse{State: state}, err
}

func (s *server) Generate(ctx context.Context, r *pb.GenerateRequest) (*pb.GenerateResponse, error) {
	out, err := batch(ctx, s, r.GetHandle(), r.GetGenerations(), readGeneration, Generator.Generate, Completion.wire)
	return &pb.GenerateResponse{Completions: out}, err
}

func (s *server) Score(ctx context.Context, r *pb.ScoreRequest) (*pb.ScoreResponse, error) {
	out, err := batch(ctx, s, r.GetHandle(), r.GetContinuations(), readContinuation, Scorer.Score, Score.wire)
	return &pb.ScoreResponse{Scores: out}, err
}

func (s *server) Embed(ctx context.Context, r *pb.EmbedRequest) (*pb.EmbedResponse, error) {
	out, err := batch(ctx, s, r.GetHandle(), r.GetItems(), readItem, Embedder.Embed, Embedding.wire)
	return &pb.EmbedResponse{Embeddings: out}, err
}

func (s *server) Propose(ctx context.Context, r *pb.ProposeRequest) (*pb.ProposeResponse, error) {
	out, err := batch(ctx, s, r.GetHandle(), r.GetMoves(), readMove, Proposer.Propose, Candidate.wire)
	return &pb.ProposeResponse{Candidates: out}, err
}

func (s *server) Density(ctx context.Context, r *pb.DensityRequest) (*pb.DensityResponse, error) {
	out, err := batch(ctx, s, r.GetHandle(), r.GetTransitions(), readTransition, Proposer.Density, Density.wire)
	return &pb.DensityResponse{Densities: out}, err
}

func (s *server) Solve(ctx context.Context, r *pb.SolveRequest) (*pb.SolveResponse, error) {
	out, err := batch(ctx, s, r.GetHandle(), r.GetProblems(), readProblem, Solver.Solve, Solution.wire)
	return &pb.SolveResponse{Solutions: out}, err
}

func (s *server) Gram(ctx context.Context, r *pb.GramRequest) (*pb.GramResponse, error) {
	kernel, err := find[Kernel](s, r.GetHandle())
	if err = cmp.Or(err, putBack(slices.Concat(r.GetRows(), r.GetColumns()), r.GetAside())); err != nil {
		return nil, err
	}
	block, err := s.recall(r)
	if err != nil {
		return nil, err
	}
	rows, err := kernel.Gram(ctx, block)
	if err == nil && r.GetAside() != nil {
		if size, unwritten := writeAside(r.GetAside(), rows); unwritten == nil {
			return &pb.GramResponse{AsideBytes: size}, nil
		}
	}
	return &pb.GramResponse{Values: pack(slices.Concat(rows...))}, err
}

func (s *server) Extend(ctx context.Context, r *pb.ExtendRequest) (*pb.ExtendResponse, error) {
	solver, err := find[Solver](s, r.GetHandle())
	if err != nil {
		return nil, err
	}
	keep := int(r.GetKeep())
	values, unread := readAside(r.GetAside(), r.GetAside().GetBytes(), r.GetValues())
	rows, err := unpackRows(values, func(i int) int { return keep + i + 1 })
	if err = cmp.Or(unread, err); err != nil {
		return nil, err
	}
	return &pb.ExtendResponse{}, solver.Extend(ctx, keep, rows)
}

func (s *server) Map(ctx context.Context, r *pb.MapRequest) (*pb.MapResponse, error) {
	out, err := batch(ctx, s, r.GetHandle(), r.GetPoints(), readPoint, Mapper.Map, pack[float32])
	return &pb.MapResponse{Rows: out}, err
}

func (s *server) Frequencies(ctx context.Context, r *pb.FrequenciesRequest) (*pb.FrequenciesResponse, error) {
	kernel, err := find[Stationary](s, r.GetHandle())
	if err != nil {
		return nil, err
	}
	rows, err := kernel.Frequencies(ctx, int(r.GetCount()), int(r.GetWidth()), r.GetSeed())
	return &pb.FrequenciesResponse{Rows: convert(rows, pack[float32])}, err
}

func (s *server) ExtendFeatures(ctx context.Context, r *pb.ExtendFeaturesRequest) (*pb.ExtendFeaturesResponse, error) {
	solver, err := find[FeatureSolver](s, r.GetHandle())
	if err != nil {
		return nil, err
	}
	return &pb.ExtendFeaturesResponse{}, solver.ExtendFeatures(ctx, int(r.GetKeep()), convert(r.GetRows(), unpack[float32]))
}

func (s *server) Variance(ctx context.Context, r *pb.VarianceRequest) (*pb.VarianceResponse, error) {
	solver, err := find[VarianceSolver](s, r.GetHandle())
	if err != nil {
		return nil, err
	}
	out, err := solver.Variance(ctx, readProblem(r.GetProblem()), convert(r.GetQueries(), (*pb.VarianceRequest_Query).GetValues))
	return &pb.VarianceResponse{Variances: out}, err
}
