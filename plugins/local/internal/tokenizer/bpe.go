package tokenizer

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/dlclark/regexp2"
	"golang.org/x/text/unicode/norm"
)

// BPE is a byte-level byte-pair tokenizer, as in GPT-2, SmolLM2 and Llama 3.
//
// It takes the added tokens out of a text, splits the rest into words (pretokenizer.go), and then merges each word's
// bytes into tokens (merge.go).
type BPE struct {
	// vocab maps a token's raw bytes to its ID, and pieces is the reverse. A special token has an empty piece.
	vocab  map[string]int32
	pieces []string
	// merges is keyed by the IDs of two neighbouring tokens.
	merges map[[2]int32]merge
	// ignoreMerges makes a word that is in the vocabulary one token, whatever the merges would give.
	ignoreMerges bool

	normalizeNFC bool
	wordPatterns []*regexp2.Regexp

	// addedIDs has all the added tokens. specialPattern matches the special ones, and addedPattern the others.
	addedIDs       map[string]int32
	addedPattern   *regexp2.Regexp
	specialPattern *regexp2.Regexp
	leadingToken   string
}

// ParseBPE reads a tokenizer.json.
func ParseBPE(data []byte) (*BPE, error) {
	cfg, err := parseConfig(data, "BPE")
	if err != nil {
		return nil, err
	}
	wordPatterns, err := cfg.PreTokenizer.compile()
	if err != nil {
		return nil, err
	}
	normalizer := cfg.Normalizer.Type
	if !cfg.PreTokenizer.isByteLevel() || (normalizer != "" && normalizer != "NFC") {
		return nil, errors.New("only byte-level BPE is supported, not the SentencePiece kind")
	}

	b := &BPE{
		ignoreMerges: cfg.Model.IgnoreMerges,
		normalizeNFC: normalizer == "NFC",
		wordPatterns: wordPatterns,
		leadingToken: cfg.PostProcessor.leadingToken(),
	}
	b.readVocab(cfg)
	if b.merges, err = readMerges(cfg.Model); err != nil {
		return nil, err
	}
	return b, nil
}

// readVocab reads the added tokens and the ordinary ones.
func (b *BPE) readVocab(cfg *config) {
	b.addedIDs = map[string]int32{}
	var special, notSpecial []string
	for _, token := range cfg.AddedTokens {
		b.addedIDs[token.Content] = token.ID
		if token.Special {
			special = append(special, token.Content)
		} else {
			notSpecial = append(notSpecial, token.Content)
		}
	}
	b.specialPattern = anyOf(special)
	b.addedPattern = anyOf(notSpecial)

	b.vocab = map[string]int32{}
	b.pieces = make([]string, max(vocabSize(cfg.Model.Vocab), vocabSize(b.addedIDs)))
	for _, token := range notSpecial {
		b.pieces[b.addedIDs[token]] = token
	}
	byteOf := byteAlphabet()
	for token, id := range cfg.Model.Vocab {
		if _, added := b.addedIDs[token]; added {
			continue
		}
		var raw []byte
		for _, r := range token {
			raw = append(raw, byteOf[r])
		}
		piece := string(raw)
		b.vocab[piece] = id
		b.pieces[id] = piece
	}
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

func readMerges(model modelConfig) (map[[2]int32]merge, error) {
	merges := make(map[[2]int32]merge, len(model.Merges))
	for rank, entry := range model.Merges {
		left, right := parseMerge(entry)
		leftID, hasLeft := model.Vocab[left]
		rightID, hasRight := model.Vocab[right]
		mergedID, hasMerged := model.Vocab[left+right]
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

// VocabSize returns one more than the largest ID.
func (b *BPE) VocabSize() int { return len(b.pieces) }

// Piece returns the bytes that a token stands for, which need not be valid UTF-8. It is empty for a special token, and
// for an ID that the model has and the tokenizer lacks.
func (b *BPE) Piece(id int32) string {
	if int(id) >= len(b.pieces) {
		return ""
	}
	return b.pieces[id]
}

// Segment is part of a prompt.
type Segment struct {
	Text string
	// ParseSpecial makes the name of a special token in Text stand for that token. It is set for the text of a
	// template, and never for a user's.
	ParseSpecial bool
}

// TextPrefix returns what this model expects before plain text. That is its BOS token, or nothing.
func (b *BPE) TextPrefix() Segment { return Segment{Text: b.leadingToken, ParseSpecial: true} }

// EncodeSegments returns the IDs of the joined segments. A token may span the boundary between two of them.
func (b *BPE) EncodeSegments(segments ...Segment) []int32 {
	var ids []int32
	var pending string // the text since the last special token
	for _, s := range segments {
		if !s.ParseSpecial {
			pending += s.Text
			continue
		}
		for part, isSpecial := range split(b.specialPattern, s.Text) {
			if !isSpecial {
				pending += part
				continue
			}
			ids = append(ids, b.Encode(pending)...)
			ids = append(ids, b.addedIDs[part])
			pending = ""
		}
	}
	return append(ids, b.Encode(pending)...)
}

// Encode returns the IDs of a text. None of them is a special token.
func (b *BPE) Encode(text string) []int32 {
	var ids []int32
	for part, isAdded := range split(b.addedPattern, text) {
		if isAdded {
			ids = append(ids, b.addedIDs[part])
			continue
		}
		if b.normalizeNFC {
			part = norm.NFC.String(part)
		}
		ids = b.appendText(ids, part, b.wordPatterns)
	}
	return ids
}

// appendText splits a text by each of the patterns in turn, and appends the IDs of the words that result.
func (b *BPE) appendText(ids []int32, text string, patterns []*regexp2.Regexp) []int32 {
	if len(patterns) == 0 {
		return b.appendWord(ids, text)
	}
	for part := range split(patterns[0], text) {
		ids = b.appendText(ids, part, patterns[1:])
	}
	return ids
}
