// Package cluster runs one sweep on many machines, with Temporal as its scheduler. docs/cluster.md is
// its manual.
//
// The sweep and its files travel through the result folder. A workflow's history holds only that
// folder's address, checksums, numbers and error messages.
package cluster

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

// dialTimeout is how long a server has to answer at first.
const dialTimeout = 15 * time.Second

// Server says how to reach Temporal.
type Server struct {
	// Settings have the names of Temporal's environment variables, and come before them. Those come
	// before its configuration file.
	Settings map[string]string
	// Queue has the workflows and the short activities. Runs have a queue of their own, so that they
	// never hold those up.
	Queue string
}

func runsQueue(queue string) string { return queue + "-runs" }

// SettingsError says that a [Server] cannot be right.
type SettingsError struct{ Err error }

func (e *SettingsError) Error() string { return "Temporal's settings: " + e.Err.Error() }
func (e *SettingsError) Unwrap() error { return e.Err }

// Client is a connection to Temporal.
type Client struct {
	temporal client.Client
	queue    string
}

// Dial connects. The SDK's warnings go to warnings.
func (s Server) Dial(ctx context.Context, warnings io.Writer) (*Client, error) {
	options, err := envconfig.LoadClientOptions(envconfig.LoadClientOptionsRequest{EnvLookup: overlay(s.Settings)})
	if err != nil {
		return nil, &SettingsError{err}
	}
	options.Logger = log.NewStructuredLogger(slog.New(slog.NewTextHandler(warnings, &slog.HandlerOptions{Level: slog.LevelWarn})))
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	c, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("connecting to Temporal at %s: %w", options.HostPort, err)
	}
	return &Client{c, s.Queue}, nil
}

// Close ends the connection.
func (c *Client) Close() { c.temporal.Close() }

// overlay is the environment with some variables changed.
type overlay map[string]string

func (overlay) Environ() []string { return os.Environ() }

func (o overlay) LookupEnv(name string) (string, bool) {
	if value, set := o[name]; set {
		return value, true
	}
	return os.LookupEnv(name)
}
