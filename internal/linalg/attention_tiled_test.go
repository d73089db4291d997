package linalg

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

// attentionByDefinition computes one query's output in float64.
func attentionByDefinition(a *SelfAttention, query int) []float64 {
	out := make([]float64, a.Values.cols)
	total := 0.0
	for key := range a.Keys.rows {
		if a.Window > 0 && max(key-query, query-key) > a.Window {
			continue
		}
		score := float64(a.Scale) * Dot(a.Queries.Row(query), a.Keys.Row(key))
		if a.Bias != nil {
			score += float64(a.Bias(query)[key])
		}
		total += math.Exp(score)
		AddScaled(out, math.Exp(score), a.Values.Row(key))
	}
	for j := range out {
		out[j] /= total
	}
	return out
}

func TestSelfAttentionMatchesTheDefinitionAndStaysInItsColumns(t *testing.T) {
	eachImplementation(t, func(t *testing.T, k *kernels, rng *rand.Rand) {
		for trial := range 24 {
			tokens := []int{1, 7, 33, 150}[trial%4]
			size := []int{6, 32, 64}[trial%3]
			qkv := randomMatrix(rng, tokens, 3*size)
			a := SelfAttention{
				Queries: qkv.View(0, tokens, 0, size),
				Keys:    qkv.View(0, tokens, size, 2*size),
				Values:  qkv.View(0, tokens, 2*size, 3*size),
				Scale:   0.3,
				Window:  []int{0, 3, 40}[rng.IntN(3)],
			}
			if trial >= 12 {
				a.Bias = randomMatrix(rng, tokens, tokens).Row
			}
			name := fmt.Sprintf("%d tokens of size %d, window %d", tokens, size, a.Window)

			out := newMatrix(tokens, size+2)
			a.attend(k, out.View(0, tokens, 1, size+1))
			for query := range tokens {
				row := out.Row(query)
				if row[0] != 0 || row[size+1] != 0 {
					t.Fatalf("%s: row %d was written outside the view", name, query)
				}
				for j, want := range attentionByDefinition(&a, query) {
					if !within(row[j+1], want, 5e-4) {
						t.Fatalf("%s: value %d of row %d is %v, want %v", name, j, query, row[j+1], want)
					}
				}
			}
		}
	})
}
