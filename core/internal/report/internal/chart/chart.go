// Package chart draws the report's figures as SVG. A report may hold ten thousand of them, each with tooltips, which
// is more than a plotting library can lay out in reasonable time.
//
// There are three kinds of figure, each in a file of its own: [Plot], [Rows] and [Grid]. Read plot.go first.
// All lengths are in pixels, and y grows downwards.
package chart

const (
	figureWidth = 480
	lineHeight  = 15
	// charWidth is the average width of a character. Text is not measured.
	charWidth = 6.1
)

// The colours for data. The first three are also the first of [Colour].
const (
	Blue   = "#0072b2"
	Orange = "#d55e00"
	Green  = "#009e73"
	// Grey is for what the data is compared with, such as a baseline.
	Grey = "#818b98"
)

const (
	textColour  = "#1f2328"
	mutedColour = "#59636e"
	gridColour  = "#e4e8ec"
)

// Colour returns the colour of the i-th series. The palette is based on Okabe and Ito's, whose colours readers with
// any kind of colour vision can tell apart.
func Colour(i int) string {
	palette := []string{Blue, Orange, Green, "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#8c6d31"}
	return palette[i%len(palette)]
}

// Rule is a labelled vertical line.
type Rule struct {
	X      float64
	Name   string
	Dashed bool
}

// Truncate shortens a text to at most n characters, of which the last is then an ellipsis.
func Truncate(text string, n int) string {
	if runes := []rune(text); len(runes) > n {
		return string(runes[:n-1]) + "…"
	}
	return text
}

func textWidth(text string) float64 { return charWidth * float64(len([]rune(text))) }
