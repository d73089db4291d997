package classify

// This file finds the words that an answer rests on, by classifying the text again without each of them.

import (
	"cmp"
	"context"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/langkern/langkern/internal/contract"
)

// Word is a word of a text, with what it adds to the decision value.
type Word struct {
	Word string `json:"word"`
	// Effect is the decision value, minus that of the text without the word.
	Effect float64 `json:"effect"`
}

// wordPattern takes each Chinese character as a word, since that script has no spaces.
var wordPattern = regexp.MustCompile(`\p{Han}|(?:[^\PL\p{Han}]|[\pM\pN])+(?:['’]\pL+)?`)

// A text with more than mostWords different words is first cut into groups of them. Only the strongest groups are
// looked into, so the work grows with the logarithm of the text's length.
const (
	mostWords  = 24
	wordGroups = 8
	groupsKept = 3
)

// strongestWords needs c.mu to be held.
func (c *Classifier) strongestWords(ctx context.Context, a answer, count int) ([]Word, error) {
	words := differentWords(a.point.Item)
	for len(words) > max(mostWords, count) {
		groups := slices.Collect(slices.Chunk(words, (len(words)+wordGroups-1)/wordGroups))
		deletions, err := c.tryDeleting(ctx, a, groups)
		if err != nil {
			return nil, err
		}
		words = nil
		for _, d := range deletions[:min(len(deletions), groupsKept)] {
			words = append(words, d.words...)
		}
	}

	deletions, err := c.tryDeleting(ctx, a, slices.Collect(slices.Chunk(words, 1)))
	var strongest []Word
	for _, d := range deletions {
		if d.support > 0 && len(strongest) < count {
			strongest = append(strongest, Word{Word: d.words[0], Effect: d.effect})
		}
	}
	return strongest, err
}

// deletion is what some words do for a text. support is their effect, with the sign that favours the answer.
type deletion struct {
	words           []string
	effect, support float64
}

// tryDeleting returns the groups by falling support. It leaves out a group that is the whole of a text.
func (c *Classifier) tryDeleting(ctx context.Context, a answer, groups [][]string) ([]deletion, error) {
	var deletions []deletion
	var items []contract.Item
	for _, words := range groups {
		item := contract.Item{Text: withoutWords(a.point.Text, words), Text2: withoutWords(a.point.Text2, words)}
		if item.Text != "" && (item.Text2 != "" || !c.model.Pair) {
			deletions = append(deletions, deletion{words: words})
			items = append(items, item)
		}
	}
	if len(items) == 0 {
		return nil, nil
	}
	answers, err := c.answer(ctx, items)
	if err != nil {
		return nil, err
	}

	between := c.contestOf(a)
	whole := c.decisionValue(a, between)
	for i, without := range answers {
		d := &deletions[i]
		d.effect = whole - c.decisionValue(without, between)
		d.support = d.effect * math.Copysign(1, whole)
		if c.model.Type == contract.Regression {
			d.support = math.Abs(d.effect) // A number has no side to be on.
		}
	}
	slices.SortStableFunc(deletions, func(a, b deletion) int { return cmp.Compare(b.support, a.support) })
	return deletions, nil
}

// differentWords returns each word once, as it is first written.
func differentWords(item contract.Item) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(wordPattern.FindAllString(item.Text+" "+item.Text2, -1), func(word string) bool {
		isRepeat := seen[strings.ToLower(word)]
		seen[strings.ToLower(word)] = true
		return isRepeat
	})
}

// withoutWords deletes the words wherever they occur, in any case.
func withoutWords(text string, words []string) string {
	deleted := map[string]bool{}
	for _, word := range words {
		deleted[strings.ToLower(word)] = true
	}
	text = wordPattern.ReplaceAllStringFunc(text, func(word string) string {
		if deleted[strings.ToLower(word)] {
			return ""
		}
		return word
	})
	return strings.TrimSpace(strings.ReplaceAll(text, "  ", " "))
}
