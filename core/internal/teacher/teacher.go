// Package teacher labels a pool of texts from their vectors and from whatever evidence there is. The kernel machine
// is its student, and learns from those labels. docs/your-rows.md gives the reasons for each stage.
//
// The stages, from the weakest evidence to the strongest:
//
//	prior.go      scores each text by the labels' own texts, the seeds, and the answers of a biased judge
//	selftrain.go  moves the classes' centres toward the pool's own clusters
//	correct.go    fits what those scores get wrong on texts whose labels can be relied on
//
// This file joins them. It keeps centring and self-training only if judged texts that were held out agree.
package teacher

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// Use says whether a stage is used.
type Use string

// With Auto, a stage is used unless held-out answers show that it does harm.
const (
	Auto   Use = "auto"
	Always Use = "always"
	Never  Use = "never"
	// Half is only for centring. Centring puts the boundary in the middle of the pool, which is wrong if one class is
	// much the larger. Without it, the boundary is where the seeds put it. Half takes the mean of those two places.
	Half Use = "half"
)

// Config is what a teacher starts from.
type Config struct {
	Classes int
	// Pool has the vectors of the texts to label.
	Pool [][]float32
	// Anchors has the vectors of the labels' own texts, by wording and then by label. It may be empty.
	Anchors [][][]float32
	// Seeds has the vectors of each label's seeds. Every label has at least one.
	Seeds [][][]float32

	Centre, SelfTrain Use
}

// Answer is what is known of one text's label.
type Answer struct {
	// Index is the text's place in the pool.
	Index int
	// Labels are those that were offered, and LogProbs has a log-probability for each.
	Labels   []int
	LogProbs []float64
}

// Label returns the likeliest label.
func (a Answer) Label() int { return a.Labels[floats.MaxIdx(a.LogProbs)] }

// Evidence has the answers so far.
type Evidence struct {
	// Biased has the answers of a judge that leans toward some labels. They are too noisy to be taken one by one.
	Biased []Answer
	// Reliable has those of a person, or of a judge that needs no correction.
	Reliable []Answer
}

// Lesson is the teacher's view of the pool.
type Lesson struct {
	// Beliefs has a row for each text, with a value for each label that is roughly its probability.
	Beliefs *mat.Dense
	// These say which stages were used.
	Centred, SelfTrained bool
}

// Label returns the likeliest label of a text.
func (l Lesson) Label(i int) int { return floats.MaxIdx(l.Beliefs.RawRowView(i)) }

// Ranked returns the labels from a text's likeliest to its least likely.
func (l Lesson) Ranked(i int) []int {
	negated := floats.ScaleTo(make([]float64, l.Beliefs.RawMatrix().Cols), -1, l.Beliefs.RawRowView(i))
	labels := make([]int, len(negated))
	floats.ArgsortStable(negated, labels)
	return labels
}

// Margin returns the gap between a text's two likeliest labels. It is small near a boundary.
func (l Lesson) Margin(i int) float64 {
	beliefs := slices.Clone(l.Beliefs.RawRowView(i))
	best := l.Label(i)
	return l.Beliefs.At(i, best) - floats.Max(slices.Delete(beliefs, best, best+1))
}

// Teacher labels one pool.
type Teacher struct {
	config Config
	// plain has the pool's vectors as rows. centred has them minus their mean, at length 1.
	plain, centred *mat.Dense
	// whitened is centred with its strongest directions damped. It is made when it is first needed.
	whitened *mat.Dense
	// directions has a row for each label, from the anchors and the seeds.
	directions *mat.Dense

	// lessons are the candidates that lessonsFrom biased answers gave.
	lessons     []Lesson
	lessonsFrom int
}

// New returns a teacher for a pool that is not empty.
func New(config Config) *Teacher {
	t := &Teacher{config: config, plain: toMatrix(config.Pool), directions: labelDirections(config)}
	t.centred = unitRows(centreColumns(mat.DenseCopyOf(t.plain)))
	return t
}

// Cosine compares the centred vectors of two texts.
func (t *Teacher) Cosine(i, j int) float64 {
	return floats.Dot(t.centred.RawRowView(i), t.centred.RawRowView(j))
}

// Teach returns the best lesson that the evidence allows. The biased answers may only grow from one call to the next.
func (t *Teacher) Teach(evidence Evidence) Lesson {
	if t.lessons == nil || t.lessonsFrom != len(evidence.Biased) {
		t.lessons = t.candidates(evidence.Biased)
		t.lessonsFrom = len(evidence.Biased)
	}
	if len(evidence.Reliable) > 0 {
		return t.correct(t.lessons, evidence.Reliable)
	}
	return t.lessons[0]
}

// candidates returns the lessons that the options allow. The first is the one to take if no answer is reliable.
func (t *Teacher) candidates(biased []Answer) []Lesson {
	centre := t.config.Centre != Never
	vectors := t.priorVectors()
	prior := t.prior(biased, vectors)
	untrained := []Lesson{{Beliefs: softmaxRows(prior, beliefSharpness), Centred: centre}}
	if t.config.Centre == Auto {
		untrained = append(untrained, Lesson{Beliefs: softmaxRows(t.prior(biased, t.plain), beliefSharpness)})
	}
	if t.config.SelfTrain == Never {
		return untrained
	}

	trained := []Lesson{{Beliefs: softmaxRows(t.selfTrain(prior), beliefSharpness), Centred: centre, SelfTrained: true}}
	switch {
	case t.config.SelfTrain == Always:
		return trained
	case t.selfTrainingHarms(biased, vectors):
		return slices.Concat(untrained, trained)
	}
	return slices.Concat(trained, untrained)
}

const (
	// beliefSharpness turns standardised scores into beliefs.
	beliefSharpness = 3
	// fewestToHoldOut is how many biased answers it takes to tell anything from half of them.
	fewestToHoldOut = 20
	// harmThreshold is in standard errors. A biased judge is often wrong, so only a clear loss counts.
	harmThreshold = 2
)

// selfTrainingHarms reports whether self-training agrees clearly less with answers that it has not seen. Each half of
// the answers is held out in turn.
func (t *Teacher) selfTrainingHarms(biased []Answer, vectors *mat.Dense) bool {
	if len(biased) < fewestToHoldOut {
		return false
	}
	var halves [2][]Answer
	for i, answer := range biased {
		halves[i%2] = append(halves[i%2], answer)
	}

	var gains []float64
	for h, heldOut := range halves {
		prior := t.prior(halves[1-h], vectors)
		before := softmaxRows(prior, beliefSharpness)
		after := softmaxRows(t.selfTrain(prior), beliefSharpness)
		votes := Votes(heldOut, t.config.Classes)
		for i, answer := range heldOut {
			vote := votes.RawRowView(i)
			gain := floats.Dot(vote, after.RawRowView(answer.Index)) - floats.Dot(vote, before.RawRowView(answer.Index))
			gains = append(gains, gain)
		}
	}
	mean, deviation := stat.MeanStdDev(gains, nil)
	return mean < -harmThreshold*deviation/math.Sqrt(float64(len(gains)))
}
