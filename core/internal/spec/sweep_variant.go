package spec

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/internal/contract"
)

// Variant is one combination of a sweep's values. Each of its repeats is a run.
type Variant struct {
	Params Params

	experiment *Experiment
	sets       []sweepValue
}

// Document returns the variant's spec. It is built anew on each call, so that a large sweep stays small in memory.
//
// The layers are the files, then the swept values, and then the overrides. If a sweep varies use, the file that has
// the sweep still overrides each part: if the part sets chain.steps to 40 and the file sets 10, the run takes 10.
func (v *Variant) Document() (*Document, error) {
	e := v.experiment
	e.mu.Lock()
	defer e.mu.Unlock()

	c := &composer{hasStack: e.files.hasStack, parsed: e.files.parsed, params: v.Params}
	for _, l := range e.files.layers {
		for _, swept := range v.sets {
			if isUse(swept.name) && swept.from == l {
				if err := c.addSweptParts(swept); err != nil {
					return nil, err
				}
			}
		}
		c.layers = append(c.layers, l)
	}

	var overrides []*layer
	for _, swept := range v.sets {
		switch {
		case !isUse(swept.name):
			overrides = append(overrides, swept.override())
		case !slices.Contains(e.files.layers, swept.from):
			// These parts are swept by --set, so they come after all the files.
			if err := c.addSweptParts(swept); err != nil {
				return nil, err
			}
		}
	}
	overrides = append(overrides, e.overrides...)
	if err := c.addOverrides(overrides); err != nil {
		return nil, err
	}

	otherKeys := append([]string{"use"}, experimentKeys...)
	return c.decode(Spec{}, e.shared.schemas, otherKeys...)
}

func (c *composer) addSweptParts(parts sweepValue) error {
	before := len(c.layers)
	if err := c.add(parts.override(), nil); err != nil {
		return err
	}
	if slices.ContainsFunc(c.layers[before:], func(l *layer) bool { return l.tree["sweep"] != nil }) {
		return parts.errorf("%s has a sweep of its own, so it cannot be swept", Text(parts.value))
	}
	return nil
}

// WrapError adds the variant's name to an error, if the spec has a sweep.
func (v *Variant) WrapError(err error) error {
	if err == nil || len(v.Params) == 0 {
		return err
	}
	return fmt.Errorf("%w\nThat is in the variant %s", err, host.MaskSecrets(v.Params.Name(v.experiment.Keys)))
}

// checkVariants decodes and checks each variant once. It fills in [Experiment.Name] and [Experiment.ExternalAccesses].
func (e *Experiment) checkVariants() error {
	runs := 0
	for _, v := range e.Variants {
		d, err := v.Document()
		if err != nil {
			return v.WrapError(err)
		}

		// If all variants have the same repeats, the first one shows that there are too many.
		runs += d.Spec.Repeats
		if runs > MaxRuns || (!e.repeatsVary() && d.Spec.Repeats*len(e.Variants) > MaxRuns) {
			return e.Errorf("sweep",
				"with its repeats it makes over %d runs, which is the most that a sweep may have", MaxRuns)
		}

		// A secret must be refused before any address or command is listed, or any variant is named in a result.
		err = d.Spec.EachComponent(func(key string, _ contract.Kind, c *Component) error {
			return d.LocateError(key, host.CheckSecrets(c.Choice().Options))
		})
		if err != nil {
			return err
		}

		e.Name = cmp.Or(e.Name, d.Spec.Name)
		for _, access := range d.ExternalAccesses(nil) {
			if !slices.Contains(e.ExternalAccesses, access) {
				e.ExternalAccesses = append(e.ExternalAccesses, access)
			}
		}
	}
	return nil
}

// repeatsVary reports whether variants may differ in their number of repeats.
func (e *Experiment) repeatsVary() bool {
	return slices.ContainsFunc(e.Keys, func(key string) bool {
		return key == "repeats" || key == caseKey || isUse(key)
	})
}
