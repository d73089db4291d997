package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	"github.com/langkern/langkern/internal/pb"
)

// Client speaks the protocol to a plugin, or to the core.
type Client struct {
	rpc   pb.PluginClient
	shelf shelf
}

// NewClient returns a client on a connection that the caller owns.
func NewClient(conn grpc.ClientConnInterface) *Client { return &Client{rpc: pb.NewPluginClient(conn)} }

// remoteError reads as the other side's message alone, and keeps its gRPC status.
type remoteError struct{ status *status.Status }

func (e remoteError) Error() string              { return e.status.Message() }
func (e remoteError) GRPCStatus() *status.Status { return e.status }

// failure turns the error of a call back into what the other side meant by it.
func (c *Client) failure(ctx context.Context, who string, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	s := status.Convert(err)
	for _, detail := range s.Details() {
		switch d := detail.(type) {
		case *pb.OptionError:
			return &OptionError{Option: d.GetOption(), Message: d.GetMessage()}
		case *pb.Transient:
			return &TransientError{Message: who + ": " + s.Message(), After: time.Duration(d.GetAfterMs()) * time.Millisecond}
		}
	}
	return fmt.Errorf("%s: %w", who, remoteError{s})
}

// Describe lists the components on offer.
func (c *Client) Describe(ctx context.Context) (version string, components []Description, err error) {
	reply, err := c.rpc.Describe(ctx, &pb.DescribeRequest{})
	return reply.GetVersion(), convert(reply.GetComponents(), readDescription), c.failure(ctx, "describing", err)
}

// Open opens a component.
func (c *Client) Open(ctx context.Context, request OpenRequest) (*Remote, error) {
	who := fmt.Sprintf("%s %s%s", request.Kind, request.Name, request.Model)
	reply, err := c.rpc.Open(ctx, request.wire())
	if err != nil {
		return nil, c.failure(ctx, who, err)
	}
	r := &Remote{client: c, who: who, handle: reply.GetHandle(), options: reply.GetOptions(), traits: readTraits(reply.GetTraits())}
	if r.asides = reply.GetTraits().GetAsides(); reply.GetTraits().GetRemembers() {
		r.sent = &sent{}
	}
	return r, nil
}

// Remote is a component in another process. It has the methods of every kind; those that its own
// kind and [Traits] do not cover return errors. It refuses replies of the wrong shape.
type Remote struct {
	client  *Client
	who     string
	handle  uint64
	options json.RawMessage
	traits  Traits
	// sent is nil unless it is a kernel that remembers points.
	sent   *sent
	asides bool
}

// Traits returns what the component can do.
func (r *Remote) Traits() Traits { return r.traits }

// Options returns the component's options, with the defaults filled in.
func (r *Remote) Options() json.RawMessage { return r.options }

// Release closes the component.
func (r *Remote) Release(ctx context.Context) error {
	_, err := r.client.rpc.Close(ctx, &pb.CloseRequest{Handle: r.handle})
	return r.client.failure(ctx, r.who, err)
}

// Load implements [Loader].
func (r *Remote) Load(ctx context.Context, report func(Progress)) (Revision, error) {
	var revision Revision
	stream, err := r.client.rpc.Load(ctx, &pb.LoadRequest{Handle: r.handle})
	for err == nil {
		var event *pb.LoadResponse
		if event, err = stream.Recv(); event.GetWhat() != "" {
			report(Progress{What: event.GetWhat(), Done: event.GetDone(), Total: event.GetTotal()})
		} else if got := event.GetRevision(); got != nil {
			revision = readRevision(got)
		}
	}
	if errors.Is(err, io.EOF) {
		return revision, nil
	}
	return revision, r.client.failure(ctx, r.who, err)
}

// Fit implements [Fitter].
func (r *Remote) Fit(ctx context.Context, points []Point) ([]byte, error) {
	request := &pb.FitRequest{Handle: r.handle, Points: convert(points, Point.wire)}
	request.Aside = r.setAside(request.GetPoints(), 0)
	reply, err := r.client.rpc.Fit(ctx, request)
	r.client.shelf.takeBack(request.GetAside(), err)
	return reply.GetState(), r.client.failure(ctx, r.who, err)
}

