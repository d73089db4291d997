package tokenizer

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/langkern/langkern/plugins/local/internal/modelfile"
)

// bpe is byte-level byte-pair encoding, as in GPT-2, RoBERTa, Llama 3 and Qwen. It merges a word's bytes into tokens,
// which merge.go does.
type bpe struct {
	// vocab maps a token's raw bytes to its ID.
	vocab map[string]int32
	// merges is keyed by the IDs of two neighbouring tokens.
	merges map[[2]int32]merge
	// ignoreMerges makes a word that is in the vocabulary one token, whatever the merges would give.
	ignoreMerges bool
	size         int
}

func newBPE(cfg modelConfig, added []addedToken) (*bpe, error) {
	if cfg.Dropout != 0 || cfg.SubwordPrefix != "" || cfg.WordSuffix != "" {
		return nil, modelfile.Unsupported("BPE with dropout, a prefix or a suffix")
	}
	written, err := cfg.vocabByPiece()
	if err != nil {
		return nil, err
	}
	b := &bpe{vocab: map[string]int32{}, ignoreMerges: cfg.IgnoreMerges, size: vocabSize(written)}
	if b.merges, err = readMerges(cfg.Merges, written); err != nil {
		return nil, err
	}

	// An added token is written as plain text, and not in the alphabet of bytes.
	for _, token := range added {
		if len(token.Content) > 1 {
			delete(written, token.Content)
		}
	}
	byteOf := byteAlphabet()
	for token, id := range written {
		var raw []byte
		for _, r := range token {
			raw = append(raw, byteOf[r])
		}
		b.vocab[string(raw)] = id
	}
	return b, nil
}

func (b *bpe) pieces() []string {
	pieces := make([]string, b.size)
	for piece, id := range b.vocab {
		pieces[id] = piece
	}
	return pieces
}

// byteAlphabet maps the characters that a byte-level vocabulary is written in back to bytes. A visible Latin-1
// character stands for its own byte, and the other bytes are numbered from U+0100. For example, "Ġ" is a space.
func byteAlphabet() map[rune]byte {
	const softHyphen = 0xAD
	alphabet := map[rune]byte{}
	next := rune(0x100)
	for b := range rune(256) {
		visible := (b > ' ' && b <= '~') || (b >= '¡' && b != softHyphen)
		if visible {
			alphabet[b] = byte(b)
		} else {
			alphabet[next] = byte(b)
			next++
		}
	}
	return alphabet
}

func readMerges(entries []json.RawMessage, vocab map[string]int32) (map[[2]int32]merge, error) {
	merges := make(map[[2]int32]merge, len(entries))
	for rank, entry := range entries {
		left, right := parseMerge(entry)
		leftID, hasLeft := vocab[left]
		rightID, hasRight := vocab[right]
		mergedID, hasMerged := vocab[left+right]
		if !hasLeft || !hasRight || !hasMerged {
			return nil, fmt.Errorf("merge %s is not in the vocabulary", entry)
		}
		merges[[2]int32{leftID, rightID}] = merge{rank: int32(rank), id: mergedID}
	}
	return merges, nil
}

// parseMerge reads a merge, which is written as ["a", "b"], or in older files as "a b".
func parseMerge(entry json.RawMessage) (left, right string) {
	var pair [2]string
	if json.Unmarshal(entry, &pair) != nil {
		var joined string
		if json.Unmarshal(entry, &joined) == nil {
			pair[0], pair[1], _ = strings.Cut(joined, " ")
		}
	}
	return pair[0], pair[1]
}
