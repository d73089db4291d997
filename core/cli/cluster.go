package cli

// The commands and flags in this file need a Temporal server.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/langkern/langkern/core/cluster"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/runner"
	"github.com/langkern/langkern/internal/bucket"
)

// leastHeartbeat is twice the time between a worker's heartbeats.
const leastHeartbeat = 2 * time.Second

// temporalFlags are named as in Temporal's own tool, and each stands for one of its variables.
var temporalFlags = []struct {
	name, variable, usage string
	boolean               bool
}{
	{"temporal", "TEMPORAL_ADDRESS", "the Temporal server at `HOST:PORT`", false},
	{"namespace", "TEMPORAL_NAMESPACE", "its namespace `NAME`", false},
	{"profile", "TEMPORAL_PROFILE", "the profile `NAME` in Temporal's configuration file", false},
	{"api-key", "TEMPORAL_API_KEY", "its API `KEY`, which implies TLS; other users can see a flag, so prefer $TEMPORAL_API_KEY", false},
	{"tls", "TEMPORAL_TLS", "connect to it with TLS", true},
	{"tls-cert-path", "TEMPORAL_TLS_CLIENT_CERT_PATH", "the client's certificate `FILE`", false},
	{"tls-key-path", "TEMPORAL_TLS_CLIENT_KEY_PATH", "the client's private key `FILE`", false},
	{"tls-ca-path", "TEMPORAL_TLS_SERVER_CA_CERT_PATH", "the certificate `FILE` of the server's authority", false},
	{"tls-server-name", "TEMPORAL_TLS_SERVER_NAME", "the `NAME` in the server's certificate", false},
	{"tls-disable-host-verification", "TEMPORAL_TLS_DISABLE_HOST_VERIFICATION", "accept any server's certificate", true},
}

func addTemporalFlags(flags *pflag.FlagSet) {
	for _, f := range temporalFlags {
		if f.boolean {
			flags.Bool(f.name, false, f.usage)
		} else {
			flags.String(f.name, "", f.usage)
		}
	}
	flags.String("task-queue", "langkern", "the task queue `NAME` that sweeps and workers meet on")
}

// checkPlace refuses the flags of run that do not go with where it is to run.
func checkPlace(flags *pflag.FlagSet) error {
	if flags.Changed("temporal") {
		for _, name := range []string{"jobs", "cache", "shard"} {
			if flags.Changed(name) {
				return badInput("--%s does not go with --temporal: workers share out the runs, and each has its own --jobs and --cache", name)
			}
		}
		if timeout, _ := flags.GetDuration("heartbeat-timeout"); timeout < leastHeartbeat {
			return badInput("--heartbeat-timeout must be at least %s", leastHeartbeat)
		}
		return nil
	}
	names := []string{"task-queue", "heartbeat-timeout"}
	for _, f := range temporalFlags {
		names = append(names, f.name)
	}
	for _, name := range names {
		if flags.Changed(name) {
			return badInput("--%s needs --temporal", name)
		}
	}
	return nil
}

func dial(cmd *cobra.Command, warnings io.Writer) (*cluster.Client, error) {
	flags, server := cmd.Flags(), cluster.Server{Settings: map[string]string{}}
	for _, f := range temporalFlags {
		if flags.Changed(f.name) {
			server.Settings[f.variable] = flags.Lookup(f.name).Value.String()
		}
	}
	if server.Queue, _ = flags.GetString("task-queue"); server.Queue == "" || server.Settings["TEMPORAL_ADDRESS"] == "" {
		return nil, badInput("give --temporal HOST:PORT, such as localhost:7233; --task-queue cannot be empty either")
	}
	c, err := server.Dial(cmd.Context(), warnings)
	if errors.As(err, new(*cluster.SettingsError)) {
		err = inputError{err}
	}
	return c, err
}

// shared returns a result folder by the name that workers know it by.
func (a *app) shared(ctx context.Context, location string) (result.Folder, error) {
	f, err := bucket.Folder(ctx, location, a.getenv)
	if err == nil && f.Store == nil {
		f.Dir, err = filepath.Abs(f.Dir)
	}
	return f, err
}

// follow shows a sweep's progress until it ends.
func (a *app) follow(ctx context.Context, s *cluster.Submitted) (*result.Summary, error) {
	display := newDisplay(a.stderr, a.getenv)
	defer display.close()
	return s.Wait(ctx, display.update, a.complain)
}

