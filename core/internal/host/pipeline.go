package host

import (
	"context"

	"github.com/langkern/langkern/internal/contract"
)

// pipeline holds the parts that a request to a model, an embedder or a judge passes through. Such requests may be
// paid for, so unlike all others they are cached, limited and counted.
type pipeline struct {
	def        *definition
	cache      *replyCache
	tokens     tokenCounter
	account    account
	limiters   *limiterTable
	retrier    retrier
	supervisor *supervisor
	// placeholders is nil except in a dry run, where it answers every request.
	placeholders *placeholders
}

func newPipeline(c *Component) *pipeline {
	s := c.session
	p := &pipeline{
		def:        c.def,
		cache:      newReplyCache(s, c.def, c.supervisor),
		tokens:     newTokenCounter(c.def),
		account:    newAccount(s, c.def, c.supervisor.currentRevision),
		limiters:   &s.host.limiters,
		retrier:    c.retrier,
		supervisor: c.supervisor,
	}
	if s.dryRun {
		p.placeholders = newPlaceholders(c.def, p.tokens)
	}
	return p
}

// load makes the component ready to answer. A dry run loads nothing, and a replay loads only what it must.
func (p *pipeline) load(ctx context.Context) (contract.Revision, error) {
	switch {
	case p.placeholders != nil:
		return contract.Revision{}, nil
	case p.cache.replay:
		return p.cache.recallRevision(ctx)
	}
	return p.supervisor.load(ctx)
}

// answer returns the reply to each request.
func answer[Request, Reply any](
	ctx context.Context, p *pipeline, op operation[Request, Reply], requests []Request,
) ([]Reply, error) {
	if p.placeholders != nil {
		return answerWithPlaceholders(p, op, requests), nil
	}
	if _, err := p.load(ctx); err != nil {
		return nil, err
	}
	b, err := newBatch(ctx, p, op, requests)
	if err != nil {
		return nil, err
	}
	return b.answerAll(ctx)
}
