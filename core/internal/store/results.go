package store

import (
	"encoding/json"
	"io"
)

// ResultRow is a row of results.parquet. It has the main fields of a [Run], with none nested.
type ResultRow struct {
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

func encodeResults(out io.Writer, runs []Run) error {
	rows := make([]ResultRow, len(runs))
	for i, r := range runs {
		params, err := json.Marshal(r.Params)
		if err != nil {
			return err
		}
		rows[i] = ResultRow{
			ID:              r.ID,
			Dir:             r.Dir,
			Task:            r.Task,
			Seed:            int64(r.Seed),
			Params:          string(params),
			Status:          string(r.Status),
			NEval:           int64(r.NEval),
			Metric:          r.Metric,
			Score:           r.Score,
			Constant:        r.Baselines.Constant,
			LabelSimilarity: r.Baselines.LabelSimilarity,
			SeedsOnly:       r.Baselines.SeedsOnly,
			Proposals:       int64(r.Proposals),
			Accepted:        int64(r.Accepted),
			SupportVectors:  int64(r.SupportVectors),
			Calls:           int64(r.Usage.Calls),
			Tokens:          int64(r.Usage.Tokens),
			Dollars:         r.Usage.Dollars,
			CachedCalls:     int64(r.Usage.CachedCalls),
			Seconds:         r.Seconds,
		}
	}
	return encodeTable(out, rows)
}
