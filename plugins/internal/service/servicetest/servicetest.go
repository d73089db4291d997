// Package servicetest has a service on loopback for the tests of the providers' plugins.
package servicetest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// Request is what the service was sent.
type Request struct {
	Path string
	Body map[string]any
}

// Service answers each POST with the status and the body that a function gives. It has no other route.
type Service struct {
	URL string

	mu       sync.Mutex
	requests []Request
}

// New starts a service, which stops when the test ends.
func New(t *testing.T, answer func(Request) (status int, body string)) *Service {
	s := &Service{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request := Request{Path: r.URL.Path}
		if json.NewDecoder(r.Body).Decode(&request.Body) != nil {
			http.NotFound(w, r)
			return
		}
		s.mu.Lock()
		s.requests = append(s.requests, request)
		s.mu.Unlock()

		status, body := answer(request)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Requests returns the requests so far.
func (s *Service) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Options returns the options that reach a model at the service, as JSON. more has further members, each after a comma.
func (s *Service) Options(model, more string) string {
	return fmt.Sprintf(`{"model": %q, "base_url": %q%s}`, model, s.URL, more)
}
