package chain

// This file is the stage after the chains, in a run that has the user's rows or a judge. It is not in the paper.
//
// The candidates are the user's rows or, if there are none, the generated texts. The judge is asked about some of them
// (ask.go), the teacher labels the rest, and the machine is fitted to all. Nothing here is in a checkpoint: it is quick
// to do again, since the vectors and the answers are cached.

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/core/internal/teacher"
	"github.com/langkern/langkern/internal/contract"
)

// Teaching has the spec's keys under teacher. docs/your-rows.md explains each one.
type Teaching struct {
	Centre    teacher.Use `json:"centre" jsonschema:"enum=auto,enum=always,enum=half,enum=never"`
	SelfTrain teacher.Use `json:"self_train" jsonschema:"enum=auto,enum=always,enum=never"`
	// C is that of the fit to the user's rows.
	C       float64       `json:"c" jsonschema:"exclusiveMinimum=0"`
	Weights SourceWeights `json:"weights"`
}

// SourceWeights multiply C, by who gave an example its label.
type SourceWeights struct {
	Person  float64 `json:"person" jsonschema:"exclusiveMinimum=0"`
	Judge   float64 `json:"judge" jsonschema:"exclusiveMinimum=0"`
	Teacher float64 `json:"teacher" jsonschema:"exclusiveMinimum=0"`
	Prompt  float64 `json:"prompt" jsonschema:"exclusiveMinimum=0"`
}

// DefaultTeaching returns the values of the keys that a spec leaves out.
func DefaultTeaching() Teaching {
	return Teaching{
		Centre:    teacher.Auto,
		SelfTrain: teacher.Auto,
		C:         3,
		Weights:   SourceWeights{Person: 3, Judge: 2, Teacher: 1, Prompt: 0.1},
	}
}

// These are the sources of the examples that are the user's rows. They say who labelled each.
const (
	SourceAnswered = "answered"
	SourceJudged   = "judged"
	SourceTaught   = "taught"
)

// Material is what [Trainer.Teach] works from.
type Material struct {
	Teaching
	Judging
	// Examples are those that the chains ended with.
	Examples []machine.Example
	// Rows are the user's, with their features.
	Rows []contract.Point
	// Anchors has the labels' own texts, by wording and then by label. It may be empty.
	Anchors [][]contract.Item
}

// Taught is the result of [Trainer.Teach].
type Taught struct {
	Fit        *machine.Fit
	Lesson     teacher.Lesson
	Judgements []Judgement
	// Answered has the examples whose labels a trusted judge gave.
	Answered []machine.Example
	// Folds check the machine against reliable answers. Votes has the rows that a biased judge was asked about, with
	// its answers once the bias is removed. Both are only for calibration.
	Folds []Fold
	Votes []machine.Example
}

// Teach labels the candidates, and fits the machine to them.
func (t *Trainer) Teach(ctx context.Context, m Material) (Taught, error) {
	candidates, others, err := t.splitCandidates(ctx, m)
	if err != nil {
		return Taught{}, err
	}
	q, err := t.newInquiry(ctx, m, candidates, others)
	if err != nil {
		return Taught{}, err
	}
	lesson, err := q.run(ctx, t.Settings.Seed)
	if err != nil {
		return Taught{}, err
	}

	s := student{Trainer: t, material: m, inquiry: q, candidates: candidates, others: others}
	taught := Taught{Lesson: lesson, Judgements: q.judgements, Votes: s.votes()}
	var examples []machine.Example
	examples, taught.Answered = s.examples(lesson, q.evidence)
	if taught.Fit, err = s.fit(ctx, examples); err != nil {
		return Taught{}, err
	}
	taught.Folds, err = s.crossValidate(ctx)
	return taught, err
}

// student fits the machine to what the teacher and the judge have said.
type student struct {
	*Trainer
	material           Material
	inquiry            *inquiry
	candidates, others []machine.Example
}

// examples returns all the examples with their labels and weights, and those that a trusted judge labelled.
func (s student) examples(lesson teacher.Lesson, evidence teacher.Evidence) (all, answered []machine.Example) {
	candidates := slices.Clone(s.candidates)
	if len(s.material.Rows) > 0 {
		for i := range candidates {
			candidates[i].Label = lesson.Label(i)
		}
	}
	answered = s.applyAnswers(candidates, evidence)
	return slices.Concat(s.others, candidates), answered
}

func (s student) fit(ctx context.Context, examples []machine.Example) (*machine.Fit, error) {
	learner := s.seedLearner
	if len(s.material.Rows) > 0 {
		learner = learner.WithSettings(s.settingsWithC(s.material.C))
	}
	learner, err := learner.Learn(ctx, examples)
	if err != nil {
		return nil, err
	}
	if s.options.MaxSupport > 0 {
		return learner.Prune(ctx, learner.Fit(), s.options.MaxSupport)
	}
	return learner.Fit(), nil
}

func (t *Trainer) settingsWithC(c float64) machine.Settings {
	settings := t.Settings
	settings.Search = machine.Search{C: c, Folds: settings.Search.Folds}
	return settings
}

// isFromPerson reports whether a person gave the example its label before the run.
func isFromPerson(e machine.Example) bool {
	return e.Source == SourceGiven || e.Source == SourceFewShot
}

