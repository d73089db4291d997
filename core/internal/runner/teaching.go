package runner

// This file has the runner's side of learning from the user's rows and from a judge.

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/internal/chain"
	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/core/internal/teacher"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/dataset"
)

// unlabelledRows returns the rows of task.unlabelled that a run may learn from.
func (d dataChecker) unlabelledRows(data *dataset.Data) ([]contract.Item, error) {
	if data == nil {
		return nil, nil
	}
	var rows []contract.Item
	for _, i := range d.overlap.usableRows(spec.UnlabelledKey, data) {
		rows = append(rows, data.Items[i])
	}
	if len(rows) == 0 {
		return nil, d.document.Errorf(spec.UnlabelledKey, "%s", onlyEvaluationRows)
	}
	return rows, nil
}

// A seed prompt that has {row} stands for so many prompts, each with the start of another row.
const (
	shownRows     = 6
	shownRowRunes = 300
)

// showRowsToWriter fills the user's rows into the seed prompts that ask for one.
func (p *Plan) showRowsToWriter() {
	for label, prompts := range p.task.Prior.Prompts {
		var filled []contract.Prompt
		for _, prompt := range prompts {
			if len(p.rows) == 0 || !strings.Contains(prompt.System+prompt.User+prompt.Start, spec.RowPlaceholder) {
				filled = append(filled, prompt)
				continue
			}
			p.writerSeesRows = true
			for _, row := range p.rows[:min(len(p.rows), shownRows)] {
				fill := strings.NewReplacer(spec.RowPlaceholder, fmt.Sprintf("%.*s", shownRowRunes, row.Text)).Replace
				filled = append(filled, contract.Prompt{
					System: fill(prompt.System),
					User:   fill(prompt.User),
					Start:  fill(prompt.Start),
				})
			}
		}
		p.task.Prior.Prompts[label] = filled
	}
}

// judge returns the run's judge, or nil if it has none.
func (c *components) judge() chain.Judge {
	if opened := c.byKey[spec.JudgeKey]; opened != nil {
		return opened.AsJudge()
	}
	return nil
}

// teach labels the user's rows or the generated examples, and fits the machine to the result.
func (t *training) teach(ctx context.Context, examples []machine.Example) (chain.Taught, error) {
	material := chain.Material{Teaching: t.spec.Teacher, Examples: examples}
	var err error
	if material.Rows, err = t.embedRows(ctx); err != nil {
		return chain.Taught{}, err
	}
	for _, wording := range t.spec.TeacherAnchors() {
		if !slices.ContainsFunc(wording, t.plan.overlap.evalTexts.has) {
			material.Anchors = append(material.Anchors, wording)
		}
	}
	if judge := t.used.judge(); judge != nil {
		material.Judging = chain.Judging{
			Judge:    stoppableJudge{judge: judge, halted: t.halted},
			Budget:   t.spec.Judge.Budget,
			Progress: func(asked, total int) { t.journal.progress("asking the judge", asked, total) },
		}
	}

	taught, err := t.trainer.Teach(ctx, material)
	if err != nil {
		return chain.Taught{}, err
	}
	t.recordTeaching(taught, len(material.Rows))
	return taught, t.writeTrace()
}

// embedRows leaves out the rows that an embedder cannot read, which would otherwise make a cluster of their own.
func (t *training) embedRows(ctx context.Context) ([]contract.Point, error) {
	var readable []contract.Point
	done, total := 0, len(t.plan.rows)
	for items := range slices.Chunk(t.plan.rows, evalBatchSize) {
		if err := t.halted(); err != nil {
			return nil, err
		}
		points, flags, err := t.trainer.Features.EmbedWithFlags(ctx, items)
		if err != nil {
			return nil, err
		}
		for i, point := range points {
			if !flags[i].Unreadable {
				readable = append(readable, point)
			}
		}
		done += len(items)
		t.journal.progress("reading your rows", done, total)
	}
	if left := total - len(readable); left > 0 {
		t.journal.note("an embedder could mostly not read %d of the %d rows of %s, which were left out",
			left, total, spec.UnlabelledKey)
	}
	return readable, nil
}

// stoppableJudge asks nothing once the sweep has been told to stop, as it is when a budget is spent.
type stoppableJudge struct {
	judge  chain.Judge
	halted func() error
}

func (s stoppableJudge) Traits() contract.JudgeTraits { return s.judge.Traits() }

func (s stoppableJudge) Judge(ctx context.Context, questions []contract.Question) ([]contract.Answer, error) {
	if err := s.halted(); err != nil {
		return nil, err
	}
	return s.judge.Judge(ctx, questions)
}

func (t *training) recordTeaching(taught chain.Taught, rows int) {
	j := t.journal
	declined := 0
	for _, judgement := range taught.Judgements {
		j.trace = append(j.trace, store.NewJudgementRow(judgement, t.plan.task.Labels))
		if judgement.Label < 0 {
			declined++
		}
	}
	j.entry.Judged = len(taught.Judgements)
	j.entry.UnlabelledRows += rows
	j.entry.LabelledRows += len(taught.Answered)

	if len(taught.Answered) > 0 {
		j.note("the judge gave %d true labels", len(taught.Answered))
	}
	if declined > 0 {
		j.note("the judge gave no label to %d of the %d texts that it was asked about", declined, j.entry.Judged)
	}
	if rows > 0 && t.spec.Teacher.SelfTrain == teacher.Auto && !taught.Lesson.SelfTrained {
		j.note("self-training agreed less with held-out labels, so it counts for little or nothing")
	}
}

// addTeaching counts the embedding of the user's rows, and the questions to the judge.
func addTeaching(ctx context.Context, d *chain.DryRun, used *components) error {
	p := used.plan
	texts := slices.Concat(p.rows, slices.Concat(p.Spec.TeacherAnchors()...))
	if len(texts) > 0 {
		if err := d.AddEmbedding(ctx, texts, 1); err != nil {
			return err
		}
	}
	judge := used.judge()
	if judge == nil {
		return nil
	}

	classes := len(p.task.Labels)
	candidates, questions := p.rows, min(p.Spec.Judge.Budget, len(p.rows))
	if len(p.rows) == 0 {
		candidates, questions = []contract.Item{d.LongestItem}, p.Spec.Judge.Budget
	}
	if err := d.AddJudge(ctx, judge, candidates, classes, questions); err != nil {
		return err
	}
	if eval := p.Data[spec.EvalKey]; eval != nil && p.Spec.Judge.BaselineRows > 0 {
		return d.AddJudge(ctx, judge, eval.Items, classes, min(p.Spec.Judge.BaselineRows, len(eval.Items)))
	}
	return nil
}
