package wire

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"google.golang.org/grpc"

	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/pb"
)

// Client speaks the protocol to a plugin, or to the core.
type Client struct {
	rpc   pb.PluginClient
	files filePool
}

// NewClient returns a client on a connection, which the caller must close.
func NewClient(conn grpc.ClientConnInterface) *Client {
	return &Client{rpc: pb.NewPluginClient(conn)}
}

// UseFolder lets the client pass large blocks of numbers through files in a private folder. It must come before any
// other call. The caller removes the folder in the end.
func (c *Client) UseFolder(dir string) { c.files.dir = dir }

// Describe returns the plugin's version, and the components that it offers.
func (c *Client) Describe(ctx context.Context) (version string, components []contract.Description, err error) {
	reply, err := c.rpc.Describe(ctx, &pb.DescribeRequest{})
	if err != nil {
		return "", nil, decodeError(ctx, "describing", err)
	}
	return reply.GetVersion(), mapSlice(reply.GetComponents(), decodeDescription), nil
}

// Open opens a component.
func (c *Client) Open(ctx context.Context, request OpenRequest) (*Remote, error) {
	// A request has a Name or a Model, and never both.
	name := fmt.Sprintf("%s %s%s", request.Kind, request.Name, request.Model)
	reply, err := c.rpc.Open(ctx, encodeOpenRequest(request))
	if err != nil {
		return nil, decodeError(ctx, name, err)
	}

	remote := &Remote{
		client:          c,
		name:            name,
		handle:          reply.GetHandle(),
		options:         reply.GetOptions(),
		traits:          decodeTraits(reply.GetTraits()),
		takesSpillFiles: reply.GetTraits().GetAsides(),
	}
	if reply.GetTraits().GetRemembers() {
		remote.remembered = &rememberedKeys{}
	}
	return remote, nil
}

// Remote is a component that is open in another process. It refuses replies of the wrong shape, and those with NaN.
//
// The protocol has one service for all kinds, so a Remote has the methods of every kind. Those that its own kind and
// its [Traits] do not cover return errors. [Remote.AsKind] gives a view of it as one kind.
type Remote struct {
	client *Client
	// name begins the messages of errors. An example is "kernel rbf".
	name    string
	handle  uint64
	options json.RawMessage
	traits  Traits

	// remembered is nil unless the component is a kernel that remembers points.
	remembered      *rememberedKeys
	takesSpillFiles bool
}

// Traits returns what the component can do.
func (r *Remote) Traits() Traits { return r.traits }

// Options returns the component's options, with the defaults filled in.
func (r *Remote) Options() json.RawMessage { return r.options }

// Release closes the component.
func (r *Remote) Release(ctx context.Context) error {
	_, err := r.client.rpc.Close(ctx, &pb.CloseRequest{Handle: r.handle})
	return decodeError(ctx, r.name, err)
}

// Load implements [contract.Loader]. A component that has nothing to load gives an empty revision.
func (r *Remote) Load(ctx context.Context, report func(contract.Progress)) (contract.Revision, error) {
	var revision contract.Revision
	stream, err := r.client.rpc.Load(ctx, &pb.LoadRequest{Handle: r.handle})
	if err != nil {
		return revision, decodeError(ctx, r.name, err)
	}
	for {
		event, err := stream.Recv()
		switch {
		case errors.Is(err, io.EOF):
			return revision, nil
		case err != nil:
			return revision, decodeError(ctx, r.name, err)
		case event.GetWhat() != "":
			report(contract.Progress{What: event.GetWhat(), Done: event.GetDone(), Total: event.GetTotal()})
		case event.GetRevision() != nil:
			revision = decodeRevision(event.GetRevision())
		}
	}
}

// Fit implements [contract.Fitter].
func (r *Remote) Fit(ctx context.Context, points []contract.Point) ([]byte, error) {
	request := &pb.FitRequest{Handle: r.handle, Points: mapSlice(points, encodePoint)}
	request.Aside = r.spillVectors(request.GetPoints(), 0)
	reply, err := r.client.rpc.Fit(ctx, request)
	r.client.files.release(request.GetAside(), err)
	return reply.GetState(), decodeError(ctx, r.name, err)
}

// checkCount refuses a reply that does not have one result for each request.
func (r *Remote) checkCount(results, requests int) error {
	if results != requests {
		return r.badReply("%d results for %d requests", results, requests)
	}
	return nil
}

// checkVector refuses a vector that is empty, has another length than width, or is not finite.
func (r *Remote) checkVector(vector []float32, width int) error {
	if len(vector) == 0 || len(vector) != width {
		return r.badReply("vectors that are empty or differ in length")
	}
	if !finite(vector...) {
		return r.badReply("a vector that holds NaN or infinity")
	}
	return nil
}

// badReply returns an error such as "kernel rbf returned 2 results for 3 requests".
func (r *Remote) badReply(format string, args ...any) error {
	return fmt.Errorf("%s returned %s", r.name, fmt.Sprintf(format, args...))
}
