package chart

import (
	"math"
	"strconv"
)

// Axis maps values to pixels. Its range is chosen to cover the data.
//
// A figure first calls include with every value, then layOut once, and then pixel and ticks.
type Axis struct {
	Label string
	// Log makes the scale logarithmic, which needs positive values.
	Log bool
	// IncludeZero extends the range to 0.
	IncludeZero bool
	// Integers keeps the ticks at least 1 apart.
	Integers bool

	// low and high are the ends of the range. On a logarithmic axis they are logarithms.
	low, high float64
	hasData   bool
	// lowPixel and highPixel are where those ends are drawn.
	lowPixel, highPixel float64
}

func (a *Axis) scaled(v float64) float64 {
	if a.Log {
		return math.Log10(v)
	}
	return v
}

// include extends the range to some values. It ignores any that cannot be drawn.
func (a *Axis) include(values ...float64) {
	for _, value := range values {
		v := a.scaled(value)
		if math.IsNaN(v) || math.IsInf(v, 0) {
			continue
		}
		if !a.hasData {
			a.low, a.high = v, v
			a.hasData = true
		}
		a.low = min(a.low, v)
		a.high = max(a.high, v)
	}
}

// layOut adds a margin to the range, and fixes where its ends are drawn.
func (a *Axis) layOut(lowPixel, highPixel float64) {
	a.lowPixel, a.highPixel = lowPixel, highPixel
	if a.IncludeZero && !a.Log {
		a.include(0)
	}

	margin := (a.high - a.low) / 25
	if allEqual := margin <= 1e-9*math.Abs(a.high); allEqual {
		margin = max(math.Abs(a.high)/10, 0.5)
	}
	a.high += margin
	// Bars must start at the very edge.
	if startsAtZero := a.IncludeZero && a.low == 0; !startsAtZero {
		a.low -= margin
	}
}

// pixel returns where a value is drawn. One outside the range is drawn at its end.
func (a *Axis) pixel(v float64) float64 {
	share := (a.scaled(v) - a.low) / (a.high - a.low)
	if math.IsNaN(share) {
		share = 0
	}
	return a.lowPixel + (a.highPixel-a.lowPixel)*min(max(share, 0), 1)
}

func (a *Axis) middlePixel() float64 { return (a.lowPixel + a.highPixel) / 2 }

// ticks returns about five round values within the range.
func (a *Axis) ticks() []float64 {
	if !a.Log {
		return a.evenTicks(a.low, a.high)
	}
	decades := a.high - a.low
	if decades < 1.5 {
		return a.evenTicks(math.Pow(10, a.low), math.Pow(10, a.high))
	}
	var powers []float64
	step := math.Ceil(decades / 7)
	for exponent := math.Ceil(a.low); exponent <= a.high; exponent += step {
		powers = append(powers, math.Pow(10, exponent))
	}
	return powers
}

// evenTicks returns the multiples of a step between low and high. The step is 1, 2 or 5 times a power of 10.
func (a *Axis) evenTicks(low, high float64) []float64 {
	const maxTicks = 12
	step := math.Pow(10, math.Floor(math.Log10((high-low)/6)))
	for _, factor := range []float64{2, 2.5, 2} {
		if (high-low)/step > 6.5 {
			step *= factor
		}
	}
	if a.Integers {
		step = max(step, 1)
	}

	var ticks []float64
	for i := math.Ceil(low / step); i*step <= high && len(ticks) < maxTicks; i++ {
		ticks = append(ticks, i*step+0) // Adding 0 turns −0 into 0.
	}
	return ticks
}

func tickText(v float64) string {
	if size := math.Abs(v); size != 0 && (size >= 1e5 || size < 1e-3) {
		return strconv.FormatFloat(v, 'g', 3, 64)
	}
	return strconv.FormatFloat(v, 'g', 6, 64)
}

// xAxis draws a horizontal axis, whose grid lines run from top to bottom.
func (c *canvas) xAxis(a *Axis, top, bottom float64) {
	const maxLabelLength = 70
	for _, v := range a.ticks() {
		x := a.pixel(v)
		c.line(x, top, x, bottom, gridColour)
		c.text(x, bottom+lineHeight, "middle", mutedColour, tickText(v))
	}
	c.text(a.middlePixel(), bottom+2*lineHeight+3, "middle", textColour, Truncate(a.Label, maxLabelLength))
}

// yAxis draws a vertical axis, whose grid lines run from left to right.
func (c *canvas) yAxis(a *Axis, left, right float64) {
	for _, v := range a.ticks() {
		y := a.pixel(v)
		c.line(left, y, right, y, gridColour)
		c.text(left-5, y+4, "end", mutedColour, tickText(v))
	}
	c.verticalLabel(a.middlePixel(), textColour, a.Label)
}

// verticalLabel draws a text along the figure's left edge, centred on y.
func (c *canvas) verticalLabel(y float64, colour, label string) {
	c.text(-y, 12, "middle", colour, label, "transform", "rotate(-90)")
}
