package store

// PredictionRow is a row of predictions.parquet: the classifier's prediction for one evaluation row, beside the true
// ("gold") answer.
type PredictionRow struct {
	Text          string    `parquet:"text"`
	Text2         *string   `parquet:"text2"`
	Label         string    `parquet:"label"`
	Gold          string    `parquet:"gold"`
	GoldValue     *float64  `parquet:"gold_value"`
	Probabilities []float64 `parquet:"probabilities,list"`
	Decision      float64   `parquet:"decision"`
	Variance      *float64  `parquet:"variance"`

	// The rest are the baselines' predictions.
	SeedsOnly         string  `parquet:"seeds_only"`
	SeedsOnlyDecision float64 `parquet:"seeds_only_decision"`
	LabelSimilarity   *string `parquet:"label_similarity"`
}
