// Package plugin is the Go SDK for langkern's plugins.
//
// A plugin is an executable named langkern-plugin-NAME, which langkern (the core) starts and calls. It offers one
// or more components. This is a whole plugin, with one kernel:
//
//	type options struct {
//		Power float64 `json:"power" jsonschema:"minimum=1"`
//	}
//
//	func open(_ context.Context, _ plugin.Env, o options) (plugin.Kernel, error) {
//		return plugin.KernelFunc(func(a, b plugin.Point) float64 {
//			return math.Pow(numeric.Dot(a.Vector, b.Vector), o.Power)
//		}), nil
//	}
//
//	func main() {
//		power := plugin.NewKernel("power", "A power of the dot product", options{Power: 2}, open)
//		plugin.Serve(plugin.Plugin{Version: "1.0", Components: []plugin.Component{power}})
//	}
//
// # Kinds of component
//
// There are six kinds. Each has a constructor, an interface to implement and an example.
//
//   - A model writes texts or scores them. See [NewModel], [Generator] and [Scorer].
//   - An embedder turns texts into vectors. See [NewEmbedder] and [Embedder].
//   - A proposer suggests the next text of a chain. See [NewProposer] and [Proposer].
//   - A judge says which label a text has. See [NewJudge] and [Judge].
//   - A kernel says how alike two points are. See [NewKernel] and [Kernel].
//   - A solver fits a machine to a Gram matrix. See [NewSolver] and [Solver].
//
// [Component] explains how a struct defines the options. The package plugintest opens components in a Go test.
//
// # Optional abilities
//
// A component of any kind may be a [Loader], or an [io.Closer] if it holds resources. An embedder or a kernel may
// be a [Fitter]. A kernel may be a [Mapper] or [Stationary], and a solver a [FeatureSolver] or a [VarianceSolver].
// The interfaces that you implement never gain methods: a new ability is a new optional interface.
//
// # Traits
//
// Traits tell the core what an open component can do. A component declares them with a method Traits that returns
// the struct of its own kind, such as [KernelTraits]. A Traits method that returns anything else is an error when
// the component is opened.
//
// A proposer and a solver must declare their traits. Any other kind may leave the method out, and its traits then
// follow from the interfaces that it implements. If it has the method, only what that returns counts.
//
// # Rules for every component
//
//   - Opening must be cheap, because that is how a spec is checked. Slow work belongs in [Loader].
//   - Calls may come from several goroutines at once, except that one solver gets one call at a time.
//   - Each result in a batch must depend on its own request alone. Runs are repeatable only if it does.
//   - A component that needs another asks the core for it. See [Core], [NestedKernel] and [NestedProposer].
package plugin
