package head

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/core/internal/stats"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/random"
)

// world makes texts of three overlapping classes. Class c has its mean on axis c, and the machine scores it by the axis
// axes[c]. So with the axes 0, 1 and 2 the machine is as good as any can be, and is right about four times in five.
type world struct {
	rng   *rand.Rand
	width int
	axes  [3]int
}

func newWorld(width int, axes [3]int) world { return world{random.New(1, "head"), width, axes} }

var rightAxes = [3]int{0, 1, 2}

func (w world) text(label int) Labelled {
	vector := make([]float32, w.width)
	for j := range vector {
		vector[j] = float32(w.rng.NormFloat64())
		if j > 3 {
			vector[j] /= 2
		}
	}
	vector[label] += 1.7
	var scores []float64
	for _, axis := range w.axes {
		scores = append(scores, float64(vector[axis]))
	}
	return Labelled{Text: Text{Vector: vector, Scores: scores, Label: floats.MaxIdx(scores)}, Answer: label, Weight: 1}
}

func (w world) texts(count int) []Labelled {
	texts := make([]Labelled, count)
	for i := range texts {
		texts[i] = w.text(i % 3)
	}
	return texts
}

func (w world) mistakes(count int) []Labelled {
	return slices.DeleteFunc(w.texts(20*count), func(l Labelled) bool { return !l.isMistake() })[:count]
}

func (w world) head() *Head {
	var examples []Example
	var scores [][]float64
	for _, l := range w.texts(150) {
		examples = append(examples, Example{Vector: l.Vector, Label: l.Label})
		scores = append(scores, l.Scores)
	}
	return New(3, examples, scores, RowsPrior())
}

func accuracy(h *Head, texts []Labelled) float64 {
	return 1 - float64(h.Missed(texts))/float64(len(texts))
}

func decideAll(h *Head, labelled []Labelled) []Decision {
	var texts []Text
	for _, l := range labelled {
		texts = append(texts, l.Text)
	}
	return h.Decide(texts)
}

func TestPickedMistakesStickAndSpareOtherTexts(t *testing.T) {
	for _, width := range []int{3, 8, 100} {
		w := newWorld(width, rightAxes)
		bare, others := w.head(), w.texts(2000)
		for _, weight := range []float64{1, 1e5} {
			mistakes := w.mistakes(20)
			mistakes[0].Weight = weight
			corrected, score := bare.Correct(mistakes, 3)
			check.Equal(t, "the corrections that do not hold", corrected.Missed(mistakes), 0)
			check.Equal(t, "the rows scored", score.Rows, 20)
			check.Equal(t, "the calibration", corrected.Calibration, bare.Calibration)
			if before, after := accuracy(bare, others), accuracy(corrected, others); after < before-0.03 {
				t.Errorf("with %d features, other texts fell from %.3f to %.3f, want at most 0.03",
					width, before, after)
			}
		}
	}
}

// The features of a pair are |u − v|, so all pairs of similar texts are near one point. The mistakes are on all sides
// of that point: far from each other, and yet all near the texts that the machine gets right.
func TestMistakesAroundACrowdOfTextsDoNotMoveIt(t *testing.T) {
	rng := random.New(1, "pairs")
	pair := func(distance float64, answer int) Labelled {
		vector := make([]float32, 300)
		for j := range vector {
			vector[j] = float32(distance * math.Abs(rng.NormFloat64()))
		}
		scores := []float64{distance - 0.65, 0.65 - distance}
		text := Text{Vector: vector, Scores: scores, Label: floats.MaxIdx(scores)}
		return Labelled{Text: text, Answer: answer, Weight: 1}
	}
	var examples []Example
	var scores [][]float64
	var mistakes, similar []Labelled
	for i := range 100 {
		e := pair([]float64{1, 0.45}[i%2], i%2)
		examples = append(examples, Example{Vector: e.Vector, Label: e.Label})
		scores = append(scores, e.Scores)
		mistakes = append(mistakes, pair(0.45, 0))
		similar = append(similar, pair(0.3, 1))
	}
	for _, count := range []int{3, 8, 20, 100} {
		corrected, _ := New(2, examples, scores, GeneratedPrior(2)).Correct(mistakes[:count], 2)
		check.Equal(t, "the corrections that do not hold", corrected.Missed(mistakes[:count]), 0)
		check.Equal(t, "the similar pairs that have moved", corrected.Missed(similar), 0)
	}
}

