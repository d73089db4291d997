package cli

// This file has the flags that serve and review share.

import (
	"context"
	"net"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/internal/web"
)

// tokenVariable is the environment variable that holds a server's bearer token.
const tokenVariable = "LANGKERN_SERVE_TOKEN"

type serverFlags struct {
	address string
	hosts   []string
}

func (f *serverFlags) addTo(cmd *cobra.Command, defaultAddress string) {
	flags := cmd.Flags()
	flags.StringVar(&f.address, "listen", defaultAddress,
		"listen on `ADDR`: HOST:PORT, or a port on loopback; port 0 takes a free one")
	flags.StringArrayVar(&f.hosts, "allow-host", nil,
		"on loopback with no token, also answer requests for the host `NAME`, as a proxy may send")
}

// listen opens the address under --listen, and says whom to answer there. A bare port is on loopback.
func (a *app) listen(ctx context.Context, flags serverFlags) (net.Listener, web.Access, error) {
	address := flags.address
	if _, err := strconv.Atoi(address); err == nil {
		address = "127.0.0.1:" + address
	}
	var config net.ListenConfig
	listener, err := config.Listen(ctx, "tcp", address)
	if err != nil {
		return nil, web.Access{}, badInput("%v; choose another address with --listen", err)
	}
	return listener, web.Access{
		Token:   strings.TrimSpace(a.getenv(tokenVariable)),
		AnyHost: !listener.Addr().(*net.TCPAddr).IP.IsLoopback(),
		Hosts:   flags.hosts,
	}, nil
}
