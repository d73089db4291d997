// Package serve offers a classifier over HTTP, as openapi.json describes, with a page to try it.
//
// A request is checked and routed (routes.go), read into texts (request.go), and put in a queue (queue.go). One worker
// takes the waiting texts to the classifier in batches (worker.go). The other files keep the server useful when things
// go wrong: memory.go bounds the bytes that requests hold, crashes.go blocks a request that keeps crashing a plugin,
// and health.go answers /healthz. Read serve.go first.
package serve

import (
	"context"
	"net"
	"time"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/internal/web"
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

	web.Access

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

	// At a shutdown, the queue takes no more requests.
	defer context.AfterFunc(ctx, s.queue.close)()
	return web.Serve(ctx, listener, s.routes())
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
