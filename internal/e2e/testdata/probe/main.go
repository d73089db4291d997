// An outside plugin whose kernel misbehaves on request.
package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"time"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
)

type options struct {
	Act string `json:"act" jsonschema:"enum=work,enum=crash,enum=nan,enum=hang"`
}

func main() {
	open := func(_ context.Context, env plugin.Env, o options) (plugin.Kernel, error) {
		fmt.Fprintf(os.Stderr, "given %v, inherited %q\n", env.Vars, os.Getenv("DECLARED")+os.Getenv("UNDECLARED"))
		return plugin.KernelFunc(func(a, b plugin.Point) float64 {
			switch o.Act {
			case "crash":
				fmt.Fprintln(os.Stderr, "my last words")
				os.Exit(3)
			case "nan":
				return math.NaN()
			case "hang":
				fmt.Fprintln(os.Stderr, "hanging")
				time.Sleep(time.Hour)
			}
			return numeric.Dot(a.Vector, b.Vector)
		}), nil
	}
	plugin.Serve(plugin.Plugin{Version: "1.2.3", Components: []plugin.Component{
		plugin.NewKernel("probe", "a·b", options{Act: "work"}, open).WithEnv("DECLARED"),
	}})
}
