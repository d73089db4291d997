// Package result owns the layout of a result folder and its JSON files. docs/results-format.md
// describes them.
package result

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/langkern/langkern/core/eval"
	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/spec"
)

// Format is the version of the JSON files that this build writes.
const Format = 1

// The files of a result folder, and those of each run's folder within it.
const (
	SummaryFile = "summary.json"
	TableFile   = "results.parquet"
	LedgerFile  = "spent.jsonl"
	// LedgerDir has the ledgers of workers.
	LedgerDir = "spent"

	SpecFile        = "spec.yaml"
	TraceFile       = "trace.parquet"
	SupportFile     = "support.parquet"
	PredictionsFile = "predictions.parquet"
	ModelFile       = "model.json"
	ProvenanceFile  = "provenance.json"
	LogFile         = "log.jsonl"
	FiguresFile     = "figures.json"
	// CheckpointFile is there only while the run is unfinished.
	CheckpointFile = "checkpoint.zip"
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
	// Shard is I/N if Runs has only that share of the variants' runs.
	Shard string `json:"shard,omitempty"`
	// Keys are the swept ones that name the variants, in the order they were declared.
	Keys     []string  `json:"keys"`
	Variants []Variant `json:"variants"`
	Runs     []Run     `json:"runs"`
	// Means has an entry for each variant that was scored.
	Means       []Mean       `json:"means"`
	Comparisons []Comparison `json:"comparisons"`
	Gates       []Gate       `json:"gates"`
}

// Run is what one run came to. Scores are null without evaluation data.
type Run struct {
	ID     string      `json:"id"`
	Dir    string      `json:"dir"`
	Task   string      `json:"task"`
	Seed   uint64      `json:"seed"`
	Params spec.Params `json:"params"`
	Status Status      `json:"status"`
	Error  string      `json:"error,omitempty"`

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
	// Entropy is that of the final α/‖α‖₁, in nats.
	Entropy float64 `json:"entropy"`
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

// Mean is the mean over a variant's finished repeats.
type Mean struct {
	// Variant indexes the variants.
	Variant int           `json:"variant"`
	Task    string        `json:"task"`
	Params  spec.Params   `json:"params"`
	Runs    []string      `json:"runs"`
	NEval   int           `json:"n_eval"`
	Metric  string        `json:"metric"`
	Score   eval.Estimate `json:"score"`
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

// RunFiles are those that every finished run has, before RunFile.
func RunFiles() []string {
	return []string{SpecFile, TraceFile, SupportFile, PredictionsFile, ModelFile, ProvenanceFile}
}

// Whole returns the finished run that a folder holds, or nil if there is none, or it lacks a file.
func Whole(f Folder) (*Finished, error) {
	run, err := Read[Finished](f, RunFile)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrDamaged) || (err == nil && slices.ContainsFunc(RunFiles(), func(name string) bool { return !f.Has(name) })) {
		return nil, nil
	}
	return run, err
}
