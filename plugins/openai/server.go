package openai

// This file keeps track of which model a server has. llama.cpp and TEI answer to any name, and Ollama and vLLM
// may have other weights under a name that they had before.

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/plugins/internal/service"
)

const (
	// askTimeout bounds one round of questions about the model.
	askTimeout = 10 * time.Second
	// askTries is how many rounds a busy server gets, and askPause the wait between them.
	askTries = 3
	askPause = 200 * time.Millisecond
	// trustFor is how long a report holds before the server is asked again. Changing a model takes longer.
	trustFor = time.Second
)

// server is a client that puts the server's report of its model into the revision.
type server struct {
	*service.Client
	// root leads from the base address to the server's own routes. It is empty if the server is not to be asked.
	root string

	mu sync.Mutex // guards all that follows
	// report is what the server said at the start, and asked is when it was last asked.
	report string
	asked  time.Time
	// unreachable says that it did not answer at the start, and has not been asked since.
	unreachable bool
	// changed is the error for every reply once the model is found to have changed.
	changed error
}

// newServer makes no request.
func newServer(client *service.Client, llamaCpp bool) *server {
	s := &server{Client: client, root: reportRoot(client, llamaCpp)}
	client.AfterReply = s.checkSameModel
	return s
}

// reportRoot returns the path from a client's base address to the routes that describe the model, or "" if they are
// not to be asked. The servers that have such routes have OpenAI's at / or at /v1.
func reportRoot(client *service.Client, llamaCpp bool) string {
	path := client.BasePath()
	switch {
	case client.BaseURL == "": // This is OpenAI itself.
		return ""
	case llamaCpp || path == "":
		return "./"
	case strings.HasSuffix(path, "/v1"):
		return "../"
	}
	return ""
}

// Load asks the server for its model. A server that does not tell, or does not answer, is no error.
func (s *server) Load(ctx context.Context, progress func(plugin.Progress)) (plugin.Revision, error) {
	revision, err := s.Client.Load(ctx, progress)
	if err != nil || s.root == "" {
		return revision, err
	}
	report, answered := s.ask(ctx)

	s.mu.Lock()
	defer s.mu.Unlock()
	s.report = report
	s.asked = time.Now()
	s.unreachable = !answered

	revision.Unreachable = !answered
	if report != "" {
		revision.Fingerprint = revision.ID + " = " + report
	}
	return revision, ctx.Err()
}

// checkSameModel refuses a reply that may come from another model than the one that the revision names.
func (s *server) checkSameModel(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.changed != nil {
		return s.changed
	}
	reportIsOld := s.report != "" && time.Since(s.asked) > trustFor
	if !reportIsOld && !s.unreachable {
		return nil
	}

	report, answered := s.ask(ctx)
	s.asked = time.Now()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if answered && report != s.report {
		s.changed = s.changeError(report)
	}
	s.unreachable = false
	return s.changed
}

func (s *server) changeError(newReport string) error {
	if s.unreachable {
		return fmt.Errorf("the server did not answer at the start, and now has the model %s; run again", newReport)
	}
	return fmt.Errorf("the server's model has changed from %s to %s; run again to use the new one",
		s.report, cmp.Or(newReport, "one that it does not name"))
}

// ask returns the server's report, and whether it answered at all. It waits for llama.cpp to load its model.
func (s *server) ask(ctx context.Context) (report string, answered bool) {
	for tries := 1; ctx.Err() == nil; tries++ {
		round, cancel := context.WithTimeout(ctx, askTimeout)
		report, err := readReport(round, s.Client, s.root)
		timedOut := round.Err() != nil
		cancel()
		if err == nil {
			return report, true
		}

		loading := strings.Contains(err.Error(), "Loading model")
		worthRetrying := service.IsTransient(err) && !timedOut && tries < askTries
		if !loading && !worthRetrying {
			return report, report != ""
		}
		select {
		case <-ctx.Done():
		case <-time.After(askPause):
		}
	}
	return "", false
}
