package head

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/internal/linalg"
)

// signals are the measures of a decision that confidence is a logistic function of. They are, in order:
//
//   - 1, for the intercept.
//   - The answer's lead over its rival.
//   - The log-odds of the answer by the classes' mean directions. An SVM pushes its own doubtful examples out to the
//     margin, so its lead says little about those. This second opinion does.
//   - How much nearer than usual the text is to an example of the answer. It is negative for a text that is like none
//     of the classes.
type signals [4]float64

// leastTrustInLead bounds how much a lead is scaled up to make good the machine's lower trust.
const leastTrustInLead = 0.5

func (h *Head) measure(d Decision, direction []float32) signals {
	lead := d.Margin()
	if h.Layer != nil {
		lead /= max(h.Layer.Trust, leastTrustInLead)
	}
	nearest, isExample := h.neighbours.nearest(direction, d.Label)
	return signals{1, lead, h.neighbours.logOdds(direction, d.Label, isExample), h.neighbours.familiarity(nearest)}
}

// neighbours has the directions of all the labelled texts that a head knows.
type neighbours struct {
	byLabel [][][]float32
	// centres has the direction of the sum of each label's directions, and sumLengths has that sum's length.
	centres    [][]float32
	sumLengths []float64
	// centreScale is the spread of the examples' cosines with the centres.
	centreScale float64
	// usualNearest is the median cosine of an example with its nearest neighbour of the same label.
	usualNearest float64
}

func newNeighbours(classes int, examples []Example) neighbours {
	n := neighbours{byLabel: make([][][]float32, classes), centres: make([][]float32, classes), centreScale: 1}
	if len(examples) == 0 {
		return n
	}
	for label := range n.centres {
		n.centres[label] = make([]float32, len(examples[0].Vector))
	}
	for _, e := range examples {
		n.byLabel[e.Label] = append(n.byLabel[e.Label], e.Vector)
		linalg.Add(n.centres[e.Label], e.Vector)
	}
	for _, centre := range n.centres {
		n.sumLengths = append(n.sumLengths, math.Sqrt(linalg.Dot(centre, centre)))
		linalg.Normalize(centre)
	}

	sample := Sample(examples)
	n.centreScale = spread(cosines(vectorsOf(sample), n.centres))
	nearest := make([]float64, len(sample))
	linalg.Parallel(len(sample), func(i int) { nearest[i], _ = n.nearest(sample[i].Vector, sample[i].Label) })
	slices.Sort(nearest)
	n.usualNearest = nearest[len(nearest)/2]
	return n
}

// nearest returns the largest cosine with another text of a label, or 0 if none is positive. It also reports whether
// the text itself is among those of the label.
func (n neighbours) nearest(direction []float32, label int) (largest float64, isAmong bool) {
	for _, other := range n.byLabel[label] {
		if cosine := linalg.Dot(direction, other); cosine > nearlySame {
			isAmong = true
		} else {
			largest = max(largest, cosine)
		}
	}
	return largest, isAmong
}

// familiarity counts for more as the labels grow many, since each then covers less. It has a ceiling, because a text
// that is very like an example shares that example's mistakes.
func (n neighbours) familiarity(nearest float64) float64 {
	const ceiling = 0.3
	return min(ceiling, (nearest-n.usualNearest)*math.Log(float64(len(n.byLabel))))
}

// logOdds leaves a text out of its own label's centre, if it is in it.
func (n neighbours) logOdds(direction []float32, label int, isAmong bool) float64 {
	logits := make([]float64, len(n.centres))
	for other, centre := range n.centres {
		if centre != nil {
			logits[other] = linalg.Dot(direction, centre)
		}
	}
	if isAmong && len(n.byLabel[label]) > 1 {
		length := n.sumLengths[label]
		dot := logits[label] * length
		logits[label] = (dot - 1) / math.Sqrt(max(length*length-2*dot+1, 1e-6))
	}

	const sharpness = 1.7
	floats.Scale(sharpness/n.centreScale, logits)
	own := logits[label]
	return own - floats.LogSumExp(slices.Delete(logits, label, label+1))
}
