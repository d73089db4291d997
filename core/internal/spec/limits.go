package spec

// This file reads the keys that bound a whole experiment: its budget and its thresholds.

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

// Budget bounds what an experiment spends. A field that is left out sets no bound.
type Budget struct {
	// Dollars and Tokens count the calls made for a result folder, by every command so far.
	Dollars *float64 `json:"dollars,omitempty" jsonschema:"minimum=0"`
	Tokens  *float64 `json:"tokens,omitempty" jsonschema:"minimum=0"`
	// Time, such as 30m, bounds one command.
	Time string `json:"time,omitempty"`
}

// Duration returns Time, or 0 if there is none.
func (b Budget) Duration() time.Duration {
	d, _ := time.ParseDuration(b.Time) // It was checked when the spec was loaded.
	return d
}

// Threshold is a condition that the mean over a variant's repeats must meet. A spec may give just its check.
type Threshold struct {
	Check string `json:"check" jsonschema:"required"`
	// Task and Where limit it to some variants.
	Task  string `json:"task,omitempty"`
	Where Params `json:"where,omitempty"`
	// Earlier is the result folder that the check's `earlier` stands for.
	Earlier   string `json:"earlier,omitempty" jsonschema_extras:"$comment=file"`
	Condition `json:"-"`
}

// AppliesTo reports whether the threshold applies to a variant that has this task and these swept values.
func (t Threshold) AppliesTo(task string, params Params) bool {
	return (t.Task == "" || t.Task == task) && params.Match(t.Where)
}

// ThresholdKey returns the key of threshold i.
func ThresholdKey(i int) string { return indexKey("thresholds", i) }

// limitKeys gives the schema of the two keys.
type limitKeys struct {
	Budget     Budget      `json:"budget"`
	Thresholds []Threshold `json:"thresholds"`
}

// readLimits fills in the experiment's Budget and Thresholds.
func (e *Experiment) readLimits(layers []*layer) error {
	e.shared = &Document{origins: map[string]origin{}, schemas: &schemaCache{}}
	merged, err := e.shared.mergeLayers(layers, func(key string) bool { return key == "budget" || key == "thresholds" })
	if err != nil {
		return err
	}
	var limits limitKeys
	valid, err := e.shared.validate("", merged, e.shared.schemas.sourceOf(limits), nil)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(valid.json, &limits); err != nil {
		return e.Errorf("budget", "%v", err)
	}
	e.Budget = limits.Budget
	e.Thresholds = limits.Thresholds

	var errs []error
	if e.Budget.Time != "" && e.Budget.Duration() <= 0 {
		errs = append(errs, e.Errorf("budget.time", "%q is not a time such as 90s, 30m or 2h", e.Budget.Time))
	}
	for i := range e.Thresholds {
		if err := e.Thresholds[i].parseCheck(); err != nil {
			errs = append(errs, e.Errorf(ThresholdKey(i), "%v", err))
		}
	}
	return joinErrors(errs)
}

// parseCheck fills in the threshold's Condition.
func (t *Threshold) parseCheck() error {
	condition, err := parseCondition(t.Check)
	if err != nil {
		return err
	}
	if (condition.Reference == ReferenceEarlier) != (t.Earlier != "") {
		return errors.New("a check against earlier and the key earlier go together, " +
			"as in {check: score >= earlier - 0.01, earlier: results/main}")
	}
	t.Condition = condition
	return nil
}

// ExcludedByOverride reports whether a threshold would have had a variant to check, if --set had not fixed a swept key.
func (e *Experiment) ExcludedByOverride(t Threshold) bool {
	return slices.ContainsFunc(e.beforeOverrides, func(v *Variant) bool {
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

// findDroppedThresholds fills in [Experiment.DroppedThresholds] with the thresholds that a later list has replaced,
// and those in swept parts. common has the layers that all variants share.
// A budget in a swept part is an error, since it would bound nothing.
func (e *Experiment) findDroppedThresholds(common []*layer) error {
	files := slices.SortedFunc(maps.Values(e.files.parsed), func(a, b *layer) int {
		return cmp.Compare(a.where(1), b.where(1))
	})
	for _, l := range slices.Concat(files, e.overrides) {
		isSwept := !slices.Contains(common, l)
		if isSwept && l.tree["budget"] != nil {
			const message = "cannot be in a part that is swept; move it to the spec that has the sweep"
			return &Error{Where: l.origins["budget"].where, Key: "budget", Message: message}
		}
		reason := "a later list of thresholds replaces it"
		if isSwept {
			reason = "it is in a swept part, and only the thresholds of the whole sweep count"
		}

		thresholds := withLiterals(l.origins, "thresholds", l.tree["thresholds"])
		for i, entry := range asList(thresholds) {
			if e.hasThreshold(entry) {
				continue
			}
			where := cmp.Or(l.origins[ThresholdKey(i)].where, l.origins["thresholds"].where)
			message := fmt.Sprintf("the threshold %q (%s) was not checked: %s", checkOf(entry), where, reason)
			e.DroppedThresholds = append(e.DroppedThresholds, message)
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

// hasThreshold reports whether an entry of a layer's thresholds is among those that will be checked.
func (e *Experiment) hasThreshold(entry any) bool {
	check := checkOf(entry)
	if check == "" {
		return true // It only overrides one key of another threshold.
	}
	keys, _ := entry.(map[string]any)
	task, _ := keys["task"].(string)
	where, _ := keys["where"].(map[string]any)
	return slices.ContainsFunc(e.Thresholds, func(t Threshold) bool {
		return t.Check == check && t.AppliesTo(task, where)
	})
}
