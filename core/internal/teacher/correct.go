package teacher

// This file lets reliable answers take over. Kernel ridge regression fits the difference between the answers and a
// lesson's beliefs, and that fit is added to the beliefs of every text.

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// Leave-one-out error chooses among all the lessons, with each of these values.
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

	best := correction{heldOutError: math.Inf(1)}
	for _, ridge := range ridges {
		inverse := inverseWithRidge(rowsOf(kernel, answers), ridge)
		for _, lesson := range lessons {
			for _, trust := range trusts {
				if c := fitCorrection(lesson, trust, answers, inverse); c.heldOutError < best.heldOutError {
					best = c
				}
			}
		}
	}

	beliefs := product(kernel, best.weights)
	beliefs.Apply(func(i, label int, fitted float64) float64 { return best.baseline(i, label) + fitted }, beliefs)
	if best.trust == 0 {
		return Lesson{Beliefs: beliefs}
	}
	return Lesson{Beliefs: beliefs, Centred: best.lesson.Centred, SelfTrained: best.lesson.SelfTrained}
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
