package teacher

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/internal/check"
)

const width = 24

// world is a pool whose true labels are known. Class c is a Gaussian cloud around axis c.
type world struct {
	Config
	truth []int
	rng   *rand.Rand
}

// newWorld makes a pool with the given size of each class. Each label's seed is its centre, moved by seedError.
func newWorld(seedError float64, sizes ...int) *world {
	w := &world{rng: rand.New(rand.NewPCG(1, 2))}
	w.Config = Config{Classes: len(sizes), Centre: Auto, SelfTrain: Auto}
	for label, size := range sizes {
		w.Seeds = append(w.Seeds, [][]float32{w.near(label, seedError)})
		w.truth = append(w.truth, slices.Repeat([]int{label}, size)...)
	}
	w.rng.Shuffle(len(w.truth), func(i, j int) { w.truth[i], w.truth[j] = w.truth[j], w.truth[i] })
	for _, label := range w.truth {
		w.Pool = append(w.Pool, w.near(label, 0.3))
	}
	return w
}

func (w *world) near(label int, spread float64) []float32 {
	vector := make([]float32, width)
	for j := range vector {
		vector[j] = float32(spread * w.rng.NormFloat64())
	}
	vector[label]++
	return vector
}

// trueAnswers returns a person's answers about the first texts.
func (w *world) trueAnswers(count int) []Answer {
	var answers []Answer
	for i := range count {
		answers = append(answers, Answer{Index: i, Labels: []int{w.truth[i]}, LogProbs: []float64{0}})
	}
	return answers
}

// biasedAnswers returns the answers of a noisy judge of two labels, which names the first whatever the text.
func (w *world) biasedAnswers(count int) []Answer {
	var answers []Answer
	for i := range count {
		logits := []float64{8 + w.rng.NormFloat64()/2, 0}
		logits[w.truth[i]]++
		floats.AddConst(-floats.LogSumExp(logits), logits)
		answers = append(answers, Answer{Index: i, Labels: []int{0, 1}, LogProbs: logits})
	}
	return answers
}

// meanRecall counts each class equally, so that a rare one cannot be ignored.
func (w *world) meanRecall(lesson Lesson) float64 {
	right := make([]float64, w.Classes)
	sizes := make([]float64, w.Classes)
	for i, label := range w.truth {
		sizes[label]++
		if lesson.Label(i) == label {
			right[label]++
		}
	}
	floats.Div(right, sizes)
	return floats.Sum(right) / float64(w.Classes)
}

func (w *world) score(evidence Evidence) float64 { return w.meanRecall(New(w.Config).Teach(evidence)) }

func wantAbove(t *testing.T, what string, got, bound float64) {
	t.Helper()
	if !(got > bound) {
		t.Errorf("%s: got %.3f, want more than %.3f", what, got, bound)
	}
}

func TestSelfTrainingFindsTheClustersThatPoorSeedsPointAt(t *testing.T) {
	w := newWorld(0.4, 150, 150, 150)
	trained := w.score(Evidence{})
	w.SelfTrain = Never
	wantAbove(t, "the gain from self-training", trained-w.score(Evidence{}), 0.1)
	wantAbove(t, "the mean recall", trained, 0.95)
}

func TestARareClassIsNotGivenAnEqualShare(t *testing.T) {
	w := newWorld(0.1, 200, 200, 20)
	lesson := New(w.Config).Teach(Evidence{})
	given := 0
	for i := range w.Pool {
		if lesson.Label(i) == 2 {
			given++
		}
	}
	const equalShare = 140
	wantAbove(t, "an equal share, over what the rare class got", equalShare/float64(given), 3)
	wantAbove(t, "the mean recall", w.meanRecall(lesson), 0.9)
}

func TestAJudgeThatAlwaysNamesOneLabelStillRightsMisleadingSeeds(t *testing.T) {
	// The seeds differ mostly in a direction that means nothing, and lean toward the wrong classes.
	w := newWorld(0, 200, 200)
	w.Seeds[0], w.Seeds[1] = w.Seeds[1], w.Seeds[0]
	w.Seeds[0][0][5] = 4
	wantAbove(t, "the error with no judge", 1-w.score(Evidence{}), 0.5)

	answers := w.biasedAnswers(100)
	for _, answer := range answers {
		check.Equal(t, "the judge's own answer", answer.Label(), 0)
	}
	wantAbove(t, "the mean recall with the judge", w.score(Evidence{Biased: answers}), 0.9)
}

