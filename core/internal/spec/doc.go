// Package spec turns YAML into a checked, typed [Spec], or into an error that names the file and the line.
// docs/spec.md lists the keys. Read load.go first, and then spec.go.
//
// A spec goes through five stages. [Load] does the first four, and the runner does the last once it can ask plugins.
//
//  1. Parse (parse*.go). Each file and each --set becomes a layer: a tree of plain values, with the origin of each
//     value. Origins are kept to the end, so that any later error can point to a line.
//  2. Layer (layer*.go). The layers are put in order and merged: the default stack, the parts that a file names
//     under use, the file itself, and then --set. A later layer overrides an earlier one.
//  3. Expand the sweep (sweep*.go). Each combination of swept values is a [Variant]. Its values become further layers,
//     just before those of --set.
//  4. Decode (decode*.go). A variant's merged tree is checked against the schema of [Spec], and decoded. The result is
//     a [Document], which is a Spec with its origins.
//  5. Check the plugins' options (plugin_options.go). [Document.CheckOptions] checks each [Component] against the
//     schema that its plugin gives.
//
// For example, this file with --set chain.count=2 has three layers: stacks/local, the file and the override.
// It has two variants, and each adds a layer that sets chain.accept.
//
//	name: reviews
//	task: {description: Film reviews., labels: [bad, good]}
//	sweep:
//	  grid: {chain.accept: [mh, all]}
//
// The other files each own one group of keys (task.go, component.go, solver.go, prompts.go, kernel_grid.go, limits.go,
// condition.go, language.go,
// judge.go, anchors.go), list what a spec starts and sends (access.go), or write specs and their schema (write.go,
// starter.go, editor.go).
package spec
