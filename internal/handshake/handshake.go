// Package handshake holds what the core and a plugin must agree on before their first call.
package handshake

import (
	"context"
	"math"
	"net"

	goplugin "github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

// The environment variables that the core starts a plugin with.
const (
	// CoreSocket is the path of the Unix socket on which the core serves the protocol.
	CoreSocket = "LANGKERN_CORE_SOCKET"
	// Lifeline is the number of a file descriptor that reaches its end when the core is gone.
	Lifeline = "LANGKERN_LIFELINE_FD"
)

// AsidePattern matches the files beside the sockets that carry large blocks of numbers.
const AsidePattern = "aside-*"

// Version is the protocol's version.
const Version = 1

// Config returns go-plugin's handshake.
func Config() goplugin.HandshakeConfig {
	return goplugin.HandshakeConfig{ProtocolVersion: Version, MagicCookieKey: "LANGKERN_PLUGIN", MagicCookieValue: "support-vector-generation"}
}

// Name is the one entry of [Plugins]. Dispensing it gives the *grpc.ClientConn.
const Name = "langkern"

// Plugins returns, for each version that this build speaks, the set that tells go-plugin to use gRPC.
// The core offers its versions, and a plugin answers with the highest that it shares.
func Plugins() map[int]goplugin.PluginSet {
	return map[int]goplugin.PluginSet{Version: {Name: connection{}}}
}

type connection struct {
	goplugin.NetRPCUnsupportedPlugin
}

func (connection) GRPCServer(*goplugin.GRPCBroker, *grpc.Server) error { return nil }

func (connection) GRPCClient(_ context.Context, _ *goplugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return conn, nil
}

// Dial connects, on first use, to a Unix socket in a private folder.
func Dial(path string) (*grpc.ClientConn, error) {
	return grpc.NewClient("passthrough:///core", append(DialOptions(),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			return (&net.Dialer{}).DialContext(ctx, "unix", path)
		}))...)
}

// On a local socket, a window need not be found out, and few large writes beat many small ones.
const (
	window = 64 << 20
	buffer = 256 << 10
)

// ServerOptions and [DialOptions] suit the two ends of a connection to large blocks of numbers.
func ServerOptions() []grpc.ServerOption {
	return []grpc.ServerOption{
		grpc.MaxRecvMsgSize(math.MaxInt32), grpc.StaticStreamWindowSize(window), grpc.StaticConnWindowSize(window), grpc.WriteBufferSize(buffer), grpc.ReadBufferSize(buffer),
		grpc.NumStreamWorkers(4),
	}
}

// DialOptions are the caller's side of [ServerOptions].
func DialOptions() []grpc.DialOption {
	return []grpc.DialOption{grpc.WithStaticStreamWindowSize(window), grpc.WithStaticConnWindowSize(window), grpc.WithWriteBufferSize(buffer), grpc.WithReadBufferSize(buffer)}
}