// replies checks that a batch call succeeded, with a sound result for each request. check
// says what is wrong with result i.
func replies[T any](ctx context.Context, r *Remote, err error, want int, out []T, check func(i int) string) ([]T, error) {
	if err != nil {
		return nil, r.client.failure(ctx, r.who, err)
	}
	if len(out) != want {
		return nil, fmt.Errorf("%s returned %d results for %d requests", r.who, len(out), want)
	}
	for i := range want {
		if fault := check(i); fault != "" {
			return nil, fmt.Errorf("%s returned %s", r.who, fault)
		}
	}
	return out, nil
}

// Generate implements [Generator].
func (r *Remote) Generate(ctx context.Context, batch []Generation) ([]Completion, error) {
	reply, err := r.client.rpc.Generate(ctx, &pb.GenerateRequest{Handle: r.handle, Generations: convert(batch, Generation.wire)})
	out := convert(reply.GetCompletions(), readCompletion)
	return replies(ctx, r, err, len(batch), out, func(i int) string {
		if f := out[i].Finish; f != FinishStop && f != FinishLength && f != FinishRefused {
			return fmt.Sprintf("the unknown finish %q", f)
		}
		return ""
	})
}

// Score implements [Scorer].
func (r *Remote) Score(ctx context.Context, batch []Continuation) ([]Score, error) {
	reply, err := r.client.rpc.Score(ctx, &pb.ScoreRequest{Handle: r.handle, Continuations: convert(batch, Continuation.wire)})
	out := convert(reply.GetScores(), readScore)
	return replies(ctx, r, err, len(batch), out, func(i int) string {
		if slices.ContainsFunc(out[i].LogProbs, math.IsNaN) {
			return "a log-probability of NaN"
		}
		return ""
	})
}

// Embed implements [Embedder].
func (r *Remote) Embed(ctx context.Context, items []Item) ([]Embedding, error) {
	reply, err := r.client.rpc.Embed(ctx, &pb.EmbedRequest{Handle: r.handle, Items: convert(items, Item.wire)})
	out := convert(reply.GetEmbeddings(), readEmbedding)
	return replies(ctx, r, err, len(items), out, func(i int) string { return vectorFault(out[i].Vector, len(out[0].Vector)) })
}

func vectorFault(v []float32, width int) string {
	switch {
	case len(v) == 0 || len(v) != width:
		return "vectors that are empty or differ in length"
	case !finite(v...):
		return "a vector that holds NaN or infinity"
	}
	return ""
}

// Propose implements [Proposer].
func (r *Remote) Propose(ctx context.Context, moves []Move) ([]Candidate, error) {
	reply, err := r.client.rpc.Propose(ctx, &pb.ProposeRequest{Handle: r.handle, Moves: convert(moves, Move.wire)})
	out := convert(reply.GetCandidates(), readCandidate)
	return replies(ctx, r, err, len(moves), out, func(i int) string {
		if f := out[i].Fault; f != "" && f != FaultCutOff && f != FaultDeclined {
			return fmt.Sprintf("the unknown fault %q", f)
		}
		return ""
	})
}

// Density implements [Proposer].
func (r *Remote) Density(ctx context.Context, transitions []Transition) ([]Density, error) {
	reply, err := r.client.rpc.Density(ctx, &pb.DensityRequest{Handle: r.handle, Transitions: convert(transitions, Transition.wire)})
	out := convert(reply.GetDensities(), readDensity)
	return replies(ctx, r, err, len(transitions), out, func(i int) string {
		if math.IsNaN(out[i].Forward.Sum) || math.IsNaN(out[i].Backward.Sum) {
			return "a density of NaN"
		}
		return ""
	})
}

