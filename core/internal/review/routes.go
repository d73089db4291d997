package review

import (
	"embed"
	"encoding/json"
	"errors"
	"net/http"
	"sync"

	"github.com/langkern/langkern/core/internal/web"
)

//go:embed page.html page.css page.js
var files embed.FS

// maxBody is ample for an ID and a label.
const maxBody = 16 << 10

// server lets one request at a time at its session.
type server struct {
	mu      sync.Mutex
	session *Session
	command string
}

// request is the body of an answer or an undo.
type request struct {
	ID    string `json:"id"`
	Label string `json:"label"`
}

// Handler returns the page and its routes. The page shows command as the way to make a model from the answers.
func Handler(session *Session, access web.Access, command string) http.Handler {
	s := &server{session: session, command: command}
	show := func(request) error { return nil }
	answer := func(r request) error { return session.answer(r.ID, r.Label) }
	undo := func(r request) error { return session.undo(r.ID) }

	mux := http.NewServeMux()
	web.AddPage(mux, files)
	web.AddRoute(mux, http.MethodGet, "/v1/review", access.Authorize(s.handle(show)))
	web.AddRoute(mux, http.MethodPost, "/v1/answer", access.Authorize(s.handle(answer)))
	web.AddRoute(mux, http.MethodPost, "/v1/undo", access.Authorize(s.handle(undo)))
	return mux
}

// handle returns a handler that does something, and then replies with the session's state.
func (s *server) handle(do func(request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var body request
		if r.Method == http.MethodPost {
			if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBody)).Decode(&body); err != nil {
				web.WriteError(w, http.StatusBadRequest, "the body must be a small JSON object with an id")
				return
			}
		}

		reply, err := s.apply(do, body)
		w.Header().Set("Cache-Control", "no-store")
		switch {
		case errors.Is(err, errStale):
			web.WriteError(w, http.StatusConflict, err.Error())
		case err != nil:
			web.WriteError(w, http.StatusInternalServerError, err.Error())
		default:
			web.WriteJSON(w, http.StatusOK, reply)
		}
	}
}

func (s *server) apply(do func(request) error, body request) (state, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := do(body); err != nil {
		return state{}, err
	}
	reply := s.session.state()
	reply.Command = s.command
	return reply, nil
}
