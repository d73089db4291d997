package cluster

// This file connects to a Temporal server.

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"
)

// dialTimeout is how long a server has to accept a new connection.
const dialTimeout = 15 * time.Second

// Server says how to reach Temporal.
type Server struct {
	// Settings are keyed by the names of Temporal's environment variables. They override those variables, which in turn
	// override Temporal's configuration file.
	Settings map[string]string
	// Queue is the task queue for the workflows and the short activities.
	Queue string
}

// runsQueue returns the task queue for runs. They have their own, so that they never hold up the short activities.
func runsQueue(queue string) string { return queue + "-runs" }

// SettingsError says that a [Server]'s settings are not valid.
type SettingsError struct{ Err error }

func (e *SettingsError) Error() string { return "Temporal's settings: " + e.Err.Error() }
func (e *SettingsError) Unwrap() error { return e.Err }

// Client is a connection to Temporal.
type Client struct {
	temporal client.Client
	queue    string
}

// Dial connects to the server. The Temporal SDK writes its warnings to warnings.
func (s Server) Dial(ctx context.Context, warnings io.Writer) (*Client, error) {
	request := envconfig.LoadClientOptionsRequest{EnvLookup: envOverrides(s.Settings)}
	options, err := envconfig.LoadClientOptions(request)
	if err != nil {
		return nil, &SettingsError{err}
	}
	handler := slog.NewTextHandler(warnings, &slog.HandlerOptions{Level: slog.LevelWarn})
	options.Logger = log.NewStructuredLogger(slog.New(handler))

	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	connection, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("connecting to Temporal at %s: %w", options.HostPort, err)
	}
	return &Client{temporal: connection, queue: s.Queue}, nil
}

// Close ends the connection.
func (c *Client) Close() { c.temporal.Close() }

// envOverrides shows the Temporal SDK the process's environment, with some variables replaced.
type envOverrides map[string]string

func (envOverrides) Environ() []string { return os.Environ() }

func (o envOverrides) LookupEnv(name string) (string, bool) {
	if value, overridden := o[name]; overridden {
		return value, true
	}
	return os.LookupEnv(name)
}
