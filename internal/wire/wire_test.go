package wire

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"reflect"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"

	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

// fixedBackend opens the same instance for every request.
type fixedBackend struct{ instance any }

func (fixedBackend) Describe() (string, []contract.Description, error) { return "", nil, nil }

func (b fixedBackend) Open(context.Context, OpenRequest) (any, json.RawMessage, error) {
	return b.instance, nil, nil
}

// connect serves an instance over a connection in memory. The interceptors see each request as the server got it.
func connect(t *testing.T, instance any, interceptors ...grpc.UnaryServerInterceptor) *Client {
	listener := bufconn.Listen(1 << 20)
	server := NewServer(fixedBackend{instance}, grpc.ChainUnaryInterceptor(interceptors...))
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)

	dial := func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }
	noEncryption := grpc.WithTransportCredentials(insecure.NewCredentials())
	conn := check.Must(grpc.NewClient("passthrough:///test", grpc.WithContextDialer(dial), noEncryption))(t)
	t.Cleanup(func() { _ = conn.Close() })
	return NewClient(conn)
}

func open(t *testing.T, client *Client, kind contract.Kind) *Remote {
	t.Helper()
	return check.Must(client.Open(t.Context(), OpenRequest{Kind: kind, Name: "test"}))(t)
}

func expect(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

// embedFunc is an embedder.
type embedFunc func() ([]contract.Embedding, error)

func (f embedFunc) Embed(context.Context, []contract.Item) ([]contract.Embedding, error) { return f() }

// errorOfEmbed returns the error that the client gets from an embedder.
func errorOfEmbed(t *testing.T, embed embedFunc) error {
	_, err := open(t, connect(t, embed), contract.KindEmbedder).Embed(t.Context(), []contract.Item{{}})
	return err
}

func failingWith(err error) embedFunc {
	return func() ([]contract.Embedding, error) { return nil, err }
}

func TestAnOptionErrorKeepsItsTypeEvenIfWrapped(t *testing.T) {
	sent := fmt.Errorf("wrapped: %w", contract.Invalid("rank", "is too %s", "high"))
	got := errorOfEmbed(t, failingWith(sent))
	expect(t, "the error", got, &contract.OptionError{Option: "rank", Message: "is too high"})
}

func TestATransientErrorKeepsItsTypeAndItsDelay(t *testing.T) {
	got := errorOfEmbed(t, failingWith(&contract.TransientError{Message: "busy \xff", After: 3 * time.Second}))
	expect(t, "the error", got, &contract.TransientError{Message: "embedder test: busy \uFFFD", After: 3 * time.Second})
}

func TestAnyOtherErrorIsItsMessageAfterTheComponentsName(t *testing.T) {
	got := errorOfEmbed(t, failingWith(errors.New("no weights")))
	expect(t, "the message", got.Error(), "embedder test: no weights")
}

func TestAPanicBecomesAnError(t *testing.T) {
	got := errorOfEmbed(t, func() ([]contract.Embedding, error) { panic("on purpose") })
	check.Fails(t, got, "embedder test: panic: on purpose")
	expect(t, "the code", status.Code(got), codes.Internal)
}

func TestACancelledCallReturnsTheContextsError(t *testing.T) {
	remote := open(t, connect(t, failingWith(nil)), contract.KindEmbedder)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := remote.Embed(ctx, nil)
	expect(t, "the error", err, context.Canceled)
}

func TestACallOfAnotherKindIsRefused(t *testing.T) {
	_, err := open(t, connect(t, failingWith(nil)), contract.KindEmbedder).Solve(t.Context(), nil)
	check.Fails(t, err, "does not offer this call")
}

// resource is a component that loads, and counts how often it is closed.
type resource struct{ closed atomic.Int64 }

func (*resource) Load(_ context.Context, report func(contract.Progress)) (contract.Revision, error) {
	report(contract.Progress{What: "weights", Done: 1, Total: 2})
	return contract.Revision{ID: "abc"}, nil
}

func (r *resource) Close() error {
	r.closed.Add(1)
	return nil
}

func TestLoadReportsProgressAndThenTheRevision(t *testing.T) {
	var reports []contract.Progress
	report := func(p contract.Progress) { reports = append(reports, p) }
	revision := check.Must(open(t, connect(t, &resource{}), contract.KindModel).Load(t.Context(), report))(t)
	expect(t, "the reports", reports, []contract.Progress{{What: "weights", Done: 1, Total: 2}})
	expect(t, "the revision", revision.ID, "abc")
}

func TestAReleasedComponentIsClosedOnceAndTakesNoCalls(t *testing.T) {
	instance := &resource{}
	remote := open(t, connect(t, instance), contract.KindModel)
	check.OK(t, remote.Release(t.Context()))
	check.OK(t, remote.Release(t.Context()))
	expect(t, "how often it was closed", instance.closed.Load(), int64(1))

	_, err := remote.Load(t.Context(), nil)
	check.Fails(t, err, "no component is open")
}

// scoped passes on the function that ends it.
type scoped chan func()

func (s scoped) OnEnd(f func()) { s <- f }

func TestAScopedComponentIsForgottenWhenItsBackendEndsIt(t *testing.T) {
	instance := make(scoped, 1)
	remote := open(t, connect(t, instance), contract.KindModel)
	check.Must(remote.Load(t.Context(), nil))(t)

	end := <-instance
	end()
	_, err := remote.Load(t.Context(), nil)
	check.Fails(t, err, "no component is open")
}
