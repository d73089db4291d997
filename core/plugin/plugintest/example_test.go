package plugintest_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/plugin/plugintest"
)

var (
	linear = newKernel("linear", func(a, b plugin.Point) float64 { return numeric.Dot(a.Vector, b.Vector) })
	// firstOnly ignores its second point, so it is not symmetric.
	firstOnly = newKernel("first-only", func(a, _ plugin.Point) float64 { return float64(len(a.Text)) })
)

func newKernel(name string, k plugin.KernelFunc) plugin.Component {
	open := func(context.Context, plugin.Env, struct{}) (plugin.Kernel, error) { return k, nil }
	return plugin.NewKernel(name, "", struct{}{}, open)
}

// Check says nothing about a sound component, and names each promise that a broken one breaks.
func ExampleHarness_Check() {
	t := &printingT{} // In a test, use its own *testing.T.
	defer t.finish()

	harness := plugintest.New(t, linear, firstOnly)
	harness.Check(plugin.KindKernel, "linear", "{}", plugin.Env{})
	harness.Check(plugin.KindKernel, "first-only", "{}", plugin.Env{})
	// Output: kernel first-only: it is symmetric and positive semi-definite: k(a, b) = 32, and k(b, a) = 24
}

func ExampleHarness_Kernel() {
	t := &printingT{} // In a test, use its own *testing.T.
	defer t.finish()

	kernel := plugintest.New(t, linear).Kernel("linear", "{}", plugin.Env{})
	points := []plugin.Point{{Vector: []float32{1, 2}}, {Vector: []float32{3, 4}}}
	fmt.Println(kernel.Gram(t.Context(), plugin.Block{Rows: points, Columns: points}))
	// Output: [[5 11] [11 25]] <nil>
}

func ExampleHarness_Try() {
	t := &printingT{} // In a test, use its own *testing.T.
	defer t.finish()

	fmt.Println(plugintest.New(t, linear).Try(plugin.KindKernel, "linear", `{"gamma": 1}`, plugin.Env{}))
	// Output: kernel linear: options of linear: json: unknown field "gamma"
}

// printingT stands in for the *testing.T that an example does not have. It prints each failure.
type printingT struct {
	testing.TB
	cleanups []func()
}

func (*printingT) Helper()                           {}
func (*printingT) Context() context.Context          { return context.Background() }
func (*printingT) Errorf(format string, args ...any) { fmt.Printf(format+"\n", args...) }
func (*printingT) Fatal(args ...any)                 { panic(fmt.Sprint(args...)) }
func (t *printingT) Cleanup(f func())                { t.cleanups = append(t.cleanups, f) }

func (t *printingT) finish() {
	for _, cleanup := range slices.Backward(t.cleanups) {
		cleanup()
	}
}