func TestAFairSampleOverrulesAMachineThatHasTwoLabelsSwapped(t *testing.T) {
	w := newWorld(30, [3]int{0, 2, 1})
	bare, others := w.head(), w.texts(1000)
	corrected, score := bare.Correct(w.texts(400), 3)
	if before, after := accuracy(bare, others), accuracy(corrected, others); before > 0.4 || after < 0.65 {
		t.Errorf("got the accuracy %.2f and then %.2f, want below 0.4 and then above 0.65", before, after)
	}
	check.Near(t, "the cross-validated score", float64(score.Right)/400, accuracy(corrected, others), 0.07)
}

func TestAScoreHoldsOutEvenTheLabelsThatAreKnown(t *testing.T) {
	w := newWorld(100, rightAxes)
	bare, mistakes := w.head(), w.mistakes(20)
	check.Equal(t, "with none known", bare.ScoreKnowing(mistakes, 3, func(int) bool { return false }).Right, 0)
	if right := bare.ScoreKnowing(mistakes, 3, func(int) bool { return true }).Right; right > 5 {
		t.Errorf("got %d of 20 mistakes right when held out, want few", right)
	}
}

func TestANewLabelReachesTextsLikeItsOwnAndFewOthers(t *testing.T) {
	w := newWorld(30, rightAxes)
	var given, alike []Labelled
	for i := range 220 {
		text := w.text(3)
		text.Vector[3] += 3
		if i < 20 {
			given = append(given, text)
		} else {
			alike = append(alike, text)
		}
	}
	bare, others := w.head(), w.texts(1000)
	corrected, _ := bare.Correct(given, 4)
	check.Equal(t, "the corrections that do not hold", corrected.Missed(given), 0)
	if got := accuracy(corrected, alike); got < 0.6 {
		t.Errorf("the new label has a recall of %.2f, want at least 0.6", got)
	}
	check.Near(t, "the accuracy on the old labels", accuracy(corrected, others), accuracy(bare, others), 0.04)
}

func TestTwoLabelsForOneVectorAreReportedAndHarmNothing(t *testing.T) {
	w := newWorld(100, rightAxes)
	bare, others := w.head(), w.texts(1000)
	twins := slices.Repeat(w.texts(1), 2)
	twins[1].Answer = 1
	corrected, _ := bare.Correct(twins, 3)
	check.Equal(t, "the corrections that do not hold", corrected.Missed(twins), 1)
	check.Near(t, "the accuracy on other texts", accuracy(corrected, others), accuracy(bare, others), 0.01)
}

func TestTermsSumToTheDifferenceOfBeliefs(t *testing.T) {
	w := newWorld(30, rightAxes)
	corrected, _ := w.head().Correct(w.texts(40), 3)
	texts := w.texts(5)
	for i, d := range decideAll(corrected, texts) {
		machine, corrections := corrected.Terms(texts[i].Text, d.Label, d.Rival)
		check.Near(t, "the sum of the terms", machine+floats.Sum(corrections), d.Margin(), 1e-9)
		check.DeepEqual(t, "the decision of the text alone", decideAll(corrected, texts[i:i+1])[0], d)
	}
}

