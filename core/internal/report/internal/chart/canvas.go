package chart

import (
	"html"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// canvas collects a figure's SVG elements.
//
// Its methods take attributes as alternating names and values, where a value is a float64, an int or a string.
// Attributes are not escaped, so users' text may be passed only as a text or a tooltip, which are.
type canvas struct{ strings.Builder }

// openTag writes an element's name and attributes, without the closing ">".
func (c *canvas) openTag(name string, attributes ...any) {
	c.WriteString("<" + name)
	for i := 0; i < len(attributes); i += 2 {
		c.WriteString(" " + attributes[i].(string) + `="`)
		switch value := attributes[i+1].(type) {
		case float64:
			c.WriteString(coordinate(value))
		case int:
			c.WriteString(strconv.Itoa(value))
		case string:
			c.WriteString(value)
		}
		c.WriteByte('"')
	}
}

// coordinate rounds to a tenth of a pixel, which keeps the files small.
func coordinate(v float64) string { return strconv.FormatFloat(math.Round(10*v)/10, 'f', -1, 64) }

func position(x, y float64) string { return coordinate(x) + " " + coordinate(y) }

// shape draws an element, with a tooltip unless that is empty.
func (c *canvas) shape(name, tooltip string, attributes ...any) {
	c.openTag(name, attributes...)
	if tooltip == "" {
		c.WriteString("/>")
		return
	}
	c.WriteString("><title>" + escape(tooltip) + "</title></" + name + ">")
}

func (c *canvas) line(x1, y1, x2, y2 float64, colour string, attributes ...any) {
	path := "M" + position(x1, y1) + "L" + position(x2, y2)
	c.shape("path", "", append([]any{"d", path, "stroke", colour}, attributes...)...)
}

// text draws a text whose baseline is at y. anchor says which part of it is at x: "start", "middle" or "end".
func (c *canvas) text(x, y float64, anchor, colour, text string, attributes ...any) {
	c.openTag("text", append([]any{"x", x, "y", y, "text-anchor", anchor, "fill", colour}, attributes...)...)
	c.WriteString(">" + escape(text) + "</text>")
}

// dashArray returns the value of the attribute stroke-dasharray.
func dashArray(dashed bool) string {
	if dashed {
		return "4 3"
	}
	return "none"
}

// escape makes a text safe as XML. It also replaces the characters that XML cannot hold, and those that would reverse
// the direction of the text around them.
func escape(text string) string {
	printable := strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control) || r == 0xfffe || r == 0xffff:
			return unicode.ReplacementChar
		}
		return r
	}, text)
	return html.EscapeString(printable)
}

// svg returns the whole figure.
func (c *canvas) svg(title string, width, height float64) string {
	var root canvas
	root.openTag("svg",
		"xmlns", "http://www.w3.org/2000/svg",
		"viewBox", "0 0 "+position(width, height), "width", width, "height", height,
		"role", "img", "aria-label", escape(title),
		"font-family", "Helvetica,Arial,sans-serif", "font-size", 11)
	// The text is dark, so a figure needs a background of its own on a dark page.
	const background = `<rect width="100%" height="100%" fill="#fff"/>`
	return root.String() + ">" + background + c.String() + "</svg>"
}

type legendEntry struct{ name, colour string }

// legend draws entries at the top of the figure, wrapped between left and right. It returns the height that it took.
func (c *canvas) legend(entries []legendEntry, left, right float64) float64 {
	const maxNameLength = 56
	x, y := left, 0.0
	for i, entry := range entries {
		name := Truncate(entry.name, maxNameLength)
		if i == 0 || x+textWidth(name)+14 > right {
			x = left
			y += lineHeight
		}
		c.shape("rect", "", "x", x, "y", y-9, "width", 9, "height", 9, "rx", 2, "fill", entry.colour)
		c.text(x+13, y, "start", textColour, name)
		x += textWidth(name) + 26
	}
	return y
}
