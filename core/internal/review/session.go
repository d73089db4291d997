// Package review is the page on which a person labels the texts that would teach a model most.
//
// A session (this file) has the texts and learns from each answer. The answers are in a file (answers.go), which is
// all that a review stores. routes.go connects the session to the page.
package review

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/internal/checksum"
	"github.com/langkern/langkern/internal/contract"
)

// Pool is the part of a [classify.Pool] that a session uses.
type Pool interface {
	Learn([]classify.Answer) (classify.Score, error)
	Guess(index int) classify.Guess
	WorthLabelling(count int) []int
}

// Session is one review. It is not safe for concurrent use.
type Session struct {
	info classify.Info
	file *AnswerFile
	pool Pool
	// items are the pool's texts. indices maps the ID of each to its place.
	items   []contract.Item
	indices map[string]int

	// next is the index of the text to show, or −1 if none is left.
	next int
	// guessesAfter has the label of each text, by the number of labels that had been given. It is a cache.
	guessesAfter map[int][]string
}

// idOf names a text in a way that survives a restart, and any change to its white space in a spreadsheet.
func idOf(item contract.Item) string {
	return checksum.Of(fmt.Appendf(nil, "%q %q", strings.Fields(item.Text), strings.Fields(item.Text2)))
}

// NewSession embeds the texts, and learns the answers that the file already has.
func NewSession(
	ctx context.Context, classifier *classify.Classifier, info classify.Info, items []contract.Item, file *AnswerFile,
) (*Session, error) {
	s := newSession(info, items, file)
	pool, err := classifier.NewPool(ctx, Inputs(s.items))
	if err != nil {
		return nil, err
	}
	s.pool = pool
	return s, s.learn()
}

// newSession returns a session that still needs its pool. That includes every text that has an answer.
func newSession(info classify.Info, items []contract.Item, file *AnswerFile) *Session {
	s := &Session{info: info, file: file, indices: map[string]int{}, guessesAfter: map[int][]string{}}
	items = slices.Clone(items)
	for _, a := range file.answers {
		items = append(items, a.Item)
	}
	for _, item := range items {
		if _, isKnown := s.indices[idOf(item)]; !isKnown {
			s.indices[idOf(item)] = len(s.items)
			s.items = append(s.items, item)
		}
	}
	return s
}

// Inputs returns texts as a classifier takes them.
func Inputs(items []contract.Item) []classify.Input {
	inputs := make([]classify.Input, len(items))
	for i, item := range items {
		inputs[i] = classify.Input{Text: item.Text, Text2: item.Text2}
	}
	return inputs
}

// errStale is wrapped by the error for a request that does not fit the session, as one from an old tab may not.
var errStale = errors.New("reload the page")

// answer saves a label for a text, or skips the text if the label is empty.
func (s *Session) answer(id, label string) error {
	index, isKnown := s.indices[id]
	if !isKnown || (label != "" && !slices.Contains(s.info.Labels, label)) {
		return fmt.Errorf("this review has no such text or label; %w", errStale)
	}
	others := without(s.file.answers, id)
	if len(others) < len(s.file.answers) {
		return fmt.Errorf("that text has been answered already; %w", errStale)
	}
	if err := s.file.save(append(others, answer{Item: s.items[index], id: id, label: label})); err != nil {
		return err
	}
	return s.learn()
}

// undo takes back the last answer, which must be about the text with the given ID, and shows that text again.
func (s *Session) undo(id string) error {
	answers := s.file.answers
	if len(answers) == 0 || answers[len(answers)-1].id != id {
		return fmt.Errorf("that is not the last answer; %w", errStale)
	}
	if err := s.file.save(without(answers, id)); err != nil {
		return err
	}
	if err := s.learn(); err != nil {
		return err
	}
	s.next = s.indices[id]
	return nil
}

// trendLabels is how many of the latest labels the trend looks at.
const trendLabels = 20

// learn fits the pool to the file's answers, and picks the next text.
func (s *Session) learn() error {
	var answers, labelled []classify.Answer
	for _, a := range s.file.answers {
		given := classify.Answer{Index: s.indices[a.id], Label: a.label}
		answers = append(answers, given)
		if a.label != "" {
			labelled = append(labelled, given)
		}
	}

	if earlier := len(labelled) - trendLabels; earlier >= 0 && s.guessesAfter[earlier] == nil {
		if err := s.learnFrom(labelled[:earlier], earlier); err != nil {
			return err
		}
	}
	if err := s.learnFrom(answers, len(labelled)); err != nil {
		return err
	}
	delete(s.guessesAfter, len(labelled)-2*trendLabels)

	s.next = -1
	if best := s.pool.WorthLabelling(1); len(best) > 0 {
		s.next = best[0]
	}
	return nil
}

func (s *Session) learnFrom(answers []classify.Answer, labels int) error {
	if _, err := s.pool.Learn(answers); err != nil {
		return err
	}
	guesses := make([]string, len(s.items))
	for i := range guesses {
		guesses[i] = s.pool.Guess(i).Labels[0]
	}
	s.guessesAfter[labels] = guesses
	return nil
}
