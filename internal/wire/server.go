package wire

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/handshake"
	"github.com/langkern/langkern/internal/pb"
)

// OpenRequest asks a [Backend] for a component.
type OpenRequest struct {
	Kind contract.Kind
	Name string
	// Options is a JSON object. The options that it leaves out get their defaults.
	Options json.RawMessage
	// Model names an entry of the spec's models, in place of Name and Options. Only the core understands it.
	Model string
	// Scope names the run. A plugin sends it back when it asks the core for another component.
	Scope string
	Task  contract.Task
	// State is what fitting the component gave, if it has been fitted.
	State []byte
	// Vars holds the environment variables that the component asked for.
	Vars map[string]string
}

// Backend is what a server gets its components from. A plugin has one, and so does the core.
type Backend interface {
	// Describe returns the plugin's version, and the components that it offers.
	Describe() (version string, components []contract.Description, err error)
	// Open returns an instance of a component, and its options with the defaults filled in. The instance implements
	// the interfaces of its kind from package contract. If it has a method Traits, that returns its kind's traits.
	Open(ctx context.Context, request OpenRequest) (instance any, options json.RawMessage, err error)
}

// Scoped is an instance that its backend closes, and not the client that opened it. The core's components are such:
// they end with their run.
type Scoped interface {
	// OnEnd arranges for f to be called once the instance has been closed.
	OnEnd(f func())
}

// NewServer returns a gRPC server that speaks the protocol for a backend.
func NewServer(backend Backend, options ...grpc.ServerOption) *grpc.Server {
	options = slices.Concat(options, handshake.ServerOptions())
	options = append(options, grpc.ChainUnaryInterceptor(encodeErrors))
	grpcServer := grpc.NewServer(options...)
	pb.RegisterPluginServer(grpcServer, &server{backend: backend, open: map[uint64]*openComponent{}})
	return grpcServer
}

// encodeErrors applies [recoverAndEncode] to every call but Load, which is a stream.
func encodeErrors(
	ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler,
) (reply any, err error) {
	defer recoverAndEncode(&err)
	return handle(ctx, request)
}

// server implements the protocol's one service. This file opens, loads and closes components, and server_calls.go
// passes calls on to them.
type server struct {
	pb.UnimplementedPluginServer
	backend Backend

	mu sync.Mutex // guards all that follows
	// open has the open components by their handles, which count up from 1.
	open       map[uint64]*openComponent
	lastHandle uint64
}

type openComponent struct {
	instance any
	// remembered has the points of a kernel's last request, by their keys.
	remembered map[uint64]contract.Point
}

// add records an open instance, and returns its handle.
func (s *server) add(instance any) uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastHandle++
	s.open[s.lastHandle] = &openComponent{instance: instance}
	return s.lastHandle
}

// remove forgets a handle. It returns the instance, or nil if none was open under it.
func (s *server) remove(handle uint64) any {
	s.mu.Lock()
	defer s.mu.Unlock()
	component, ok := s.open[handle]
	if !ok {
		return nil
	}
	delete(s.open, handle)
	return component.instance
}

// find returns the instance that has a handle, as the interface I that a call needs.
func find[I any](s *server, handle uint64) (I, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var none I
	component, ok := s.open[handle]
	if !ok {
		return none, status.Errorf(codes.NotFound, "no component is open under handle %d", handle)
	}
	instance, ok := component.instance.(I)
	if !ok {
		return none, status.Error(codes.Unimplemented, "the component does not offer this call")
	}
	return instance, nil
}

func (s *server) Describe(context.Context, *pb.DescribeRequest) (*pb.DescribeResponse, error) {
	version, components, err := s.backend.Describe()
	if err != nil {
		return nil, err
	}
	return &pb.DescribeResponse{Version: version, Components: mapSlice(components, encodeDescription)}, nil
}

func (s *server) Open(ctx context.Context, message *pb.OpenRequest) (*pb.OpenResponse, error) {
	request := decodeOpenRequest(message)
	instance, options, err := s.backend.Open(ctx, request)
	if err != nil {
		return nil, err
	}
	kind := request.Kind
	if request.Model != "" {
		kind = contract.KindModel // Such a request need not state its kind.
	}
	traits, err := traitsOf(kind, instance)
	if err != nil {
		_ = closeInstance(instance) // The client gets no handle to close it by.
		return nil, err
	}

	handle := s.add(instance)
	if scoped, ok := instance.(Scoped); ok {
		scoped.OnEnd(func() { s.remove(handle) })
	}

	// The server itself remembers points and reads spill files, whatever the component is.
	encoded := encodeTraits(traits)
	encoded.Remembers = kind == contract.KindKernel
	encoded.Asides = true
	return &pb.OpenResponse{Handle: handle, Options: options, Traits: encoded}, nil
}

func (s *server) Load(request *pb.LoadRequest, stream pb.Plugin_LoadServer) (err error) {
	defer recoverAndEncode(&err)
	instance, err := find[any](s, request.GetHandle())
	if err != nil {
		return err
	}
	loader, ok := instance.(contract.Loader)
	if !ok {
		return nil
	}

	var sending sync.Mutex // A component may report from several goroutines.
	report := func(p contract.Progress) {
		sending.Lock()
		defer sending.Unlock()
		// A broken stream cancels the context, which is how the component learns of it.
		_ = stream.Send(&pb.LoadResponse{What: p.What, Done: p.Done, Total: p.Total})
	}
	revision, err := loader.Load(stream.Context(), report)
	if err != nil {
		return err
	}
	return stream.Send(&pb.LoadResponse{Revision: encodeRevision(revision)})
}

func (s *server) Close(_ context.Context, request *pb.CloseRequest) (*pb.CloseResponse, error) {
	instance := s.remove(request.GetHandle())
	if err := closeInstance(instance); err != nil {
		return nil, err
	}
	return &pb.CloseResponse{}, nil
}

func closeInstance(instance any) error {
	if closer, ok := instance.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}
