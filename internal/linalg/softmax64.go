package linalg

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// Softmax64 replaces x by probabilities in proportion to exp(scale·x), and returns it. It is [Softmax] in float64.
func Softmax64(x []float64, scale float64) []float64 {
	floats.Scale(scale, x)
	logTotal := floats.LogSumExp(x)
	for i := range x {
		x[i] = math.Exp(x[i] - logTotal)
	}
	return x
}
