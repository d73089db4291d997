package store

import "github.com/langkern/langkern/core/internal/machine"

// SupportRow is a row of support.parquet: one support vector of the final classifier.
type SupportRow struct {
	Text   string  `parquet:"text"`
	Text2  *string `parquet:"text2"`
	Label  string  `parquet:"label"`
	Alpha  float64 `parquet:"alpha"`
	Margin float64 `parquet:"margin"`
	Source string  `parquet:"source"`
}

// SupportOf lists a fit's support vectors, with the largest α first.
func SupportOf(fit *machine.Fit, labels []string) []SupportRow {
	var rows []SupportRow
	for _, s := range fit.Support() {
		rows = append(rows, SupportRow{
			Text:   s.Text,
			Text2:  OrNull(s.Text2),
			Label:  labels[s.Label],
			Alpha:  s.Alpha,
			Margin: s.Margin,
			Source: s.Source,
		})
	}
	return rows
}