// splitCandidates returns the examples that may be asked about, and the others. All have the weights of their sources.
func (t *Trainer) splitCandidates(ctx context.Context, m Material) (candidates, others []machine.Example, err error) {
	for _, e := range m.Examples {
		switch {
		case isFromPerson(e):
			e.Weight = m.Weights.Person
			others = append(others, e)
		case len(m.Rows) > 0:
			e.Weight = m.Weights.Prompt
			others = append(others, e)
		default:
			candidates = append(candidates, e)
		}
	}

	known := textsOf(m.Examples)
	rows := slices.DeleteFunc(slices.Clone(m.Rows), func(row contract.Point) bool { return !known.add(row.Item) })
	points, err := t.Gram.Add(ctx, rows)
	for _, p := range points {
		candidates = append(candidates, machine.Example{Point: p, Source: SourceTaught, Weight: m.Weights.Teacher})
	}
	return candidates, others, err
}

// newInquiry sets up the teacher. Its pool is the candidates, and then the examples that a person labelled.
func (t *Trainer) newInquiry(ctx context.Context, m Material, candidates, others []machine.Example) (*inquiry, error) {
	q := &inquiry{Judging: m.Judging, byMargin: t.options.Pick == PickMargin}
	config := teacher.Config{
		Classes:   t.Settings.Classes,
		Seeds:     make([][][]float32, t.Settings.Classes),
		Centre:    m.Centre,
		SelfTrain: m.SelfTrain,
	}
	for _, e := range candidates {
		q.candidates = append(q.candidates, e.Item)
		config.Pool = append(config.Pool, e.Vector)
	}
	for _, e := range others {
		if isFromPerson(e) {
			answer := teacher.Answer{Index: len(config.Pool), Labels: []int{e.Label}, LogProbs: []float64{0}}
			q.evidence.Reliable = append(q.evidence.Reliable, answer)
			config.Pool = append(config.Pool, e.Vector)
		}
	}
	for _, e := range m.Examples {
		config.Seeds[e.Label] = append(config.Seeds[e.Label], e.Vector)
	}
	if len(config.Pool) == 0 {
		config.Pool = config.Seeds[0] // Every row repeats a generated text, so there is nothing to ask or to label.
	}

	for _, wording := range m.Anchors {
		points, err := t.Features.Embed(ctx, wording)
		if err != nil {
			return nil, err
		}
		var vectors [][]float32
		for _, p := range points {
			vectors = append(vectors, p.Vector)
		}
		config.Anchors = append(config.Anchors, vectors)
	}
	q.teacher = teacher.New(config)
	return q, nil
}

// applyAnswers gives the judged candidates the judge's labels, and returns those of a trusted judge.
//
// A biased judge's answer about a row is not applied. It has already informed the teacher, whose label is better.
// A generated text is never taken from a label that has no other.
func (s student) applyAnswers(candidates []machine.Example, evidence teacher.Evidence) []machine.Example {
	weights, classes := s.material.Weights, s.Settings.Classes
	sizes := make([]int, classes)
	for _, e := range candidates {
		sizes[e.Label]++
	}
	relabel := func(e *machine.Example, label int) {
		if e.Source == SourceTaught || sizes[e.Label] > 1 {
			sizes[e.Label]--
			sizes[label]++
			e.Label = label
		}
	}

	if biased := evidence.Biased; len(biased) > 0 && candidates[0].Source != SourceTaught {
		votes := teacher.Votes(biased, classes)
		for j, answer := range biased {
			relabel(&candidates[answer.Index], floats.MaxIdx(votes.RawRowView(j)))
		}
	}

	var answered []machine.Example
	for _, answer := range evidence.Reliable {
		if answer.Index >= len(candidates) {
			continue // It is a seed that a person labelled.
		}
		e := &candidates[answer.Index]
		relabel(e, answer.Label())
		source, weight := SourceJudged, weights.Judge
		if s.material.Judge.Traits().Trusted {
			source, weight = SourceAnswered, weights.Person
			answered = append(answered, machine.Example{Point: e.Point, Label: answer.Label()})
		}
		e.Weight = weight
		if e.Source == SourceTaught {
			e.Source = source
		}
	}
	return answered
}

// IsRow reports whether an example's source is one of the user's unlabelled rows.
func IsRow(source string) bool {
	return source == SourceTaught || source == SourceJudged || source == SourceAnswered
}

// plainC is the C of the baseline that has only true labels. Those are not noisy, so it is large.
const plainC = 10

// PlainClassifier fits the machine to some examples and nothing else. They may lack some labels, so its answers are
// indices into the labels that it returns. The classifier is nil if there are fewer than two of those.
func (t *Trainer) PlainClassifier(ctx context.Context, examples []machine.Example) (*machine.Classifier, []int, error) {
	var labels []int
	renumbered := make([]machine.Example, len(examples))
	for i, e := range examples {
		if !slices.Contains(labels, e.Label) {
			labels = append(labels, e.Label)
		}
		renumbered[i] = machine.Example{Point: e.Point, Label: slices.Index(labels, e.Label)}
	}
	if len(labels) < 2 {
		return nil, nil, nil
	}

	settings := t.settingsWithC(plainC)
	settings.Classes = len(labels)
	settings.ClassWeights = nil
	settings.Uncalibrated = true
	learner, err := t.seedLearner.WithSettings(settings).Learn(ctx, renumbered)
	if err != nil {
		return nil, nil, err
	}
	return t.Gram.Classifier(learner.Fit()), labels, nil
}
