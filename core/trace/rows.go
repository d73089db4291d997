package trace

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/langkern/langkern/core/machine"
	"github.com/langkern/langkern/core/svg"
)

// Proposal is a row of trace.parquet. Nullable columns are pointers, so that 0 is not read as null.
type Proposal struct {
	Chain             int64    `parquet:"chain"`
	Step              int64    `parquet:"step"`
	Attempt           int64    `parquet:"attempt"`
	Parent            string   `parquet:"parent"`
	Parent2           *string  `parquet:"parent2"`
	ParentLabel       string   `parquet:"parent_label"`
	Text              string   `parquet:"text"`
	Text2             *string  `parquet:"text2"`
	Label             *string  `parquet:"label"`
	Decision          *float64 `parquet:"decision"`
	DecisionReference *float64 `parquet:"decision_reference"`
	AlphaNew          *float64 `parquet:"alpha_new"`
	AlphaParent       *float64 `parquet:"alpha_parent"`
	LogQForward       *float64 `parquet:"log_q_forward"`
	LogQBackward      *float64 `parquet:"log_q_backward"`
	LogPriorRatio     *float64 `parquet:"log_prior_ratio"`
	LogPLabel         *float64 `parquet:"log_p_label"`
	LogPParent        *float64 `parquet:"log_p_parent"`
	LogAccept         *float64 `parquet:"log_accept"`
	U                 float64  `parquet:"u"`
	Accepted          bool     `parquet:"accepted"`
	Reason            string   `parquet:"reason"`
	C                 float64  `parquet:"c"`
	Kernel            int64    `parquet:"kernel"`
	N                 int64    `parquet:"n"`
	NSupport          int64    `parquet:"n_support"`
	Entropy           float64  `parquet:"entropy"`
	Objective         float64  `parquet:"objective"`
	SolverStop        string   `parquet:"solver_stop"`
	Tokens            int64    `parquet:"tokens"`
	ProposeMS         float64  `parquet:"propose_ms"`
	EmbedMS           float64  `parquet:"embed_ms"`
	SolveMS           float64  `parquet:"solve_ms"`
	ScoreMS           float64  `parquet:"score_ms"`
}

// OrNull returns nil for an empty text.
func OrNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// NewProposal converts a chain's record.
func NewProposal(r svg.Row, labels []string) Proposal {
	ms := func(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
	p := Proposal{
		Chain: int64(r.Chain), Step: int64(r.Step), Attempt: int64(r.Attempt),
		Parent: r.Parent.Text, Parent2: OrNull(r.Parent.Text2), ParentLabel: labels[r.Parent.Label], Text: r.Item.Text, Text2: OrNull(r.Item.Text2),
		Decision: r.Decision, DecisionReference: r.DecisionReference, AlphaNew: r.AlphaNew, AlphaParent: r.AlphaParent,
		LogQForward: r.LogQForward, LogQBackward: r.LogQBackward, LogPriorRatio: r.LogPriorRatio,
		LogPLabel: r.LogPLabel, LogPParent: r.LogPParent,
		LogAccept: r.LogAccept, U: r.U, Accepted: r.Accepted, Reason: string(r.Reason),
		C: r.Stats.C, Kernel: int64(r.Stats.Kernel), N: int64(r.Stats.Examples), NSupport: int64(r.Stats.Support),
		Entropy: r.Stats.Entropy, Objective: r.Stats.Objective, SolverStop: string(r.Stats.Stop),
		Tokens: int64(r.Tokens), ProposeMS: ms(r.Propose), EmbedMS: ms(r.Embed), SolveMS: ms(r.Solve), ScoreMS: ms(r.Score),
	}
	if r.Label >= 0 {
		p.Label = &labels[r.Label]
	}
	return p
}

// LabelsMetadata records the labels in order, which gives meaning to signs and to lists of probabilities.
func LabelsMetadata(labels []string) [2]string {
	data, _ := json.Marshal(labels) // strings always encode
	return [2]string{"labels", string(data)}
}

// ChainMetadata records each of the chain's keys, as chain.KEY.
func ChainMetadata(o svg.Options) (out [][2]string) {
	var keys map[string]any
	data, _ := json.Marshal(o) // strings, whole numbers and booleans always encode
	_ = json.Unmarshal(data, &keys)
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		out = append(out, [2]string{"chain." + key, fmt.Sprint(keys[key])})
	}
	return out
}

// Support is a row of support.parquet.
type Support struct {
	Text   string  `parquet:"text"`
	Text2  *string `parquet:"text2"`
	Label  string  `parquet:"label"`
	Alpha  float64 `parquet:"alpha"`
	Margin float64 `parquet:"margin"`
	Source string  `parquet:"source"`
}

// SupportOf lists a fit's support vectors, heaviest first.
func SupportOf(f *machine.Fit, labels []string) (rows []Support) {
	for _, s := range f.Support() {
		rows = append(rows, Support{Text: s.Text, Text2: OrNull(s.Text2), Label: labels[s.Label], Alpha: s.Alpha, Margin: s.Margin, Source: s.Source})
	}
	return rows
}

// Prediction is a row of predictions.parquet.
type Prediction struct {
	Text          string    `parquet:"text"`
	Text2         *string   `parquet:"text2"`
	Label         string    `parquet:"label"`
	Gold          string    `parquet:"gold"`
	GoldValue     *float64  `parquet:"gold_value"`
	Probabilities []float64 `parquet:"probabilities,list"`
	Decision      float64   `parquet:"decision"`
	Variance      *float64  `parquet:"variance"`
	// The rest are the baselines' answers.
	SeedsOnly         string  `parquet:"seeds_only"`
	SeedsOnlyDecision float64 `parquet:"seeds_only_decision"`
	LabelSimilarity   *string `parquet:"label_similarity"`
}
