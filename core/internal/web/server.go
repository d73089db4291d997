package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"time"
)

const (
	// transferTimeout is how long a client may take to send a request, or to read its reply.
	transferTimeout = 30 * time.Second
	// shutdownTimeout is how long a shutdown waits for the requests under way.
	shutdownTimeout = 60 * time.Second
)

// Serve answers requests until the context ends, and then finishes those that it has taken.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler:           protectFromOtherSites(handler),
		ReadTimeout:       transferTimeout,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    16 << 10,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	shutdownCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	if err := server.Shutdown(shutdownCtx); err != nil {
		closeErr := server.Close()
		return errors.Join(fmt.Errorf("some requests were still unanswered after %s", shutdownTimeout), closeErr)
	}
	return nil
}

// AddRoute also handles the path's other methods, so that their error is JSON like every other.
func AddRoute(mux *http.ServeMux, method, path string, handler http.HandlerFunc) {
	mux.HandleFunc(method+" "+path, handler)
	mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Allow", method)
		WriteError(w, http.StatusMethodNotAllowed, "use "+method)
	})
}

// AddPage serves page.html at the root, with page.css and page.js beside it.
func AddPage(mux *http.ServeMux, files fs.FS) {
	AddRoute(mux, http.MethodGet, "/{$}", File(files, "page.html"))
	AddRoute(mux, http.MethodGet, "/page.css", File(files, "page.css"))
	AddRoute(mux, http.MethodGet, "/page.js", File(files, "page.js"))
}

// File returns a handler that sends one file.
func File(files fs.FS, name string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, files, name) }
}

// WriteJSON sends a reply.
func WriteJSON(w http.ResponseWriter, status int, body any) {
	data, err := json.Marshal(body)
	if err != nil {
		// Of all that the server sends, only NaN and infinity cannot be encoded.
		WriteError(w, http.StatusInternalServerError, "the classifier gave a value that is no number")
		return
	}
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(transferTimeout))
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(data, '\n')) // The client may have gone.
}

// WriteError sends a reply whose field "error" has the message.
func WriteError(w http.ResponseWriter, status int, message string) {
	WriteJSON(w, status, map[string]string{"error": message})
}
