package serve

// This file has the HTTP handlers, and decides who may call them.

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/langkern/langkern/core/classify"
)

//go:embed openapi.json page.html page.css page.js
var files embed.FS

// contentSecurityPolicy lets the page load only its own files, and keeps other sites from framing it.
const contentSecurityPolicy = "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; " +
	"frame-ancestors 'none'"

func (s *server) routes() http.Handler {
	mux := http.NewServeMux()
	addRoute(mux, http.MethodGet, "/{$}", serveFile("page.html"))
	addRoute(mux, http.MethodGet, "/page.css", serveFile("page.css"))
	addRoute(mux, http.MethodGet, "/page.js", serveFile("page.js"))
	addRoute(mux, http.MethodGet, "/openapi.json", serveFile("openapi.json"))
	addRoute(mux, http.MethodGet, "/healthz", s.handleHealth)
	addRoute(mux, http.MethodGet, "/v1/model", s.authorize(s.handleModel))
	addRoute(mux, http.MethodPost, "/v1/predict", s.authorize(s.handlePredict))
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		writeError(w, http.StatusNotFound, "there is no such route; see /openapi.json")
	})
	return protectFromOtherSites(mux)
}

// addRoute also handles the path's other methods, so that their error is JSON like every other.
func addRoute(mux *http.ServeMux, method, path string, handler http.HandlerFunc) {
	mux.HandleFunc(method+" "+path, handler)
	mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Allow", method)
		writeError(w, http.StatusMethodNotAllowed, "use "+method)
	})
}

func serveFile(name string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, files, name) }
}

// protectFromOtherSites sets the security headers, and refuses what a browser sends on behalf of another site.
func protectFromOtherSites(next http.Handler) http.Handler {
	crossOrigin := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Content-Security-Policy", contentSecurityPolicy)
		if err := crossOrigin.Check(r); err != nil {
			writeError(w, http.StatusForbidden, "another site's page may not call this server")
			return
		}
		next.ServeHTTP(w, r)
	})
}

// authorize requires the server's token if it has one, and otherwise an allowed host.
func (s *server) authorize(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		host := (&url.URL{Host: r.Host}).Hostname()
		switch {
		case s.Token != "" && !hasBearerToken(r, s.Token):
			w.Header().Set("WWW-Authenticate", "Bearer")
			writeError(w, http.StatusUnauthorized, "send the server's token as Authorization: Bearer TOKEN")
		case s.Token == "" && !s.allowsHost(host):
			writeError(w, http.StatusForbidden, fmt.Sprintf(
				"the host %.100q is not allowed; start the server with --allow-host, or with a token", host))
		default:
			next(w, r)
		}
	}
}

// hasBearerToken compares hashes in constant time, so that its timing reveals neither the token nor its length.
func hasBearerToken(r *http.Request, token string) bool {
	scheme, sent, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	got := sha256.Sum256([]byte(strings.TrimSpace(sent)))
	want := sha256.Sum256([]byte(token))
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(got[:], want[:]) == 1
}

func (s *server) allowsHost(host string) bool {
	if s.AnyHost || net.ParseIP(host) != nil || strings.EqualFold(host, "localhost") {
		return true
	}
	return slices.ContainsFunc(s.Hosts, func(allowed string) bool { return strings.EqualFold(allowed, host) })
}

func (s *server) handleHealth(w http.ResponseWriter, _ *http.Request) {
	err := s.health.check(s.serving)
	if s.serving.Err() != nil {
		err = errShuttingDown
	}
	if err != nil {
		writeError(w, http.StatusServiceUnavailable, err.Error())
		return
	}
	writeJSON(w, http.StatusOK, map[string]string{"status": "ok"})
}

func (s *server) handleModel(w http.ResponseWriter, _ *http.Request) {
	writeJSON(w, http.StatusOK, s.info)
}

func (s *server) handlePredict(w http.ResponseWriter, r *http.Request) {
	body := http.MaxBytesReader(w, r.Body, s.MaxBody)
	predictions, err := s.predict(r.Context(), body, r.ContentLength)
	if err == nil {
		writeJSON(w, http.StatusOK, map[string]any{"predictions": predictions})
		return
	}

	requestErr, isRequestErr := errors.AsType[*requestError](err)
	switch {
	case isRequestErr:
		writeError(w, requestErr.status, requestErr.message)
	case errors.Is(err, errQueueFull), errors.Is(err, errMemoryFull):
		// Unless the body is read, a client that is still sending sees a broken connection and not this reply.
		_, _ = io.Copy(io.Discard, body)
		w.Header().Set("Retry-After", "1")
		writeError(w, http.StatusTooManyRequests, err.Error())
	case errors.Is(err, errShuttingDown), r.Context().Err() != nil:
		writeError(w, http.StatusServiceUnavailable, err.Error())
	default:
		s.Log(err.Error())
		writeError(w, http.StatusInternalServerError, "the classifier failed; the server's log says why")
	}
}

// predict reads a request and waits for its predictions. The body counts against the memory budget until it returns.
func (s *server) predict(ctx context.Context, body io.Reader, contentLength int64) ([]classify.Prediction, error) {
	// If not even one text can wait, the request is refused before its body takes any memory.
	if err := s.queue.checkRoom(1); err != nil {
		return nil, err
	}

	metered := &meteredBody{body: body, budget: s.memory, contentLength: contentLength}
	defer metered.release()
	inputs, err := s.readInputs(metered)
	if err != nil {
		return nil, err
	}
	return s.queue.predict(ctx, inputs)
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	data, err := json.Marshal(body)
	if err != nil {
		// Of all that the server sends, only NaN and infinity cannot be encoded.
		writeError(w, http.StatusInternalServerError, "the classifier gave a value that is no number")
		return
	}
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(transferTimeout))
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(data, '\n')) // The client may have gone.
}

func writeError(w http.ResponseWriter, status int, message string) {
	writeJSON(w, status, map[string]string{"error": message})
}
