// Package result owns the layout of a result folder and its JSON files. docs/results-format.md
// describes them.
package result

import (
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
	// SubmittedFile is there while workers have a sweep for the folder.
	SubmittedFile = "submitted.json"
	// UnfinishedDir has the summary and the report of a command that did not finish, where those would
	// have replaced finished results.
	UnfinishedDir = "unfinished"
	RunsDir       = "runs"

	SpecFile        = "spec.yaml"
	TraceFile       = "trace.parquet"
	SupportFile     = "support.parquet"
	PredictionsFile = "predictions.parquet"
	ModelFile       = "model.json"
	ProvenanceFile  = "provenance.json"
	LogFile         = "log.jsonl"
	FiguresFile     = "figures.json"
	// PrivateFile has the texts of the user's rows that the model leaves out.
	PrivateFile = "model.private.json"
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
	Keys []string `json:"keys"`
	// Labels are those of all the variants' tasks.
	Labels   []string  `json:"labels,omitempty"`
	Variants []Variant `json:"variants"`
	Runs     []Run     `json:"runs"`
	// Means has an entry for each variant that was scored.
	Means       []Mean       `json:"means"`
	Comparisons []Comparison `json:"comparisons"`
	Gates       []Gate       `json:"gates"`
	// Dropped says, for each threshold that applies to no variant, why that is.
	Dropped []string `json:"dropped_thresholds,omitempty"`

	// Aside says that the summary is in UnfinishedDir.
	Aside bool `json:"-"`
}

// Home returns the folder that has the summary and its report, given the result folder.
func (s *Summary) Home(f Folder) Folder {
	if s.Aside {
		return f.In(UnfinishedDir)
	}
	return f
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
	// SharedTexts counts the texts that were kept out of training because task.eval has them too.
	SharedTexts int `json:"shared_texts,omitempty"`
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
