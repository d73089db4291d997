package chain

// This file asks the judge about some candidates, in rounds. Each round picks from what the teacher believes so far.

import (
	"context"
	"math"
	"slices"

	"github.com/langkern/langkern/core/internal/pick"
	"github.com/langkern/langkern/core/internal/teacher"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/random"
)

// Judge says which label a text has.
type Judge interface {
	contract.Judge
	Traits() contract.JudgeTraits
}

// Judging says whom to ask, and how often. The zero value asks nobody.
type Judging struct {
	Judge Judge
	// Budget is the most texts that the judge is asked about.
	Budget int
	// Progress, if it is set, is told how many have been asked about, and how many will be.
	Progress func(asked, total int)
}

// Judgement is the record of one question, and becomes a row of the trace.
type Judgement struct {
	Round int
	Item  contract.Item
	// Expected is the label that the teacher gave the text before, and Margin is that label's lead over the next.
	Expected int
	Margin   float64
	// Label is the judge's answer as it gave it, with its Probability. It is negative if the judge declined.
	Label       int
	Probability float64
	Tokens      int
}

const (
	// smallestRound is how many texts are picked at once, unless that would make more than mostRounds rounds.
	smallestRound = 10
	mostRounds    = 20
)

// inquiry is the state of the questions to the judge.
type inquiry struct {
	Judging
	teacher *teacher.Teacher
	// candidates are the first texts of the teacher's pool. Any others have labels already.
	candidates []contract.Item
	byMargin   bool
	// unasked has the indices of the candidates that are left, in a random order. asked has the others.
	unasked, asked []int

	evidence   teacher.Evidence
	judgements []Judgement
}

// run asks until the budget or the candidates are used up, and returns the teacher's last lesson.
func (q *inquiry) run(ctx context.Context, seed uint64) (teacher.Lesson, error) {
	q.unasked = random.New(seed, "pick").Perm(len(q.candidates))
	total := min(q.Budget, len(q.candidates))
	roundSize := max(smallestRound, (total+mostRounds-1)/mostRounds)

	lesson := q.teacher.Teach(q.evidence)
	for round := 0; len(q.judgements) < total; round++ {
		picked := q.next(lesson, min(roundSize, total-len(q.judgements)))
		if err := q.ask(ctx, lesson, round, picked); err != nil {
			return lesson, err
		}
		if q.Progress != nil {
			q.Progress(len(q.judgements), total)
		}
		// Random picks do not depend on the lesson, so then only the last round needs a new one.
		if q.byMargin || len(q.judgements) == total {
			lesson = q.teacher.Teach(q.evidence)
		}
	}
	return lesson, nil
}

// next takes the next candidates.
func (q *inquiry) next(lesson teacher.Lesson, count int) []int {
	picked := slices.Clone(q.unasked[:count])
	if q.byMargin {
		pool := pick.Pool{Margin: lesson.Margin, Cosine: q.teacher.Cosine}
		picked = pool.Best(q.unasked, q.asked, count)
	}
	q.asked = append(q.asked, picked...)
	q.unasked = slices.DeleteFunc(q.unasked, func(i int) bool { return slices.Contains(picked, i) })
	return picked
}

func (q *inquiry) ask(ctx context.Context, lesson teacher.Lesson, round int, picked []int) error {
	traits := q.Judge.Traits()
	questions := make([]contract.Question, len(picked))
	for j, i := range picked {
		questions[j] = contract.Question{Item: q.candidates[i], Labels: Shortlist(lesson.Ranked(i), traits)}
	}
	answers, err := q.Judge.Judge(ctx, questions)
	if err != nil {
		return err
	}

	for j, i := range picked {
		record := Judgement{
			Round:    round,
			Item:     q.candidates[i],
			Expected: lesson.Label(i),
			Margin:   lesson.Margin(i),
			Label:    noLabel,
			Tokens:   answers[j].Tokens,
		}
		if !answers[j].Declined() {
			answer := teacher.Answer{Index: i, Labels: questions[j].Labels, LogProbs: answers[j].LogProbs}
			record.Label = answer.Label()
			record.Probability = math.Exp(slices.Max(answer.LogProbs))
			if traits.Biased {
				q.evidence.Biased = append(q.evidence.Biased, answer)
			} else {
				q.evidence.Reliable = append(q.evidence.Reliable, answer)
			}
		}
		q.judgements = append(q.judgements, record)
	}
	return nil
}

// Shortlist returns as many of some ranked labels as a judge takes. They are in the task's order, so that the order
// gives the judge no hint.
func Shortlist(ranked []int, traits contract.JudgeTraits) []int {
	if traits.MaxLabels > 0 {
		ranked = ranked[:min(len(ranked), traits.MaxLabels)]
	}
	return slices.Sorted(slices.Values(ranked))
}
