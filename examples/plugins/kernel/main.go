// This is a langkern plugin with one kernel. It is k(a, b) = 1 / (1 + ‖a − b‖²/σ²).
package main

import (
	"context"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
)

func main() {
	component := plugin.NewKernel("my-kernel", "The Cauchy kernel", options{Sigma: 1}, open)
	plugin.Serve(plugin.Plugin{Version: "1.0", Components: []plugin.Component{component}})
}

type options struct {
	Sigma float64 `json:"sigma" jsonschema:"exclusiveMinimum=0" jsonschema_description:"The distance at which k is one half"`
}

func open(_ context.Context, _ plugin.Env, o options) (plugin.Kernel, error) {
	return plugin.KernelFunc(func(a, b plugin.Point) float64 {
		u, v := a.Vector, b.Vector
		squaredDistance := numeric.Dot(u, u) + numeric.Dot(v, v) - 2*numeric.Dot(u, v)
		return 1 / (1 + squaredDistance/(o.Sigma*o.Sigma))
	}), nil
}
