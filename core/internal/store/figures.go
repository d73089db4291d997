package store

import "github.com/langkern/langkern/core/internal/machine"

// Figures is figures.json: the data for those of a run's figures that cannot be drawn from its tables.
type Figures struct {
	Format int           `json:"format"`
	Plane  machine.Plane `json:"plane"`
	// Curve is the learning curve. It is empty without evaluation data.
	Curve []CurvePoint `json:"curve"`
	// Agreement[a][b] is the share of evaluation rows to which the fits of chains a and b give the same label.
	Agreement [][]float64 `json:"agreement"`
}

// CurvePoint is the score of a classifier that is fitted to all the examples that the chains had after some steps.
type CurvePoint struct {
	Steps    int     `json:"steps"`
	Examples int     `json:"examples"`
	Score    float64 `json:"score"`
}
