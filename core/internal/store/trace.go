package store

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/langkern/langkern/core/internal/chain"
)

// TraceRow is a row of trace.parquet: one proposal, and what became of it. docs/results-format.md explains each
// column. A nullable column is a pointer, so that 0 is not stored as null.
type TraceRow struct {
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

	// These are set only for a question to the judge.
	Expected         *string  `parquet:"expected" json:",omitempty"`
	Margin           *float64 `parquet:"margin" json:",omitempty"`
	JudgeProbability *float64 `parquet:"judge_probability" json:",omitempty"`
}

// optionalColumns are null in every row of a chain, so a trace may lack them. One from before judges does.
func (TraceRow) optionalColumns() []string {
	return []string{"expected", "margin", "judge_probability"}
}

// NewTraceRow converts a chain's record of a proposal. The record has indices into labels, and the row has names.
func NewTraceRow(r chain.Row, labels []string) TraceRow {
	row := TraceRow{
		Chain:   int64(r.Chain),
		Step:    int64(r.Step),
		Attempt: int64(r.Attempt),

		Parent:      r.Parent.Text,
		Parent2:     OrNull(r.Parent.Text2),
		ParentLabel: labels[r.Parent.Label],
		Text:        r.Item.Text,
		Text2:       OrNull(r.Item.Text2),

		Decision:          r.Decision,
		DecisionReference: r.DecisionReference,
		AlphaNew:          r.AlphaNew,
		AlphaParent:       r.AlphaParent,
		LogQForward:       r.LogQForward,
		LogQBackward:      r.LogQBackward,
		LogPriorRatio:     r.LogPriorRatio,
		LogPLabel:         r.LogPLabel,
		LogPParent:        r.LogPParent,
		LogAccept:         r.LogAccept,
		U:                 r.U,
		Accepted:          r.Accepted,
		Reason:            string(r.Reason),

		C:          r.Stats.C,
		Kernel:     int64(r.Stats.Kernel),
		N:          int64(r.Stats.Examples),
		NSupport:   int64(r.Stats.Support),
		Entropy:    r.Stats.Entropy,
		Objective:  r.Stats.Objective,
		SolverStop: string(r.Stats.Stop),

		Tokens:    int64(r.Tokens),
		ProposeMS: milliseconds(r.Propose),
		EmbedMS:   milliseconds(r.Embed),
		SolveMS:   milliseconds(r.Solve),
		ScoreMS:   milliseconds(r.Score),
	}
	// A proposal that was screened out never got a label.
	if r.Label >= 0 {
		row.Label = &labels[r.Label]
	}
	return row
}

// noChain is the chain of a row that records a question to the judge.
const noChain = -1

// IsQuestion reports whether the row records a question to the judge, and not a chain's proposal.
func (r TraceRow) IsQuestion() bool { return r.Chain == noChain }

// NewJudgementRow converts the record of a question to the judge. The row's step is the question's round.
func NewJudgementRow(j chain.Judgement, labels []string) TraceRow {
	row := TraceRow{
		Chain:    noChain,
		Step:     int64(j.Round),
		Text:     j.Item.Text,
		Text2:    OrNull(j.Item.Text2),
		Reason:   string(chain.ReasonUnjudged),
		Tokens:   int64(j.Tokens),
		Expected: &labels[j.Expected],
		Margin:   &j.Margin,
	}
	if j.Label >= 0 {
		row.Label = &labels[j.Label]
		row.JudgeProbability = &j.Probability
		row.Reason = string(chain.ReasonJudged)
	}
	return row
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

// ChainMetadata returns the chain's settings as metadata for the trace, with keys such as "chain.accept".
func ChainMetadata(o chain.Options) [][2]string {
	// Going through JSON gives each setting the name that it has in a spec.
	var settings map[string]any
	data, _ := json.Marshal(o) // Strings, whole numbers and booleans always encode.
	_ = json.Unmarshal(data, &settings)

	var metadata [][2]string
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		metadata = append(metadata, [2]string{"chain." + key, fmt.Sprint(settings[key])})
	}
	return metadata
}
