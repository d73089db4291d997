package runner

import (
	"fmt"
	"os"
	"slices"

	"github.com/langkern/langkern/core/eval"
	"github.com/langkern/langkern/core/identity"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/spec"
	"github.com/langkern/langkern/core/tally"
)

// gate makes a gate of each threshold and each variant that it concerns. One that could never be
// measured is refused now, before anything is spent.
func (s *Sweep) gate() error {
	s.Summary.Dropped = slices.Clone(s.experiment.Dropped)
	for i, t := range s.experiment.Thresholds {
		gates, err := s.gatesOf(t)
		if err == nil && len(gates) == 0 {
			err = s.drop(t)
		}
		if err == nil && len(gates) > 0 && t.Earlier != "" {
			err = s.recall(t, gates)
		}
		if err != nil {
			return s.experiment.Errorf(spec.ThresholdKey(i), "%v", err)
		}
		s.Summary.Gates = append(s.Summary.Gates, gates...)
	}
	return nil
}

func (s *Sweep) gatesOf(t spec.Threshold) (gates []result.Gate, _ error) {
	for i, v := range s.Summary.Variants {
		if !t.Concerns(v.Task, v.Params) || (t.Reference == spec.ReferenceBaseline && v.Baseline == nil) {
			continue
		}
		if err := measurable(t.Condition, v, v.Identity[identity.RowsKey] != ""); err != nil {
			return nil, err
		}
		if t.Quantity == "dollars" && len(s.unpriced[i]) > 0 {
			return nil, fmt.Errorf("cannot be measured, since %s", NoPrice(s.unpriced[i]))
		}
		gates = append(gates, result.Gate{Check: t.Check, Variant: i, Condition: t.Condition, Outcome: result.Skipped})
	}
	return gates, nil
}

// drop handles a threshold that concerns no variant. That is an error, unless it concerned some until
// an override pinned a swept key.
func (s *Sweep) drop(t spec.Threshold) error {
	if s.experiment.PinnedAway(t) {
		s.Summary.Dropped = append(s.Summary.Dropped, fmt.Sprintf(
			"the threshold %q was not checked: --set has left out the variants that it concerns", t.Check))
		return nil
	}
	var tasks []string
	concerned := false
	for _, v := range s.Summary.Variants {
		concerned = concerned || t.Concerns(v.Task, v.Params)
		if !slices.Contains(tasks, v.Task) {
			tasks = append(tasks, v.Task)
		}
	}
	switch {
	case t.Task != "" && !slices.Contains(tasks, t.Task):
		return fmt.Errorf("unknown task %q; %s", t.Task, spec.Choices(t.Task, tasks))
	case concerned:
		return fmt.Errorf("no variant that it concerns has a baseline; to compare with a run's own, use %s, %s or %s",
			spec.ReferenceSeedsOnly, spec.ReferenceLabelSimilarity, spec.ReferenceConstant)
	}
	return fmt.Errorf("where %s", s.experiment.Unmatched())
}

func measurable(c spec.Condition, v result.Variant, scored bool) error {
	own := c.Quantity == spec.Score || c.Quantity == v.Metric
	switch {
	case slices.Contains(spec.Counts(), c.Quantity):
	case !scored:
		return fmt.Errorf("%s has no task.eval, so it has no %s", v.Title(), c.Quantity)
	case !own && eval.TypeOf(c.Quantity) != eval.TypeOf(v.Metric):
		return fmt.Errorf("%s has no %s; write score for each task's own metric, or name a task", v.Title(), c.Quantity)
	case !own && c.Reference != "" && c.Reference != spec.ReferenceBaseline && c.Reference != spec.ReferenceEarlier:
		return fmt.Errorf("%s is known only in the metric of %s, which is %s", c.Reference, v.Title(), v.Metric)
	}
	return nil
}

// recall notes what the earlier result had. Only a variant that is new since then goes without.
func (s *Sweep) recall(t spec.Threshold, gates []result.Gate) error {
	folder := result.Folder{Dir: t.Earlier}
	earlier, err := result.Open(folder)
	if err != nil {
		return err
	}
	finished := earlier.Finished()
	for i, g := range gates {
		v := s.Summary.Variants[g.Variant]
		j := earlier.Counterpart(v)
		if j < 0 {
			continue
		}
		if all := len(earlier.Variants[j].Runs); len(finished[j]) < all {
			return fmt.Errorf("%s has finished only %d of the %d runs of %s", t.Earlier, len(finished[j]), all,
				v.Title())
		}
		then, err := tally.IdentityOf(folder, earlier.Variants[j], finished[j])
		if err != nil {
			return err
		}
		if err := identity.CheckSameRows(then, v.Identity); err != nil {
			return fmt.Errorf("%s cannot be compared with %s: %w", v.Title(), t.Earlier, err)
		}
		quantity := g.Quantity
		if quantity == spec.Score {
			quantity = v.Metric // which may not have been the task's metric then
		}
		gates[i].Earlier = result.Average(finished[j], quantity)
		if gates[i].Earlier == nil {
			return fmt.Errorf("%s has no %s for %s", t.Earlier, quantity, v.Title())
		}
	}
	if !slices.ContainsFunc(gates, func(g result.Gate) bool { return g.Earlier != nil }) {
		return fmt.Errorf("%s has no finished run with the same task and swept values as any of these", t.Earlier)
	}
	return nil
}

// checkEarlier refuses a folder that a threshold is measured against. Its second command would pass
// whatever the first had missed.
func (s *Sweep) checkEarlier(out result.Folder) error {
	own, _ := os.Stat(out.Dir)
	for i, t := range s.experiment.Thresholds {
		if earlier, err := os.Stat(t.Earlier); err == nil && os.SameFile(own, earlier) {
			return s.experiment.Errorf(spec.ThresholdKey(i), "the run would replace %s, which it is measured against; choose another folder with --out", t.Earlier)
		}
	}
	return nil
}
