package pick

import (
	"slices"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

// inGroups returns a pool in which two texts are identical if they have the same group, and otherwise unrelated.
func inGroups(groups []int, margins []float64) Pool {
	return Pool{
		Margin: func(i int) float64 { return margins[i] },
		Cosine: func(i, j int) float64 {
			if groups[i] == groups[j] {
				return 1
			}
			return 0
		},
	}
}

func TestADoubtfulTextComesBeforeASureOne(t *testing.T) {
	pool := inGroups([]int{0, 1, 2}, []float64{0.9, 0.1, 0.5})
	check.DeepEqual(t, "the order", pool.Best([]int{0, 1, 2}, nil, 5), []int{1, 2, 0})
}

func TestATextThatIsLikeOthersComesBeforeAnOutlier(t *testing.T) {
	pool := inGroups([]int{0, 1, 1, 1}, []float64{0, 0.1, 0.1, 0.1})
	check.DeepEqual(t, "the picks", pool.Best([]int{0, 1, 2, 3}, nil, 2), []int{1, 0})
}

func TestATextThatIsLikeAnAnsweredOneComesLast(t *testing.T) {
	pool := inGroups([]int{0, 0, 1}, []float64{0, 0, 0.1})
	check.DeepEqual(t, "the picks", pool.Best([]int{1, 2}, []int{0}, 2), []int{2, 1})
}

func TestNoTextIsPickedTwice(t *testing.T) {
	const size = shortlistSize + roundSize + 5
	candidates := make([]int, size)
	for i := range candidates {
		candidates[i] = i
	}
	picked := inGroups(make([]int, size), make([]float64, size)).Best(candidates, nil, size)
	check.DeepEqual(t, "the picks, sorted", slices.Sorted(slices.Values(picked)), candidates)
}
