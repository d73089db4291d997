package store

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"

	"github.com/langkern/langkern/core/internal/identity"
	"github.com/langkern/langkern/core/internal/spec"
)

// Summary is summary.json: a sweep's variants, their runs, and the conclusions from them. A spec that sweeps nothing
// has one variant.
type Summary struct {
	Format int    `json:"format"`
	Name   string `json:"name"`
	// Shard is "I/N" if Runs has only that share of the variants' runs.
	Shard string `json:"shard,omitempty"`
	// Keys are the swept keys that name the variants, in the order in which the spec has them.
	Keys []string `json:"keys"`
	// Labels are those of all the variants' tasks.
	Labels   []string  `json:"labels,omitempty"`
	Variants []Variant `json:"variants"`
	Runs     []Run     `json:"runs"`
	// Means has an entry for each variant that was scored.
	Means       []Mean       `json:"means"`
	Comparisons []Comparison `json:"comparisons"`
	Gates       []Gate       `json:"gates"`
	// Effects and Interactions are empty unless the variants differ in more than their tasks.
	Effects      []Effect      `json:"effects,omitempty"`
	Interactions []Interaction `json:"interactions,omitempty"`
	// DroppedThresholds has a sentence for each threshold that applies to no variant, which says why.
	DroppedThresholds []string `json:"dropped_thresholds,omitempty"`

	// InUnfinishedDir says that the summary is stored in [UnfinishedDir], and not at the top of the result folder.
	InUnfinishedDir bool `json:"-"`
}

// Variant is one combination of swept values. It is run once for each repeat, with another random seed each time.
type Variant struct {
	Task string `json:"task"`
	// Name lists the swept values, except for any that only choose the task.
	Name   string      `json:"name"`
	Params spec.Params `json:"params"`
	Metric string      `json:"metric"`
	// Runs has the ID of every repeat, including those of other shards.
	Runs []string `json:"runs"`
	// Seed is the random seed of the first repeat. Each later repeat adds 1.
	Seed uint64 `json:"seed"`
	// Identity has everything but the seed that decides the runs' results. It is nil in older summaries.
	Identity identity.Record `json:"identity,omitempty"`
	// Baseline is the index of the variant that this one is compared with, if there is one.
	Baseline *int `json:"baseline"`
	// IsChosenBaseline says that the user chose this variant as a baseline, with sweep.baseline.
	IsChosenBaseline bool `json:"chosen_baseline,omitempty"`
}

// Title returns the task and the name, such as "sst2: chain.accept=mh".
func (v Variant) Title() string {
	if v.Name == "" {
		return v.Task
	}
	return v.Task + ": " + v.Name
}

// OpenSummary reads the summary at the top of a result folder. Its error is a [*FolderError].
func OpenSummary(f Folder) (*Summary, error) {
	s, err := Read[Summary](f, SummaryFile)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%s is no result folder, or its first command has not ended: %w", f.Dir, err)
	}
	if err != nil {
		return nil, &FolderError{Err: err}
	}
	return s, nil
}

// LatestSummary reads the summary of the folder's last command. Unlike [OpenSummary], it looks in [UnfinishedDir]
// first.
func LatestSummary(f Folder) (*Summary, error) {
	unfinished := f.In(UnfinishedDir)
	found, err := unfinished.Exists(SummaryFile)
	if err != nil {
		return nil, &FolderError{Err: err}
	}
	if !found {
		return OpenSummary(f)
	}
	s, err := OpenSummary(unfinished)
	if err != nil {
		return nil, err
	}
	s.InUnfinishedDir = true
	return s, nil
}

// LaterFailureNote returns a note for the user if the folder's results are older than its last command, which did not
// finish. Otherwise it returns nil.
func LaterFailureNote(f Folder) []string {
	found, err := f.In(UnfinishedDir).Exists(SummaryFile)
	if err != nil {
		return []string{fmt.Sprintf("%s may have results that are older than its last command: %v", f.Dir, err)}
	}
	if !found {
		return nil
	}
	note := fmt.Sprintf("%s has its last good results; a later command did not finish, and its report is in %s",
		f.Dir, f.Path(UnfinishedDir))
	return []string{note}
}

// ReportFolder returns the folder that has the summary and its report, given the result folder.
func (s *Summary) ReportFolder(f Folder) Folder {
	if s.InUnfinishedDir {
		return f.In(UnfinishedDir)
	}
	return f
}

