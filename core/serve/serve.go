// Package serve offers a classifier over HTTP, as openapi.json describes, with a page to try it.
package serve

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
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

const (
	// patience is how long a client may take to send a request, or to read its reply.
	patience = 30 * time.Second
	// grace is how long a shutdown waits for the requests under way.
	grace = 60 * time.Second
)

// Predictor is a [classify.Classifier].
type Predictor interface {
	Predict(ctx context.Context, inputs []classify.Input) ([]classify.Prediction, error)
}

// Options bound a server, and say whom it answers.
type Options struct {
	// MaxBody is the largest request in bytes, and MaxQueue the most texts that may wait.
	MaxBody  int64
	MaxQueue int
	// MaxQueueBytes bounds the bodies of all requests under way. 0 means 64 MB, or four times MaxBody if that is more.
	MaxQueueBytes int64
	// HealthMaxAge is how long an answer shows that the classifier works. After that, a health check has a
	// text classified.
	HealthMaxAge time.Duration
	// Token, if set, must come with every request under /v1.
	Token string
	// With no token, and without AnyHost, a request must be for localhost, an IP address or one of Hosts.
	// A web page could otherwise reach a server on loopback by pointing its own name at it.
	AnyHost bool
	Hosts   []string
	// Log is told of the classifier's failures.
	Log func(string)
}

type server struct {
	Options
	info   classify.Info
	queue  *queue
	memory *memory
	health *health
	// closing ends when the server begins to shut down.
	closing context.Context
}

func newServer(closing context.Context, info classify.Info, o Options) *server {
	s := &server{Options: o, info: info, queue: newQueue(o.MaxQueue), closing: closing}
	s.memory = &memory{limit: cmp.Or(o.MaxQueueBytes, max(defaultQueueBytes, 4*min(o.MaxBody, math.MaxInt64/8)))}
	s.health = &health{maxAge: o.HealthMaxAge, nudge: s.queue.nudge, log: o.Log}
	return s
}

func (s *server) newWorker(p Predictor) *worker {
	w := &worker{predictor: p, queue: s.queue, health: s.health, crashes: newCrashes()}
	w.probeInput.Text = "Is this working?"
	if s.info.Pair {
		w.probeInput.Text2 = "It is."
	}
	return w
}

// Serve answers requests until the context ends, and then finishes those that it has taken.
func Serve(ctx context.Context, listener net.Listener, p Predictor, info classify.Info, o Options) error {
	s := newServer(ctx, info, o)
	working, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	go s.newWorker(p).run(working)
	defer s.queue.close()

	h := &http.Server{Handler: s.routes(), ReadTimeout: patience, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 16 << 10}
	failed := make(chan error, 1)
	go func() { failed <- h.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.queue.close()
	ending, cancel := context.WithTimeout(working, grace)
	defer cancel()
	if err := h.Shutdown(ending); err != nil {
		return errors.Join(fmt.Errorf("some requests were still unanswered after %s", grace), h.Close())
	}
	return nil
}

func (s *server) routes() http.Handler {
	file := func(name string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, files, name) }
	}
	mux := http.NewServeMux()
	for pattern, handle := range map[string]http.HandlerFunc{
		"GET /{$}": file("page.html"), "GET /page.css": file("page.css"), "GET /page.js": file("page.js"), "GET /openapi.json": file("openapi.json"),
		"GET /healthz":     s.checkHealth,
		"GET /v1/model":    s.guard(func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, s.info) }),
		"POST /v1/predict": s.guard(s.predict),
	} {
		method, path, _ := strings.Cut(pattern, " ")
		mux.HandleFunc(pattern, handle)
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Allow", method)
			refuse(w, http.StatusMethodNotAllowed, "use "+method)
		})
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		refuse(w, http.StatusNotFound, "there is no such route; see /openapi.json")
	})
	origins := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Content-Security-Policy", "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
		if origins.Check(r) != nil {
			refuse(w, http.StatusForbidden, "another site's page may not call this server")
			return
		}
		mux.ServeHTTP(w, r)
	})
}

func (s *server) guard(next http.HandlerFunc) http.HandlerFunc {
	want := sha256.Sum256([]byte(s.Token))
	return func(w http.ResponseWriter, r *http.Request) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		got, host := sha256.Sum256([]byte(strings.TrimSpace(token))), (&url.URL{Host: r.Host}).Hostname()
		named := slices.ContainsFunc(append([]string{"localhost"}, s.Hosts...), func(name string) bool { return strings.EqualFold(name, host) })
		switch {
		case s.Token != "" && (!strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(got[:], want[:]) != 1):
			w.Header().Set("WWW-Authenticate", "Bearer")
			refuse(w, http.StatusUnauthorized, "send the server's token as Authorization: Bearer TOKEN")
		case s.Token == "" && !s.AnyHost && !named && net.ParseIP(host) == nil:
			refuse(w, http.StatusForbidden, fmt.Sprintf("the host %.100q is not allowed; start the server with --allow-host, or with a token", host))
		default:
			next(w, r)
		}
	}
}

func (s *server) checkHealth(w http.ResponseWriter, _ *http.Request) {
	err := s.health.check(s.closing)
	if s.closing.Err() != nil {
		err = errClosing
	}
	if err != nil {
		refuse(w, http.StatusServiceUnavailable, err.Error())
		return
	}
	reply(w, http.StatusOK, map[string]string{"status": "ok"})
}

// answer reads a request and waits for its predictions. Its bytes count as held until then.
func (s *server) answer(ctx context.Context, body *meteredBody) ([]classify.Prediction, error) {
	defer body.release()
	// This comes before the body costs anything.
	if err := s.queue.room(1); err != nil {
		return nil, err
	}
	inputs, err := s.read(body)
	if err != nil {
		return nil, err
	}
	return s.queue.predict(ctx, inputs)
}

func (s *server) predict(w http.ResponseWriter, r *http.Request) {
	body := http.MaxBytesReader(w, r.Body, s.MaxBody)
	predictions, err := s.answer(r.Context(), &meteredBody{body: body, memory: s.memory, announced: r.ContentLength})
	bad, isBad := errors.AsType[*requestError](err)
	switch {
	case err == nil:
		reply(w, http.StatusOK, map[string]any{"predictions": predictions})
	case isBad:
		refuse(w, cmp.Or(bad.status, http.StatusBadRequest), bad.message)
	case errors.Is(err, errFull) || errors.Is(err, errNoRoom):
		// A client that is still sending would otherwise see a broken connection, and not the refusal.
		_, _ = io.Copy(io.Discard, body)
		w.Header().Set("Retry-After", "1")
		refuse(w, http.StatusTooManyRequests, err.Error())
	case errors.Is(err, errClosing) || r.Context().Err() != nil:
		refuse(w, http.StatusServiceUnavailable, err.Error())
	default:
		s.Log(err.Error())
		refuse(w, http.StatusInternalServerError, "the classifier failed; the server's log says why")
	}
}

func reply(w http.ResponseWriter, status int, body any) {
	data, err := json.Marshal(body)
	if err != nil {
		refuse(w, http.StatusInternalServerError, "the classifier gave a value that is no number")
		return
	}
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(patience))
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(data, '\n')) // the client may have gone
}

func refuse(w http.ResponseWriter, status int, message string) {
	reply(w, status, map[string]string{"error": message})
}
