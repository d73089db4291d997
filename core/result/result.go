// Package result owns the layout of a result folder and its JSON files. docs/results-format.md
// describes them.
package result

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/langkern/langkern/core/eval"
	"github.com/langkern/langkern/core/host"
)

// Format is the version of the JSON files that this build writes.
const Format = 1

// The files of a result folder, and those of each run's folder within it.
const (
	SummaryFile = "summary.json"
	TableFile   = "results.parquet"

	SpecFile        = "spec.yaml"
	TraceFile       = "trace.parquet"
	SupportFile     = "support.parquet"
	PredictionsFile = "predictions.parquet"
	ModelFile       = "model.json"
	ProvenanceFile  = "provenance.json"
	LogFile         = "log.jsonl"
	// RunFile is written last, so it marks a run as finished.
	RunFile = "result.json"
)

// Status is how a run ended.
type Status string

// The ways for a run to end.
const (
	Done    Status = "done"
	Failed  Status = "failed"
	Stopped Status = "stopped"
)

// Summary is summary.json.
type Summary struct {
	Format int    `json:"format"`
	Name   string `json:"name"`
	Runs   []Run  `json:"runs"`
	// Means has an entry for each set of repeats that was scored.
	Means []Mean `json:"means"`
}

// Run is what one run came to. Scores are null without evaluation data.
type Run struct {
	ID     string         `json:"id"`
	Dir    string         `json:"dir"`
	Task   string         `json:"task"`
	Seed   uint64         `json:"seed"`
	Params map[string]any `json:"params"`
	Status Status         `json:"status"`
	Error  string         `json:"error,omitempty"`

	NEval       int                `json:"n_eval"`
	Metric      string             `json:"metric"`
	Score       *float64           `json:"score"`
	Metrics     map[string]float64 `json:"metrics"`
	Baselines   Baselines          `json:"baselines"`
	ChainScores []float64          `json:"chain_scores"`

	Seeds          int     `json:"seeds"`
	Proposals      int     `json:"proposals"`
	Accepted       int     `json:"accepted"`
	Examples       int     `json:"examples"`
	SupportVectors int     `json:"support_vectors"`
	C              float64 `json:"c"`
	// Kernel has the values that the search chose from search.kernel.
	Kernel map[string]any `json:"kernel,omitempty"`
	// HeldOut is the final search's cross-validated score on the run's own examples.
	HeldOut *float64 `json:"held_out"`

	// LabelledRows counts the rows of task.train that became seeds.
	LabelledRows int `json:"labelled_rows"`
	// UnlabelledRows counts those of seeds.first.from, which pairs' first texts were drawn from.
	UnlabelledRows int `json:"unlabelled_rows"`
	// Approximate says that the rule used densities other than those that texts were drawn from.
	Approximate bool     `json:"approximate"`
	Notes       []string `json:"notes"`

	Usage   host.Usage `json:"usage"`
	Seconds float64    `json:"seconds"`
}

// Baselines are scores in the task's metric.
type Baselines struct {
	Constant        *float64 `json:"constant"`
	LabelSimilarity *float64 `json:"label_similarity"`
	SeedsOnly       *float64 `json:"seeds_only"`
}

// Mean is the mean over a set of finished repeats.
type Mean struct {
	Task   string         `json:"task"`
	Params map[string]any `json:"params"`
	Runs   []string       `json:"runs"`
	NEval  int            `json:"n_eval"`
	Metric string         `json:"metric"`
	Score  eval.Estimate  `json:"score"`
	// Spread is the standard deviation of the repeats' scores, or null for one.
	Spread    *float64  `json:"spread"`
	Baselines Baselines `json:"baselines"`
	// Gain is the score less that of the seeds alone, on the same rows.
	Gain eval.Estimate `json:"gain_over_seeds"`
}

// Finished is result.json.
type Finished struct {
	Format int `json:"format"`
	Run
	// Revisions identifies the weights and outside plugins that were loaded, by their components' keys in the spec.
	Revisions map[string]string `json:"revisions"`
}

// NewerError says that a file was written by a later version.
type NewerError struct {
	Path   string
	Format int
}

func (e *NewerError) Error() string {
	return fmt.Sprintf("%s has format %d, and this langkern reads up to %d; upgrade it, or choose another folder", e.Path, e.Format, Format)
}

// Read reads one of the JSON files.
func Read[T Summary | Finished | Provenance](path string) (*T, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var head struct{ Format int }
	out := new(T)
	if err = json.Unmarshal(data, &head); head.Format > Format {
		return nil, &NewerError{path, head.Format}
	} else if err == nil && head.Format < 1 {
		return nil, fmt.Errorf("%s was not written by langkern", path)
	} else if err == nil {
		err = json.Unmarshal(data, out)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return out, nil
}
