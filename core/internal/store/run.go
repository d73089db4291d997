package store

import (
	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/core/internal/spec"
)

// Status is how a run ended.
type Status string

// The ways for a run to end. A run that has not begun counts as stopped.
const (
	Done    Status = "done"
	Failed  Status = "failed"
	Stopped Status = "stopped"
)

// Run is the result of one run. It is stored in the summary, and in the run's own result.json.
type Run struct {
	ID string `json:"id"`
	// Dir is the run's folder, relative to the result folder.
	Dir  string `json:"dir"`
	Task string `json:"task"`
	// Seed is the random seed.
	Seed uint64 `json:"seed"`
	// Params has the run's swept values.
	Params spec.Params `json:"params"`
	Status Status      `json:"status"`
	Error  string      `json:"error,omitempty"`

	// NEval is the number of evaluation rows. Without any, all scores are nil.
	NEval       int                `json:"n_eval"`
	Metric      string             `json:"metric"`
	Score       *float64           `json:"score"`
	Metrics     map[string]float64 `json:"metrics"`
	Baselines   Baselines          `json:"baselines"`
	ChainScores []float64          `json:"chain_scores"`

	// Seeds is the number of seed examples.
	Seeds     int `json:"seeds"`
	Proposals int `json:"proposals"`
	Accepted  int `json:"accepted"`
	// Judged counts the texts that the judge was asked about in training.
	Judged         int     `json:"judged"`
	Examples       int     `json:"examples"`
	SupportVectors int     `json:"support_vectors"`
	C              float64 `json:"c"`
	// Entropy is that of the final α/‖α‖₁, in nats.
	Entropy float64 `json:"entropy"`
	// Kernel has the values that the search chose from search.kernel.
	Kernel map[string]any `json:"kernel,omitempty"`
	// HeldOut is the final search's cross-validated score on the run's own examples.
	HeldOut *float64 `json:"held_out"`
	// Diagnostics is nil if the chains took no step, and in older results.
	Diagnostics *Diagnostics `json:"diagnostics,omitempty"`

	// LabelledRows counts the rows of task.train that became seeds, and the answers of a trusted judge.
	LabelledRows int `json:"labelled_rows"`
	// UnlabelledRows counts the rows that were used of task.unlabelled, a pool and seeds.first.from.
	UnlabelledRows int `json:"unlabelled_rows"`
	// SharedTexts counts the texts that were kept out of training because task.eval has them too.
	SharedTexts int `json:"shared_texts,omitempty"`
	// Approximate says that the acceptance rule used densities other than those that texts were drawn from.
	Approximate bool     `json:"approximate"`
	Notes       []string `json:"notes"`

	Usage   component.Usage `json:"usage"`
	Seconds float64         `json:"seconds"`
}

// Baselines has the scores of simpler classifiers, in the task's metric.
type Baselines struct {
	// Constant is the score of the best answer that ignores the text.
	Constant *float64 `json:"constant"`
	// LabelSimilarity is the score of choosing the label whose embedding is nearest to the text's.
	LabelSimilarity *float64 `json:"label_similarity"`
	// SeedsOnly is the score of the same machine fitted to the seed examples alone.
	SeedsOnly *float64 `json:"seeds_only"`
	// Judge is the score of the judge alone, on the first judge.baseline_rows evaluation rows.
	Judge *float64 `json:"judge,omitempty"`
	// PlainSVM is the score of the machine fitted only to the true labels that a judge gave, and to few-shot seeds.
	PlainSVM *float64 `json:"plain_svm,omitempty"`
}

// FillFrom fills in a planned run from a stored result. The result may come from another sweep, so r keeps the fields
// that name it in this one.
func (r *Run) FillFrom(stored Run) {
	stored.ID = r.ID
	stored.Dir = r.Dir
	stored.Task = r.Task
	stored.Params = r.Params
	*r = stored
}

// Average returns the mean of a quantity over some runs. It returns nil if there are no runs, or if any lacks the
// quantity. The names are those that a threshold uses, such as "accuracy", "seeds_only" and "dollars".
func Average(runs []Run, name string) *float64 {
	if len(runs) == 0 {
		return nil
	}
	var total float64
	for _, r := range runs {
		value := r.quantity(name)
		if value == nil {
			return nil
		}
		total += *value
	}
	return new(total / float64(len(runs)))
}

func (r Run) quantity(name string) *float64 {
	if value, ok := r.Metrics[name]; ok {
		return &value
	}
	switch name {
	case spec.Score:
		return r.Score
	case spec.ReferenceConstant:
		return r.Baselines.Constant
	case spec.ReferenceLabelSimilarity:
		return r.Baselines.LabelSimilarity
	case spec.ReferenceSeedsOnly:
		return r.Baselines.SeedsOnly
	case spec.ReferenceJudge:
		return r.Baselines.Judge
	case spec.ReferencePlainSVM:
		return r.Baselines.PlainSVM
	case "judged":
		return new(float64(r.Judged))
	case "accepted":
		return new(float64(r.Accepted))
	case "support_vectors":
		return new(float64(r.SupportVectors))
	case "entropy":
		return new(r.Entropy)
	case "seconds":
		return new(r.Seconds)
	case "tokens":
		return new(float64(r.Usage.Tokens))
	case "dollars":
		if r.Usage.UnpricedCalls > 0 {
			return nil // The cost is not known.
		}
		return new(r.Usage.Dollars)
	}
	return nil
}
