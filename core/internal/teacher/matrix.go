package teacher

// This file has small operations on matrices whose rows are texts or labels.

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/langkern/langkern/internal/linalg"
)

// negligible keeps a division by a length or a spread finite.
const negligible = 1e-12

func toMatrix(vectors [][]float32) *mat.Dense {
	m := mat.NewDense(len(vectors), len(vectors[0]), nil)
	m.Apply(func(i, j int, _ float64) float64 { return float64(vectors[i][j]) }, m)
	return m
}

func product(a, b mat.Matrix) *mat.Dense {
	var m mat.Dense
	m.Mul(a, b)
	return &m
}

// rowsOf returns the rows of the texts that some answers are about.
func rowsOf(m *mat.Dense, answers []Answer) *mat.Dense {
	_, columns := m.Dims()
	rows := mat.NewDense(len(answers), columns, nil)
	for i, answer := range answers {
		rows.SetRow(i, m.RawRowView(answer.Index))
	}
	return rows
}

func eachRow(m *mat.Dense, change func(row []float64)) *mat.Dense {
	rows, _ := m.Dims()
	for i := range rows {
		change(m.RawRowView(i))
	}
	return m
}

func columnMeans(m *mat.Dense) []float64 {
	rows, columns := m.Dims()
	means := make([]float64, columns)
	eachRow(m, func(row []float64) { floats.Add(means, row) })
	floats.Scale(1/float64(rows), means)
	return means
}

// centreColumns subtracts the mean row from each row of m, and returns m.
func centreColumns(m *mat.Dense) *mat.Dense {
	means := columnMeans(m)
	return eachRow(m, func(row []float64) { floats.Sub(row, means) })
}

// unitRows scales each row of m to length 1, and returns m.
func unitRows(m *mat.Dense) *mat.Dense {
	return eachRow(m, func(row []float64) { floats.Scale(1/max(floats.Norm(row, 2), negligible), row) })
}

// standardise gives each text's scores the mean 0, and then scales them all so that a label's score has a standard
// deviation of 1 from text to text. No text's likeliest label changes. It returns scores.
func standardise(scores *mat.Dense) *mat.Dense {
	texts, classes := scores.Dims()
	eachRow(scores, func(row []float64) { floats.AddConst(-floats.Sum(row)/float64(classes), row) })
	spread := mat.Norm(centreColumns(mat.DenseCopyOf(scores)), 2) / math.Sqrt(float64(texts*classes))
	scores.Scale(1/max(spread, negligible), scores)
	return scores
}

// softmaxRows returns a new matrix.
func softmaxRows(scores *mat.Dense, sharpness float64) *mat.Dense {
	return eachRow(mat.DenseCopyOf(scores), func(row []float64) { linalg.Softmax64(row, sharpness) })
}
