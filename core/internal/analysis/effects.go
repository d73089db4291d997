package analysis

// This file says which of a sweep's choices mattered.
//
// An effect is a mean over pairs of variants that differ on just one axis. A variant that has no such partner, because
// that was excluded or did not finish, is left out. So an uneven sweep does not mistake one axis for another.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/langkern/langkern/core/internal/stats"
	"github.com/langkern/langkern/core/internal/store"
)

// design is a sweep's axes, with the scores of its variants.
type design struct {
	// axes has the swept axes, and then the tasks.
	axes []axis
	// terms has an entry for each variant, which is nil if it has no score.
	terms     []*stats.Term
	reference int
}

// addEffects fills in a summary's effects and interactions.
func addEffects(s *store.Summary, terms []*stats.Term) {
	swept := sweptAxes(s)
	d := design{axes: append(swept, taskAxis(s.Variants)), terms: terms, reference: referenceVariant(s.Variants)}
	for a := range swept {
		for value, pairs := range d.pairsAlong(a) {
			if len(pairs) == 0 {
				continue
			}
			effect := d.describe(a, value, len(pairs))
			effect.Difference, effect.P = stats.ContrastTest(d.meanDifference(pairs, 1))
			s.Effects = append(s.Effects, effect)

			// The interaction of a with b is also that of b with a, so each two axes are tested only once.
			for b := a + 1; b < len(d.axes); b++ {
				if interaction, found := d.interaction(a, b, pairs); found {
					s.Interactions = append(s.Interactions, interaction)
				}
			}
		}
	}

	var effects, interactions []*store.Effect
	for i := range s.Effects {
		effects = append(effects, &s.Effects[i])
	}
	for i := range s.Interactions {
		interactions = append(interactions, &s.Interactions[i].Effect)
	}
	markSignificant(effects)
	markSignificant(interactions)
}

func markSignificant(family []*store.Effect) {
	var tests []*store.PValue
	for _, effect := range family {
		tests = append(tests, &effect.PValue)
	}
	adjustFamily(tests)
	for _, effect := range family {
		effect.Significant = effect.Adjusted < significanceLevel
	}
}

func (d design) describe(a, value, pairs int) store.Effect {
	along := d.axes[a]
	against := along.values[along.valueOf[d.reference]]
	return store.Effect{Axis: along.name, Value: along.values[value], Against: against, Pairs: pairs}
}

// otherValues identifies a variant's values on all but some axes.
func (d design) otherValues(variant int, except ...int) string {
	var values []int
	for a, along := range d.axes {
		if !slices.Contains(except, a) {
			values = append(values, along.valueOf[variant])
		}
	}
	return fmt.Sprint(values)
}

// pairsAlong returns, for each value of an axis, the pairs that compare it with the reference value.
func (d design) pairsAlong(a int) [][]pair {
	along := d.axes[a]
	references := map[string]int{}
	for variant, value := range along.valueOf {
		if value == along.valueOf[d.reference] && d.terms[variant] != nil {
			references[d.otherValues(variant, a)] = variant
		}
	}

	pairs := make([][]pair, len(along.values))
	for variant, value := range along.valueOf {
		reference, found := references[d.otherValues(variant, a)]
		own := d.terms[variant]
		if found && reference != variant && own != nil && own.Rows == d.terms[reference].Rows {
			pairs[value] = append(pairs[value], pair{variant: variant, reference: reference})
		}
	}
	return pairs
}

// meanDifference returns the terms of some pairs' mean difference, times a sign.
func (d design) meanDifference(pairs []pair, sign float64) []stats.Term {
	var terms []stats.Term
	for _, p := range pairs {
		plus, minus := *d.terms[p.variant], *d.terms[p.reference]
		plus.Weight = sign / float64(len(pairs))
		minus.Weight = -plus.Weight
		terms = append(terms, plus, minus)
	}
	return terms
}

// interaction measures an effect of axis a at each value of axis b, and tests the largest against the least.
func (d design) interaction(a, b int, pairs []pair) (_ store.Interaction, found bool) {
	groups := d.splitAlong(a, b, pairs)
	if len(groups) < 2 {
		return store.Interaction{}, false
	}
	extreme := func(group []pair) store.Extreme {
		at := d.axes[b].values[d.axes[b].valueOf[group[0].variant]]
		return store.Extreme{At: at, Effect: stats.Contrast(d.meanDifference(group, 1))}
	}
	slices.SortStableFunc(groups, func(x, y []pair) int { return cmp.Compare(extreme(x).Effect, extreme(y).Effect) })
	least, largest := groups[0], groups[len(groups)-1]

	result := store.Interaction{
		Effect:  d.describe(a, d.axes[a].valueOf[pairs[0].variant], len(largest)+len(least)),
		With:    d.axes[b].name,
		Largest: extreme(largest),
		Least:   extreme(least),
	}
	gap := slices.Concat(d.meanDifference(largest, 1), d.meanDifference(least, -1))
	result.Difference, result.P = stats.ContrastTest(gap)
	// The extremes are the most different of all the pairs of groups, so Bonferroni's correction counts them all.
	choices := len(groups) * (len(groups) - 1) / 2
	result.P = min(1, result.P*float64(choices))
	return result, true
}

// splitAlong groups some pairs of axis a by their value on axis b. It keeps only the combinations of the remaining axes
// that every group has.
func (d design) splitAlong(a, b int, pairs []pair) [][]pair {
	valueOf := d.axes[b].valueOf
	values := map[int]bool{}
	counts := map[string]int{}
	for _, p := range pairs {
		values[valueOf[p.variant]] = true
		counts[d.otherValues(p.variant, a, b)]++
	}

	groups := make([][]pair, len(d.axes[b].values))
	for _, p := range pairs {
		if counts[d.otherValues(p.variant, a, b)] == len(values) {
			groups[valueOf[p.variant]] = append(groups[valueOf[p.variant]], p)
		}
	}
	return slices.DeleteFunc(groups, func(group []pair) bool { return len(group) == 0 })
}
