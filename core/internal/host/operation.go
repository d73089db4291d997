package host

import (
	"context"

	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/wire"
)

// operation holds all that differs between generating, scoring, embedding and judging.
type operation[Request, Reply any] struct {
	// name is part of every cache key.
	name string
	call func(*wire.Remote, context.Context, []Request) ([]Reply, error)
	// marshal and unmarshal convert between a reply and its value in the cache.
	marshal   func(Reply) ([]byte, error)
	unmarshal func([]byte) (Reply, error)
	// isComplete reports whether a stored reply has the fields that every reply has.
	isComplete  func(Reply) bool
	countTokens func(tokenCounter, Request, *Reply) tokenCount
	// placeholder returns a dry run's reply.
	placeholder func(*placeholders, Request) Reply
}

var (
	generateOperation = operation[contract.Generation, contract.Completion]{
		name:        "generate",
		call:        (*wire.Remote).Generate,
		marshal:     wire.MarshalCompletion,
		unmarshal:   wire.UnmarshalCompletion,
		isComplete:  func(c contract.Completion) bool { return c.Finish != "" },
		countTokens: tokenCounter.completion,
		placeholder: (*placeholders).completion,
	}
	scoreOperation = operation[contract.Continuation, contract.Score]{
		name:        "score",
		call:        (*wire.Remote).Score,
		marshal:     wire.MarshalScore,
		unmarshal:   wire.UnmarshalScore,
		isComplete:  func(contract.Score) bool { return true },
		countTokens: tokenCounter.score,
		placeholder: (*placeholders).score,
	}
	embedOperation = operation[contract.Item, contract.Embedding]{
		name:        "embed",
		call:        (*wire.Remote).Embed,
		marshal:     wire.MarshalEmbedding,
		unmarshal:   wire.UnmarshalEmbedding,
		isComplete:  func(e contract.Embedding) bool { return len(e.Vector) > 0 },
		countTokens: tokenCounter.embedding,
		placeholder: (*placeholders).embedding,
	}
	judgeOperation = operation[contract.Question, contract.Answer]{
		name:        "judge",
		call:        (*wire.Remote).Judge,
		marshal:     wire.MarshalAnswer,
		unmarshal:   wire.UnmarshalAnswer,
		isComplete:  func(contract.Answer) bool { return true },
		countTokens: tokenCounter.answer,
		placeholder: (*placeholders).answer,
	}
)

// decode reads a value from the cache. A value that is missing or damaged is not usable.
func (op operation[Request, Reply]) decode(value []byte) (reply Reply, usable bool) {
	if value == nil {
		return reply, false
	}
	reply, err := op.unmarshal(value)
	return reply, err == nil && op.isComplete(reply)
}

func (op operation[Request, Reply]) isUsable(value []byte) bool {
	_, usable := op.decode(value)
	return usable
}
