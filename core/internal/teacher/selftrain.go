package teacher

// This file fits a mixture of Gaussians to the pool by expectation-maximisation (EM), with one Gaussian for each label.
// They share one covariance, so this is much like linear discriminant analysis with estimated labels.

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	emRounds    = 10
	emSharpness = 4
	// priorShare is the share that the prior keeps in every round's scores. It stops a class from drifting to another
	// cluster. The share is larger in a pool that has few texts for each label, and half at halfShareTexts of them.
	priorShare     = 0.2
	halfShareTexts = 5
	// sharesWeight damps the effect of the classes' estimated shares. At 1, a small class tends to vanish.
	sharesWeight = 0.5
)

// selfTrain returns standardised scores that have moved from the prior's toward the pool's clusters.
func (t *Teacher) selfTrain(prior *mat.Dense) *mat.Dense {
	if t.whitened == nil {
		t.whitened = whiten(t.centred)
	}
	texts, classes := prior.Dims()
	kept := max(priorShare, halfShareTexts/(halfShareTexts+float64(texts)/float64(classes)))

	scores := prior
	for range emRounds {
		centres, sizes := weightedMeans(t.whitened, softmaxRows(scores, emSharpness))
		scores = standardise(closeness(t.whitened, centres))
		scores.Apply(func(i, label int, score float64) float64 {
			logShare := math.Log(sizes[label] * float64(classes) / float64(texts+classes))
			return kept*prior.At(i, label) + (1-kept)*score + sharesWeight*logShare/emSharpness
		}, scores)
	}
	return scores
}

// weightedMeans returns each class's centre and size. A class counts one more text than it has, at the pool's mean.
func weightedMeans(vectors, memberships *mat.Dense) (centres *mat.Dense, sizes []float64) {
	centres = product(memberships.T(), vectors)
	texts, _ := vectors.Dims()
	sizes = columnMeans(memberships)
	for label := range sizes {
		sizes[label] = sizes[label]*float64(texts) + 1
		floats.Scale(1/sizes[label], centres.RawRowView(label))
	}
	return centres, sizes
}

// closeness returns −‖x − centre‖²/2 for each text and centre, without the term that depends only on the text.
func closeness(vectors, centres *mat.Dense) *mat.Dense {
	dots := product(vectors, centres.T())
	classes, _ := centres.Dims()
	halfSquares := make([]float64, classes)
	for label := range halfSquares {
		halfSquares[label] = floats.Dot(centres.RawRowView(label), centres.RawRowView(label)) / 2
	}
	dots.Apply(func(_, label int, dot float64) float64 { return dot - halfSquares[label] }, dots)
	return dots
}

const (
	// shrinkage is added to the covariance's diagonal, in units of its mean. Only stronger directions are damped.
	shrinkage = 5
	// widestWhitened bounds the time of whitening, which grows with the cube of the width.
	widestWhitened = 2048
)

// whiten damps the directions in which the pool varies most, so that no one of them decides the clusters.
func whiten(centred *mat.Dense) *mat.Dense {
	_, width := centred.Dims()
	if width > widestWhitened {
		return centred
	}
	covariance := mat.NewSymDense(width, nil)
	covariance.SymOuterK(1, centred.T())
	ridge := shrinkage * mat.Trace(covariance) / float64(width)
	for j := range width {
		covariance.SetSym(j, j, covariance.At(j, j)+ridge)
	}

	var cholesky mat.Cholesky
	var upper, inverse mat.TriDense
	if !cholesky.Factorize(covariance) {
		return centred // All the texts have the same vector.
	}
	cholesky.UTo(&upper)
	if inverse.InverseTri(&upper) != nil {
		return centred
	}
	return product(centred, &inverse)
}
