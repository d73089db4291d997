package cli

import (
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/serve"
)

const tokenVariable = "LANGKERN_SERVE_TOKEN"

// paidHealthMaxAge spaces out the health checks that call a service, since anyone may ask for one.
const paidHealthMaxAge = 5 * time.Second

func (a *app) serveCommand() *cobra.Command {
	var o serve.Options
	var address string
	var trust bool
	cmd := &cobra.Command{
		Use:   "serve MODEL",
		Short: "Classify over HTTP, with a page to try it",
		Long: "Classify over HTTP. The page is at /, and /openapi.json describes the API. If " + tokenVariable + " is set,\n" +
			"requests under /v1 need it as a bearer token. SIGTERM lets the waiting requests finish.\n" + modelUsage,
		Example:           "  langkern serve results/tickets\n  curl localhost:8080/v1/predict -d '{\"text\": \"I was charged twice\", \"explain\": 3}'",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeFolder,
		RunE: func(cmd *cobra.Command, args []string) error {
			if o.MaxBody < 1 || o.MaxQueue < 1 {
				return badInput("--max-body and --max-queue must be at least 1")
			}
			model, err := classify.Read(args[0])
			if err != nil {
				return err
			}
			if _, err := strconv.Atoi(address); err == nil {
				address = "127.0.0.1:" + address
			}
			listener, err := (&net.ListenConfig{}).Listen(cmd.Context(), "tcp", address)
			if err != nil {
				return badInput("%v; choose another address with --listen", err)
			}
			defer func() { _ = listener.Close() }()
			o.Token, o.Log = strings.TrimSpace(a.getenv(tokenVariable)), a.complain
			if o.AnyHost = !listener.Addr().(*net.TCPAddr).IP.IsLoopback(); o.AnyHost && o.Token == "" {
				a.complain("Anyone who can reach this machine can use the classifier and read its sentences; set " + tokenVariable + " to stop that.")
			}
			var c *classify.Classifier
			err = a.withOptions(cmd.Context(), trust, func(options classify.Options) (err error) {
				c, err = model.Open(cmd.Context(), options)
				return err
			})
			if err != nil {
				return err
			}
			defer c.Close()
			if c.CallsService() {
				o.HealthMaxAge = paidHealthMaxAge
			}
			if _, err := fmt.Fprintf(a.stdout, "Listening on http://%s\n", listener.Addr()); err != nil {
				return err
			}
			return serve.Serve(cmd.Context(), listener, c, model.Info(), o)
		},
	}
	trustFlag(cmd, &trust)
	flags := cmd.Flags()
	flags.StringVar(&address, "listen", "127.0.0.1:8080", "listen on `ADDR`: HOST:PORT, or a port on loopback; port 0 takes a free one")
	flags.Int64Var(&o.MaxBody, "max-body", 1<<20, "refuse a request of more than `BYTES`")
	flags.IntVar(&o.MaxQueue, "max-queue", 1024, "let at most `N` texts wait, and answer further requests with 429")
	flags.StringArrayVar(&o.Hosts, "allow-host", nil, "on loopback with no token, also answer requests for the host `NAME`, as a proxy may send")
	return cmd
}
