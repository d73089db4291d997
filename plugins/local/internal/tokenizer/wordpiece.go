package tokenizer

import (
	"fmt"
	"unicode/utf8"
)

// wordPiece is BERT's model. It cuts a word into known pieces, as in "token", "##izer".
type wordPiece struct {
	vocab     map[string]int32
	unknownID int32
	// subwordPrefix marks a piece that continues a word. It is usually "##".
	subwordPrefix string
	// A word of more than maxWordChars characters is unknown.
	maxWordChars int
}

func newWordPiece(cfg modelConfig) (*wordPiece, error) {
	vocab, err := cfg.vocabByPiece()
	if err != nil {
		return nil, err
	}
	unknownID, ok := vocab[cfg.UnknownToken]
	if !ok {
		return nil, fmt.Errorf("the vocabulary has no %s", cfg.UnknownToken)
	}
	return &wordPiece{
		vocab:         vocab,
		unknownID:     unknownID,
		subwordPrefix: cfg.SubwordPrefix,
		maxWordChars:  cfg.MaxWordChars,
	}, nil
}

func (w *wordPiece) pieces() []string {
	pieces := make([]string, vocabSize(w.vocab))
	for piece, id := range w.vocab {
		pieces[id] = piece
	}
	return pieces
}

// appendWord takes the longest known piece from the start of a word, again and again. If it meets a part that no piece
// begins, the whole word becomes one unknown token.
func (w *wordPiece) appendWord(ids []int32, word string) (_ []int32, unknown int) {
	chars := utf8.RuneCountInString(word)
	if chars > w.maxWordChars {
		return append(ids, w.unknownID), chars
	}
	start := len(ids)
	prefix := ""
	for word != "" {
		id, length := w.longestPiece(prefix, word)
		if length == 0 {
			return append(ids[:start], w.unknownID), chars
		}
		ids = append(ids, id)
		word = word[length:]
		prefix = w.subwordPrefix
	}
	return ids, 0
}

// longestPiece finds the longest start of text that is in the vocabulary with the prefix before it. It returns that
// piece's ID and its length in bytes, which is 0 if there is none.
func (w *wordPiece) longestPiece(prefix, text string) (id int32, length int) {
	for text != "" {
		if id, ok := w.vocab[prefix+text]; ok {
			return id, len(text)
		}
		_, width := utf8.DecodeLastRuneInString(text)
		text = text[:len(text)-width]
	}
	return 0, 0
}
