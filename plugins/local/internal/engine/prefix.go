package engine

import (
	"slices"

	"github.com/langkern/langkern/core/numeric"
)

// prefixBytes is the memory that prompts and replies may keep between calls.
const prefixBytes = 160 << 20

// token is one position of a sequence. Sequences that begin alike share those tokens, and so the
// work and memory of the key-value cache.
type token struct {
	id       int32
	position int
	previous *token
	// cache holds keys and then values for each layer. state, the last layer's output, is
	// nil until the token has been computed.
	cache, state []float32

	// If the token was sampled, logProb is its log-probability at the temperature 1/scale.
	logProb float64
	scale   float32

	next map[int32]*token
	used uint64
}

// context returns the caches of the sequence up to and including t.
func (t *token) context() numeric.Rows {
	rows := make([][]float32, t.position+1)
	for ; t != nil; t = t.previous {
		rows[t.position] = t.cache
	}
	return numeric.NewRows(rows)
}

// prefixTree holds the sequences seen lately.
type prefixTree struct {
	root        token
	size, limit int
	clock       uint64
}

// path returns the tokens of a sequence, adding those that are new.
func (p *prefixTree) path(ids []int32) []*token {
	p.clock++
	out := make([]*token, len(ids))
	at := &p.root
	for i, id := range ids {
		if at.next[id] == nil {
			if at.next == nil {
				at.next = map[int32]*token{}
			}
			at.next[id] = &token{id: id}
			if p.size++; i > 0 {
				at.next[id].position, at.next[id].previous = i, at
			}
		}
		at = at.next[id]
		at.used, out[i] = p.clock, at
	}
	return out
}

// trim forgets the least recently used tokens once there are too many, but none that was used after
// the clock showed upTo.
func (p *prefixTree) trim(upTo uint64) {
	if p.size <= p.limit {
		return
	}
	all := []*token{&p.root}
	var times []uint64
	for i := 0; i < len(all); i++ {
		for _, t := range all[i].next {
			all, times = append(all, t), append(times, t.used)
		}
	}
	slices.Sort(times)
	// No token is used later than the one before it, so this drops whole branches.
	newestDropped := min(upTo, times[len(times)-1-p.limit*3/4])
	for _, t := range all {
		for id, next := range t.next {
			if next.used <= newestDropped {
				delete(t.next, id)
				p.size--
			}
		}
	}
}
