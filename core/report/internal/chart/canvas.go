// Package chart draws the report's figures as SVG. A report may hold ten thousand of them, each with
// tooltips, which is more than a plotting library can lay out in the time that a run is allowed.
package chart

import (
	"html"
	"math"
	"strconv"
	"strings"
	"unicode"
)

const (
	width = 480
	// charWidth is about that of a character of text, which is not measured.
	charWidth = 6.1
	line      = 15

	ink, faint, grid = "#1f2328", "#59636e", "#e4e8ec"
	// Grey is for what stands beside the data, such as a baseline.
	Grey = "#818b98"
)

// Colour returns the i-th of Okabe and Ito's colours, which readers with any colour vision can tell apart.
func Colour(i int) string {
	colours := []string{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#8c6d31"}
	return colours[i%len(colours)]
}

// canvas gathers a figure's elements. Text reaches it only through text and tip, which escape it.
type canvas struct{ strings.Builder }

// open begins an element, given pairs of names and values.
func (c *canvas) open(name string, attributes ...any) {
	c.WriteString("<" + name)
	for i := 0; i < len(attributes); i += 2 {
		c.WriteString(" " + attributes[i].(string) + `="`)
		switch v := attributes[i+1].(type) {
		case float64:
			c.WriteString(coordinate(v))
		case int:
			c.WriteString(strconv.Itoa(v))
		case string:
			c.WriteString(v)
		}
		c.WriteByte('"')
	}
}

func coordinate(v float64) string { return strconv.FormatFloat(math.Round(10*v)/10, 'f', -1, 64) }

// shape draws an element, with a tooltip unless that is empty.
func (c *canvas) shape(name, tip string, attributes ...any) {
	if c.open(name, attributes...); tip == "" {
		c.WriteString("/>")
		return
	}
	c.WriteString("><title>" + escape(tip) + "</title></" + name + ">")
}

func (c *canvas) line(x1, y1, x2, y2 float64, colour string, more ...any) {
	c.shape("path", "", append([]any{"d", "M" + coordinate(x1) + " " + coordinate(y1) + "L" + coordinate(x2) + " " + coordinate(y2), "stroke", colour}, more...)...)
}

func (c *canvas) text(x, y float64, anchor, colour, text string, more ...any) {
	c.open("text", append([]any{"x", x, "y", y, "text-anchor", anchor, "fill", colour}, more...)...)
	c.WriteString(">" + escape(text) + "</text>")
}

// escape also replaces what XML cannot hold.
func escape(text string) string {
	return html.EscapeString(strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control) || r == 0xfffe || r == 0xffff:
			return unicode.ReplacementChar
		}
		return r
	}, text))
}

// Cut shortens text to at most n characters.
func Cut(text string, n int) string {
	if runes := []rune(text); len(runes) > n {
		return string(runes[:n-1]) + "…"
	}
	return text
}

func textWidth(text string) float64 { return charWidth * float64(len([]rune(text))) }

// svg returns the whole figure.
func (c *canvas) svg(title string, w, h float64) string {
	var out canvas
	out.open("svg", "xmlns", "http://www.w3.org/2000/svg", "viewBox", "0 0 "+coordinate(w)+" "+coordinate(h), "width", w, "height", h,
		"role", "img", "aria-label", escape(title), "font-family", "Helvetica,Arial,sans-serif", "font-size", 11)
	// The ink is dark, so a figure brings its own paper to a dark page.
	return out.String() + `><rect width="100%" height="100%" fill="#fff"/>` + c.String() + "</svg>"
}

// key is an entry of a legend.
type key struct{ name, colour string }

// legend draws from the top, and returns the height that it took.
func (c *canvas) legend(keys []key, left, w float64) float64 {
	x, y := left, 0.0
	for _, k := range keys {
		name := Cut(k.name, 56)
		if y == 0 || x+textWidth(name)+14 > w {
			x, y = left, y+line
		}
		c.shape("rect", "", "x", x, "y", y-9, "width", 9, "height", 9, "rx", 2, "fill", k.colour)
		c.text(x+13, y, "start", ink, name)
		x += textWidth(name) + 26
	}
	return y
}
