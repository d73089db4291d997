package serve

// This file has the HTTP handlers.

import (
	"context"
	"embed"
	"errors"
	"io"
	"net/http"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/internal/web"
)

//go:embed openapi.json page.html page.css page.js
var files embed.FS

func (s *server) routes() http.Handler {
	mux := http.NewServeMux()
	web.AddPage(mux, files)
	web.AddRoute(mux, http.MethodGet, "/openapi.json", web.File(files, "openapi.json"))
	web.AddRoute(mux, http.MethodGet, "/healthz", s.handleHealth)
	web.AddRoute(mux, http.MethodGet, "/v1/model", s.Authorize(s.handleModel))
	web.AddRoute(mux, http.MethodPost, "/v1/predict", s.Authorize(s.handlePredict))
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		web.WriteError(w, http.StatusNotFound, "there is no such route; see /openapi.json")
	})
	return mux
}

func (s *server) handleHealth(w http.ResponseWriter, _ *http.Request) {
	err := s.health.check(s.serving)
	if s.serving.Err() != nil {
		err = errShuttingDown
	}
	if err != nil {
		web.WriteError(w, http.StatusServiceUnavailable, err.Error())
		return
	}
	web.WriteJSON(w, http.StatusOK, map[string]string{"status": "ok"})
}

func (s *server) handleModel(w http.ResponseWriter, _ *http.Request) {
	web.WriteJSON(w, http.StatusOK, s.info)
}

func (s *server) handlePredict(w http.ResponseWriter, r *http.Request) {
	body := http.MaxBytesReader(w, r.Body, s.MaxBody)
	predictions, err := s.predict(r.Context(), body, r.ContentLength)
	if err == nil {
		web.WriteJSON(w, http.StatusOK, map[string]any{"predictions": predictions})
		return
	}

	requestErr, isRequestErr := errors.AsType[*requestError](err)
	switch {
	case isRequestErr:
		web.WriteError(w, requestErr.status, requestErr.message)
	case errors.Is(err, errQueueFull), errors.Is(err, errMemoryFull):
		// Unless the body is read, a client that is still sending sees a broken connection and not this reply.
		_, _ = io.Copy(io.Discard, body)
		w.Header().Set("Retry-After", "1")
		web.WriteError(w, http.StatusTooManyRequests, err.Error())
	case errors.Is(err, errShuttingDown), r.Context().Err() != nil:
		web.WriteError(w, http.StatusServiceUnavailable, err.Error())
	default:
		s.Log(err.Error())
		web.WriteError(w, http.StatusInternalServerError, "the classifier failed; the server's log says why")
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
