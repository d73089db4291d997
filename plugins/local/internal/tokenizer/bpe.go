package tokenizer

import (
	"container/heap"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/dlclark/regexp2"
	"golang.org/x/text/unicode/norm"
)

// BPE is a byte-level byte-pair tokenizer, as in GPT-2, SmolLM2 and Llama 3.
type BPE struct {
	// vocab and pieces hold tokens as raw bytes. A control token has no piece.
	vocab        map[string]int32
	pieces       []string
	merges       map[[2]int32]merge
	wholeWords   bool
	nfc          bool
	splitters    []*regexp2.Regexp
	added        map[string]int32
	addedText    *regexp2.Regexp
	addedControl *regexp2.Regexp
	opening      string
}

type merge struct{ rank, id int32 }

// ParseBPE reads a tokenizer.json.
func ParseBPE(data []byte) (*BPE, error) {
	f, err := parse(data, "BPE")
	if err != nil {
		return nil, err
	}
	b := &BPE{
		vocab: map[string]int32{}, merges: make(map[[2]int32]merge, len(f.Model.Merges)), added: map[string]int32{},
		wholeWords: f.Model.IgnoreMerges, nfc: f.Normalizer.Type == "NFC", opening: f.PostProcessor.opening(),
	}
	byteLevel, err := b.addSplitters(f.PreTokenizer)
	if err != nil {
		return nil, err
	}
	if !byteLevel || (f.Normalizer.Type != "" && !b.nfc) {
		return nil, errors.New("only byte-level BPE is supported, not the SentencePiece kind")
	}

	var text, control []string
	for _, token := range f.Added {
		b.added[token.Content] = token.ID
		if token.Special {
			control = append(control, token.Content)
		} else {
			text = append(text, token.Content)
		}
	}
	b.addedText, b.addedControl = anyOf(text), anyOf(control)
	b.pieces = make([]string, max(size(f.Model.Vocab), size(b.added)))
	for _, token := range text {
		b.pieces[b.added[token]] = token
	}
	bytes := byteAlphabet()
	for token, id := range f.Model.Vocab {
		if _, added := b.added[token]; !added {
			var raw []byte
			for _, r := range token {
				raw = append(raw, bytes[r])
			}
			b.vocab[string(raw)], b.pieces[id] = id, string(raw)
		}
	}
	for rank, entry := range f.Model.Merges {
		var pair [2]string
		if json.Unmarshal(entry, &pair) != nil && json.Unmarshal(entry, &pair[0]) == nil {
			pair[0], pair[1], _ = strings.Cut(pair[0], " ")
		}
		left, ok1 := f.Model.Vocab[pair[0]]
		right, ok2 := f.Model.Vocab[pair[1]]
		both, ok3 := f.Model.Vocab[pair[0]+pair[1]]
		if !ok1 || !ok2 || !ok3 {
			return nil, fmt.Errorf("merge %s is not in the vocabulary", entry)
		}
		b.merges[[2]int32{left, right}] = merge{int32(rank), both}
	}
	return b, nil
}

// byteAlphabet maps the characters that vocabularies are written in back to bytes: a printable
// Latin-1 byte stands for itself, and the others are numbered from U+0100.
func byteAlphabet() map[rune]byte {
	out, next := map[rune]byte{}, rune(0x100)
	for b := range rune(256) {
		if b > ' ' && b <= '~' || b >= 0xA1 && b != 0xAD {
			out[b] = byte(b)
		} else {
			out[next] = byte(b)
			next++
		}
	}
	return out
}

// Size returns one more than the largest id.
func (b *BPE) Size() int { return len(b.pieces) }

// Piece returns the bytes that a token stands for. A control token stands for none.
func (b *BPE) Piece(id int32) string {
	if int(id) >= len(b.pieces) {
		return ""
	}
	return b.pieces[id]
}

// Segment is part of a prompt. Only in Markup do the names of control tokens mean those tokens.
type Segment struct {
	Text   string
	Markup bool
}

// Opening returns the markup that plain text begins with for this model, which may be empty.
func (b *BPE) Opening() Segment { return Segment{Text: b.opening, Markup: true} }

// EncodeSegments returns the ids of the joined segments.
func (b *BPE) EncodeSegments(segments ...Segment) []int32 {
	var ids []int32
	var text string
	for _, s := range segments {
		if !s.Markup {
			text += s.Text
			continue
		}
		for part, control := range split(b.addedControl, s.Text) {
			if control {
				ids, text = append(append(ids, b.Encode(text)...), b.added[part]), ""
			} else {
				text += part
			}
		}
	}
	return append(ids, b.Encode(text)...)
}

// Encode returns the ids of text.
func (b *BPE) Encode(text string) []int32 {
	var ids []int32
	for part, added := range split(b.addedText, text) {
		switch {
		case added:
			ids = append(ids, b.added[part])
		case b.nfc:
			ids = b.appendText(ids, norm.NFC.String(part), b.splitters)
		default:
			ids = b.appendText(ids, part, b.splitters)
		}
	}
	return ids
}

func (b *BPE) appendText(ids []int32, text string, splitters []*regexp2.Regexp) []int32 {
	if len(splitters) == 0 {
		return b.appendWord(ids, text)
	}
	for part := range split(splitters[0], text) {
		ids = b.appendText(ids, part, splitters[1:])
	}
	return ids
}

// appendWord applies the merges in order of rank, leftmost first, in O(n log n).
func (b *BPE) appendWord(ids []int32, word string) []int32 {
	if id, ok := b.vocab[word]; ok && b.wholeWords {
		return append(ids, id)
	}
	type symbol struct {
		id             int32 // -1 once merged into the one before
		previous, next int
	}
	var symbols []symbol
	for i := range len(word) {
		// Some vocabularies lack a few rare bytes, which are then dropped.
		if id, ok := b.vocab[word[i:i+1]]; ok {
			symbols = append(symbols, symbol{id, len(symbols) - 1, len(symbols) + 1})
		}
	}
	mergeAt := func(i int) (merge, bool) {
		if i < 0 || symbols[i].next == len(symbols) {
			return merge{}, false
		}
		m, ok := b.merges[[2]int32{symbols[i].id, symbols[symbols[i].next].id}]
		return m, ok
	}
	var queue mergeQueue
	offer := func(i int) {
		if m, ok := mergeAt(i); ok {
			heap.Push(&queue, int64(m.rank)<<32|int64(i))
		}
	}
	for i := range symbols {
		offer(i)
	}
	for len(queue) > 0 {
		entry := heap.Pop(&queue).(int64)
		i := int(int32(entry))
		m, ok := mergeAt(i)
		if !ok || m.rank != int32(entry>>32) {
			continue // a neighbour has merged since
		}
		left, right := &symbols[i], &symbols[symbols[i].next]
		left.id, left.next, right.id = m.id, right.next, -1
		if left.next < len(symbols) {
			symbols[left.next].previous = i
		}
		offer(left.previous)
		offer(i)
	}
	for _, s := range symbols {
		if s.id >= 0 {
			ids = append(ids, s.id)
		}
	}
	return ids
}

// mergeQueue is a heap of rank<<32 | position.
type mergeQueue []int64

func (q mergeQueue) Len() int           { return len(q) }
func (q mergeQueue) Less(i, j int) bool { return q[i] < q[j] }
func (q mergeQueue) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *mergeQueue) Push(x any)        { *q = append(*q, x.(int64)) }

func (q *mergeQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
