package plugin_test

import (
	"context"
	"fmt"
	"math"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
)

type powerOptions struct {
	Power float64 `json:"power" jsonschema:"minimum=1"`
}

func openPower(_ context.Context, _ plugin.Env, o powerOptions) (plugin.Kernel, error) {
	return plugin.KernelFunc(func(a, b plugin.Point) float64 {
		return math.Pow(numeric.Dot(a.Vector, b.Vector), o.Power)
	}), nil
}

// This kernel is a power of the dot product.
func ExampleNewKernel() {
	// A plugin's main function passes the component to Serve.
	component := plugin.NewKernel("power", "A power of the dot product", powerOptions{Power: 2}, openPower)
	fmt.Println(component.Kind, component.Name)

	// The core then opens it, and asks for blocks of the Gram matrix.
	ctx := context.Background()
	kernel, _ := openPower(ctx, plugin.Env{}, powerOptions{Power: 2})
	points := []plugin.Point{{Vector: []float32{1, 0}}, {Vector: []float32{2, 1}}}
	rows, _ := kernel.Gram(ctx, plugin.Block{Rows: points, Triangle: true})
	fmt.Println(rows)
	// Output:
	// kernel power
	// [[1] [4 25]]
}
