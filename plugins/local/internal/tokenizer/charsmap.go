package tokenizer

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strings"

	"github.com/clipperhouse/uax29/v2/graphemes"
)

// charsmap is SentencePiece's table of replacements, such as "ﬁ" by "fi".
//
// It is stored as the size of a trie in bytes, that trie, and the replacements, each of which ends with a zero byte.
// The trie is a double array in the format of the library darts-clone. Its values are offsets into the replacements.
type charsmap struct {
	trie         []trieUnit
	replacements []byte
}

// trieUnit is a node of the trie, or the value of a key.
type trieUnit uint32

// label is the byte that leads to this node. For a value it has the top bit set, and so equals no byte.
func (u trieUnit) label() uint32 { return uint32(u) & (1<<31 | 0xFF) }

// children is XORed with a node's index and with a byte to give that child's index. The byte 0 gives the value.
func (u trieUnit) children() uint32 {
	if u&(1<<9) != 0 {
		return uint32(u) >> 10 << 8
	}
	return uint32(u) >> 10
}

func (u trieUnit) endsKey() bool { return u&(1<<8) != 0 }

func (u trieUnit) value() int { return int(u &^ (1 << 31)) }

func newCharsmap(data []byte) (normalizer, error) {
	const unitBytes = 4
	if len(data) == 0 {
		return func(text string) string { return text }, nil
	}
	if len(data) < unitBytes || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-unitBytes) {
		return nil, errors.New("precompiled_charsmap is cut short")
	}
	trieBytes := int(binary.LittleEndian.Uint32(data))
	data = data[unitBytes:]

	c := charsmap{trie: make([]trieUnit, trieBytes/unitBytes), replacements: data[trieBytes:]}
	for i := range c.trie {
		c.trie[i] = trieUnit(binary.LittleEndian.Uint32(data[unitBytes*i:]))
	}
	return c.normalize, nil
}

// normalize follows the tokenizers library, and not SentencePiece itself. A short cluster of characters, such as a
// letter with its accent, is replaced whole if it begins with a key. Otherwise each character is looked up alone.
func (c charsmap) normalize(text string) string {
	const maxClusterBytes = 5
	var out strings.Builder
	for clusters := graphemes.FromString(text); clusters.Next(); {
		cluster := clusters.Value()
		if replacement, found := c.lookUp(cluster); found && len(cluster) <= maxClusterBytes {
			out.Write(replacement)
			continue
		}
		for _, r := range cluster {
			if replacement, found := c.lookUp(string(r)); found {
				out.Write(replacement)
			} else {
				out.WriteRune(r)
			}
		}
	}
	return out.String()
}

// lookUp returns the replacement for the shortest key that a text begins with.
func (c charsmap) lookUp(text string) (replacement []byte, found bool) {
	index := c.unit(0).children()
	for _, b := range []byte(text) {
		index ^= uint32(b)
		node := c.unit(index)
		if b == 0 || node.label() != uint32(b) {
			break
		}
		index ^= node.children()
		if node.endsKey() {
			offset := min(c.unit(index).value(), len(c.replacements))
			replacement, _, _ = bytes.Cut(c.replacements[offset:], []byte{0})
			return replacement, true
		}
	}
	return nil, false
}

// unit returns an empty unit for an index that a damaged file may give.
func (c charsmap) unit(index uint32) trieUnit {
	if int64(index) >= int64(len(c.trie)) {
		return 0
	}
	return c.trie[index]
}
