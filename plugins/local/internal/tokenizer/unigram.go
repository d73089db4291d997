package tokenizer

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/langkern/langkern/plugins/local/internal/modelfile"
)

// unigram is SentencePiece's model, as in XLM-RoBERTa. Each piece has a log-probability, and a word is cut into the
// pieces whose sum is highest.
type unigram struct {
	// vocab lacks the special tokens, so that no text can spell one.
	vocab  map[string]int32
	texts  []string
	scores []float64
	// longest is the length of the longest piece, in bytes.
	longest int

	unknownID    int32
	unknownScore float64
}

// unknownPenalty is how far an unknown character scores below the rarest piece.
const unknownPenalty = 10

func newUnigram(cfg modelConfig, added []addedToken) (*unigram, error) {
	if cfg.ByteFallback {
		return nil, modelfile.Unsupported("Unigram with byte_fallback")
	}
	var entries [][2]any
	if err := json.Unmarshal(cfg.Vocab, &entries); err != nil {
		return nil, err
	}
	if cfg.UnknownID == nil || *cfg.UnknownID < 0 || int(*cfg.UnknownID) >= len(entries) {
		return nil, errors.New("the vocabulary has no unknown token")
	}

	u := &unigram{vocab: make(map[string]int32, len(entries)), unknownID: *cfg.UnknownID}
	for id, entry := range entries {
		text, isText := entry[0].(string)
		score, isNumber := entry[1].(float64)
		if !isText || !isNumber {
			return nil, fmt.Errorf("entry %d of the vocabulary is not a piece with its score", id)
		}
		u.vocab[text] = int32(id)
		u.texts = append(u.texts, text)
		u.scores = append(u.scores, score)
		u.longest = max(u.longest, len(text))
	}
	u.unknownScore = slices.Min(u.scores) - unknownPenalty
	for _, token := range added {
		if token.Special {
			delete(u.vocab, token.Content)
		}
	}
	return u, nil
}

func (u *unigram) pieces() []string { return slices.Clone(u.texts) }

// cut is the best way to cut the start of a word. Its last piece has this ID, and begins at this offset.
type cut struct {
	score float64
	id    int32
	start int
	found bool
}

// appendWord follows the best cut back from the word's end. A run of unknown characters becomes one token.
func (u *unigram) appendWord(ids []int32, word string) (_ []int32, unknown int) {
	best := u.bestCuts(word)
	first := len(ids)
	for end := len(word); end > 0; end = best[end].start {
		id := best[end].id
		if id == u.unknownID {
			unknown++
		}
		if id != u.unknownID || len(ids) == first || ids[len(ids)-1] != id {
			ids = append(ids, id)
		}
	}
	slices.Reverse(ids[first:])
	return ids, unknown
}

// bestCuts is the Viterbi algorithm. Entry i is the best cut of word[:i].
func (u *unigram) bestCuts(word string) []cut {
	best := make([]cut, len(word)+1)
	offer := func(start, end int, id int32, score float64) {
		score += best[start].score
		if !best[end].found || score > best[end].score {
			best[end] = cut{score: score, id: id, start: start, found: true}
		}
	}

	for start := range word {
		_, width := utf8.DecodeRuneInString(word[start:])
		if _, known := u.vocab[word[start:start+width]]; !known {
			offer(start, start+width, u.unknownID, u.unknownScore)
		}
		for end := start + width; end <= min(len(word), start+u.longest); end++ {
			if id, known := u.vocab[word[start:end]]; known {
				offer(start, end, id, u.scores[id])
			}
		}
	}
	return best
}
