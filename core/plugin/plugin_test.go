package plugin_test

import (
	"context"
	"reflect"
	"testing"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/plugin/plugintest"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

// exampleComponents returns the components that the examples define.
func exampleComponents() []plugin.Component {
	return []plugin.Component{
		plugin.NewModel("phrasebook", "", phrasebook{Phrases: []string{"fine"}}, openPhrasebook),
		plugin.NewEmbedder("keywords", "", keywords{Words: []string{"a", "e"}}, openKeywords),
		plugin.NewProposer("word-swap", "", struct{}{}, openWordSwap),
		plugin.NewKernel("power", "", powerOptions{Power: 2}, openPower),
		plugin.NewSolver("perceptron", "", perceptronOptions{Passes: 100}, openPerceptron),
	}
}

// envOfNewComponent returns the Env that a component gets when it is opened with the given one.
func envOfNewComponent(t *testing.T, given plugin.Env) plugin.Env {
	opened := make(chan plugin.Env, 1)
	open := func(_ context.Context, env plugin.Env, _ struct{}) (plugin.Kernel, error) {
		opened <- env
		return plugin.KernelFunc(nil), nil
	}
	spy := plugin.NewKernel("spy", "", struct{}{}, open)
	plugintest.New(t, append(exampleComponents(), spy)...).Kernel("spy", "{}", given)
	return <-opened
}

func expect(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func TestTheExamplesKeepTheirPromises(t *testing.T) {
	harness := plugintest.New(t, exampleComponents()...)
	for _, component := range exampleComponents() {
		if component.Kind != plugin.KindModel { // The phrasebook is too simple to honour stop strings.
			harness.Check(component.Kind, component.Name, "{}", plugin.Env{})
		}
	}
}

func TestAComponentIsOpenedWithItsTaskStateAndVariables(t *testing.T) {
	env := envOfNewComponent(t, plugin.Env{
		Task:  plugin.Task{Labels: []string{"no", "yes"}},
		State: []byte("fitted"),
		Vars:  map[string]string{"NAME": "value"},
	})
	expect(t, "the labels", env.Task.Labels, []string{"no", "yes"})
	expect(t, "the state", string(env.State), "fitted")
	expect(t, "the variables", env.Vars, map[string]string{"NAME": "value"})
}

func TestAComponentCanOpenEveryKindThroughTheCore(t *testing.T) {
	ctx := t.Context()
	core := envOfNewComponent(t, plugin.Env{}).Core

	named := check.Must(core.Model(ctx, "phrasebook"))(t)
	expect(t, "the model's traits", named.Traits(), plugin.ModelTraits{Generates: true})

	model := check.Must(core.OpenModel(ctx, "phrasebook", []byte(`{"phrases": ["other"]}`)))(t)
	replies := check.Must(model.Generate(ctx, []plugin.Generation{{}}))(t)
	expect(t, "the reply", replies[0].Text, "other")

	embedder := check.Must(core.OpenEmbedder(ctx, "keywords", nil, nil))(t)
	embeddings := check.Must(embedder.Embed(ctx, []plugin.Item{{Text: "a banana"}}))(t)
	expect(t, "the vector", embeddings[0].Vector, []float32{4, 0})

	proposer := check.Must(core.OpenProposer(ctx, "word-swap", nil))(t)
	expect(t, "the proposer's traits", proposer.Traits(), plugin.ProposerTraits{Q: plugin.QSymmetric})

	kernel := check.Must(core.OpenKernel(ctx, "power", nil, nil))(t)
	expect(t, "the kernel's options", string(kernel.Options()), `{"power":2}`)

	solver := check.Must(core.OpenSolver(ctx, "perceptron", nil))(t)
	check.OK(t, solver.Extend(ctx, 0, [][]float64{{1}}))
	solutions := check.Must(solver.Solve(ctx, []plugin.Problem{{Rows: []int{0}, Targets: []float64{-1}}}))(t)
	expect(t, "the weights", solutions[0].Weights, []float64{-1})
}

func TestAComponentThatTheCoreCannotOpenIsNil(t *testing.T) {
	kernel, err := envOfNewComponent(t, plugin.Env{}).Core.OpenKernel(t.Context(), "keywords", nil, nil)
	check.Fails(t, err, `no kernel named "keywords"`)
	if kernel != nil {
		t.Errorf("got the kernel %v with an error, want nil", kernel)
	}
}

// kernelWithSolverTraits declares the traits of the wrong kind.
type kernelWithSolverTraits struct{ plugin.KernelFunc }

func (kernelWithSolverTraits) Traits() plugin.SolverTraits { return plugin.SolverTraits{} }

func TestTheTraitsOfAnotherKindAreAnErrorAtOpen(t *testing.T) {
	open := func(context.Context, plugin.Env, struct{}) (plugin.Kernel, error) {
		return kernelWithSolverTraits{}, nil
	}
	harness := plugintest.New(t, plugin.NewKernel("confused", "", struct{}{}, open))
	err := harness.Try(plugin.KindKernel, "confused", "{}", plugin.Env{})
	check.Fails(t, err, "kernel confused", "must return plugin.KernelTraits")
}

func TestWithEnvAndIgnoringTaskChangeOnlyTheirCopy(t *testing.T) {
	original := exampleComponents()[0]
	changed := original.WithEnv("KEY").IgnoringTask()
	expect(t, "the copy's variables", changed.Env, []string{"KEY"})
	expect(t, "the copy's use of the task", changed.TaskUse, contract.TaskIgnored)
	expect(t, "the original's variables", original.Env, []string(nil))
	expect(t, "the original's use of the task", original.TaskUse, contract.TaskUseUnknown)
}

func TestKernelFuncFillsRectanglesAndTriangles(t *testing.T) {
	// The value for the points 3 and 1 is 31.
	digits := plugin.KernelFunc(func(a, b plugin.Point) float64 { return float64(10*a.Vector[0] + b.Vector[0]) })
	block := plugin.Block{
		Columns: []plugin.Point{{Vector: []float32{1}}, {Vector: []float32{2}}},
		Rows:    []plugin.Point{{Vector: []float32{3}}, {Vector: []float32{4}}},
	}
	rectangle := check.Must(digits.Gram(t.Context(), block))(t)
	expect(t, "the rectangle", rectangle, [][]float64{{31, 32}, {41, 42}})

	block.Triangle = true
	triangle := check.Must(digits.Gram(t.Context(), block))(t)
	expect(t, "the triangle", triangle, [][]float64{{31, 32, 33}, {41, 42, 43, 44}})
}
