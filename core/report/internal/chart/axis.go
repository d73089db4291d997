package chart

import (
	"math"
	"strconv"
)

// Axis is a direction of a figure. Its range covers the data.
type Axis struct {
	Label string
	// Log needs positive values. Zero makes the range reach 0, and Whole keeps ticks to whole numbers.
	Log, Zero, Whole bool

	low, high float64
	known     bool
	// from and to are where low and high are drawn.
	from, to float64
}

func (a *Axis) scaled(v float64) float64 {
	if a.Log {
		return math.Log10(v)
	}
	return v
}

func (a *Axis) cover(values ...float64) {
	for _, v := range values {
		switch v = a.scaled(v); {
		case math.IsNaN(v) || math.IsInf(v, 0):
		case a.known:
			a.low, a.high = min(a.low, v), max(a.high, v)
		default:
			a.low, a.high, a.known = v, v, true
		}
	}
}

// place ends the gathering of values, and leaves a margin around them.
func (a *Axis) place(from, to float64) {
	if a.Zero && !a.Log {
		a.cover(0)
	}
	margin := (a.high - a.low) / 25
	if margin <= 1e-9*math.Abs(a.high) {
		margin = max(math.Abs(a.high)/10, 0.5)
	}
	if a.from, a.to, a.high = from, to, a.high+margin; !a.Zero || a.low != 0 {
		a.low -= margin
	}
}

func (a *Axis) at(v float64) float64 {
	share := (a.scaled(v) - a.low) / (a.high - a.low)
	if math.IsNaN(share) {
		share = 0
	}
	return a.from + (a.to-a.from)*min(max(share, 0), 1)
}

// ticks returns about five round values.
func (a *Axis) ticks() (out []float64) {
	low, high := a.low, a.high
	if a.Log && high-low >= 1.5 {
		for power, step := math.Ceil(low), math.Ceil((high-low)/7); power <= high; power += step {
			out = append(out, math.Pow(10, power))
		}
		return out
	} else if a.Log {
		low, high = math.Pow(10, low), math.Pow(10, high)
	}
	step := math.Pow(10, math.Floor(math.Log10((high-low)/6)))
	for _, factor := range []float64{2, 2.5, 2} {
		if (high-low)/step > 6.5 {
			step *= factor
		}
	}
	if a.Whole {
		step = max(step, 1)
	}
	for i := math.Ceil(low / step); i*step <= high && len(out) < 12; i++ {
		out = append(out, i*step+0) // adding 0 turns −0 into 0
	}
	return out
}

func tickText(v float64) string {
	if size := math.Abs(v); size != 0 && (size >= 1e5 || size < 1e-3) {
		return strconv.FormatFloat(v, 'g', 3, 64)
	}
	return strconv.FormatFloat(v, 'g', 6, 64)
}

// across draws a horizontal axis, whose grid lines run from top to bottom.
func (c *canvas) across(a *Axis, top, bottom float64) {
	for _, v := range a.ticks() {
		c.line(a.at(v), top, a.at(v), bottom, grid)
		c.text(a.at(v), bottom+line, "middle", faint, tickText(v))
	}
	c.text((a.from+a.to)/2, bottom+2*line+3, "middle", ink, Cut(a.Label, 70))
}

func (c *canvas) upward(a *Axis, left, right float64) {
	for _, v := range a.ticks() {
		c.line(left, a.at(v), right, a.at(v), grid)
		c.text(left-5, a.at(v)+4, "end", faint, tickText(v))
	}
	c.text(-(a.from+a.to)/2, 12, "middle", ink, a.Label, "transform", "rotate(-90)")
}
