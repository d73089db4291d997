package cli

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/internal/cluster"
	"github.com/langkern/langkern/core/internal/runner"
)

// workerCommand is langkern worker.
type workerCommand struct {
	*app
	jobs            int
	allowedCommands []string
	allowedURLs     []string
	allowedKeys     []string
}

func newWorkerCommand(a *app) *cobra.Command {
	c := &workerCommand{app: a}
	cmd := &cobra.Command{
		Use:   "worker --temporal HOST:PORT",
		Short: "Do the runs of sweeps that were submitted to Temporal",
		Long: "Do the runs of sweeps that were submitted with run --temporal. " +
			"A spec may use the plugins that are installed here,\n" +
			"and send a vendor its own key. Anything more needs one of the --allow flags, which may be repeated.",
		Example: `  langkern worker --temporal localhost:7233
  langkern worker --temporal localhost:7233 --allow-key MY_KEY=https://llm.example.com/v1`,
		Args: cobra.NoArgs,
		RunE: c.run,
	}
	flags := cmd.Flags()
	a.addCacheFlag(cmd, cacheOn)
	addTemporalFlags(flags)
	addJobsFlag(cmd, &c.jobs)
	flags.StringArrayVar(&c.allowedCommands, "allow-command", nil,
		"let specs start the plugin `COMMAND`, word for word")
	flags.StringArrayVar(&c.allowedURLs, "allow-url", nil,
		"let specs send texts, with no key, to the base_url `URL`")
	flags.StringArrayVar(&c.allowedKeys, "allow-key", nil,
		"let specs send texts and the key in `VARIABLE[=URL]` to that base_url, or else to a plugin's own")
	return cmd
}

func (c *workerCommand) run(cmd *cobra.Command, _ []string) error {
	ctx := cmd.Context()
	if c.jobs < 1 || c.jobs > maxJobs {
		return badInput("--jobs must be from 1 to %d", maxJobs)
	}
	policy, err := c.policy()
	if err != nil {
		return err
	}
	connection, err := dialTemporal(ctx, cmd.Flags(), c.stderr)
	if err != nil {
		return err
	}
	defer connection.Close()

	return c.withRunner(ctx, func(r *runner.Runner) error {
		w := &cluster.Worker{Runner: r, Policy: policy, Jobs: c.jobs, Log: c.log}
		return w.Serve(ctx, connection)
	})
}

// policy returns what the --allow flags let a spec do.
func (c *workerCommand) policy() (cluster.Policy, error) {
	policy := cluster.Policy{Addresses: c.allowedURLs}
	for _, line := range c.allowedCommands {
		words, ok := splitCommand(line)
		if !ok {
			return cluster.Policy{}, badInput(
				"--allow-command takes a command's words, with spaces between them or as a JSON list; not %q", line)
		}
		policy.Commands = append(policy.Commands, words)
	}
	for _, key := range c.allowedKeys {
		variable, address, _ := strings.Cut(key, "=")
		policy.Keys = append(policy.Keys, cluster.Key{Variable: variable, Address: address})
	}
	return policy, nil
}

// splitCommand returns the words of a command such as `python3 kernel.py`, or `["python3", "my kernel.py"]`.
func splitCommand(line string) (words []string, ok bool) {
	words = strings.Fields(line)
	if len(words) == 0 {
		return nil, false
	}
	if !strings.HasPrefix(words[0], "[") {
		return words, true
	}
	err := json.Unmarshal([]byte(line), &words)
	return words, err == nil
}

func (c *workerCommand) log(line string) {
	c.printErrf("%s %s", time.Now().Format(time.DateTime), line)
}
