package store

import (
	"io/fs"
	"testing"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/internal/check"
)

// summaryOf returns the summary of one variant, whose runs are all done.
func summaryOf(name string, ids ...string) *Summary {
	s := &Summary{
		Format:   ResultFormat,
		Name:     name,
		Labels:   []string{"no", "yes"},
		Variants: []Variant{{Task: name, Runs: ids}},
	}
	s.Runs = s.Planned()
	for i := range s.Runs {
		s.Runs[i].Status = Done
	}
	return s
}

func runIDs(runs []Run) []string {
	var ids []string
	for _, r := range runs {
		ids = append(ids, r.ID)
	}
	return ids
}

func TestASummaryThatRefersToWhatCannotExistIsDamaged(t *testing.T) {
	for what, spoil := range map[string]func(*Summary){
		"nothing":                 func(s *Summary) { *s = Summary{Format: ResultFormat} },
		"a folder outside":        func(s *Summary) { s.Runs[0].Dir = "../a1" },
		"an ID that is a path":    func(s *Summary) { s.Runs[0].ID = "../a1" },
		"a variant with no runs":  func(s *Summary) { s.Variants[0].Runs = nil },
		"a variant with a bad ID": func(s *Summary) { s.Variants[0].Runs = []string{".."} },
		"a baseline out of range": func(s *Summary) { s.Variants[0].Baseline = new(1) },
		"a mean out of range":     func(s *Summary) { s.Means = []Mean{{Variant: -1}} },
		"a gate out of range":     func(s *Summary) { s.Gates = []Gate{{Variant: 1}} },
	} {
		t.Run(what, func(t *testing.T) {
			s := summaryOf("mine", "a1")
			spoil(s)
			f := inBucket()
			check.OK(t, f.WriteJSON(SummaryFile, s))
			_, err := OpenSummary(f)
			wantErrorIs(t, err, ErrDamaged)
			wantErrorType[*FolderError](t, err)
		})
	}
}

func TestARunMayKeepTheFolderOfAnEarlierID(t *testing.T) {
	s := summaryOf("mine", "a1")
	s.Runs[0].Dir = RunDir("b2")
	check.DeepEqual(t, "the error", s.Check(), nil)
}

func TestAFolderWithoutASummaryIsNoResultFolder(t *testing.T) {
	_, err := OpenSummary(inBucket())
	check.Fails(t, err, "is no result folder")
	wantErrorIs(t, err, fs.ErrNotExist)
}

func TestPlannedRunsCountUpTheSeedAndAreListedOnce(t *testing.T) {
	s := Summary{Variants: []Variant{{Runs: []string{"a1", "b2"}, Seed: 7}, {Runs: []string{"a1", "c3"}, Seed: 7}}}
	planned := s.Planned()
	check.DeepEqual(t, "the runs", runIDs(planned), []string{"a1", "b2", "c3"})
	check.DeepEqual(t, "the second repeat's seed", planned[2].Seed, 8)
	check.DeepEqual(t, "the status", planned[0].Status, Stopped)
}

func TestFinishedLeavesOutFailedRunsAndThoseOfOtherShards(t *testing.T) {
	s := summaryOf("mine", "a1", "b2", "c3")
	s.Runs[0].Status = Failed
	s.Runs = s.Runs[:2]
	check.DeepEqual(t, "the finished runs", runIDs(s.Finished()[0]), []string{"b2"})
}

func TestACounterpartHasTheSameTaskAndSweptValues(t *testing.T) {
	s := Summary{Variants: []Variant{
		{Task: "sst2", Name: "c=1", Params: spec.Params{"c": 1.0}},
		{Task: "sst2", Name: "c=2", Params: spec.Params{"c": 2.0}},
		{Task: "cola"},
	}}
	for what, c := range map[string]struct {
		v    Variant
		want int
	}{
		"the same values":         {Variant{Task: "sst2", Name: "c=2", Params: spec.Params{"c": 2.0}}, 1},
		"other values":            {Variant{Task: "sst2", Name: "c=3", Params: spec.Params{"c": 3.0}}, -1},
		"a task that is unvaried": {Variant{Task: "cola", Name: "c=3", Params: spec.Params{"c": 3.0}}, 2},
		"another task":            {Variant{Task: "rte"}, -1},
	} {
		check.DeepEqual(t, what, s.Counterpart(c.v), c.want)
	}
}

func TestAverageNeedsTheQuantityInEveryRun(t *testing.T) {
	runs := []Run{
		{Score: new(0.5), Metrics: map[string]float64{"f1": 0.25}, Accepted: 1, Usage: component.Usage{Dollars: 1}},
		{Score: new(1.0), Accepted: 4, Usage: component.Usage{UnpricedCalls: 1}},
	}
	check.DeepEqual(t, "the score", Average(runs, "score"), new(0.75))
	check.DeepEqual(t, "the accepted proposals", Average(runs, "accepted"), new(2.5))
	check.DeepEqual(t, "a metric of one run", Average(runs[:1], "f1"), new(0.25))
	check.DeepEqual(t, "a metric that one run lacks", Average(runs, "f1"), nil)
	check.DeepEqual(t, "dollars with prices", Average(runs[:1], "dollars"), new(1.0))
	check.DeepEqual(t, "dollars with a call that had no price", Average(runs, "dollars"), nil)
	check.DeepEqual(t, "the score of no runs", Average(nil, "score"), nil)
}
