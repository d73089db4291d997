package runner

import (
	"fmt"
	"os"
	"slices"

	"github.com/langkern/langkern/core/eval"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/spec"
)

// gate makes a gate of each threshold and each variant that it concerns. One that could never be
// measured is refused now, before anything is spent.
func (s *Sweep) gate() error {
	for i, t := range s.experiment.Thresholds {
		gates, err := s.gatesOf(t)
		if err != nil {
			return s.experiment.Errorf(spec.ThresholdKey(i), "%v", err)
		}
		s.Summary.Gates = append(s.Summary.Gates, gates...)
	}
	return nil
}

func (s *Sweep) gatesOf(t spec.Threshold) (gates []result.Gate, _ error) {
	var tasks []string
	for i, v := range s.Summary.Variants {
		if !slices.Contains(tasks, v.Task) {
			tasks = append(tasks, v.Task)
		}
		if (t.Task != "" && t.Task != v.Task) || !v.Params.Match(t.Where) || (t.Reference == spec.ReferenceBaseline && v.Baseline == nil) {
			continue
		}
		if err := measurable(t.Condition, v, s.scoredOn[i] != nil); err != nil {
			return nil, err
		}
		gates = append(gates, result.Gate{Check: t.Check, Variant: i, Condition: t.Condition, Outcome: result.Skipped})
	}
	switch {
	case t.Task != "" && !slices.Contains(tasks, t.Task):
		return nil, fmt.Errorf("unknown task %q; %s", t.Task, spec.Choices(t.Task, tasks))
	case len(gates) == 0 && s.experiment.Pinned:
		return nil, nil // an override has left out the variants that it concerns
	case len(gates) == 0 && t.Reference == spec.ReferenceBaseline:
		return nil, fmt.Errorf("no variant that it concerns has a baseline; to compare with a run's own, use %s, %s or %s", spec.ReferenceSeedsOnly, spec.ReferenceLabelSimilarity, spec.ReferenceConstant)
	case len(gates) == 0:
		return nil, fmt.Errorf("where %s", s.experiment.Unmatched())
	case t.Earlier != "":
		return gates, s.recall(t, gates)
	}
	return gates, nil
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

// recall notes what the earlier result had.
func (s *Sweep) recall(t spec.Threshold, gates []result.Gate) error {
	earlier, err := result.Open(result.Folder{Dir: t.Earlier})
	if err != nil {
		return err
	}
	finished := earlier.Finished()
	for i, g := range gates {
		v, quantity := s.Summary.Variants[g.Variant], g.Quantity
		if quantity == spec.Score {
			quantity = v.Metric // which may not have been the task's metric then
		}
		j := earlier.Counterpart(v)
		if j < 0 || len(finished[j]) == 0 {
			continue
		}
		if gates[i].Earlier = result.Average(finished[j], quantity); !slices.Contains(spec.Counts(), quantity) {
			then, err := result.Read[result.Provenance](result.Folder{Dir: t.Earlier}.In(finished[j][0].Dir), result.ProvenanceFile)
			now := s.scoredOn[g.Variant]
			// A summary may have been kept without its runs' folders.
			if finished[j][0].NEval != len(now.Items) || (err == nil && !slices.ContainsFunc(then.Data, func(d result.Data) bool { return d.SHA256 == now.SHA256 })) {
				return fmt.Errorf("%s was scored on other rows in %s", v.Title(), t.Earlier)
			}
		}
	}
	if !slices.ContainsFunc(gates, func(g result.Gate) bool { return g.Earlier != nil }) {
		return fmt.Errorf("%s has no finished run with the same task and swept values as any of these", t.Earlier)
	}
	return nil
}

// CheckEarlier refuses a folder that a threshold is measured against. Its second command would pass
// whatever the first had missed.
func (s *Sweep) CheckEarlier(out result.Folder) error {
	own, _ := os.Stat(out.Dir)
	for i, t := range s.experiment.Thresholds {
		if earlier, err := os.Stat(t.Earlier); err == nil && os.SameFile(own, earlier) {
			return s.experiment.Errorf(spec.ThresholdKey(i), "the run would replace %s, which it is measured against; choose another folder with --out", t.Earlier)
		}
	}
	return nil
}
