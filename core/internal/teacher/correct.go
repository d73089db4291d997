package teacher

// This file lets reliable answers take over. Kernel ridge regression fits the difference between the answers and a
// lesson's beliefs, and that fit is added to the beliefs of every text.

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/langkern/langkern/internal/linalg"
)

// Each lesson is corrected with each of these values.
var (
	// trusts are the shares of a lesson that may be kept. At 0, only the answers count.
	trusts = []float64{1, 0.5, 0.25, 0}
	// ridges allow for answers that are nearly all right, and for some that are wrong.
	ridges = []float64{0.1, 0.5}
)

// similarity is the kernel, as a function of the cosine of two centred vectors.
func similarity(cosine float64) float64 { return math.Exp(2 * (cosine - 1)) }

// correction is one way to correct a lesson.
type correction struct {
	lesson Lesson
	trust  float64
	// weights has a row for each answer.
	weights *mat.Dense
	// heldOutError is the sum of the squared errors when each answer in turn is left out.
	heldOutError float64
}

func (t *Teacher) correct(lessons []Lesson, answers []Answer) Lesson {
	kernel := product(t.centred, rowsOf(t.centred, answers).T()) // [texts, answers]
	kernel.Apply(func(_, _ int, cosine float64) float64 { return similarity(cosine) }, kernel)

	var corrections []correction
	for _, ridge := range ridges {
		inverse := inverseWithRidge(rowsOf(kernel, answers), ridge)
		for _, lesson := range lessons {
			for _, trust := range trusts {
				corrections = append(corrections, fitCorrection(lesson, trust, answers, inverse))
			}
		}
	}
	return average(corrections, sharesOf(corrections, len(answers)), kernel)
}

// evidencePerAnswer says how fast the best correction takes over as answers come.
const evidencePerAnswer = 0.1

// sharesOf gives a larger share to a correction with a smaller held-out error. Simply taking the best one does worse.
// The answers are about the hardest texts, where every lesson looks poor, and chance then decides which is best.
func sharesOf(corrections []correction, answers int) []float64 {
	shares := make([]float64, len(corrections))
	for i, c := range corrections {
		shares[i] = -math.Log(c.heldOutError + negligible)
	}
	linalg.Softmax64(shares, evidencePerAnswer*float64(answers))
	return shares
}

// leastShare is the share of the beliefs that a stage must have in order to count as used.
const leastShare = 0.05

// average returns the weighted mean of some corrected lessons. kernel compares each text with each answer.
func average(corrections []correction, shares []float64, kernel *mat.Dense) Lesson {
	answers, classes := corrections[0].weights.Dims()
	weights := mat.NewDense(answers, classes, nil)
	for i, c := range corrections {
		floats.AddScaled(weights.RawMatrix().Data, shares[i], c.weights.RawMatrix().Data)
	}

	beliefs := product(kernel, weights)
	var centred, selfTrained float64
	for i, c := range corrections {
		kept := shares[i] * c.trust
		floats.AddScaled(beliefs.RawMatrix().Data, kept, c.lesson.Beliefs.RawMatrix().Data)
		floats.AddConst((shares[i]-kept)/float64(classes), beliefs.RawMatrix().Data)
		if c.lesson.Centred {
			centred += kept
		}
		if c.lesson.SelfTrained {
			selfTrained += kept
		}
	}
	return Lesson{Beliefs: beliefs, Centred: centred >= leastShare, SelfTrained: selfTrained >= leastShare}
}

// baseline is the belief before it is corrected.
func (c correction) baseline(i, label int) float64 {
	_, classes := c.lesson.Beliefs.Dims()
	return c.trust*c.lesson.Beliefs.At(i, label) + (1-c.trust)/float64(classes)
}

// fitCorrection takes the inverse of the answers' kernel matrix. In ridge regression, the error on a point that is left
// out is its weight divided by that matrix's diagonal, so no further fits are needed.
func fitCorrection(lesson Lesson, trust float64, answers []Answer, inverse mat.Matrix) correction {
	c := correction{lesson: lesson, trust: trust}
	_, classes := lesson.Beliefs.Dims()
	residuals := mat.NewDense(len(answers), classes, nil)
	for i, answer := range answers {
		row := residuals.RawRowView(i)
		for j, label := range answer.Labels {
			row[label] = math.Exp(answer.LogProbs[j])
		}
		for label := range row {
			row[label] -= c.baseline(answer.Index, label)
		}
	}

	c.weights = product(inverse, residuals)
	for i := range answers {
		for _, weight := range c.weights.RawRowView(i) {
			c.heldOutError += math.Pow(weight/inverse.At(i, i), 2)
		}
	}
	return c
}

func inverseWithRidge(kernel *mat.Dense, ridge float64) *mat.Dense {
	size, _ := kernel.Dims()
	for i := range size {
		kernel.Set(i, i, kernel.At(i, i)+ridge)
	}
	var inverse mat.Dense
	_ = inverse.Inverse(kernel) // With the ridge, a kernel matrix is never singular.
	return &inverse
}