func TestTrueLabelsCalibrateAnOverconfidentHead(t *testing.T) {
	w := newWorld(30, [3]int{0, 1, 3})
	bare, others := w.head(), w.texts(2000)
	calibrationError := func(h *Head) float64 {
		var confidences []float64
		var right []bool
		for i, d := range decideAll(h, others) {
			confidences = append(confidences, d.Confidence)
			right = append(right, d.Label == others[i].Answer)
		}
		_, ece := stats.Reliability(confidences, right)
		return ece
	}
	corrected, _ := bare.Correct(w.texts(300), 3)
	check.Equal(t, "the source", corrected.Calibration.Source, SourceTrue)
	if before, after := calibrationError(bare), calibrationError(corrected); before < 0.1 || after > 0.06 {
		t.Errorf("got the calibration error %.3f and then %.3f, want above 0.1 and then below 0.06", before, after)
	}
}

func TestATextThatIsLikeNoExampleGetsLessConfidence(t *testing.T) {
	w := newWorld(30, rightAxes)
	texts := slices.Repeat(w.texts(1), 2)
	texts[1].Vector = slices.Clone(texts[1].Vector)
	texts[1].Vector[20] += 30
	d := decideAll(w.head(), texts)
	if d[1].Confidence > d[0].Confidence-0.1 {
		t.Errorf("got %.2f for a strange text with the same scores, want well below %.2f",
			d[1].Confidence, d[0].Confidence)
	}
}

func TestAJudgeThatGuessesHalfTheTimeDoesNotHalveConfidence(t *testing.T) {
	rng, prior := random.New(1, "judge"), RowsPrior()
	sure := signals{1, 1, 3, 0}
	var guessed, disagreed []Check
	for range 400 {
		agreed := rng.Float64() < 0.5*prior.confidence(sure)+0.5/4
		guessed = append(guessed, Check{Decision: Decision{signals: sure}, Agreed: agreed, Weight: 1})
		disagreed = append(disagreed, Check{Decision: Decision{signals: sure}, Weight: 1})
	}
	check.Near(t, "the confidence", prior.UpdateFromGuesses(guessed, 4).confidence(sure), prior.confidence(sure), 0.02)
	if got := prior.UpdateFromGuesses(disagreed, 4).confidence(sure); got > 0.5 {
		t.Errorf("with a judge that never agrees, got the confidence %.2f, want below 0.5", got)
	}
}

func TestDoubtfulTextsSayLessAgainstAHeadThanRandomOnes(t *testing.T) {
	prior, s := TrueLabelsPrior(), signals{1, 0.5, 1, 0}
	var checks []Check
	for i := range 100 {
		checks = append(checks, Check{Decision: Decision{signals: s}, Agreed: i%3 == 0, Weight: 1})
	}
	atRandom := prior.Update(SourceTrue, checks).confidence(s)
	doubtful := prior.UpdateFromDoubtful(SourceTrue, checks).confidence(s)
	if before := prior.confidence(s); atRandom+0.1 > doubtful || doubtful > before {
		t.Errorf("got %.2f after doubtful texts, want it below %.2f and well above %.2f", doubtful, before, atRandom)
	}
}

func TestTheAnswersProbabilityIsItsConfidenceAndComesFirst(t *testing.T) {
	for confidence, want := range map[float64]float64{0.05: 1.0 / 3, 0.6: 0.6, 1: 1} {
		p := Decision{Label: 1, Beliefs: []float64{0.5, 0.7, -0.2}, Confidence: confidence}.Probabilities()
		check.Near(t, "the answer's probability", p[1], want, 1e-3)
		check.Near(t, "the sum", floats.Sum(p), 1, 1e-12)
		check.Equal(t, "the likeliest label", floats.MaxIdx(p), 1)
	}
}

func TestAMachineWithNoExamplesStillGivesANumber(t *testing.T) {
	d := New(2, nil, nil, GeneratedPrior(2)).Decide([]Text{{Vector: []float32{1}, Scores: []float64{0, 0}}})[0]
	if math.IsNaN(d.Confidence) {
		t.Error("got NaN, want a confidence")
	}
}
