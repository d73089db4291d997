package e2e

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net/http/httptest"
	"testing"

	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/langkern/langkern/internal/check"
)

// guardedTemporal has no workflows, and tells that only to a caller with its key and namespace.
type guardedTemporal struct {
	workflowservice.UnimplementedWorkflowServiceServer
}

func (guardedTemporal) DescribeWorkflowExecution(ctx context.Context, r *workflowservice.DescribeWorkflowExecutionRequest) (*workflowservice.DescribeWorkflowExecutionResponse, error) {
	if key := metadata.ValueFromIncomingContext(ctx, "authorization"); len(key) != 1 || key[0] != "Bearer "+plantedKey || r.GetNamespace() != "lab" {
		return nil, status.Error(codes.PermissionDenied, "not for you")
	}
	return nil, status.Error(codes.NotFound, "no such workflow")
}

func TestTemporalIsReachedWithTLSAndAKey(t *testing.T) {
	t.Parallel()
	service := grpc.NewServer()
	workflowservice.RegisterWorkflowServiceServer(service, guardedTemporal{})
	server := httptest.NewUnstartedServer(service)
	server.EnableHTTP2, server.TLS, server.Config.ErrorLog = true, &tls.Config{ClientAuth: tls.RequireAnyClientCert}, log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)

	dir := t.TempDir()
	save := func(kind string, der []byte) string {
		return check.File(t, dir, kind, string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	cert, key := save("CERTIFICATE", server.Certificate().Raw), save("PRIVATE KEY", check.Must(x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey))(t))
	profile := check.File(t, dir, "temporal.toml", "[profile.lab]\nnamespace = 'lab'\napi_key = '"+plantedKey+"'\n[profile.lab.tls]\nclient_cert_path = '"+cert+"'\nclient_key_path = '"+key+"'\nserver_ca_cert_path = '"+cert+"'\n")
	variables := []string{"TEMPORAL_NAMESPACE=lab", "TEMPORAL_API_KEY=" + plantedKey, "TEMPORAL_TLS_CLIENT_CERT_PATH=" + cert, "TEMPORAL_TLS_CLIENT_KEY_PATH=" + key, "TEMPORAL_TLS_SERVER_CA_CERT_PATH=" + cert}
	const admitted = "no sweep is running"
	for _, c := range []struct {
		env, flags []string
		want       string
	}{
		{nil, []string{"--namespace=lab", "--api-key=" + plantedKey, "--tls-cert-path=" + cert, "--tls-key-path=" + key, "--tls-ca-path=" + cert}, admitted},
		{variables, nil, admitted},
		{[]string{"TEMPORAL_CONFIG_FILE=" + profile}, []string{"--profile=lab"}, admitted},
		{variables, []string{"--api-key=wrong"}, "not for you"},
		{variables, []string{"--tls-server-name=other.test"}, "certificate is valid for"},
		{variables[:4], nil, "unknown authority"},
		{variables[:4], []string{"--tls-disable-host-verification"}, admitted},
		{variables[:3], nil, "exit status 2"},
	} {
		a := newAccount(t)
		a.env = append(a.env, c.env...)
		_, err := a.do("", append([]string{"cancel", dir, "--temporal", server.Listener.Addr().String()}, c.flags...)...)
		check.Fails(t, err, c.want)
	}
}
