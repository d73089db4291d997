// Package handshake holds what the core and a plugin must agree on before their first call: the environment
// variables, go-plugin's settings and the options of the gRPC connection.
package handshake

import (
	"context"
	"math"
	"net"

	goplugin "github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

// These are the environment variables that the core starts a plugin with.
const (
	// CoreSocket holds the path of the Unix socket on which the core serves the protocol.
	CoreSocket = "LANGKERN_CORE_SOCKET"
	// Lifeline holds the number of a file descriptor that reaches its end when the core is gone.
	Lifeline = "LANGKERN_LIFELINE_FD"
)

// SpillFilePattern matches the files that carry large blocks of numbers. They are in the same folder as the sockets.
const SpillFilePattern = "aside-*"

const protocolVersion = 1

// Config returns go-plugin's handshake.
func Config() goplugin.HandshakeConfig {
	return goplugin.HandshakeConfig{
		ProtocolVersion:  protocolVersion,
		MagicCookieKey:   "LANGKERN_PLUGIN",
		MagicCookieValue: "support-vector-generation",
	}
}

// Name is the one entry in each set of [Plugins]. Passing it to go-plugin's Dispense gives the *grpc.ClientConn.
const Name = "langkern"

// Plugins returns go-plugin's plugin set for each version of the protocol that this build speaks. The core offers its
// versions, and a plugin answers with the highest that it shares.
func Plugins() map[int]goplugin.PluginSet {
	return map[int]goplugin.PluginSet{protocolVersion: {Name: bareConnection{}}}
}

// bareConnection makes go-plugin use gRPC, and hand over the connection as it is. Package wire does the rest.
type bareConnection struct {
	goplugin.NetRPCUnsupportedPlugin
}

func (bareConnection) GRPCServer(*goplugin.GRPCBroker, *grpc.Server) error { return nil }

func (bareConnection) GRPCClient(_ context.Context, _ *goplugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return conn, nil
}

// Dial returns a connection to a Unix socket, which is made on first use. It has no encryption, since the socket is
// in a private folder.
func Dial(path string) (*grpc.ClientConn, error) {
	dial := func(ctx context.Context, _ string) (net.Conn, error) {
		return (&net.Dialer{}).DialContext(ctx, "unix", path)
	}
	options := append(DialOptions(),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
		grpc.WithContextDialer(dial),
	)
	return grpc.NewClient("passthrough:///core", options...)
}

// A local socket has no latency to adapt to, so the flow-control window is fixed and large. The buffers are large
// too, because a few large writes are faster than many small ones.
const (
	windowBytes = 64 << 20
	bufferBytes = 256 << 10
)

// ServerOptions tune the server's end of a connection for large blocks of numbers.
func ServerOptions() []grpc.ServerOption {
	return []grpc.ServerOption{
		grpc.MaxRecvMsgSize(math.MaxInt32),
		grpc.StaticStreamWindowSize(windowBytes),
		grpc.StaticConnWindowSize(windowBytes),
		grpc.WriteBufferSize(bufferBytes),
		grpc.ReadBufferSize(bufferBytes),
		grpc.NumStreamWorkers(4),
	}
}

// DialOptions tune the client's end of a connection in the same way as [ServerOptions].
func DialOptions() []grpc.DialOption {
	return []grpc.DialOption{
		grpc.WithStaticStreamWindowSize(windowBytes),
		grpc.WithStaticConnWindowSize(windowBytes),
		grpc.WithWriteBufferSize(bufferBytes),
		grpc.WithReadBufferSize(bufferBytes),
	}
}
