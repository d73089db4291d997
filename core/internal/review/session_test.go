package review

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

// echoPool asks about its texts in order, and gives them all the label of the latest answer.
type echoPool struct {
	size    int
	answers []classify.Answer
}

func (p *echoPool) Learn(answers []classify.Answer) (classify.Score, error) {
	p.answers = answers
	return classify.Score{}, nil
}

func (p *echoPool) Guess(int) classify.Guess {
	if len(p.answers) > 0 && p.answers[len(p.answers)-1].Label == "b" {
		return classify.Guess{Labels: []string{"b", "a"}, Confidence: 0.75}
	}
	return classify.Guess{Labels: []string{"a", "b"}, Confidence: 0.5}
}

func (p *echoPool) WorthLabelling(int) []int {
	for i := range p.size {
		if !slices.ContainsFunc(p.answers, func(a classify.Answer) bool { return a.Index == i }) {
			return []int{i}
		}
	}
	return nil
}

var twoLabels = classify.Info{Labels: []string{"a", "b"}, Spellings: []string{"", ""}}

func openSession(t *testing.T, path string, texts ...string) *Session {
	t.Helper()
	var items []contract.Item
	for _, text := range texts {
		items = append(items, contract.Item{Text: text})
	}
	s := newSession(twoLabels, items, check.Must(OpenAnswers(path, twoLabels))(t))
	s.pool = &echoPool{size: len(s.items)}
	check.OK(t, s.learn())
	return s
}

func answerNext(t *testing.T, s *Session, labels ...string) {
	t.Helper()
	for _, label := range labels {
		check.OK(t, s.answer(s.state().Row.ID, label))
	}
}

func newPath(t *testing.T) string { return filepath.Join(t.TempDir(), "answers.csv") }

func TestAnswersAndSkipsSurviveARestartEvenIfTheTextsChange(t *testing.T) {
	path := newPath(t)
	answerNext(t, openSession(t, path, "=1+1", "two\r\nlines", "gone", "last"), "a", "", "b")
	content := string(check.Must(os.ReadFile(path))(t))
	check.Equal(t, "the file", content, "text,label\n'=1+1,a\n\"two\r\nlines\",\ngone,b\n")

	got := openSession(t, path, "two\r\nlines", "=1+1", "last").state()
	check.Equal(t, "the answers", got.Answered, 2)
	check.Equal(t, "the skips", got.Skipped, 1)
	check.Equal(t, "the next text", got.Row.Text, "last")
}

func TestUndoTakesBackOnlyTheLastAnswerAndOnlyOnce(t *testing.T) {
	path := newPath(t)
	s := openSession(t, path, "one", "two")
	answerNext(t, s, "a", "b")
	done := s.state()
	check.Equal(t, "the row once all are answered", done.Row, nil)

	check.OK(t, s.undo(done.Last.ID))
	check.Equal(t, "the text shown", s.state().Row.Text, "two")
	check.Equal(t, "a second undo is stale", errors.Is(s.undo(done.Last.ID), errStale), true)
	check.Equal(t, "the answers on disk", openSession(t, path).state().Answered, 1)
}

func TestAnOldTabCannotReplaceAnAnswer(t *testing.T) {
	s := openSession(t, newPath(t), "one", "two")
	id := s.state().Row.ID
	check.Equal(t, "an unknown label is stale", errors.Is(s.answer(id, "c"), errStale), true)
	answerNext(t, s, "a")
	check.Equal(t, "a second answer is stale", errors.Is(s.answer(id, "b"), errStale), true)
}

func TestTwoReviewsDoNotOverwriteEachOther(t *testing.T) {
	path := newPath(t)
	first, second := openSession(t, path, "one"), openSession(t, path, "two")
	answerNext(t, first, "a")
	check.Fails(t, second.answer(second.state().Row.ID, "b"), "something else has changed")
	check.Equal(t, "the second review's answers", second.state().Answered, 0)
	check.Equal(t, "the answer on disk", openSession(t, path).state().Last.Text, "one")
}

func TestTheTrendSettlesOnceAnswersChangeNothing(t *testing.T) {
	texts := make([]string, 3*trendLabels)
	for i := range texts {
		texts[i] = fmt.Sprint("text ", i)
	}
	path := newPath(t)
	s := openSession(t, path, texts...)
	answerNext(t, s, slices.Repeat([]string{"b"}, trendLabels-1)...)
	check.Equal(t, "the trend too early", s.state().Trend, nil)

	answerNext(t, s, "b")
	check.Equal(t, "the trend", *s.state().Trend, trend{Labels: trendLabels, Changed: 1})
	answerNext(t, s, "b")
	settled := trend{Labels: trendLabels, Settled: true}
	check.Equal(t, "the later trend", *s.state().Trend, settled)
	check.Equal(t, "the trend after a restart", *openSession(t, path, texts...).state().Trend, settled)
	check.Equal(t, "the estimate", *s.state().Estimate, 0.75)

	s.info.Labels = []string{"a", "b", "c"}
	check.Equal(t, "settled with few answers for each label", s.state().Trend.Settled, false)
}
