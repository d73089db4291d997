// Package serve offers a classifier over HTTP, as openapi.json describes, with a page to try it.
//
// A request is checked and routed (routes.go), read into texts (request.go), and put in a queue (queue.go). One worker
// takes the waiting texts to the classifier in batches (worker.go). The other files keep the server useful when things
// go wrong: memory.go bounds the bytes that requests hold, crashes.go blocks a request that keeps crashing a plugin,
// and health.go answers /healthz. Read serve.go first.
package serve

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/langkern/langkern/core/classify"
)

const (
	// transferTimeout is how long a client may take to send a request, or to read its reply.
	transferTimeout = 30 * time.Second
	// shutdownTimeout is how long a shutdown waits for the requests under way.
	shutdownTimeout = 60 * time.Second
)

// Predictor is the part of a [classify.Classifier] that a server uses.
type Predictor interface {
	Predict(ctx context.Context, inputs []classify.Input) ([]classify.Prediction, error)
}

// Options bound a server, and say whom it answers.
type Options struct {
	// MaxBody is the size of the largest request, in bytes.
	MaxBody int64
	// MaxQueue is the most texts that may wait.
	MaxQueue int
	// MaxQueueBytes bounds the bodies of all requests under way. 0 means 64 MB, or four times MaxBody if that is more.
	MaxQueueBytes int64
	// HealthMaxAge is how long an answer counts as proof that the classifier works. After that, a health check has a
	// text classified.
	HealthMaxAge time.Duration

	// Token, if set, must come with every request under /v1.
	Token string
	// With no token, and without AnyHost, a request must be for localhost, an IP address or one of Hosts. A web page
	// could otherwise reach a server on loopback by pointing its own name at it, which is known as DNS rebinding.
	AnyHost bool
	Hosts   []string

	// Log is told of the classifier's failures. Clients are not told their reasons.
	Log func(string)
}

// Serve answers requests until the context ends, and then finishes those that it has taken.
func Serve(ctx context.Context, listener net.Listener, predictor Predictor, info classify.Info, options Options) error {
	s := newServer(ctx, info, options)

	// The worker outlives ctx, so that it can answer the requests that are still waiting at a shutdown.
	workerCtx, stopWorker := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWorker()
	go s.newWorker(predictor).run(workerCtx)
	defer s.queue.close()

	httpServer := &http.Server{
		Handler:           s.routes(),
		ReadTimeout:       transferTimeout,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    16 << 10,
	}
	failed := make(chan error, 1)
	go func() { failed <- httpServer.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	s.queue.close()
	shutdownCtx, cancel := context.WithTimeout(workerCtx, shutdownTimeout)
	defer cancel()
	if err := httpServer.Shutdown(shutdownCtx); err != nil {
		closeErr := httpServer.Close()
		return errors.Join(fmt.Errorf("some requests were still unanswered after %s", shutdownTimeout), closeErr)
	}
	return nil
}

// server is what the HTTP handlers share.
type server struct {
	Options
	info   classify.Info
	queue  *queue
	memory *memoryBudget
	health *health
	// serving ends when the server begins to shut down.
	serving context.Context
}

func newServer(serving context.Context, info classify.Info, options Options) *server {
	q := newQueue(options.MaxQueue)
	return &server{
		Options: options,
		info:    info,
		queue:   q,
		memory:  newMemoryBudget(options),
		health:  &health{maxAge: options.HealthMaxAge, wakeWorker: q.wakeWorker, log: options.Log},
		serving: serving,
	}
}
