package result

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"

	"github.com/langkern/langkern/core/eval"
	"github.com/langkern/langkern/core/identity"
	"github.com/langkern/langkern/core/spec"
)

// Variant is one combination of swept values.
type Variant struct {
	Task string `json:"task"`
	// Name lists the swept values, but for any that only choose the task.
	Name   string      `json:"name"`
	Params spec.Params `json:"params"`
	Metric string      `json:"metric"`
	// Runs has the id of each repeat, wherever it is run. The first has the seed Seed.
	Runs []string `json:"runs"`
	Seed uint64   `json:"seed"`
	// Identity is all that decides its runs' results, but for their seeds. Older results have none.
	Identity identity.Record `json:"identity,omitempty"`
	// Baseline indexes the variant that this one is compared with, if there is one. Chosen says that
	// this one matches sweep.baseline.
	Baseline *int `json:"baseline"`
	Chosen   bool `json:"chosen_baseline,omitempty"`
}

// Title returns the task and the name.
func (v Variant) Title() string {
	if v.Name == "" {
		return v.Task
	}
	return v.Task + ": " + v.Name
}

// Comparison is a variant's score against another's, on the same rows.
type Comparison struct {
	// Variant and Against index the variants.
	Variant    int           `json:"variant"`
	Against    int           `json:"against"`
	Difference eval.Estimate `json:"difference"`
	Bootstrap  Test          `json:"bootstrap"`
	// McNemar is nil outside classification.
	McNemar *McNemar `json:"mcnemar"`
	// Significant says that the bootstrap's adjusted p is under 0.05.
	Significant bool `json:"significant"`
}

// Test is a two-sided p, alone and adjusted by Holm's method for all the comparisons beside it.
type Test struct {
	P        float64 `json:"p"`
	Adjusted float64 `json:"p_adjusted"`
}

// McNemar counts the rows on which a variant did better, and worse.
type McNemar struct {
	Wins   int `json:"wins"`
	Losses int `json:"losses"`
	Test
}

// Gate is a threshold for one variant.
type Gate struct {
	Check   string `json:"check"`
	Variant int    `json:"variant"`
	spec.Condition
	// Earlier is the quantity in the earlier result, where that is the reference and has it.
	Earlier *float64 `json:"earlier,omitempty"`

	Outcome  Outcome  `json:"outcome"`
	Observed *float64 `json:"observed"`
	Bound    *float64 `json:"bound"`
	// Why says what was lacking, where Observed or Bound is nil.
	Why string `json:"why,omitempty"`
}

// Outcome is what came of a [Gate].
type Outcome string

// The outcomes. A gate that cannot be measured is missed, unless it is a shard's, or its variant is
// too new to be in the earlier result.
const (
	Passed  Outcome = "passed"
	Missed  Outcome = "missed"
	Skipped Outcome = "skipped"
)

// RunDir returns a run's folder, from its summary's.
func RunDir(id string) string { return path.Join(RunsDir, id) }

// Planned returns an entry for each different run of the variants, as it stands before it is begun.
func (s *Summary) Planned() (out []Run) {
	seen := map[string]bool{}
	for _, v := range s.Variants {
		for repeat, id := range v.Runs {
			if !seen[id] {
				seen[id], out = true, append(out, Run{
					ID: id, Dir: RunDir(id), Task: v.Task, Seed: v.Seed + uint64(repeat), Params: v.Params, Status: Stopped, Metric: v.Metric,
					Metrics: map[string]float64{}, ChainScores: []float64{}, Notes: []string{},
				})
			}
		}
	}
	return out
}

// Adopt takes what a run came to from its own folder, where it may have been part of another sweep.
func (r *Run) Adopt(finished Run) {
	finished.ID, finished.Dir, finished.Task, finished.Params = r.ID, r.Dir, r.Task, r.Params
	*r = finished
}

// Open reads a result folder's summary. Its error is a [*FolderError].
func Open(f Folder) (*Summary, error) {
	s, err := Read[Summary](f, SummaryFile)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%s is no result folder, or its first command has not ended: %w", f.Dir, err)
	}
	if err != nil {
		return nil, &FolderError{err}
	}
	return s, nil
}

// Latest is [Open] for the summary of the folder's last command, even if that was set aside as unfinished.
func Latest(f Folder) (*Summary, error) {
	if !f.In(UnfinishedDir).Has(SummaryFile) {
		return Open(f)
	}
	s, err := Open(f.In(UnfinishedDir))
	if err != nil {
		return nil, err
	}
	s.Aside = true
	return s, nil
}

