// Package head is the last stage of a saved classifier. It takes the kernel machine's scores for a text, applies the
// user's corrections, and says how likely the answer is to be right. docs/corrections.md and docs/confidence.md give
// the method and its limits.
//
// This file has the path of one text. The others make what it needs:
//
//	space.go       compares texts by the cosine of their centred vectors
//	correct.go     fits a [Layer] to the user's labels, and leaves the machine as it is
//	width.go       chooses how far each correction reaches
//	signals.go     measures what confidence depends on
//	calibrate.go   turns those measures into a probability
//	validate.go    scores and calibrates a layer on labels that it has not seen
package head

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/internal/linalg"
)

// Example is a text's vector with its label.
type Example struct {
	Vector []float32
	Label  int
}

// Text is a text as the machine sees it.
type Text struct {
	Vector []float32
	// Scores has a value for each of the machine's labels, which is larger for a likelier one.
	Scores []float64
	// Label is the machine's answer.
	Label int
}

// Decision is the final answer for a text.
type Decision struct {
	// Rival is the likeliest label after Label.
	Label, Rival int
	// Beliefs has a value for each label. They sum to 1, but a correction can make one negative.
	Beliefs []float64
	// Confidence is the chance that Label is right.
	Confidence float64

	signals signals
}

// Margin returns the answer's lead over its rival.
func (d Decision) Margin() float64 { return d.Beliefs[d.Label] - d.Beliefs[d.Rival] }

// Probabilities returns the softmax of the beliefs, at the temperature that gives the answer its confidence. That
// cannot be less than an even share, since the answer must still come first.
func (d Decision) Probabilities() []float64 {
	low, high := 1e-3, 1e3
	for range 50 {
		middle := math.Sqrt(low * high)
		if linalg.Softmax64(slices.Clone(d.Beliefs), middle)[d.Label] < d.Confidence {
			low = middle
		} else {
			high = middle
		}
	}
	return linalg.Softmax64(slices.Clone(d.Beliefs), high)
}

// Head decides for one machine. It never changes, so it is safe for concurrent use.
type Head struct {
	Space
	// Layer is nil if there are no corrections.
	Layer       *Layer
	Calibration Calibration

	// scoreScale is the usual size of the machine's scores.
	scoreScale float64
	// examples are the machine's, and corrections are the layer's. Their vectors are directions in the Space.
	examples, corrections []Example
	neighbours            neighbours
}

// New returns the head of a machine that has no corrections. typicalScores are its scores for some of its examples.
func New(classes int, examples []Example, typicalScores [][]float64, calibration Calibration) *Head {
	h := &Head{Space: newSpace(examples), Calibration: calibration, scoreScale: spread(typicalScores)}
	h.examples = h.asDirections(examples)
	h.neighbours = newNeighbours(classes, h.examples)
	return h
}

// WithLayer returns the same machine's head with a layer that was fitted to some examples, in place of any other.
func (h *Head) WithLayer(layer Layer, corrections []Example, calibration Calibration) *Head {
	next := *h
	next.Layer = &layer
	next.Calibration = calibration
	next.corrections = h.asDirections(corrections)
	next.neighbours = newNeighbours(len(layer.Broad[0]), slices.Concat(h.examples, next.corrections))
	return &next
}

// Decide returns a decision for each text, which does not depend on the other texts.
func (h *Head) Decide(texts []Text) []Decision {
	directions := make([][]float32, len(texts))
	for i, text := range texts {
		directions[i] = h.Direction(text.Vector)
	}
	toCorrections := cosines(directions, vectorsOf(h.corrections))

	decisions := make([]Decision, len(texts))
	linalg.Parallel(len(texts), func(i int) { decisions[i] = h.decide(texts[i], directions[i], toCorrections[i]) })
	return decisions
}

func (h *Head) decide(text Text, direction []float32, toCorrections []float64) Decision {
	d := Decision{Label: text.Label, Beliefs: h.machineBeliefs(text)}
	if h.Layer != nil {
		d.Beliefs = h.Layer.apply(d.Beliefs, toCorrections)
		d.Label = floats.MaxIdx(d.Beliefs)
	}
	d.Rival = bestOther(d.Beliefs, d.Label)
	d.signals = h.measure(d, direction)
	d.Confidence = h.Calibration.confidence(d.signals)

	for j, cosine := range toCorrections {
		if c := h.corrections[j]; c.Label == d.Label && isSame(direction, c.Vector, cosine) {
			d.Confidence = 1 // The user has given this very answer.
		}
	}
	return d
}

// beliefSharpness turns scores of the usual size 1 into beliefs.
const beliefSharpness = 2.5

// machineBeliefs is the softmax of the machine's scores. It is bounded, so a correction can always overrule it.
func (h *Head) machineBeliefs(text Text) []float64 {
	return linalg.Softmax64(slices.Clone(text.Scores), beliefSharpness/h.scoreScale)
}

// Terms splits the difference between a corrected head's beliefs in two labels. It returns the part that comes from
// the machine, and the part that comes from each correction.
func (h *Head) Terms(text Text, toward, against int) (machine float64, corrections []float64) {
	beliefs := h.Layer.prior(h.machineBeliefs(text))
	toCorrections := cosines([][]float32{h.Direction(text.Vector)}, vectorsOf(h.corrections))[0]
	for j, cosine := range toCorrections {
		term := make([]float64, len(beliefs))
		h.Layer.addTerm(term, j, cosine)
		corrections = append(corrections, term[toward]-term[against])
	}
	return beliefs[toward] - beliefs[against], corrections
}

// bestOther returns the index of the largest value but one at a given index.
func bestOther(values []float64, except int) int {
	best := -1
	for i, value := range values {
		if i != except && (best < 0 || value > values[best]) {
			best = i
		}
	}
	return best
}

// spread returns how much a label's score varies from text to text, as a standard deviation. What all of one text's
// scores have in common does not count. It returns 1 if the scores never vary.
func spread(scores [][]float64) float64 {
	if len(scores) == 0 {
		return 1
	}
	classes := float64(len(scores[0]))
	means := make([]float64, len(scores[0]))
	var squares float64
	for _, row := range scores {
		centred := slices.Clone(row)
		floats.AddConst(-floats.Sum(row)/classes, centred)
		floats.AddScaled(means, 1/float64(len(scores)), centred)
		squares += floats.Dot(centred, centred) / float64(len(scores))
	}

	const roundingError = 1e-12
	variance := squares - floats.Dot(means, means)
	if variance <= roundingError*squares {
		return 1
	}
	return math.Sqrt(variance / classes)
}
