package tokenizer

import "container/heap"

// merge is a rule that joins two neighbouring tokens into the token id. A rule of lower rank is applied first.
type merge struct{ rank, id int32 }

// symbol is a token of a word that is being merged. A word's symbols form a linked list, by their indices in a slice.
type symbol struct {
	id int32
	// previous is -1 for the first symbol, and next is the length of the slice for the last.
	previous, next int
}

// mergedAway is the id of a symbol that has become part of the one before it.
const mergedAway = -1

// appendWord starts with a token for each byte of a word, and applies the merges in order of rank. Among those of
// equal rank it takes the leftmost first. A heap keeps that to O(n log n) for a word of n bytes.
func (b *bpe) appendWord(ids []int32, word string) (_ []int32, unknown int) {
	if id, ok := b.vocab[word]; ok && b.ignoreMerges {
		return append(ids, id), 0
	}

	symbols := b.byteSymbols(word)
	var queue mergeQueue
	enqueue := func(i int) {
		if m, ok := b.mergeAt(symbols, i); ok {
			queue.push(m.rank, i)
		}
	}
	for i := range symbols {
		enqueue(i)
	}

	for len(queue) > 0 {
		rank, i := queue.pop()
		m, ok := b.mergeAt(symbols, i)
		if !ok || m.rank != rank {
			continue // one of the two has merged with another neighbour since this was queued
		}
		left := &symbols[i]
		right := &symbols[left.next]
		left.id = m.id
		left.next = right.next
		right.id = mergedAway
		if left.next < len(symbols) {
			symbols[left.next].previous = i
		}
		enqueue(left.previous)
		enqueue(i)
	}

	for _, s := range symbols {
		if s.id != mergedAway {
			ids = append(ids, s.id)
		}
	}
	return ids, 0
}

// byteSymbols returns a symbol for each byte of a word. Some vocabularies lack a few rare bytes, which are dropped.
func (b *bpe) byteSymbols(word string) []symbol {
	symbols := make([]symbol, 0, len(word))
	for i := range len(word) {
		if id, ok := b.vocab[word[i:i+1]]; ok {
			index := len(symbols)
			symbols = append(symbols, symbol{id: id, previous: index - 1, next: index + 1})
		}
	}
	return symbols
}

// mergeAt returns the rule that joins symbol i with the one after it, if there is such a rule.
func (b *bpe) mergeAt(symbols []symbol, i int) (merge, bool) {
	if i < 0 || symbols[i].next == len(symbols) {
		return merge{}, false
	}
	left := symbols[i]
	right := symbols[left.next]
	m, ok := b.merges[[2]int32{left.id, right.id}]
	return m, ok
}

// mergeQueue is a min-heap of merges to try. An entry has a rule's rank in its high half and a symbol's index in its
// low half, so the entries are ordered by rank and then by position.
type mergeQueue []int64

func (q *mergeQueue) push(rank int32, index int) { heap.Push(q, int64(rank)<<32|int64(index)) }

func (q *mergeQueue) pop() (rank int32, index int) {
	entry := heap.Pop(q).(int64)
	return int32(entry >> 32), int(int32(entry))
}

// The methods below implement [heap.Interface].

func (q mergeQueue) Len() int           { return len(q) }
func (q mergeQueue) Less(i, j int) bool { return q[i] < q[j] }
func (q mergeQueue) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *mergeQueue) Push(x any)        { *q = append(*q, x.(int64)) }

func (q *mergeQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
