// An outside plugin that misbehaves on request.
package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"sync/atomic"
	"time"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
)

type options struct {
	Act string `json:"act" jsonschema:"enum=work,enum=crash,enum=nan,enum=hang,enum=shape,enum=lopsided,enum=stumble,enum=tell,enum=doze"`
	// Marks is a folder in which stumble counts its crashes.
	Marks string `json:"marks"`
	Key   string `json:"api_key_env"`
}

// probe is a linear kernel, and a solver whose weights depend on every point that it holds.
type probe struct {
	options
	rows [][]float64
}

var calls atomic.Int64

func (p *probe) misbehave() {
	switch call := calls.Add(1); p.Act {
	case "crash":
		fmt.Fprintln(os.Stderr, "my last words")
		os.Exit(3)
	case "hang":
		fmt.Fprintln(os.Stderr, "hanging")
		time.Sleep(time.Hour)
	case "stumble":
		if marks, _ := os.ReadDir(p.Marks); call == 4 && len(marks) < 2 {
			_, _ = os.MkdirTemp(p.Marks, "")
			os.Exit(3)
		}
	}
}

func (p *probe) Gram(ctx context.Context, b plugin.Block) ([][]float64, error) {
	if p.misbehave(); p.Act == "shape" {
		return [][]float64{{1}}, nil
	}
	return plugin.KernelFunc(func(a, b plugin.Point) float64 {
		extra := map[string]float64{"nan": math.NaN(), "lopsided": float64(a.Vector[0])}[p.Act]
		return numeric.Dot(a.Vector, b.Vector) + extra
	}).Gram(ctx, b)
}

func (p *probe) Load(context.Context, func(plugin.Progress)) (plugin.Revision, error) {
	if p.Act == "doze" {
		time.Sleep(time.Hour)
	}
	return plugin.Revision{}, nil
}

func (*probe) Traits() plugin.Traits { return plugin.Traits{} }

func (p *probe) Extend(_ context.Context, keep int, rows [][]float64) error {
	p.rows = append(p.rows[:keep], rows...)
	return nil
}

func (p *probe) Solve(_ context.Context, problems []plugin.Problem) ([]plugin.Solution, error) {
	p.misbehave()
	out := make([]plugin.Solution, len(problems))
	for i, problem := range problems {
		for j, row := range problem.Rows {
			out[i].Weights, out[i].Stop = append(out[i].Weights, problem.Targets[j]*problem.Bounds[j]/(1+p.rows[row][0])), plugin.StopConverged
		}
	}
	return out, nil
}

func open[Kind any](_ context.Context, env plugin.Env, o options) (Kind, error) {
	fmt.Fprintf(os.Stderr, "given %v, inherited %q\n", env.Vars, os.Getenv("DECLARED")+os.Getenv("UNDECLARED"))
	if o.Act == "tell" {
		fmt.Fprintln(os.Stderr, os.Environ())
	}
	return any(&probe{options: o}).(Kind), nil
}

func main() {
	plugin.Serve(plugin.Plugin{Version: "1.2.3", Components: []plugin.Component{
		plugin.NewKernel("probe", "a·b", options{Act: "work"}, open[plugin.Kernel]).WithEnv("DECLARED"),
		plugin.NewSolver("probe", "Barely a solver", options{Act: "work"}, open[plugin.Solver]),
	}})
}
