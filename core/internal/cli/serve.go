package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/internal/serve"
)

// paidHealthMaxAge spaces out the health checks that call a paid service, since anyone may ask for one.
const paidHealthMaxAge = 5 * time.Second

// serveCommand is langkern serve.
type serveCommand struct {
	*app
	server  serverFlags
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
	c.server.addTo(cmd, "127.0.0.1:8080")
	flags := cmd.Flags()
	flags.Int64Var(&c.options.MaxBody, "max-body", 1<<20, "refuse a request of more than `BYTES`")
	flags.IntVar(&c.options.MaxQueue, "max-queue", 1024,
		"let at most `N` texts wait, and answer further requests with 429")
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
	listener, access, err := c.listen(ctx, c.server)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()

	options := c.options
	options.Access = access
	options.Log = c.printErr
	if options.AnyHost && options.Token == "" {
		c.printErrf("Anyone who can reach this machine can use the classifier and read its sentences; "+
			"set %s to stop that.", tokenVariable)
	}

	classifier, err := c.openClassifier(ctx, model, c.trusted)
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
