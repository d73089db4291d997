// Package plugin is the SDK for langkern's plugins. It owns the five kinds of component, and the
// protocol that carries their calls between processes.
//
// A plugin is an executable named langkern-plugin-NAME whose main function calls [Serve] with
// components made by [NewModel], [NewEmbedder], [NewProposer], [NewKernel] or [NewSolver].
//
// Opening a component must be cheap, since that is how a spec is checked; slow work belongs in
// [Loader]. A component that holds resources may implement [io.Closer]. Calls may come from
// several goroutines at once, except that one solver gets one call at a time. Each result in a
// batch must depend on its own request alone. The interfaces here never gain methods: a new
// ability is a new optional interface.
package plugin