func TestTrueAnswersTakeOverFromEverythingElse(t *testing.T) {
	w := newWorld(0.1, 150, 150, 150)
	w.Seeds[0], w.Seeds[1], w.Seeds[2] = w.Seeds[1], w.Seeds[2], w.Seeds[0]
	lesson := New(w.Config).Teach(Evidence{Reliable: w.trueAnswers(60)})
	wantAbove(t, "the mean recall", w.meanRecall(lesson), 0.9)
	check.Equal(t, "whether the misled self-training was kept", lesson.SelfTrained, false)
}

func TestAFewTrueAnswersDoNotDisplaceAGoodLesson(t *testing.T) {
	w := newWorld(0.1, 150, 150, 150)
	wantAbove(t, "the mean recall with six answers", w.score(Evidence{Reliable: w.trueAnswers(6)}), 0.95)
}

// The pool has two tight clusters that have nothing to do with the labels, and the seeds lean toward them.
func TestSelfTrainingIsDroppedWhenItFollowsTheWrongClusters(t *testing.T) {
	w := newWorld(0, 300, 300)
	for i, vector := range w.Pool {
		for j := 2; j < width; j++ {
			vector[j] = float32(i%2*2-1) / 2
		}
	}
	for j := 2; j < width; j++ {
		w.Seeds[0][0][j] = 0.2
	}
	evidence := Evidence{Biased: w.biasedAnswers(200)}

	lesson := New(w.Config).Teach(evidence)
	check.Equal(t, "whether self-training was kept", lesson.SelfTrained, false)
	w.SelfTrain = Always
	wantAbove(t, "the gain from dropping it", w.meanRecall(lesson)-w.score(evidence), 0.2)
}

func TestVotesIgnoreHowMuchAJudgeLikesALabel(t *testing.T) {
	answers := newWorld(0, 20, 20).biasedAnswers(40)
	before := Votes(answers, 2)
	for _, answer := range answers {
		answer.LogProbs[0] -= 5
	}
	after := Votes(answers, 2)
	change := floats.Distance(before.RawMatrix().Data, after.RawMatrix().Data, 2)
	check.Near(t, "the change in the votes", change, 0, 1e-9)
}

func TestPoolsWithNothingToLearnFromGiveFiniteBeliefs(t *testing.T) {
	w := newWorld(0.1, 15, 15)
	for name, pool := range map[string][][]float32{
		"one text":      w.Pool[:1],
		"equal vectors": slices.Repeat(w.Pool[:1], 30),
		"zero vectors":  slices.Repeat([][]float32{make([]float32, width)}, 30),
	} {
		config := w.Config
		config.Pool = pool
		size := len(pool)
		for _, evidence := range []Evidence{{}, {Biased: w.biasedAnswers(size)}, {Reliable: w.trueAnswers(size)}} {
			sum := floats.Sum(New(config).Teach(evidence).Beliefs.RawMatrix().Data)
			if math.IsNaN(sum) || math.IsInf(sum, 0) {
				t.Errorf("%s: got beliefs that sum to %v, want finite ones", name, sum)
			}
		}
	}
}

func TestHalfCentringPutsTheBoundaryBetweenThatOfTheSeedsAndThatOfThePool(t *testing.T) {
	// The seeds put the boundary at 0, and the pool's mean is 4.
	pool := [][]float32{{-1}, {1}, {3}, {5}, {7}, {9}}
	for centre, want := range map[Use]int{Never: 1, Half: 2, Always: 3} {
		config := Config{Classes: 2, Pool: pool, Seeds: [][][]float32{{{-1}}, {{1}}}, Centre: centre, SelfTrain: Never}
		lesson := New(config).Teach(Evidence{})
		first := 0
		for i := range pool {
			first += 1 - lesson.Label(i)
		}
		if first != want {
			t.Errorf("with centre: %s, %d texts get the first label, want %d", centre, first, want)
		}
	}
}
