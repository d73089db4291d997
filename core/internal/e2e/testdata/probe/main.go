// Command probe is an outside plugin that misbehaves on request. It offers a kernel and a solver.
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
	// Act says how to behave:
	//
	//	work      behaves well
	//	crash     exits on every call
	//	nan       returns NaN as every kernel value
	//	hang      never answers a call
	//	shape     returns a Gram block of the wrong shape
	//	lopsided  is a kernel that is not symmetric
	//	stumble   exits on the fourth call of a process, twice in all
	//	tell      prints its environment when it is opened
	//	doze      never finishes loading
	Act string `json:"act" jsonschema:"enum=work,enum=crash,enum=nan,enum=hang,enum=shape,enum=lopsided,enum=stumble,enum=tell,enum=doze"`
	// Marks is a folder in which stumble counts its crashes.
	Marks string `json:"marks"`
	Key   string `json:"api_key_env"`
}

// probe is what the kernel and the solver have in common.
type probe struct{ options }

// newProbe also prints the environment variables that the component was given, and those that the process inherited.
func newProbe(env plugin.Env, o options) probe {
	inherited := os.Getenv("DECLARED") + os.Getenv("UNDECLARED")
	fmt.Fprintf(os.Stderr, "given %v, inherited %q\n", env.Vars, inherited)
	if o.Act == "tell" {
		fmt.Fprintln(os.Stderr, os.Environ())
	}
	return probe{o}
}

func (p probe) Load(context.Context, func(plugin.Progress)) (plugin.Revision, error) {
	if p.Act == "doze" {
		time.Sleep(time.Hour)
	}
	return plugin.Revision{}, nil
}

// calls counts the calls of Gram and Solve in this process.
var calls atomic.Int64

func (p probe) misbehave() {
	call := calls.Add(1)
	switch p.Act {
	case "crash":
		fmt.Fprintln(os.Stderr, "my last words")
		os.Exit(3)
	case "hang":
		fmt.Fprintln(os.Stderr, "hanging")
		time.Sleep(time.Hour)
	case "stumble":
		crashes, _ := os.ReadDir(p.Marks)
		if call == 4 && len(crashes) < 2 {
			_, _ = os.MkdirTemp(p.Marks, "")
			os.Exit(3)
		}
	}
}

// kernel is the linear kernel.
type kernel struct{ probe }

func openKernel(_ context.Context, env plugin.Env, o options) (plugin.Kernel, error) {
	return kernel{newProbe(env, o)}, nil
}

func (k kernel) Gram(ctx context.Context, block plugin.Block) ([][]float64, error) {
	k.misbehave()
	if k.Act == "shape" {
		return [][]float64{{1}}, nil
	}
	return plugin.KernelFunc(k.value).Gram(ctx, block)
}

func (k kernel) value(a, b plugin.Point) float64 {
	var offset float64
	switch k.Act {
	case "nan":
		offset = math.NaN()
	case "lopsided":
		offset = float64(a.Vector[0])
	}
	return numeric.Dot(a.Vector, b.Vector) + offset
}

// solver gives weights that depend on the points that it holds, so a test can tell if a restart lost any.
type solver struct {
	probe
	rows [][]float64
}

func openSolver(_ context.Context, env plugin.Env, o options) (plugin.Solver, error) {
	return &solver{probe: newProbe(env, o)}, nil
}

func (*solver) Traits() plugin.SolverTraits { return plugin.SolverTraits{} }

func (s *solver) Extend(_ context.Context, keep int, rows [][]float64) error {
	s.rows = append(s.rows[:keep], rows...)
	return nil
}

func (s *solver) Solve(_ context.Context, problems []plugin.Problem) ([]plugin.Solution, error) {
	s.misbehave()
	solutions := make([]plugin.Solution, len(problems))
	for i, problem := range problems {
		weights := make([]float64, len(problem.Rows))
		for j, row := range problem.Rows {
			weights[j] = problem.Targets[j] * problem.Bounds[j] / (1 + s.rows[row][0])
		}
		solutions[i] = plugin.Solution{Weights: weights, Stop: plugin.StopConverged}
	}
	return solutions, nil
}

func main() {
	plugin.Serve(plugin.Plugin{Version: "1.2.3", Components: []plugin.Component{
		plugin.NewKernel("probe", "a·b", options{Act: "work"}, openKernel).WithEnv("DECLARED"),
		plugin.NewSolver("probe", "Barely a solver", options{Act: "work"}, openSolver),
	}})
}