// files returns the content of summary.json and results.parquet.
func (s *Summary) files() (Files, error) {
	var table, summary bytes.Buffer
	if err := encodeResults(&table, s.Runs); err != nil {
		return nil, err
	}
	if err := EncodeJSON(&summary, s); err != nil {
		return nil, err
	}
	return Files{TableFile: table.Bytes(), SummaryFile: summary.Bytes()}, nil
}

// runIDPattern admits nothing that could lead outside the result folder when it is used in a path.
var runIDPattern = regexp.MustCompile(`^[0-9a-f]{1,64}$`)

// Check checks the indices, IDs and folders in a summary that was read from a file, so that other code can trust
// them. Format 1 allows a summary that lists no variants. Check first gives that one variant, with all its runs.
func (s *Summary) Check() error {
	if len(s.Variants) == 0 {
		if len(s.Runs) == 0 {
			return errors.New("it has no runs")
		}
		s.Variants = []Variant{variantOf(s.Runs)}
	}
	for _, r := range s.Runs {
		// The folder need not match the ID, since a run that an earlier version began keeps its folder.
		folder := path.Base(r.Dir)
		if !runIDPattern.MatchString(r.ID) || !runIDPattern.MatchString(folder) || r.Dir != RunDir(folder) {
			return fmt.Errorf("the run %q has the folder %q", r.ID, r.Dir)
		}
	}
	if !s.hasValidReferences() {
		return errors.New("it refers to a variant or a run that cannot exist")
	}
	return nil
}

// variantOf returns the variant that has the given runs as its repeats.
func variantOf(runs []Run) Variant {
	first := runs[0]
	v := Variant{Task: first.Task, Params: first.Params, Metric: first.Metric, Seed: first.Seed}
	for _, r := range runs {
		v.Runs = append(v.Runs, r.ID)
	}
	return v
}

func (s *Summary) hasValidReferences() bool {
	var indices []int
	for _, m := range s.Means {
		indices = append(indices, m.Variant)
	}
	for _, g := range s.Gates {
		indices = append(indices, g.Variant)
	}
	isBadID := func(id string) bool { return !runIDPattern.MatchString(id) }
	for _, v := range s.Variants {
		if len(v.Runs) == 0 || slices.ContainsFunc(v.Runs, isBadID) {
			return false
		}
		if v.Baseline != nil {
			indices = append(indices, *v.Baseline)
		}
	}
	outOfRange := func(i int) bool { return i < 0 || i >= len(s.Variants) }
	return !slices.ContainsFunc(indices, outOfRange)
}

// Planned returns an entry for each of the variants' runs, as it is before the run begins. If two variants share a
// run, it is listed once.
func (s *Summary) Planned() []Run {
	var planned []Run
	seen := map[string]bool{}
	for _, v := range s.Variants {
		for repeat, id := range v.Runs {
			if seen[id] {
				continue
			}
			seen[id] = true
			planned = append(planned, Run{
				ID:     id,
				Dir:    RunDir(id),
				Task:   v.Task,
				Seed:   v.Seed + uint64(repeat),
				Params: v.Params,
				Status: Stopped,
				Metric: v.Metric,
				// These are empty and not nil, so that the JSON has no null for them.
				Metrics:     map[string]float64{},
				ChainScores: []float64{},
				Notes:       []string{},
			})
		}
	}
	return planned
}

// DoneRuns returns the runs that are done.
func (s *Summary) DoneRuns() []Run {
	return slices.DeleteFunc(slices.Clone(s.Runs), func(r Run) bool { return r.Status != Done })
}

// Finished returns the runs that are done, for each variant in turn.
func (s *Summary) Finished() [][]Run {
	indexOf := map[string]int{}
	for i, r := range s.Runs {
		indexOf[r.ID] = i
	}
	finished := make([][]Run, len(s.Variants))
	for i, v := range s.Variants {
		for _, id := range v.Runs {
			if j, listed := indexOf[id]; listed && s.Runs[j].Status == Done {
				finished[i] = append(finished[i], s.Runs[j])
			}
		}
	}
	return finished
}

// Counterpart returns the index of the variant that matches v, which is from another summary, or -1 if none does.
// A match has v's task and swept values. Failing that, it is the first of v's task that has v's name, or no name
// because the task was not varied.
func (s *Summary) Counterpart(v Variant) int {
	sameValues := func(other Variant) bool {
		return other.Task == v.Task && other.Params.Match(v.Params) && v.Params.Match(other.Params)
	}
	if i := slices.IndexFunc(s.Variants, sameValues); i >= 0 {
		return i
	}
	return slices.IndexFunc(s.Variants, func(other Variant) bool {
		return other.Task == v.Task && (other.Name == v.Name || other.Name == "")
	})
}
