package numeric_test

import (
	"fmt"

	"github.com/langkern/langkern/core/numeric"
)

func ExampleDot() {
	fmt.Println(numeric.Dot([]float32{1, 2, 3}, []float32{4, 5, 6}))
	// Output: 32
}

func ExampleNormalize() {
	vector := []float32{3, 4}
	numeric.Normalize(vector)
	fmt.Printf("%.1f\n", vector)

	zeros := []float32{0, 0}
	numeric.Normalize(zeros)
	fmt.Println(zeros)
	// Output:
	// [0.6 0.8]
	// [0 0]
}
