package stats

import (
	"testing"

	"github.com/langkern/langkern/internal/check"
)

func TestTheCalibrationErrorWeighsEachBinByItsRows(t *testing.T) {
	bins, ece := Reliability([]float64{1, 0.9, 0.95, 0.25}, []bool{true, false, true, true})
	check.Equal(t, "the bins that have rows", len(bins), 2)
	check.Equal(t, "the first bin", bins[0], Bin{Low: 0.2, High: 0.3, Rows: 1, Confidence: 0.25, Accuracy: 1})
	check.Near(t, "the error", ece, 0.75*(0.95-2.0/3)+0.25*0.75, 1e-12)
}
