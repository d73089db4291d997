package cli

// This file has the connection to Temporal, which run, worker and cancel share.

import (
	"context"
	"errors"
	"io"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/langkern/langkern/core/internal/bucket"
	"github.com/langkern/langkern/core/internal/cluster"
	"github.com/langkern/langkern/core/internal/store"
)

// addressVariable is the setting that --temporal stands for.
const addressVariable = "TEMPORAL_ADDRESS"

// temporalFlags are named as in Temporal's own tool. Each overrides one of Temporal's environment variables.
var temporalFlags = []struct {
	name     string
	variable string
	usage    string
	isBool   bool
}{
	{name: "temporal", variable: addressVariable, usage: "the Temporal server at `HOST:PORT`"},
	{name: "namespace", variable: "TEMPORAL_NAMESPACE", usage: "its namespace `NAME`"},
	{name: "profile", variable: "TEMPORAL_PROFILE", usage: "the profile `NAME` in Temporal's configuration file"},
	{
		name:     "api-key",
		variable: "TEMPORAL_API_KEY",
		usage:    "its API `KEY`, which implies TLS; other users can see a flag, so prefer $TEMPORAL_API_KEY",
	},
	{name: "tls", variable: "TEMPORAL_TLS", usage: "connect to it with TLS", isBool: true},
	{name: "tls-cert-path", variable: "TEMPORAL_TLS_CLIENT_CERT_PATH", usage: "the client's certificate `FILE`"},
	{name: "tls-key-path", variable: "TEMPORAL_TLS_CLIENT_KEY_PATH", usage: "the client's private key `FILE`"},
	{
		name:     "tls-ca-path",
		variable: "TEMPORAL_TLS_SERVER_CA_CERT_PATH",
		usage:    "the certificate `FILE` of the server's authority",
	},
	{name: "tls-server-name", variable: "TEMPORAL_TLS_SERVER_NAME", usage: "the `NAME` in the server's certificate"},
	{
		name:     "tls-disable-host-verification",
		variable: "TEMPORAL_TLS_DISABLE_HOST_VERIFICATION",
		usage:    "accept any server's certificate",
		isBool:   true,
	},
}

func addTemporalFlags(flags *pflag.FlagSet) {
	for _, flag := range temporalFlags {
		if flag.isBool {
			flags.Bool(flag.name, false, flag.usage)
		} else {
			flags.String(flag.name, "", flag.usage)
		}
	}
	flags.String("task-queue", "langkern", "the task queue `NAME` that sweeps and workers meet on")
}

// dialTemporal connects to the server that the flags name. The Temporal SDK writes its warnings to warnings.
func dialTemporal(ctx context.Context, flags *pflag.FlagSet, warnings io.Writer) (*cluster.Client, error) {
	settings := map[string]string{}
	for _, flag := range temporalFlags {
		if flags.Changed(flag.name) {
			settings[flag.variable] = flags.Lookup(flag.name).Value.String()
		}
	}
	queue := flags.Lookup("task-queue").Value.String()
	if settings[addressVariable] == "" || queue == "" {
		return nil, badInput("give --temporal HOST:PORT, such as localhost:7233; --task-queue cannot be empty either")
	}

	server := cluster.Server{Settings: settings, Queue: queue}
	connection, err := server.Dial(ctx, warnings)
	if errors.As(err, new(*cluster.SettingsError)) {
		return nil, inputError{err}
	}
	return connection, err
}

// folderForWorkers returns a result folder by a name that means the same on every machine: a bucket's address, or an
// absolute path.
func (a *app) folderForWorkers(ctx context.Context, location string) (store.Folder, error) {
	folder, err := bucket.Folder(ctx, location, a.getenv)
	if err != nil {
		return store.Folder{}, err
	}
	if folder.Bucket == nil {
		folder.Dir, err = filepath.Abs(folder.Dir)
	}
	return folder, err
}
