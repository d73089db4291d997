package result

import "github.com/langkern/langkern/core/machine"

// Figures is figures.json: what a run's figures show, beyond its trace and predictions.
type Figures struct {
	Format int           `json:"format"`
	Plane  machine.Plane `json:"plane"`
	// Curve is empty without evaluation data.
	Curve []CurvePoint `json:"curve"`
	// Agreement has, for each two chains, the share of evaluation rows that their own fits give the same label.
	Agreement [][]float64 `json:"agreement"`
}

// CurvePoint is the score of a fit to all that the chains had after some steps.
type CurvePoint struct {
	Steps    int     `json:"steps"`
	Examples int     `json:"examples"`
	Score    float64 `json:"score"`
}
