package chart

import (
	"strconv"
	"strings"
)

// Style is how a series is drawn.
type Style int

// The styles.
const (
	Line Style = iota
	Dashed
	// Marked is a line with a dot, and any interval, at each point.
	Marked
	Dots
	// Spikes rise from 0.
	Spikes
)

// Point is one datum. It has an interval if Low and High differ.
type Point struct {
	X, Y, Low, High float64
	Tip             string
	// Ringed draws a circle around a dot.
	Ringed bool
	// Note is listed below the figure, under a number that marks the point.
	Note string
}

// Series is points that belong together. One with a name is in the legend.
type Series struct {
	Name, Colour string
	Style        Style
	Points       []Point
}

// Rule is a vertical line.
type Rule struct {
	X      float64
	Name   string
	Dashed bool
}

// Plot is series on two axes.
type Plot struct {
	Title  string
	X, Y   Axis
	Series []Series
	Rules  []Rule
}

// SVG draws the plot.
func (p Plot) SVG() string {
	const left, right, height = 56, width - 12, 200
	var keys []key
	for _, s := range p.Series {
		if s.Name != "" {
			keys = append(keys, key{s.Name, s.Colour})
		}
		for _, point := range s.Points {
			p.X.cover(point.X)
			if p.Y.cover(point.Y); point.Low != point.High {
				p.Y.cover(point.Low, point.High)
			}
		}
	}
	for _, r := range p.Rules {
		p.X.cover(r.X)
	}
	var c canvas
	top := c.legend(keys, left, width) + 18
	bottom := top + height
	p.X.place(left, right)
	p.Y.place(bottom, top)
	c.across(&p.X, top, bottom)
	c.upward(&p.Y, left, right)
	for _, r := range p.Rules {
		c.line(p.X.at(r.X), top, p.X.at(r.X), bottom, ink, "stroke-dasharray", map[bool]string{true: "4 3", false: "none"}[r.Dashed])
		c.text(p.X.at(r.X), top-4, "middle", ink, r.Name)
	}
	for _, s := range p.Series {
		p.draw(&c, s)
	}
	y, number, marked := bottom+2*line+8, 0, [][2]float64{}
	for _, s := range p.Series {
		for _, point := range s.Points {
			if point.Note == "" {
				continue
			}
			number, y = number+1, y+line
			at := [2]float64{p.X.at(point.X), p.Y.at(point.Y) + map[bool]float64{true: 13, false: -5}[point.Y < 0]}
			for _, other := range marked {
				if gap := at[0] - other[0]; gap*gap < 80 && (at[1]-other[1])*(at[1]-other[1]) < 100 {
					at[0] = other[0] + 9
				}
			}
			marked = append(marked, at)
			c.text(at[0], at[1], "middle", ink, strconv.Itoa(number), "font-weight", "bold")
			c.text(14, y, "end", s.Colour, strconv.Itoa(number), "font-weight", "bold")
			c.text(20, y, "start", ink, Cut(point.Note, 84))
		}
	}
	return c.svg(p.Title, width, y+6)
}

func (p *Plot) draw(c *canvas, s Series) {
	c.open("g", "stroke", s.Colour, "fill", s.Colour)
	c.WriteString(">")
	if s.Style <= Marked && len(s.Points) > 0 {
		path := make([]string, len(s.Points))
		for i, point := range s.Points {
			path[i] = coordinate(p.X.at(point.X)) + " " + coordinate(p.Y.at(point.Y))
		}
		c.shape("path", s.Name, "d", "M"+strings.Join(path, "L"), "fill", "none", "stroke-width", 1.5, "stroke-dasharray", map[bool]string{true: "4 3", false: "none"}[s.Style == Dashed])
	}
	for i := 0; i < len(s.Points) && (s.Style >= Marked || len(s.Points) == 1); i++ {
		point := s.Points[i]
		x, y := p.X.at(point.X), p.Y.at(point.Y)
		if point.Low != point.High {
			c.line(x, p.Y.at(point.Low), x, p.Y.at(point.High), s.Colour, "opacity", 0.5)
		}
		if s.Style == Spikes {
			c.line(x, p.Y.at(0), x, y, s.Colour, "opacity", 0.5)
		}
		if c.shape("circle", point.Tip, "cx", x, "cy", y, "r", 2); point.Ringed {
			c.shape("circle", "", "cx", x, "cy", y, "r", 5, "fill", "none", "stroke-width", 0.7)
		}
	}
	c.WriteString("</g>")
}
