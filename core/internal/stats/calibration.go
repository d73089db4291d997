package stats

// bins is the number of equal ranges that confidences are sorted into.
const bins = 10

// Bin has the rows whose confidence is from Low up to High.
type Bin struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	Rows int     `json:"rows"`
	// Confidence is the rows' mean. Under a perfect calibration it would equal Accuracy.
	Confidence float64 `json:"confidence"`
	Accuracy   float64 `json:"accuracy"`
}

// Reliability returns the bins that have rows, and the expected calibration error (ECE). That is the mean over the rows
// of the gap between their bin's confidence and its accuracy.
func Reliability(confidences []float64, right []bool) (filled []Bin, ece float64) {
	var all [bins]Bin
	for i, confidence := range confidences {
		bin := &all[min(int(confidence*bins), bins-1)]
		bin.Rows++
		bin.Confidence += confidence
		if right[i] {
			bin.Accuracy++
		}
	}
	for i, bin := range all {
		if bin.Rows == 0 {
			continue
		}
		ece += max(bin.Confidence-bin.Accuracy, bin.Accuracy-bin.Confidence) / float64(len(confidences))
		bin.Low = float64(i) / bins
		bin.High = float64(i+1) / bins
		bin.Confidence /= float64(bin.Rows)
		bin.Accuracy /= float64(bin.Rows)
		filled = append(filled, bin)
	}
	return filled, ece
}