// LaterFailure returns a note if the folder's results are not those of its last command.
func LaterFailure(f Folder) []string {
	if !f.In(UnfinishedDir).Has(SummaryFile) {
		return nil
	}
	return []string{fmt.Sprintf("%s has its last good results; a later command did not finish, and its report is in %s",
		f.Dir, f.Path(UnfinishedDir))}
}

var plainID = regexp.MustCompile(`^[0-9a-f]{1,64}$`)

// Check checks what a summary that was read refers to. One with no variants becomes that of a single one.
func (s *Summary) Check() error {
	if len(s.Variants) == 0 && len(s.Runs) > 0 {
		s.Variants = []Variant{{Task: s.Runs[0].Task, Params: s.Runs[0].Params, Metric: s.Runs[0].Metric, Seed: s.Runs[0].Seed}}
		for _, r := range s.Runs {
			s.Variants[0].Runs = append(s.Variants[0].Runs, r.ID)
		}
	}
	if len(s.Variants) == 0 {
		return errors.New("it has no runs")
	}
	outside := func(i int) bool { return i < 0 || i >= len(s.Variants) }
	for _, r := range s.Runs {
		// A run that an earlier version began keeps the folder that it had then.
		folder := path.Base(r.Dir)
		if !plainID.MatchString(r.ID) || !plainID.MatchString(folder) || r.Dir != RunDir(folder) {
			return fmt.Errorf("the run %q has the folder %q", r.ID, r.Dir)
		}
	}
	if slices.ContainsFunc(s.Means, func(m Mean) bool { return outside(m.Variant) }) || slices.ContainsFunc(s.Gates, func(g Gate) bool { return outside(g.Variant) }) || slices.ContainsFunc(s.Variants, func(v Variant) bool {
		return outside(*cmp.Or(v.Baseline, new(0))) || len(v.Runs) == 0 || slices.ContainsFunc(v.Runs, func(id string) bool { return !plainID.MatchString(id) })
	}) {
		return errors.New("it refers to a variant or a run that cannot exist")
	}
	return nil
}

// Finished returns each variant's runs that are done.
func (s *Summary) Finished() [][]Run {
	index := map[string]int{}
	for i, r := range s.Runs {
		index[r.ID] = i
	}
	out := make([][]Run, len(s.Variants))
	for i, v := range s.Variants {
		for _, id := range v.Runs {
			if j, here := index[id]; here && s.Runs[j].Status == Done {
				out[i] = append(out[i], s.Runs[j])
			}
		}
	}
	return out
}

// Counterpart returns the index of the variant that stands for v in this summary, or -1: the one of
// that task with the same swept values, or else the only one of a task that was not varied.
func (s *Summary) Counterpart(v Variant) int {
	found := -1
	for i, other := range s.Variants {
		if other.Task == v.Task && other.Params.Match(v.Params) && v.Params.Match(other.Params) {
			return i
		} else if other.Task == v.Task && (other.Name == v.Name || other.Name == "") && found < 0 {
			found = i
		}
	}
	return found
}

// Average returns the mean of a quantity or a baseline over some runs, or nil if any lacks it.
func Average(runs []Run, name string) *float64 {
	var total float64
	for _, r := range runs {
		value := r.quantity(name)
		if value == nil {
			return nil
		}
		total += *value
	}
	if len(runs) == 0 {
		return nil
	}
	return new(total / float64(len(runs)))
}

func (r Run) quantity(name string) *float64 {
	if value, ok := r.Metrics[name]; ok {
		return &value
	}
	if name == "dollars" && r.Usage.UnpricedCalls > 0 {
		return nil
	}
	return map[string]*float64{
		spec.Score: r.Score, spec.ReferenceConstant: r.Baselines.Constant, spec.ReferenceLabelSimilarity: r.Baselines.LabelSimilarity,
		spec.ReferenceSeedsOnly: r.Baselines.SeedsOnly, "accepted": new(float64(r.Accepted)), "support_vectors": new(float64(r.SupportVectors)),
		"dollars": &r.Usage.Dollars, "tokens": new(float64(r.Usage.Tokens)), "seconds": &r.Seconds, "entropy": &r.Entropy,
	}[name]
}
