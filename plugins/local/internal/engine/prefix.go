package engine

// This file has the decoder's key-value cache. It is a trie of tokens, so sequences with a common prefix share the
// work and the memory of that prefix, both within a call and from one call to the next.

import (
	"slices"

	"github.com/langkern/langkern/plugins/local/internal/nn"
)

const (
	// prefixCacheBytes is the memory that prompts and replies may keep between calls.
	prefixCacheBytes = 160 << 20
	// maxPendingTokens is about how many tokens one call adds to a tree before it computes them and evicts old ones.
	// That bounds the memory of a large batch.
	maxPendingTokens = 768
)

// token is a node of the tree: one position of all the sequences that are the same up to there.
type token struct {
	nn.Token
	children map[int32]*token
	// lastUsed is the tree's clock when a sequence with this token was last inserted.
	lastUsed uint64

	// sampled is kept for a token that the model generated, so that scoring a reply need not compute its logits again.
	sampled sampledLogProb
}

// sampledLogProb is a token's log-probability under softmax(scale·logits). A scale of 0 means that it is not known.
type sampledLogProb struct {
	logProb float64
	scale   float32
}

// uncomputed lists the tokens that are not yet computed, among those given and all that come before them. Each is
// listed once, and after its parent.
func uncomputed(tokens []*token) []*nn.Token {
	var queue []*nn.Token
	queued := map[*nn.Token]bool{}
	for _, last := range tokens {
		start := len(queue)
		for t := &last.Token; t != nil && t.Hidden == nil && !queued[t]; t = t.Previous {
			queue = append(queue, t)
			queued[t] = true
		}
		slices.Reverse(queue[start:])
	}
	return queue
}

// prefixTree holds the sequences that were used most recently.
type prefixTree struct {
	// root is not a real token. Its children are the first tokens of the sequences.
	root token
	// size is the number of tokens, and limit is the size above which some are evicted.
	size, limit int
	// clock counts the calls of insert.
	clock uint64
}

// insert returns the tokens of a sequence, adding those that are new, and marks them all as just used.
func (p *prefixTree) insert(ids []int32) []*token {
	p.clock++
	tokens := make([]*token, len(ids))
	node := &p.root
	for position, id := range ids {
		node = p.child(node, id, position)
		node.lastUsed = p.clock
		tokens[position] = node
	}
	return tokens
}

// insertLast is like insert, but returns only the sequence's last token.
func (p *prefixTree) insertLast(ids []int32) *token { return p.insert(ids)[len(ids)-1] }

// child returns a node's child with the given ID, adding it if it is new.
func (p *prefixTree) child(node *token, id int32, position int) *token {
	if existing := node.children[id]; existing != nil {
		return existing
	}
	added := &token{Token: nn.Token{ID: id, Position: position}}
	if position > 0 {
		added.Previous = &node.Token
	}
	if node.children == nil {
		node.children = map[int32]*token{}
	}
	node.children[id] = added
	p.size++
	return added
}

// evict does nothing until the tree is over its limit. Then it drops the least recently used tokens, down to three
// quarters of the limit. It keeps every token that was used after the clock showed keepAfter, however many those are.
func (p *prefixTree) evict(keepAfter uint64) {
	if p.size <= p.limit {
		return
	}
	nodes := []*token{&p.root}
	var useTimes []uint64
	for i := 0; i < len(nodes); i++ {
		for _, child := range nodes[i].children {
			nodes = append(nodes, child)
			useTimes = append(useTimes, child.lastUsed)
		}
	}
	slices.Sort(useTimes)
	keep := p.limit * 3 / 4
	cutoff := min(keepAfter, useTimes[len(useTimes)-1-keep])

	// No token was used later than its parent, so this drops whole branches.
	for _, node := range nodes {
		for id, child := range node.children {
			if child.lastUsed <= cutoff {
				delete(node.children, id)
				p.size--
			}
		}
	}
}