// runOnWorkers submits a sweep, and follows it. No plugin runs here meanwhile.
func (a *app) runOnWorkers(cmd *cobra.Command, o cluster.Options, withSweep func(func(*runner.Sweep) error) error) (*result.Summary, error) {
	c, err := dial(cmd, io.Discard)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	var submitted *cluster.Submitted
	err = withSweep(func(s *runner.Sweep) (err error) {
		submitted, err = c.Submit(cmd.Context(), s, o)
		return err
	})
	if err != nil {
		return nil, err
	}
	a.complain(fmt.Sprintf(map[cluster.State]string{
		cluster.Started: "Submitted the sweep as the workflow %s", cluster.Running: "Attached to the workflow %s", cluster.Finished: "The workflow %s has already finished",
	}[submitted.State], submitted.ID))
	summary, err := a.follow(cmd.Context(), submitted)
	if cmd.Context().Err() != nil {
		a.complain("The sweep goes on. The same command attaches to it again, and langkern cancel stops it.")
	}
	return summary, err
}

func (a *app) cancelCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "cancel OUT --temporal HOST:PORT",
		Short:             "Stop the sweep that workers are running for a result folder",
		Long:              "Stop the sweep that workers are running for a result folder, and wait until they have. What was done is\nkept and reported; the same run command goes on from there.",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeFolder,
		RunE: func(cmd *cobra.Command, args []string) error {
			out, err := a.shared(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			c, err := dial(cmd, io.Discard)
			if err != nil {
				return err
			}
			defer c.Close()
			s, err := c.Cancel(cmd.Context(), out)
			if err != nil {
				return err
			}
			a.complain("Asked the workflow " + s.ID + " to stop; waiting for its workers")
			if _, err = s.Wait(cmd.Context(), func(runner.Progress) {}, a.complain); err == nil || errors.Is(err, cluster.ErrCancelled) || errors.As(err, new(*runner.BudgetError)) {
				_, err = fmt.Fprintln(a.stdout, "The sweep has stopped.")
			}
			return err
		},
	}
	addTemporalFlags(cmd.Flags())
	return cmd
}

func (a *app) workerCommand() *cobra.Command {
	var w cluster.Worker
	var commands, keys []string
	cmd := &cobra.Command{
		Use:   "worker --temporal HOST:PORT",
		Short: "Do the runs of sweeps that were submitted to Temporal",
		Long: "Do the runs of sweeps that were submitted with run --temporal. A spec may use the plugins that are installed here,\n" +
			"and send a vendor its own key. Anything more needs one of the --allow flags, which may be repeated.",
		Example: "  langkern worker --temporal localhost:7233\n  langkern worker --temporal localhost:7233 --allow-key MY_KEY=https://llm.example.com/v1",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if w.Jobs < 1 || w.Jobs > maxJobs {
				return badInput("--jobs must be from 1 to %d", maxJobs)
			}
			for _, line := range commands {
				words := strings.Fields(line)
				if len(words) == 0 || (words[0][0] == '[' && json.Unmarshal([]byte(line), &words) != nil) {
					return badInput("--allow-command takes a command's words, with spaces between them or as a JSON list; not %q", line)
				}
				w.Policy.Commands = append(w.Policy.Commands, words)
			}
			for _, key := range keys {
				variable, address, _ := strings.Cut(key, "=")
				w.Policy.Keys = append(w.Policy.Keys, cluster.Key{Variable: variable, Address: address})
			}
			c, err := dial(cmd, a.stderr)
			if err != nil {
				return err
			}
			defer c.Close()
			w.Log = func(line string) { a.complain(time.Now().Format(time.DateTime) + " " + line) }
			return a.withRunner(cmd.Context(), func(r *runner.Runner) error {
				w.Runner = r
				return w.Serve(cmd.Context(), c)
			})
		},
	}
	a.cacheFlag(cmd, cacheOn)
	flags := cmd.Flags()
	addTemporalFlags(flags)
	flags.IntVar(&w.Jobs, "jobs", 1, "do `N` runs side by side")
	flags.StringArrayVar(&commands, "allow-command", nil, "let specs start the plugin `COMMAND`, word for word")
	flags.StringArrayVar(&w.Policy.Addresses, "allow-url", nil, "let specs send texts, with no key, to the base_url `URL`")
	flags.StringArrayVar(&keys, "allow-key", nil, "let specs send texts and the key in `VARIABLE[=URL]` to that base_url, or else to a plugin's own")
	return cmd
}
