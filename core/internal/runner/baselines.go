package runner

// This file scores the two baselines of a run that has a judge.

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/core/internal/chain"
	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/core/internal/teacher"
	"github.com/langkern/langkern/internal/contract"
)

// plainBaseline is the machine fitted to true labels alone, with its answers to the evaluation rows so far.
type plainBaseline struct {
	// classifier is nil in a run whose judge gave no true labels. Its answers are indices into labels.
	classifier *machine.Classifier
	labels     []int
	answers    []float64
}

// trueRows returns the real rows whose true labels the run was given, by a judge or among some seeds.
func (f finalClassifier) trueRows(seeds []machine.Example) []machine.Example {
	examples := slices.Clone(f.answered)
	for _, seed := range seeds {
		if seed.Source == chain.SourceFewShot {
			examples = append(examples, seed)
		}
	}
	return examples
}

func (e *evaluator) fitPlainBaseline(ctx context.Context) error {
	if len(e.final.answered) == 0 {
		return nil
	}
	var err error
	e.plain.classifier, e.plain.labels, err = e.trainer.PlainClassifier(ctx, e.final.trueRows(e.trainer.Seeds))
	return err
}

func (b *plainBaseline) classify(ctx context.Context, points []contract.Point) error {
	if b.classifier == nil {
		return nil
	}
	predictions, err := b.classifier.Classify(ctx, points)
	for _, p := range predictions {
		b.answers = append(b.answers, float64(b.labels[p.Label]))
	}
	return err
}

// scoreJudgeAlone asks the judge about the first evaluation rows, and records its score on them. It runs last, so the
// classifier learns nothing from the answers.
//
// A judge that takes only a few labels is offered the classifier's likeliest. Its bias is removed, as in training.
// A row that it declines gets the first label offered.
func (e *evaluator) scoreJudgeAlone(ctx context.Context) error {
	if e.judge == nil || e.plan.Spec.Judge.BaselineRows == 0 {
		return nil
	}
	classes := len(e.plan.task.Labels)
	questions := make([]contract.Question, min(e.plan.Spec.Judge.BaselineRows, len(e.predictions)))
	for i := range questions {
		ranked := make([]int, classes)
		floats.ArgsortStable(slices.Clone(e.predictions[i].Probabilities), ranked)
		slices.Reverse(ranked)
		questions[i] = contract.Question{Item: e.data.Items[i], Labels: chain.Shortlist(ranked, e.judge.Traits())}
	}
	replies, err := e.judge.Judge(ctx, questions)
	if err != nil {
		return err
	}

	labels := make([]float64, len(questions))
	var answers []teacher.Answer
	for i, reply := range replies {
		labels[i] = float64(questions[i].Labels[0])
		if !reply.Declined() {
			answer := teacher.Answer{Index: i, Labels: questions[i].Labels, LogProbs: reply.LogProbs}
			labels[i] = float64(answer.Label())
			answers = append(answers, answer)
		}
	}
	if len(answers) == 0 {
		e.journal.note("the judge gave no label to any evaluation row, so it has no score of its own")
		return nil
	}
	if e.judge.Traits().Biased {
		votes := teacher.Votes(answers, classes)
		for j, answer := range answers {
			labels[answer.Index] = float64(floats.MaxIdx(votes.RawRowView(j)))
		}
	}

	scorer := e.scorer()
	scorer.Gold = scorer.Gold[:len(labels)]
	e.journal.entry.Baselines.Judge = new(scorer.Score(labels))
	return nil
}
