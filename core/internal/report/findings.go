package report

// This file puts a summary's main results into sentences.

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/langkern/langkern/core/internal/stats"
	"github.com/langkern/langkern/core/internal/store"
)

// These keep the findings short enough to read. The tables have the rest.
const (
	maxAxisFindings        = 5
	maxInteractionFindings = 2
)

// findings returns the sentences that a report opens with. A shard has none, since it is only part of a sweep.
func (v *view) findings() []string {
	if v.Shard != "" {
		return nil
	}
	return slices.Concat(v.scoreFindings(), v.effectFindings(), v.interactionFindings(), v.ruleFindings())
}

// scoreFindings names the best variant, and sets it beside the baselines.
func (v *view) scoreFindings() []string {
	name, means := v.bestVariant()
	if means == nil {
		return nil
	}
	score := percentText(meanOver(means, scoreOf))
	if len(means) == 1 {
		interval := means[0].Score
		score += fmt.Sprintf(" in %s (95%% interval %.1f to %.1f)",
			means[0].Metric, 100*interval.Low, 100*interval.High)
	} else {
		score += fmt.Sprintf(", as a mean over %d tasks", len(means))
	}

	sentence := fmt.Sprintf("The score is %s.", score)
	if len(v.Variants) > len(v.tasks) {
		sentence = fmt.Sprintf("The highest score is %s, from %s.", score, name)
	}
	seeds := meanOver(means, func(m *store.Mean) *float64 { return m.Baselines.SeedsOnly })
	constant := meanOver(means, func(m *store.Mean) *float64 { return m.Baselines.Constant })
	if seeds != nil && constant != nil {
		sentence += fmt.Sprintf(" Its seeds alone give %s, and a constant answer %s.",
			percentText(seeds), percentText(constant))
	}
	return []string{sentence}
}

// bestVariant returns the name with the best mean score, among those that were scored on every task, and its means.
// They are nil if there is none, or if two variants' scores are of different things.
func (v *view) bestVariant() (name string, means []*store.Mean) {
	var names []string
	byName := map[string][]*store.Mean{}
	firstOfTask := map[string]*store.Mean{}
	for i, m := range v.means {
		if m == nil {
			continue
		}
		first := cmp.Or(firstOfTask[m.Task], m)
		if first.Metric != m.Metric || first.NEval != m.NEval {
			return "", nil
		}
		firstOfTask[m.Task] = first
		names = append(names, v.variantName(i))
		byName[v.variantName(i)] = append(byName[v.variantName(i)], m)
	}

	best := math.Inf(-1)
	for _, candidate := range names {
		own := byName[candidate]
		score := *meanOver(own, scoreOf)
		if len(own) == len(v.tasks) && score > best {
			best = score
			name = candidate
		}
	}
	return name, byName[name]
}

func scoreOf(m *store.Mean) *float64 { return &m.Score.Value }

// effectFindings has a sentence for each axis, about its largest effect.
func (v *view) effectFindings() []string {
	var sentences, axes []string
	for _, e := range v.largestEffects() {
		if slices.Contains(axes, e.Axis) {
			continue
		}
		axes = append(axes, e.Axis)
		verdict := "has no clear effect on average"
		if e.Significant {
			verdict = "matters"
		}
		sentences = append(sentences, fmt.Sprintf("The choice of %s %s: %s gives %s against %s.",
			e.Axis, verdict, quoted(e.Value), pointsText(e.Difference), quoted(e.Against)))
	}
	sentences = firstN(sentences, maxAxisFindings)

	hasOneRepeat := func(m store.Mean) bool { return len(m.Runs) == 1 }
	if len(sentences) > 0 && slices.ContainsFunc(v.Means, hasOneRepeat) {
		sentences = append(sentences, "With one repeat, these intervals cannot show what another random seed would do.")
	}
	return sentences
}

func quoted(value string) string { return "“" + value + "”" }

func pointsText(e stats.Estimate) string {
	return fmt.Sprintf("%+.1f points (95%% interval %+.1f to %+.1f)", 100*e.Value, 100*e.Low, 100*e.High)
}

func (v *view) interactionFindings() []string {
	var sentences []string
	for _, i := range firstN(v.clearestInteractions(), maxInteractionFindings) {
		if i.Significant {
			sentences = append(sentences, fmt.Sprintf(
				"The effect of %s depends on %s: against %s, %s gives %+.1f with %s, and %+.1f with %s.",
				i.Axis, i.With, quoted(i.Against), quoted(i.Value),
				100*i.Largest.Effect, quoted(i.Largest.At), 100*i.Least.Effect, quoted(i.Least.At)))
		}
	}
	return sentences
}
