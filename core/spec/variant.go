package spec

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/plugin"
)

const (
	// MaxRuns bounds a sweep, counted before exclude.
	MaxRuns = 10_000
	// CaseKey is the key of [Params] that names an entry of sweep.cases.
	CaseKey = "case"
)

// outerKeys concern a whole experiment, and are no part of any run's spec.
var outerKeys = []string{"budget", "sweep", "thresholds"}

// Variant is one combination of a sweep's values. Its repeats are its runs.
type Variant struct {
	Params Params

	experiment *Experiment
	sets       []written
}

// expand lists the variants. The first axis changes most slowly.
func (e *Experiment) expand(layers []*layer) error {
	s, err := readSweep(layers)
	if err != nil {
		return err
	}
	axes, err := s.axes()
	if err != nil {
		return err
	}
	included, count := s.include.items(), 1.0
	if len(axes) == 0 && len(included) > 0 {
		count = 0
	}
	for _, axis := range axes {
		count *= float64(len(axis))
	}
	if all := count + float64(len(included)); all > MaxRuns {
		return e.Errorf("sweep", "makes %.6g variants, and a sweep may have %d runs; split it, or give it fewer values", all, MaxRuns)
	}

	var extra []point
	for _, entry := range included {
		sets, err := entry.members()
		if err == nil {
			err = checkKeys([][]point{{{sets: sets}}})
		}
		if err != nil {
			return err
		}
		extra = append(extra, point{sets: sets, params: sets})
	}
	var values []written
	for _, p := range append(slices.Concat(axes...), extra...) {
		values = append(values, p.params...)
	}
	e.bySpelling = keysToldBySpelling(values)

	points := make([]point, len(axes))
	for n := range int(count) {
		for i, axis := range slices.Backward(axes) {
			points[i], n = axis[n%len(axis)], n/len(axis)
		}
		e.addVariant(points...)
	}
	for _, entry := range s.exclude.items() {
		wanted, err := e.filter(entry)
		if err != nil {
			return err
		}
		if !e.has(wanted) {
			return entry.errorf("%s", e.Unmatched())
		}
	}
	for _, entry := range s.exclude.items() {
		wanted, _ := e.filter(entry)
		e.Variants = slices.DeleteFunc(e.Variants, func(v *Variant) bool { return v.Params.Match(wanted) })
	}
	for _, p := range extra {
		e.addVariant(p)
	}
	if len(e.Variants) == 0 {
		return s.exclude.errorf("leaves no run")
	}
	if s.baseline.value != nil {
		if e.Baseline, err = e.filter(s.baseline); err == nil && !e.has(e.Baseline) {
			err = s.baseline.errorf("%s", e.Unmatched())
		}
	}
	e.pin()
	return err
}

func (e *Experiment) has(wanted Params) bool {
	return slices.ContainsFunc(e.Variants, func(v *Variant) bool { return v.Params.Match(wanted) })
}

func (e *Experiment) addVariant(points ...point) {
	v := &Variant{Params: Params{}, experiment: e}
	for _, p := range points {
		v.sets = append(v.sets, p.sets...)
		for _, w := range p.params {
			v.Params[w.name] = e.param(w)
			if !slices.Contains(e.Keys, w.name) {
				e.Keys = append(e.Keys, w.name)
			}
		}
	}
	e.Variants = append(e.Variants, v)
}

// pin gives a swept key the value that an override sets it to, and drops variants that are then alike.
func (e *Experiment) pin() {
	var before []*Variant
	for _, v := range e.Variants {
		before = append(before, &Variant{Params: maps.Clone(v.Params), experiment: e, sets: slices.Clone(v.sets)})
	}
	seen := map[string]bool{}
	e.Variants = slices.DeleteFunc(e.Variants, func(v *Variant) bool {
		for _, l := range e.sets {
			for key := range v.Params {
				if value, set := reach(map[string]any{l.key: l.value}, key); set && key != "use" {
					v.Params[key] = value
					e.unpinned = before
					v.sets = slices.DeleteFunc(v.sets, func(w written) bool { return w.name == key })
				}
			}
		}
		name := Text(map[string]any(v.Params))
		repeated := seen[name]
		seen[name] = true
		return repeated
	})
}

// survey resolves each variant once.
func (e *Experiment) survey() error {
	runs := 0
	for _, v := range e.Variants {
		d, err := v.Document()
		if err != nil {
			return v.Blame(err)
		}
		if runs += d.Spec.Repeats; runs > MaxRuns || (!e.repeatsVary() && d.Spec.Repeats*len(e.Variants) > MaxRuns) {
			return e.Errorf("sweep", "with its repeats it makes over %d runs, which is the most that a sweep may have", MaxRuns)
		}
		// This comes before any address or command is listed, and before any variant is named in a result.
		err = d.Spec.EachComponent(func(key string, _ plugin.Kind, c *Component) error {
			return d.Blame(key, host.CheckSecrets(c.Choice().Options))
		})
		if err != nil {
			return err
		}
		e.Name = cmp.Or(e.Name, d.Spec.Name)
		for _, reach := range d.Reaches(nil) {
			if !slices.Contains(e.Reaches, reach) {
				e.Reaches = append(e.Reaches, reach)
			}
		}
	}
	return nil
}

// repeatsVary reports whether variants may differ in their number of repeats.
func (e *Experiment) repeatsVary() bool {
	return slices.ContainsFunc(e.Keys, func(key string) bool { return key == "repeats" || key == CaseKey || isUse(key) })
}

// Blame adds to an error which variant it is of.
func (v *Variant) Blame(err error) error {
	if err == nil || len(v.Params) == 0 {
		return err
	}
	return fmt.Errorf("%w\nThat is in the variant %s", err, host.MaskSecrets(v.Params.Name(v.experiment.Keys)))
}

// Document resolves the variant's spec. It is not kept, so that a large sweep stays small in memory.
//
// A swept part comes just before the file that sweeps it, so that file's own keys still win. Swept
// values come after all files, and before the overrides.
func (v *Variant) Document() (*Document, error) {
	e := v.experiment
	e.mu.Lock()
	defer e.mu.Unlock()
	c := &composer{stacked: e.files.stacked, parsed: e.files.parsed, params: v.Params}
	for _, l := range e.files.layers {
		for _, w := range v.sets {
			if isUse(w.name) && w.from == l {
				if err := c.addSwept(w); err != nil {
					return nil, err
				}
			}
		}
		c.layers = append(c.layers, l)
	}
	var overrides []*layer
	for _, w := range v.sets {
		if !isUse(w.name) {
			overrides = append(overrides, w.layer())
		} else if !slices.Contains(e.files.layers, w.from) {
			if err := c.addSwept(w); err != nil {
				return nil, err
			}
		}
	}
	if err := c.override(append(overrides, e.sets...)); err != nil {
		return nil, err
	}
	return c.resolve(Spec{}, e.outer.schemas, append([]string{"use"}, outerKeys...)...)
}

func (c *composer) addSwept(parts written) error {
	before := len(c.layers)
	if err := c.add(parts.layer(), nil); err != nil {
		return err
	}
	if slices.ContainsFunc(c.layers[before:], func(l *layer) bool { return l.tree["sweep"] != nil }) {
		return parts.errorf("%s has a sweep of its own, so it cannot be swept", Text(parts.value))
	}
	return nil
}
