package tokenizer

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// addedToken is a token that is matched whole, before the text around it is split.
type addedToken struct {
	ID      int32  `json:"id"`
	Content string `json:"content"`
	Special bool   `json:"special"`
	// Normalized makes it match in the normalized text. SingleWord keeps it from matching inside a word.
	Normalized bool `json:"normalized"`
	SingleWord bool `json:"single_word"`
	// These make it take the white space on that side with it.
	StripLeft  bool `json:"lstrip"`
	StripRight bool `json:"rstrip"`
}

// addedTokens has a model's added tokens, by where they are looked for.
type addedTokens struct {
	special, raw, normalized tokenSet
}

func newAddedTokens(tokens []addedToken, normalize normalizer) addedTokens {
	added := addedTokens{special: tokenSet{}, raw: tokenSet{}, normalized: tokenSet{}}
	longestFirst := make([]addedToken, len(tokens))
	for i, token := range tokens {
		if token.Normalized && !token.Special {
			token.Content = normalize(token.Content)
		}
		longestFirst[i] = token
	}
	slices.SortStableFunc(longestFirst, func(a, b addedToken) int { return len(b.Content) - len(a.Content) })

	for _, token := range longestFirst {
		switch {
		case token.Special:
			added.special.add(token)
		case token.Normalized:
			added.normalized.add(token)
		default:
			added.raw.add(token)
		}
	}
	return added
}

// tokenSet has tokens by their first byte, with the longest first.
type tokenSet map[byte][]addedToken

func (s tokenSet) add(token addedToken) {
	if token.Content != "" {
		s[token.Content[0]] = append(s[token.Content[0]], token)
	}
}

// span is either some text, or an added token.
type span struct {
	text    string
	id      int32
	isToken bool
}

// split yields the set's tokens in a text, and whatever text lies between them. It yields no empty text.
func (s tokenSet) split(text string) iter.Seq[span] {
	return func(yield func(span) bool) {
		done := 0 // All the text before this offset has been yielded.
		for at := 0; at < len(text) && len(s) > 0; {
			token, found := s.longestAt(text[at:])
			if !found {
				at++
				continue
			}
			start, end := at, at+len(token.Content)
			at = end
			if token.SingleWord && isInsideWord(text, start, end) {
				continue
			}

			before := text[done:start]
			if token.StripLeft {
				before = strings.TrimRightFunc(before, unicode.IsSpace)
			}
			if token.StripRight {
				at = len(text) - len(strings.TrimLeftFunc(text[end:], unicode.IsSpace))
			}
			done = at
			if before != "" && !yield(span{text: before}) {
				return
			}
			if !yield(span{text: token.Content, id: token.ID, isToken: true}) {
				return
			}
		}
		if done < len(text) {
			yield(span{text: text[done:]})
		}
	}
}

func (s tokenSet) longestAt(text string) (addedToken, bool) {
	for _, token := range s[text[0]] {
		if strings.HasPrefix(text, token.Content) {
			return token, true
		}
	}
	return addedToken{}, false
}

// isInsideWord reports whether text[start:end] has a character of a word on either side.
func isInsideWord(text string, start, end int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:start])
	after, _ := utf8.DecodeRuneInString(text[end:])
	isWord := func(r rune) bool { return unicode.In(r, unicode.L, unicode.M, unicode.Nd, unicode.Pc) }
	return isWord(before) || isWord(after)
}
