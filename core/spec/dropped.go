package spec

// This file finds the thresholds that a spec has written somewhere, and that will not be checked.

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// Concerns reports whether the threshold is for a variant of that task with those swept values.
func (t Threshold) Concerns(task string, params Params) bool {
	return (t.Task == "" || t.Task == task) && params.Match(t.Where)
}

// PinnedAway reports whether a threshold would have had a variant to check, had no override fixed a swept key.
func (e *Experiment) PinnedAway(t Threshold) bool {
	return slices.ContainsFunc(e.unpinned, func(v *Variant) bool {
		if !v.Params.Match(t.Where) {
			return false
		}
		if t.Task == "" {
			return true
		}
		d, err := v.Document()
		return err == nil && d.Spec.Task.Name == t.Task
	})
}

// findDropped notes the thresholds that a later list has replaced, and those of swept parts. main are
// the layers that all variants share. A budget in a swept part is an error, since it would bound nothing.
func (e *Experiment) findDropped(main []*layer) error {
	files := slices.SortedFunc(maps.Values(e.files.parsed), func(a, b *layer) int {
		return cmp.Compare(a.locate(1), b.locate(1))
	})
	for _, l := range slices.Concat(files, e.sets) {
		why := "a later list of thresholds replaces it"
		if !slices.Contains(main, l) {
			why = "it is in a swept part, and only the thresholds of the whole sweep count"
			if l.tree["budget"] != nil {
				return &Error{Where: l.origins["budget"].where, Key: "budget",
					Message: "cannot be in a part that is swept; move it to the spec that has the sweep"}
			}
		}
		for i, entry := range listed(asTyped(l.origins, "thresholds", l.tree["thresholds"])) {
			if !e.hasThreshold(entry) {
				where := cmp.Or(l.origins[ThresholdKey(i)].where, l.origins["thresholds"].where)
				e.Dropped = append(e.Dropped,
					fmt.Sprintf("the threshold %q (%s) was not checked: %s", checkOf(entry), where, why))
			}
		}
	}
	return nil
}

// checkOf returns the check of a threshold as it was written.
func checkOf(entry any) string {
	if keys, isMapping := entry.(map[string]any); isMapping {
		entry = keys["check"]
	}
	text, _ := entry.(string)
	return text
}

// hasThreshold reports whether a written threshold is among those that count. An override of one key
// of a threshold has no check, and is no threshold of its own.
func (e *Experiment) hasThreshold(entry any) bool {
	keys, _ := entry.(map[string]any)
	task, _ := keys["task"].(string)
	where, _ := keys["where"].(map[string]any)
	return checkOf(entry) == "" || slices.ContainsFunc(e.Thresholds, func(t Threshold) bool {
		return t.Check == checkOf(entry) && (t.Task == "" || t.Task == task) && Params(where).Match(t.Where)
	})
}
