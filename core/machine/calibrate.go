package machine

import "math"

const (
	// fixedSlope stands in where a class is too small to calibrate: 88% at the margin.
	fixedSlope = 2
	// smallestCalibrated is the size that each class needs for a fitted slope.
	smallestCalibrated = 3
)

func logSigmoid(x float64) float64 { return min(x, 0) - math.Log1p(math.Exp(-math.Abs(x))) }

// calibrate fits Platt's sigmoid p = σ(slope·f) to held-out decision values, with his targets
// (n + 1)/(n + 2). The slope is kept positive and there is no offset, so the likelier label is
// always the predicted one; an offset would only learn how many texts of each class were written.
func calibrate(examples []Example, decisions []float64) float64 {
	var size [2]float64
	var spread float64
	for i, e := range examples {
		size[e.Label]++
		spread += math.Abs(decisions[i]) / float64(len(examples))
	}
	if min(size[0], size[1]) < smallestCalibrated || spread == 0 {
		return fixedSlope
	}
	// The log-likelihood is concave in the slope, so bisect on its derivative.
	low, high := 1e-3/spread, 1e3/spread
	for range 50 {
		slope, derivative := math.Sqrt(low*high), 0.0
		for i, e := range examples {
			margin := sign(e.Label) * decisions[i]
			derivative += margin * ((size[e.Label]+1)/(size[e.Label]+2) - 1/(1+math.Exp(-slope*margin)))
		}
		if derivative > 0 {
			low = slope
		} else {
			high = slope
		}
	}
	return low
}
