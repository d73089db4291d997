package export

// This file calls MLflow's REST API.

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
)

// MLflow is a tracking server.
type MLflow struct {
	address *url.URL
	getenv  func(string) string
}

// NewMLflow checks an address. It reads the credentials from the variables that MLflow's own client does.
func NewMLflow(address string, getenv func(string) string) (MLflow, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return MLflow{}, errors.New("must be the address of a tracking server, such as http://localhost:5000")
	}
	return MLflow{address: parsed, getenv: getenv}, nil
}

// String returns the address without any password.
func (m MLflow) String() string { return m.address.Redacted() }

const (
	callTimeout   = time.Minute
	maxReplyBytes = 256 << 20
)

// serverError is the body of a reply that reports an error.
type serverError struct {
	Code    string `json:"error_code"`
	Message string `json:"message"`
}

func (e serverError) Error() string { return fmt.Sprintf("%s: %.500s", e.Code, e.Message) }

func (m MLflow) endpoint(path string) *url.URL { return m.address.JoinPath("api/2.0/mlflow", path) }

func (m MLflow) get(ctx context.Context, path string, query url.Values, reply any) error {
	address := m.endpoint(path)
	address.RawQuery = query.Encode()
	return m.call(ctx, http.MethodGet, address, nil, reply)
}

// post takes a nil reply if the caller needs none.
func (m MLflow) post(ctx context.Context, path string, request object, reply any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	return m.call(ctx, http.MethodPost, m.endpoint(path), body, reply)
}

func (m MLflow) call(ctx context.Context, method string, address *url.URL, body []byte, reply any) error {
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	if user := m.getenv("MLFLOW_TRACKING_USERNAME"); user != "" {
		request.SetBasicAuth(user, m.getenv("MLFLOW_TRACKING_PASSWORD"))
	} else if token := m.getenv("MLFLOW_TRACKING_TOKEN"); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}

	response, err := (&http.Client{Timeout: callTimeout}).Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	decoder := json.NewDecoder(io.LimitReader(response.Body, maxReplyBytes))
	if response.StatusCode != http.StatusOK {
		var failure serverError
		if decoder.Decode(&failure) != nil || failure.Code == "" {
			return fmt.Errorf("it answered %s", response.Status)
		}
		return failure
	}
	if err := decoder.Decode(&reply); err != nil {
		return fmt.Errorf("its reply is not that of an MLflow server: %w", err)
	}
	return nil
}
