package cli

import (
	"context"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/internal/serve"
)

// tokenVariable is the environment variable that holds the server's bearer token.
const tokenVariable = "LANGKERN_SERVE_TOKEN"

// paidHealthMaxAge spaces out the health checks that call a paid service, since anyone may ask for one.
const paidHealthMaxAge = 5 * time.Second

// serveCommand is langkern serve.
type serveCommand struct {
	*app
	address string
	trusted bool
	options serve.Options
}

func newServeCommand(a *app) *cobra.Command {
	c := &serveCommand{app: a}
	cmd := &cobra.Command{
		Use:   "serve MODEL",
		Short: "Classify over HTTP, with a page to try it",
		Long: "Classify over HTTP. The page is at /, and /openapi.json describes the API. " +
			"If " + tokenVariable + " is set,\n" +
			"requests under /v1 need it as a bearer token. SIGTERM lets the waiting requests finish.\n" + modelUsage,
		Example: `  langkern serve results/tickets
  curl localhost:8080/v1/predict -d '{"text": "I was charged twice", "explain": 3}'`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeFolder,
		RunE:              c.run,
	}
	addTrustFlag(cmd, &c.trusted)
	flags := cmd.Flags()
	flags.StringVar(&c.address, "listen", "127.0.0.1:8080",
		"listen on `ADDR`: HOST:PORT, or a port on loopback; port 0 takes a free one")
	flags.Int64Var(&c.options.MaxBody, "max-body", 1<<20, "refuse a request of more than `BYTES`")
	flags.IntVar(&c.options.MaxQueue, "max-queue", 1024,
		"let at most `N` texts wait, and answer further requests with 429")
	flags.StringArrayVar(&c.options.Hosts, "allow-host", nil,
		"on loopback with no token, also answer requests for the host `NAME`, as a proxy may send")
	return cmd
}

func (c *serveCommand) run(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	if c.options.MaxBody < 1 || c.options.MaxQueue < 1 {
		return badInput("--max-body and --max-queue must be at least 1")
	}
	// Unlike readModel, this keeps the user's own rows hidden, because the answers go to other people.
	model, err := classify.Read(args[0])
	if err != nil {
		return err
	}
	listener, err := c.listen(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()

	options := c.options
	options.Token = strings.TrimSpace(c.getenv(tokenVariable))
	options.AnyHost = !listener.Addr().(*net.TCPAddr).IP.IsLoopback()
	options.Log = c.printErr
	if options.AnyHost && options.Token == "" {
		c.printErrf("Anyone who can reach this machine can use the classifier and read its sentences; "+
			"set %s to stop that.", tokenVariable)
	}

	classifier, err := c.openClassifier(ctx, model)
	if err != nil {
		return err
	}
	defer classifier.Close()
	if classifier.CallsService() {
		options.HealthMaxAge = paidHealthMaxAge
	}

	if err := c.printf("Listening on http://%s\n", listener.Addr()); err != nil {
		return err
	}
	return serve.Serve(ctx, listener, classifier, model.Info(), options)
}

// listen opens the address under --listen. A bare port is on loopback.
func (c *serveCommand) listen(ctx context.Context) (net.Listener, error) {
	address := c.address
	if _, err := strconv.Atoi(address); err == nil {
		address = "127.0.0.1:" + address
	}
	var config net.ListenConfig
	listener, err := config.Listen(ctx, "tcp", address)
	if err != nil {
		return nil, badInput("%v; choose another address with --listen", err)
	}
	return listener, nil
}

func (c *serveCommand) openClassifier(ctx context.Context, model *classify.Model) (*classify.Classifier, error) {
	var classifier *classify.Classifier
	err := c.withClassifyOptions(ctx, c.trusted, func(options classify.Options) (err error) {
		classifier, err = model.Open(ctx, options)
		return err
	})
	return classifier, err
}
