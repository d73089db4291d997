package teacher

// This file scores a text by its dot product with a direction for each label.

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/langkern/langkern/internal/linalg"
)

// labelDirections returns a row of about length 1 for each label.
//
// Each source counts only by how a label differs from the mean of all labels. That removes what its texts share, such
// as the description or the writer's style. The seeds count for less as the labels grow many, because a small writer
// keeps two labels apart far better than twenty.
func labelDirections(config Config) *mat.Dense {
	means := mat.NewDense(config.Classes, len(config.Pool[0]), nil)
	for label, seeds := range config.Seeds {
		means.SetRow(label, columnMeans(toMatrix(seeds)))
	}
	fromSeeds := unitRows(centreColumns(means))
	if len(config.Anchors) == 0 {
		return fromSeeds
	}

	directions := mat.NewDense(config.Classes, len(config.Pool[0]), nil)
	for _, wording := range config.Anchors {
		directions.Add(directions, unitRows(centreColumns(toMatrix(wording))))
	}
	fromSeeds.Scale(1/float64(config.Classes), fromSeeds)
	directions.Add(unitRows(directions), fromSeeds)
	return directions
}

const (
	// judgeWeight is the length that a biased judge's directions approach, beside the anchors' 1. They have half of it
	// at halfWeightAnswers answers for each label.
	judgeWeight       = 0.9
	halfWeightAnswers = 20
)

// priorVectors returns the pool's vectors, centred as the options say.
func (t *Teacher) priorVectors() *mat.Dense {
	switch t.config.Centre {
	case Never:
		return t.plain
	case Half:
		mean := columnMeans(t.plain)
		return eachRow(mat.DenseCopyOf(t.plain), func(row []float64) { floats.AddScaled(row, -0.5, mean) })
	default:
		return t.centred
	}
}

// prior returns standardised scores, with a row for each of the vectors.
func (t *Teacher) prior(biased []Answer, vectors *mat.Dense) *mat.Dense {
	directions := mat.DenseCopyOf(t.directions)
	if len(biased) > 0 {
		directions.Add(directions, t.judgeDirections(biased))
	}
	return standardise(product(vectors, directions.T()))
}

// judgeDirections returns, for each label, the sum of the judged texts weighted by their votes for it. The judge's
// errors mostly cancel in that sum.
func (t *Teacher) judgeDirections(biased []Answer) *mat.Dense {
	classes := float64(t.config.Classes)
	directions := product(Votes(biased, t.config.Classes).T(), rowsOf(t.centred, biased))
	perLabel := float64(len(biased)) / classes
	length := judgeWeight * perLabel / (perLabel + halfWeightAnswers)
	if norm := mat.Norm(directions, 2); norm > 0 {
		directions.Scale(length*math.Sqrt(classes)/norm, directions)
	}
	return directions
}

const (
	// voteSharpness turns a judge's standardised logits into probabilities.
	voteSharpness = 2
	// lowestLogProb stands in for −Inf.
	lowestLogProb = -30
)

// Votes removes a judge's bias from its answers. It returns a row for each answer, which says how much more likely than
// usual the judge found each label. A label that was not offered has 0.
//
// A small model prefers some labels whatever the text, so each label's mean logit is subtracted.
func Votes(answers []Answer, classes int) *mat.Dense {
	values := make([][]float64, len(answers))
	for i, answer := range answers {
		for _, logProb := range answer.LogProbs {
			values[i] = append(values[i], max(logProb, lowestLogProb))
		}
		floats.AddConst(-floats.Sum(values[i])/float64(len(values[i])), values[i])
	}
	spread := subtractLabelMeans(values, answers, classes)
	for _, logits := range values {
		linalg.Softmax64(logits, voteSharpness/max(spread, negligible))
	}
	subtractLabelMeans(values, answers, classes)

	votes := mat.NewDense(len(answers), classes, nil)
	for i, answer := range answers {
		for j, label := range answer.Labels {
			votes.Set(i, label, values[i][j])
		}
	}
	return votes
}

// subtractLabelMeans takes from each value its label's mean, over the answers that list the label. It returns the root
// mean square of what is left.
func subtractLabelMeans(values [][]float64, answers []Answer, classes int) float64 {
	sums := make([]float64, classes)
	counts := make([]float64, classes)
	for i, answer := range answers {
		for j, label := range answer.Labels {
			sums[label] += values[i][j]
			counts[label]++
		}
	}
	var squares float64
	for i, answer := range answers {
		for j, label := range answer.Labels {
			values[i][j] -= sums[label] / counts[label]
			squares += values[i][j] * values[i][j]
		}
	}
	return math.Sqrt(squares / floats.Sum(counts))
}
