package spec

import (
	"slices"

	"github.com/langkern/langkern/core/machine"
)

// usualStandardize is for the built-in embedders whose vectors are far from unit length, and would
// drown out any other block or be drowned by it.
var usualStandardize = map[string]any{
	"hidden-state": true,
	"surprisal":    string(machine.StandardizeCoordinates),
	"overlap":      string(machine.StandardizeCoordinates),
}

// standardizeByDefault fills in standardize for each feature that leaves it out.
func standardizeByDefault(features any) {
	list, _ := features.([]any)
	for _, entry := range list {
		feature, _ := entry.(map[string]any)
		embedder, _ := feature["embedder"].(map[string]any)
		name, _ := embedder["plugin"].(string)
		if usual := usualStandardize[name]; usual != nil && feature["standardize"] == nil {
			feature["standardize"] = usual
		}
	}
}

// usesNoStack reports whether a layer says that its spec makes every choice itself, as a run's spec.yaml does.
func usesNoStack(l *layer) bool {
	return slices.ContainsFunc(listed(l.tree["use"]), func(part any) bool { return part == any(noStack) })
}
