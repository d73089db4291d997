package spec

// This file turns a sweep's axes into the list of variants.

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// MaxRuns bounds the runs of a sweep. It also bounds the variants, counted before sweep.exclude is applied.
const MaxRuns = 10_000

// expandSweep fills in the experiment's Variants, Keys and Baseline.
func (e *Experiment) expandSweep(layers []*layer) error {
	s, err := readSweep(layers)
	if err != nil {
		return err
	}
	axes, err := s.axes()
	if err != nil {
		return err
	}
	combinations, err := e.countCombinations(axes, len(s.include.items()))
	if err != nil {
		return err
	}
	included, err := s.includedPoints()
	if err != nil {
		return err
	}
	e.literalKeys = findLiteralKeys(append(slices.Concat(axes...), included...))

	for n := range combinations {
		e.addVariant(combination(axes, n)...)
	}
	if err := e.exclude(s.exclude.items()); err != nil {
		return err
	}
	for _, p := range included {
		e.addVariant(p)
	}
	if len(e.Variants) == 0 {
		return s.exclude.errorf("leaves no run")
	}

	if s.baseline.value != nil {
		e.Baseline, err = e.readFilter(s.baseline)
		if err != nil {
			return err
		}
	}
	e.overrideSweptKeys()
	return nil
}

// countCombinations returns the number of variants that the axes make. A spec with no axis is one variant,
// unless it lists its variants under include.
func (e *Experiment) countCombinations(axes []axis, included int) (int, error) {
	count := 1.0 // The product could overflow an int.
	if len(axes) == 0 && included > 0 {
		count = 0
	}
	for _, points := range axes {
		count *= float64(len(points))
	}
	if total := count + float64(included); total > MaxRuns {
		return 0, e.Errorf("sweep",
			"makes %.6g variants, and a sweep may have %d runs; split it, or give it fewer values", total, MaxRuns)
	}
	return int(count), nil
}

// combination returns the nth way to take one point from each axis. The first axis changes most slowly.
func combination(axes []axis, n int) []point {
	chosen := make([]point, len(axes))
	for i, points := range slices.Backward(axes) {
		chosen[i] = points[n%len(points)]
		n /= len(points)
	}
	return chosen
}

func (e *Experiment) addVariant(points ...point) {
	v := &Variant{Params: Params{}, experiment: e}
	for _, p := range points {
		v.sets = append(v.sets, p.sets...)
		for _, swept := range p.params {
			v.Params[swept.name] = e.param(swept)
			if !slices.Contains(e.Keys, swept.name) {
				e.Keys = append(e.Keys, swept.name)
			}
		}
	}
	e.Variants = append(e.Variants, v)
}

// exclude removes the variants that match any entry. All entries are checked first, since they may overlap.
func (e *Experiment) exclude(entries []sweepValue) error {
	var filters []Params
	for _, entry := range entries {
		filter, err := e.readFilter(entry)
		if err != nil {
			return err
		}
		filters = append(filters, filter)
	}
	e.Variants = slices.DeleteFunc(e.Variants, func(v *Variant) bool {
		return slices.ContainsFunc(filters, v.Params.Match)
	})
	return nil
}

// readFilter reads a mapping of swept keys to values, such as the baseline. It must match some variant.
func (e *Experiment) readFilter(v sweepValue) (Params, error) {
	// This finds a key with no value at any depth.
	if _, err := v.leaves(); err != nil {
		return nil, err
	}
	members, err := v.members()
	if err != nil {
		return nil, err
	}
	if len(members) == 0 {
		return nil, v.errorf("needs a swept key and its value")
	}

	filter := Params{}
	for _, member := range members {
		filter[member.name] = e.param(member)
	}
	if !e.hasMatch(filter) {
		return nil, v.errorf("%s", e.NoMatchMessage())
	}
	return filter, nil
}

func (e *Experiment) hasMatch(wanted Params) bool {
	return slices.ContainsFunc(e.Variants, func(v *Variant) bool { return v.Params.Match(wanted) })
}

// NoMatchMessage returns the message for a filter that matches no variant. It lists the swept keys and their values.
func (e *Experiment) NoMatchMessage() string {
	if len(e.Keys) == 0 {
		return "matches nothing, since nothing is swept"
	}
	const maxShown = 12
	var keys []string
	for _, key := range e.Keys {
		var values []string
		for _, v := range e.Variants {
			value, set := v.Params[key]
			if set && len(values) < maxShown && !slices.Contains(values, Text(value)) {
				values = append(values, Text(value))
			}
		}
		keys = append(keys, fmt.Sprintf("%s (%s)", key, strings.Join(values, ", ")))
	}
	return "matches no variant; the swept keys are " + strings.Join(keys, ", ")
}

// overrideSweptKeys gives a swept key the value that --set has for it, and drops the variants that become duplicates.
func (e *Experiment) overrideSweptKeys() {
	var before, after []*Variant
	seen := map[string]bool{}
	changed := false
	for _, v := range e.Variants {
		before = append(before, &Variant{Params: maps.Clone(v.Params), experiment: e, sets: slices.Clone(v.sets)})
		if v.overrideParams(e.overrides) {
			changed = true
		}
		name := Text(map[string]any(v.Params))
		if !seen[name] {
			seen[name] = true
			after = append(after, v)
		}
	}
	e.Variants = after
	if changed {
		e.beforeOverrides = before
	}
}

// overrideParams replaces each swept value that an override also sets, and reports whether there was any.
func (v *Variant) overrideParams(overrides []*layer) (changed bool) {
	for _, l := range overrides {
		for key := range v.Params {
			value, set := lookUp(map[string]any{l.key: l.value}, key)
			if !set || key == "use" { // --set use=PART adds a part, and replaces none.
				continue
			}
			v.Params[key] = value
			v.sets = slices.DeleteFunc(v.sets, func(swept sweepValue) bool { return swept.name == key })
			changed = true
		}
	}
	return changed
}
