package result

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/langkern/langkern/core/trace"
)

// Row is a row of results.parquet: a [Run] laid flat.
type Row struct {
	ID   string `parquet:"id"`
	Dir  string `parquet:"dir"`
	Task string `parquet:"task"`
	Seed int64  `parquet:"seed"`
	// Params is a JSON object.
	Params          string   `parquet:"params"`
	Status          string   `parquet:"status"`
	NEval           int64    `parquet:"n_eval"`
	Metric          string   `parquet:"metric"`
	Score           *float64 `parquet:"score"`
	Constant        *float64 `parquet:"constant"`
	LabelSimilarity *float64 `parquet:"label_similarity"`
	SeedsOnly       *float64 `parquet:"seeds_only"`
	Proposals       int64    `parquet:"proposals"`
	Accepted        int64    `parquet:"accepted"`
	SupportVectors  int64    `parquet:"support_vectors"`
	Calls           int64    `parquet:"calls"`
	Tokens          int64    `parquet:"tokens"`
	Dollars         float64  `parquet:"dollars"`
	CachedCalls     int64    `parquet:"cached_calls"`
	Seconds         float64  `parquet:"seconds"`
}

// Files returns the content of summary.json and results.parquet, by those names.
func (s *Summary) Files() (map[string][]byte, error) {
	rows := make([]Row, len(s.Runs))
	for i, r := range s.Runs {
		params, err := json.Marshal(r.Params)
		if err != nil {
			return nil, err
		}
		rows[i] = Row{
			ID: r.ID, Dir: r.Dir, Task: r.Task, Seed: int64(r.Seed), Params: string(params), Status: string(r.Status),
			NEval: int64(r.NEval), Metric: r.Metric, Score: r.Score,
			Constant: r.Baselines.Constant, LabelSimilarity: r.Baselines.LabelSimilarity, SeedsOnly: r.Baselines.SeedsOnly,
			Proposals: int64(r.Proposals), Accepted: int64(r.Accepted), SupportVectors: int64(r.SupportVectors),
			Calls: int64(r.Usage.Calls), Tokens: int64(r.Usage.Tokens), Dollars: r.Usage.Dollars, CachedCalls: int64(r.Usage.CachedCalls),
			Seconds: r.Seconds,
		}
	}
	var table, summary bytes.Buffer
	err := errors.Join(trace.Encode(&table, rows), EncodeJSON(&summary, s))
	return map[string][]byte{TableFile: table.Bytes(), SummaryFile: summary.Bytes()}, err
}