// Gram implements [Kernel].
func (r *Remote) Gram(ctx context.Context, b Block) ([][]float64, error) {
	if len(b.Rows) == 0 || b.Width(0) == 0 {
		return make([][]float64, len(b.Rows)), nil
	}
	wire, shortened := Point.wire, r.sent != nil && b.keyed()
	if shortened {
		r.sent.Lock()
		defer r.sent.Unlock()
		wire = r.sent.shorten(b)
	}
	request := &pb.GramRequest{Handle: r.handle, Rows: convert(b.Rows, wire), Columns: convert(b.Columns, wire), Triangle: b.Triangle}
	request.Aside = r.setAside(slices.Concat(request.GetRows(), request.GetColumns()), 8*len(b.Rows)*b.Width(len(b.Rows)/2))
	reply, err := r.client.rpc.Gram(ctx, request)
	defer r.client.shelf.takeBack(request.GetAside(), err)
	if shortened && err != nil {
		r.sent.keys = nil // it may not have arrived
	}
	values, unread := readAside(request.GetAside(), reply.GetAsideBytes(), reply.GetValues())
	rows, malformed := unpackRows(values, b.Width)
	if fault := cmp.Or(unread, malformed); fault != nil {
		return nil, fmt.Errorf("%s: %w", r.who, fault)
	}
	return replies(ctx, r, err, len(b.Rows), rows, func(int) string { return "" })
}

// Map implements [Mapper].
func (r *Remote) Map(ctx context.Context, points []Point) ([][]float32, error) {
	reply, err := r.client.rpc.Map(ctx, &pb.MapRequest{Handle: r.handle, Points: convert(points, Point.wire)})
	out := convert(reply.GetRows(), unpack[float32])
	return replies(ctx, r, err, len(points), out, func(i int) string { return vectorFault(out[i], len(out[0])) })
}

// Frequencies implements [Stationary].
func (r *Remote) Frequencies(ctx context.Context, count, width int, seed uint64) ([][]float32, error) {
	reply, err := r.client.rpc.Frequencies(ctx, &pb.FrequenciesRequest{Handle: r.handle, Count: int64(count), Width: int64(width), Seed: seed})
	out := convert(reply.GetRows(), unpack[float32])
	return replies(ctx, r, err, count, out, func(i int) string { return vectorFault(out[i], width) })
}

// ExtendFeatures implements [FeatureSolver].
func (r *Remote) ExtendFeatures(ctx context.Context, keep int, rows [][]float32) error {
	_, err := r.client.rpc.ExtendFeatures(ctx, &pb.ExtendFeaturesRequest{Handle: r.handle, Keep: int64(keep), Rows: convert(rows, pack[float32])})
	return r.client.failure(ctx, r.who, err)
}

// Variance implements [VarianceSolver].
func (r *Remote) Variance(ctx context.Context, p Problem, queries [][]float64) ([]float64, error) {
	reply, err := r.client.rpc.Variance(ctx, &pb.VarianceRequest{
		Handle: r.handle, Problem: p.wire(),
		Queries: convert(queries, func(q []float64) *pb.VarianceRequest_Query { return &pb.VarianceRequest_Query{Values: q} }),
	})
	return replies(ctx, r, err, len(queries), reply.GetVariances(), func(i int) string {
		if !finite(reply.GetVariances()[i]) {
			return "a variance that is NaN or infinite"
		}
		return ""
	})
}

// Extend implements [Solver].
func (r *Remote) Extend(ctx context.Context, keep int, rows [][]float64) error {
	request := &pb.ExtendRequest{Handle: r.handle, Keep: int64(keep), Aside: lend(r, 8*len(rows)*(keep+len(rows)/2), rows)}
	if request.GetAside() == nil {
		request.Values = pack(slices.Concat(rows...))
	}
	_, err := r.client.rpc.Extend(ctx, request)
	r.client.shelf.takeBack(request.GetAside(), err)
	return r.client.failure(ctx, r.who, err)
}

// Solve implements [Solver].
func (r *Remote) Solve(ctx context.Context, problems []Problem) ([]Solution, error) {
	reply, err := r.client.rpc.Solve(ctx, &pb.SolveRequest{Handle: r.handle, Problems: convert(problems, Problem.wire)})
	out := convert(reply.GetSolutions(), readSolution)
	return replies(ctx, r, err, len(problems), out, func(i int) string {
		switch s := out[i]; {
		case len(s.Weights) != len(problems[i].Rows) || (len(s.Divisors) > 0 && len(s.Divisors) != len(s.Weights)):
			return fmt.Sprintf("%d weights for %d points", len(s.Weights), len(problems[i].Rows))
		case !finite(s.Weights...) || !finite(s.Bias, s.Objective) || !finite(s.Primal...) || !finite(s.Divisors...):
			return "a solution that holds NaN or infinity"
		}
		return ""
	})
}
