package chart

import (
	"strconv"
	"strings"
)

// Plot is a figure of series on two axes.
type Plot struct {
	Title  string
	X, Y   Axis
	Series []Series
	Rules  []Rule
}

// Series is points that belong together. If it has a name, it is in the legend.
type Series struct {
	Name   string
	Colour string
	Style  Style
	Points []Point
}

// Style is how a series is drawn.
type Style int

// The styles.
const (
	Line Style = iota
	Dashed
	LineWithDots
	Dots
	// Spikes are dots, each on a vertical line from 0.
	Spikes
)

func (s Style) hasLine() bool { return s == Line || s == Dashed || s == LineWithDots }
func (s Style) hasDots() bool { return s == LineWithDots || s == Dots || s == Spikes }

// Point is one datum.
type Point struct {
	X, Y float64
	// Low and High are the ends of an error bar. If they are equal, there is none.
	Low, High float64
	Tooltip   string
	// Circled draws a circle around the dot.
	Circled bool
	// Footnote is listed below the figure, with a number that also marks the point.
	Footnote string
}

// SVG draws the plot.
func (p Plot) SVG() string {
	const (
		left   = 56
		right  = figureWidth - 12
		height = 200
	)
	var c canvas
	top := c.legend(p.legendEntries(), left, figureWidth) + 18
	bottom := top + height

	p.includeData()
	p.X.layOut(left, right)
	p.Y.layOut(bottom, top)
	c.xAxis(&p.X, top, bottom)
	c.yAxis(&p.Y, left, right)

	for _, rule := range p.Rules {
		x := p.X.pixel(rule.X)
		c.line(x, top, x, bottom, textColour, "stroke-dasharray", dashArray(rule.Dashed))
		c.text(x, top-4, "middle", textColour, rule.Name)
	}
	for _, s := range p.Series {
		p.drawSeries(&c, s)
	}
	end := p.drawFootnotes(&c, bottom+2*lineHeight+8)
	return c.svg(p.Title, figureWidth, end+6)
}

func (p *Plot) legendEntries() []legendEntry {
	var entries []legendEntry
	for _, s := range p.Series {
		if s.Name != "" {
			entries = append(entries, legendEntry{name: s.Name, colour: s.Colour})
		}
	}
	return entries
}

func (p *Plot) includeData() {
	for _, s := range p.Series {
		for _, point := range s.Points {
			p.X.include(point.X)
			p.Y.include(point.Y)
			if point.Low != point.High {
				p.Y.include(point.Low, point.High)
			}
		}
	}
	for _, rule := range p.Rules {
		p.X.include(rule.X)
	}
}

func (p *Plot) drawSeries(c *canvas, s Series) {
	c.openTag("g", "stroke", s.Colour, "fill", s.Colour)
	c.WriteString(">")
	if s.Style.hasLine() && len(s.Points) > 0 {
		p.drawLine(c, s)
	}
	// A line through a single point would be invisible.
	if s.Style.hasDots() || len(s.Points) == 1 {
		for _, point := range s.Points {
			p.drawDot(c, s, point)
		}
	}
	c.WriteString("</g>")
}

func (p *Plot) drawLine(c *canvas, s Series) {
	vertices := make([]string, len(s.Points))
	for i, point := range s.Points {
		vertices[i] = position(p.X.pixel(point.X), p.Y.pixel(point.Y))
	}
	c.shape("path", s.Name, "d", "M"+strings.Join(vertices, "L"),
		"fill", "none", "stroke-width", 1.5, "stroke-dasharray", dashArray(s.Style == Dashed))
}

func (p *Plot) drawDot(c *canvas, s Series, point Point) {
	x, y := p.X.pixel(point.X), p.Y.pixel(point.Y)
	if point.Low != point.High {
		c.line(x, p.Y.pixel(point.Low), x, p.Y.pixel(point.High), s.Colour, "opacity", 0.5)
	}
	if s.Style == Spikes {
		c.line(x, p.Y.pixel(0), x, y, s.Colour, "opacity", 0.5)
	}
	c.shape("circle", point.Tooltip, "cx", x, "cy", y, "r", 2)
	if point.Circled {
		c.shape("circle", "", "cx", x, "cy", y, "r", 5, "fill", "none", "stroke-width", 0.7)
	}
}

// drawFootnotes numbers the points that have footnotes, and lists those below y. It returns the y of the last.
func (p *Plot) drawFootnotes(c *canvas, y float64) float64 {
	const maxLength = 84
	var marks []mark
	for _, s := range p.Series {
		for _, point := range s.Points {
			if point.Footnote == "" {
				continue
			}
			m := p.placeMark(point, marks)
			marks = append(marks, m)
			number := strconv.Itoa(len(marks))
			c.text(m.x, m.y, "middle", textColour, number, "font-weight", "bold")

			y += lineHeight
			c.text(14, y, "end", s.Colour, number, "font-weight", "bold")
			c.text(20, y, "start", textColour, Truncate(point.Footnote, maxLength))
		}
	}
	return y
}

// mark is where a footnote's number is drawn.
type mark struct{ x, y float64 }

// placeMark puts a mark above a positive point or below a negative one, and to the right of any that it would overlap.
func (p *Plot) placeMark(point Point, earlier []mark) mark {
	m := mark{x: p.X.pixel(point.X), y: p.Y.pixel(point.Y)}
	if point.Y < 0 {
		m.y += 13
	} else {
		m.y -= 5
	}
	for _, other := range earlier {
		dx, dy := m.x-other.x, m.y-other.y
		if dx*dx < 80 && dy*dy < 100 {
			m.x = other.x + 9
		}
	}
	return m
}
