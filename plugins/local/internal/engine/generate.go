package engine

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/random"
)

// These limit the replies that are generated together, by their number and by the memory that their caches may reach.
const (
	maxActiveReplies = 128
	maxActiveBytes   = 1 << 30
)

// reply is a completion that is being generated.
type reply struct {
	completion *plugin.Completion
	sampling   plugin.Sampling
	rng        *rand.Rand
	// ids has the prompt's tokens, and then those generated so far.
	ids []int32
	// last is the log-probability of the latest token that was generated.
	last sampledLogProb
}

func (r *reply) finished() bool { return r.completion.Finish != "" }

// Generate implements [plugin.Generator] with continuous batching: when a reply ends, a waiting one takes its place.
// Replies with a common prefix share its work, and so does scoring them soon afterwards.
func (d *Decoder) Generate(ctx context.Context, batch []plugin.Generation) ([]plugin.Completion, error) {
	out := make([]plugin.Completion, len(batch))
	waiting := make([]*reply, len(batch))
	for i, request := range batch {
		r, err := d.newReply(request, &out[i])
		if err != nil {
			return nil, err
		}
		waiting[i] = r
	}

	d.acquire()
	defer d.release()
	var active []*reply
	for len(active)+len(waiting) > 0 {
		for len(waiting) > 0 && d.hasRoom(active) {
			active = append(active, waiting[0])
			waiting = waiting[1:]
		}
		if err := d.decodeStep(ctx, active); err != nil {
			return nil, err
		}
		active = slices.DeleteFunc(active, (*reply).finished)
	}
	return out, nil
}

// newReply checks a request, and returns an empty reply that will be written to completion.
func (d *Decoder) newReply(request plugin.Generation, completion *plugin.Completion) (*reply, error) {
	ids, err := d.EncodePrompt(request.Prompt)
	if err != nil {
		return nil, err
	}
	sampling := request.Sampling
	if err := d.checkLength(len(ids), sampling.MaxTokens); err != nil {
		return nil, err
	}
	if sampling.MaxTokens < 1 || !validTemperature(sampling.Temperature) {
		return nil, errors.New("max_tokens must be at least 1, and temperature at least 0")
	}
	completion.PromptTokens = len(ids)
	return &reply{completion: completion, sampling: sampling, rng: random.New(request.Seed, "tokens"), ids: ids}, nil
}

// hasRoom reports whether another reply may join those that are active.
func (d *Decoder) hasRoom(active []*reply) bool {
	tokens := 0
	for _, r := range active {
		tokens += r.completion.PromptTokens + r.sampling.MaxTokens
	}
	return len(active) < maxActiveReplies && tokens*d.network.BytesPerToken() < maxActiveBytes
}

// decodeStep adds one token to each reply.
func (d *Decoder) decodeStep(ctx context.Context, replies []*reply) error {
	// Replies that are the same so far end in the same token of the tree, and share its logits.
	var lastTokens []*token
	repliesAt := map[*token][]*reply{}
	clockBefore := d.prefixes.clock
	for _, r := range replies {
		t := d.prefixes.insertLast(r.ids)
		if r.last.scale != 0 {
			t.sampled = r.last
		}
		if repliesAt[t] == nil {
			lastTokens = append(lastTokens, t)
		}
		repliesAt[t] = append(repliesAt[t], r)
	}
	d.prefixes.evict(clockBefore)

	return d.predictNext(ctx, lastTokens, func(i int, logits []float32) {
		for _, r := range repliesAt[lastTokens[i]] {
			id := r.sampleNext(logits)
			d.appendText(r, id)
		}
	})
}

// sampleNext draws the reply's next token, and records it with its log-probability.
func (r *reply) sampleNext(logits []float32) int32 {
	id := sample(logits, r.sampling, r.rng.Float64())
	r.ids = append(r.ids, id)
	r.completion.OutputTokens++

	r.last.scale = logitScale(r.sampling.Temperature)
	query := logProbQuery{ids: []int32{id}, scale: r.last.scale, result: &r.last.logProb}
	answerQueries([]logProbQuery{query}, logits)
	return id
}

// appendText adds a token's text to the reply, and finishes the reply if that token ends it.
func (d *Decoder) appendText(r *reply, id int32) {
	c := r.completion
	isEOS := slices.Contains(d.eosIDs, id)
	if !isEOS {
		c.Text += d.Tokenizer.Piece(id)
	}
	text, foundStop := cutAtStop(c.Text, r.sampling.Stop)

	switch {
	case isEOS || foundStop:
		c.Finish = plugin.FinishStop
	case c.OutputTokens == r.sampling.MaxTokens:
		c.Finish = plugin.FinishLength
	default:
		return
	}
	// A token may hold only some of a character's bytes.
	c.Text = strings.ToValidUTF8(text, "\uFFFD")
}

// cutAtStop returns the text before the earliest of the stop strings, or all of it if it has none.
func cutAtStop(text string, stops []string) (before string, found bool) {
	end := len(text)
	for _, stop := range stops {
		if i := strings.Index(text, stop); i >= 0 && stop != "" {
			end = min(end, i)
			found = true
		}
	}
	return text[:end], found
}
