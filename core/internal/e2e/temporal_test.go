package e2e

// This file tests how langkern connects to Temporal. It uses a fake server on loopback, so it needs no real one.

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"slices"
	"testing"

	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/langkern/langkern/internal/check"
)

// fakeTemporal has no workflows. It says so only to a caller that has its key and its namespace.
type fakeTemporal struct {
	workflowservice.UnimplementedWorkflowServiceServer
}

func (fakeTemporal) DescribeWorkflowExecution(
	ctx context.Context, request *workflowservice.DescribeWorkflowExecutionRequest,
) (*workflowservice.DescribeWorkflowExecutionResponse, error) {
	authorization := metadata.ValueFromIncomingContext(ctx, "authorization")
	authorized := slices.Equal(authorization, []string{"Bearer " + plantedKey}) && request.GetNamespace() == "lab"
	if !authorized {
		return nil, status.Error(codes.PermissionDenied, "not for you")
	}
	return nil, status.Error(codes.NotFound, "no such workflow")
}

// startFakeTemporal serves a fakeTemporal over TLS, and demands a certificate of each client. It returns its address
// and the files of its own certificate and key. That certificate also serves as the authority and as the client's.
func startFakeTemporal(t *testing.T) (address, certFile, keyFile string) {
	t.Helper()
	service := grpc.NewServer()
	workflowservice.RegisterWorkflowServiceServer(service, fakeTemporal{})
	server := httptest.NewUnstartedServer(service)
	server.EnableHTTP2 = true
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)

	dir := t.TempDir()
	writePEM := func(kind string, der []byte) string {
		return check.File(t, dir, kind, string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	key := check.Must(x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey))(t)
	certFile = writePEM("CERTIFICATE", server.Certificate().Raw)
	keyFile = writePEM("PRIVATE KEY", key)
	return server.Listener.Addr().String(), certFile, keyFile
}

const temporalProfile = `[profile.lab]
namespace = 'lab'
api_key = '%s'
[profile.lab.tls]
client_cert_path = '%s'
client_key_path = '%s'
server_ca_cert_path = '%s'
`

func TestTemporalIsReachedWithTLSAndAKey(t *testing.T) {
	t.Parallel()
	address, cert, key := startFakeTemporal(t)
	dir := t.TempDir()
	profile := check.File(t, dir, "temporal.toml", fmt.Sprintf(temporalProfile, plantedKey, cert, key, cert))

	allFlags := []string{
		"--namespace=lab", "--api-key=" + plantedKey,
		"--tls-cert-path=" + cert, "--tls-key-path=" + key, "--tls-ca-path=" + cert,
	}
	noClientKey := []string{
		"TEMPORAL_NAMESPACE=lab", "TEMPORAL_API_KEY=" + plantedKey, "TEMPORAL_TLS_CLIENT_CERT_PATH=" + cert,
	}
	noAuthority := slices.Concat(noClientKey, []string{"TEMPORAL_TLS_CLIENT_KEY_PATH=" + key})
	allVariables := slices.Concat(noAuthority, []string{"TEMPORAL_TLS_SERVER_CA_CERT_PATH=" + cert})

	// The command gets this far only if the server has let it in.
	const connected = "no sweep is running"
	for _, tc := range []struct {
		name  string
		env   []string
		flags []string
		want  string
	}{
		{"flags", nil, allFlags, connected},
		{"variables", allVariables, nil, connected},
		{"a profile", []string{"TEMPORAL_CONFIG_FILE=" + profile}, []string{"--profile=lab"}, connected},
		{"a wrong key", allVariables, []string{"--api-key=wrong"}, "not for you"},
		{"a wrong server name", allVariables, []string{"--tls-server-name=other.test"}, "certificate is valid for"},
		{"no authority", noAuthority, nil, "unknown authority"},
		{"no verification", noAuthority, []string{"--tls-disable-host-verification"}, connected},
		{"a certificate with no key", noClientKey, nil, "exit status 2"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			user := newAccount(t)
			user.env = append(user.env, tc.env...)
			_, err := user.try(append([]string{"cancel", dir, "--temporal", address}, tc.flags...)...)
			check.Fails(t, err, tc.want)
		})
	}
}
