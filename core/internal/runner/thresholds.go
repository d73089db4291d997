package runner

// This file turns an experiment's thresholds into gates. A gate is one threshold applied to one variant. Package
// analysis decides, once the runs are done, whether each gate is passed.

import (
	"fmt"
	"os"
	"slices"

	"github.com/langkern/langkern/core/internal/analysis"
	"github.com/langkern/langkern/core/internal/identity"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/stats"
	"github.com/langkern/langkern/core/internal/store"
)

// gateMaker adds gates to a summary that has its variants.
type gateMaker struct {
	summary    *store.Summary
	experiment *spec.Experiment
	// unpriced has, for each variant, the keys of its services that have no price.
	unpriced [][]string
}

// addGates makes a gate of each threshold and each variant that it concerns. A threshold that could never be measured
// is refused now, before anything is spent.
func addGates(summary *store.Summary, e *spec.Experiment, unpriced [][]string) error {
	m := gateMaker{summary: summary, experiment: e, unpriced: unpriced}
	summary.DroppedThresholds = slices.Clone(e.DroppedThresholds)
	for i, t := range e.Thresholds {
		if err := m.add(t); err != nil {
			return e.Errorf(spec.ThresholdKey(i), "%v", err)
		}
	}
	return nil
}

func (m gateMaker) add(t spec.Threshold) error {
	gates, err := m.gatesOf(t)
	if err != nil {
		return err
	}
	if len(gates) == 0 {
		return m.dropUnused(t)
	}
	if t.Earlier != "" {
		if err := m.fillInEarlier(t.Earlier, gates); err != nil {
			return err
		}
	}
	m.summary.Gates = append(m.summary.Gates, gates...)
	return nil
}

func (m gateMaker) gatesOf(t spec.Threshold) ([]store.Gate, error) {
	var gates []store.Gate
	for i, v := range m.summary.Variants {
		lacksBaseline := t.Reference == spec.ReferenceBaseline && v.Baseline == nil
		if lacksBaseline || !t.AppliesTo(v.Task, v.Params) {
			continue
		}
		if err := checkMeasurable(t.Condition, v); err != nil {
			return nil, err
		}
		if t.Quantity == "dollars" && len(m.unpriced[i]) > 0 {
			return nil, fmt.Errorf("cannot be measured, since %s", NoPrice(m.unpriced[i]))
		}
		gates = append(gates, store.Gate{Check: t.Check, Variant: i, Condition: t.Condition, Outcome: store.Skipped})
	}
	return gates, nil
}

// checkMeasurable checks that a variant's runs will have the quantities that a condition compares.
func checkMeasurable(c spec.Condition, v store.Variant) error {
	if slices.Contains(spec.Counts(), c.Quantity) {
		return nil
	}
	if hasEvalRows := v.Identity[identity.RowsKey] != ""; !hasEvalRows {
		return fmt.Errorf("%s has no task.eval, so it has no %s", v.Title(), c.Quantity)
	}
	if c.Quantity == spec.Score || c.Quantity == v.Metric {
		return nil
	}

	// The quantity is a metric other than the task's own.
	if stats.TypeOf(c.Quantity) != stats.TypeOf(v.Metric) {
		return fmt.Errorf("%s has no %s; write score for each task's own metric, or name a task", v.Title(), c.Quantity)
	}
	// Other runs have every metric, but a run's own baselines have only the task's.
	switch c.Reference {
	case "", spec.ReferenceBaseline, spec.ReferenceEarlier:
		return nil
	}
	return fmt.Errorf("%s is known only in the metric of %s, which is %s", c.Reference, v.Title(), v.Metric)
}

// dropUnused handles a threshold that concerns no variant. That is an error, unless it concerned some until --set
// fixed the value of a swept key.
func (m gateMaker) dropUnused(t spec.Threshold) error {
	if m.experiment.ExcludedByOverride(t) {
		m.summary.DroppedThresholds = append(m.summary.DroppedThresholds, fmt.Sprintf(
			"the threshold %q was not checked: --set has left out the variants that it concerns", t.Check))
		return nil
	}
	var tasks []string
	concernsAny := false
	for _, v := range m.summary.Variants {
		concernsAny = concernsAny || t.AppliesTo(v.Task, v.Params)
		if !slices.Contains(tasks, v.Task) {
			tasks = append(tasks, v.Task)
		}
	}
	switch {
	case t.Task != "" && !slices.Contains(tasks, t.Task):
		return fmt.Errorf("unknown task %q; %s", t.Task, spec.Choices(t.Task, tasks))
	case concernsAny:
		return fmt.Errorf("no variant that it concerns has a baseline; to compare with a run's own, use %s, %s or %s",
			spec.ReferenceSeedsOnly, spec.ReferenceLabelSimilarity, spec.ReferenceConstant)
	}
	return fmt.Errorf("where %s", m.experiment.NoMatchMessage())
}

// fillInEarlier gives each gate the value that its variant had in an earlier result folder. A variant that is new since
// then gets none.
func (m gateMaker) fillInEarlier(dir string, gates []store.Gate) error {
	folder := store.Folder{Dir: dir}
	summary, err := store.OpenSummary(folder)
	if err != nil {
		return err
	}
	earlier := earlierResult{folder: folder, summary: summary, finished: summary.Finished()}
	for i, gate := range gates {
		gates[i].Earlier, err = earlier.valueOf(m.summary.Variants[gate.Variant], gate.Quantity)
		if err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(gates, func(g store.Gate) bool { return g.Earlier != nil }) {
		return fmt.Errorf("%s has no finished run with the same task and swept values as any of these", dir)
	}
	return nil
}

// earlierResult is a result folder that a threshold is measured against.
type earlierResult struct {
	folder  store.Folder
	summary *store.Summary
	// finished has each of its variants' finished runs.
	finished [][]store.Run
}

// valueOf returns the mean of a quantity over a variant's earlier runs, or nil if the variant is new.
func (e earlierResult) valueOf(v store.Variant, quantity string) (*float64, error) {
	index := e.summary.Counterpart(v)
	if index < 0 {
		return nil, nil
	}
	dir := e.folder.Dir
	then := e.summary.Variants[index]
	runs := e.finished[index]
	if len(runs) < len(then.Runs) {
		return nil, fmt.Errorf("%s has finished only %d of the %d runs of %s",
			dir, len(runs), len(then.Runs), v.Title())
	}
	identityThen, err := analysis.IdentityOf(e.folder, then, runs)
	if err != nil {
		return nil, err
	}
	if err := identity.CheckSameRows(identityThen, v.Identity); err != nil {
		return nil, fmt.Errorf("%s cannot be compared with %s: %w", v.Title(), dir, err)
	}

	if quantity == spec.Score {
		quantity = v.Metric // The earlier score may have been in another metric.
	}
	value := store.Average(runs, quantity)
	if value == nil {
		return nil, fmt.Errorf("%s has no %s for %s", dir, quantity, v.Title())
	}
	return value, nil
}

// checkNotEarlierResult refuses to write to a folder that a threshold is measured against. The same command would
// otherwise pass, the second time, whatever it had missed the first time.
func checkNotEarlierResult(e *spec.Experiment, out store.Folder) error {
	outInfo, _ := os.Stat(out.Dir) // A folder that does not exist is the same as no other.
	for i, t := range e.Thresholds {
		earlierInfo, err := os.Stat(t.Earlier)
		if err == nil && os.SameFile(outInfo, earlierInfo) {
			return e.Errorf(spec.ThresholdKey(i),
				"the run would replace %s, which it is measured against; choose another folder with --out", t.Earlier)
		}
	}
	return nil
}
