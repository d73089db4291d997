package store

// This file has the entries of a summary that package analysis works out from the runs.

import (
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/stats"
)

// Mean is the mean over a variant's finished repeats.
type Mean struct {
	// Variant is an index into [Summary.Variants].
	Variant int            `json:"variant"`
	Task    string         `json:"task"`
	Params  spec.Params    `json:"params"`
	Runs    []string       `json:"runs"`
	NEval   int            `json:"n_eval"`
	Metric  string         `json:"metric"`
	Score   stats.Estimate `json:"score"`
	// StdDev is the standard deviation of the repeats' scores. It is nil for a single repeat.
	StdDev    *float64  `json:"spread"`
	Baselines Baselines `json:"baselines"`
	// Gain is the score minus that of the seed examples alone, on the same rows.
	Gain stats.Estimate `json:"gain_over_seeds"`
}

// Comparison has the paired tests of two variants that were scored on the same rows.
type Comparison struct {
	// Variant and Against are indices into [Summary.Variants].
	Variant int `json:"variant"`
	Against int `json:"against"`
	// Difference is the score of Variant minus that of Against.
	Difference stats.Estimate `json:"difference"`
	Bootstrap  PValue         `json:"bootstrap"`
	// McNemar is nil unless the task is classification.
	McNemar *McNemar `json:"mcnemar"`
	// Significant says that the bootstrap's adjusted p-value is under 0.05.
	Significant bool `json:"significant"`
}

// Effect is what one value of a swept axis does to the score, as a mean over the other axes and the tasks.
type Effect struct {
	// Axis names the swept keys. There are several if their values always change together.
	Axis string `json:"axis"`
	// Value is compared with Against, in so many Pairs of variants that differ in nothing else.
	Value   string `json:"value"`
	Against string `json:"against"`
	Pairs   int    `json:"pairs"`
	// Difference is the mean score with Value, minus that with Against.
	Difference stats.Estimate `json:"difference"`
	PValue
	// Significant says that the adjusted p-value is under 0.05.
	Significant bool `json:"significant"`
}

// Interaction says how much an effect depends on another axis. Its Difference is the gap between its extremes.
type Interaction struct {
	Effect
	// With is the other axis, or "task".
	With    string  `json:"with"`
	Largest Extreme `json:"largest"`
	Least   Extreme `json:"least"`
}

// Extreme is the size of an effect at one value of another axis.
type Extreme struct {
	At     string  `json:"at"`
	Effect float64 `json:"effect"`
}

// PValue is a two-sided p-value.
type PValue struct {
	P float64 `json:"p"`
	// Adjusted is P after Holm's correction for all the tests of its kind in the summary.
	Adjusted float64 `json:"p_adjusted"`
}

// McNemar is the result of McNemar's test.
type McNemar struct {
	// Wins counts the rows on which the variant did better than the other, and Losses those on which it did worse.
	Wins   int `json:"wins"`
	Losses int `json:"losses"`
	PValue
}

// Gate is one of the spec's thresholds, applied to one variant.
type Gate struct {
	// Check is the threshold as the user wrote it, such as "accuracy >= 0.8".
	Check string `json:"check"`
	// Variant is an index into [Summary.Variants].
	Variant int `json:"variant"`
	spec.Condition
	// Earlier is the quantity's value in an earlier result, if the threshold refers to one that has it.
	Earlier *float64 `json:"earlier,omitempty"`

	Outcome  Outcome  `json:"outcome"`
	Observed *float64 `json:"observed"`
	Bound    *float64 `json:"bound"`
	// Why explains a nil Observed or Bound.
	Why string `json:"why,omitempty"`
}

// Outcome is the result of checking a [Gate].
type Outcome string

// The outcomes. A threshold that cannot be measured is missed, with two exceptions. It is skipped in a shard, and
// when it refers to an earlier result that does not have its variant.
const (
	Passed  Outcome = "passed"
	Missed  Outcome = "missed"
	Skipped Outcome = "skipped"
)
