package chart

import (
	"encoding/xml"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

func TestEveryTextInAFigureIsEscaped(t *testing.T) {
	const text = "<i>\"&\x00\uffff"
	axis := Axis{Label: text}
	rules := []Rule{{Name: text}}
	series := Series{Name: text, Points: []Point{{Tooltip: text, Footnote: text}}}
	row := Row{Name: text, Text: text, Reference: new(1.0)}
	cell := Cell{Text: "<i>", Tooltip: text}

	for kind, svg := range map[string]string{
		"plot": Plot{Title: text, X: axis, Y: axis, Series: []Series{series}, Rules: rules}.SVG(),
		"rows": Rows{Title: text, X: axis, Rows: []Row{row}, ReferenceName: text, Rules: rules}.SVG(),
		"grid": Grid{Title: text, RowLabel: text, ColumnLabel: text, Names: []string{text}, Cells: []Cell{cell}}.SVG(),
	} {
		if err := xml.Unmarshal([]byte(svg), new(struct{})); err != nil {
			t.Errorf("the %s is not valid XML: %v", kind, err)
		}
		if strings.Contains(svg, "<i>") {
			t.Errorf("the %s has the text as markup: %s", kind, svg)
		}
	}
}

func TestTicksAreRoundValuesWithinTheRange(t *testing.T) {
	for what, c := range map[string]struct {
		axis         Axis
		values, want []float64
	}{
		"a plain axis":        {Axis{}, []float64{3, 97}, []float64{0, 20, 40, 60, 80, 100}},
		"integers":            {Axis{Integers: true}, []float64{1, 3}, []float64{1, 2, 3}},
		"from zero":           {Axis{IncludeZero: true}, []float64{4, 5}, []float64{0, 1, 2, 3, 4, 5}},
		"a logarithmic axis":  {Axis{Log: true}, []float64{1, 1000}, []float64{1, 10, 100, 1000}},
		"values out of reach": {Axis{Integers: true}, []float64{1, math.NaN(), math.Inf(1), 3}, []float64{1, 2, 3}},
	} {
		c.axis.include(c.values...)
		c.axis.layOut(0, 100)
		if got := c.axis.ticks(); !slices.Equal(got, c.want) {
			t.Errorf("%s: got the ticks %v, want %v", what, got, c.want)
		}
	}
}

func TestASingleValueIsDrawnInTheMiddle(t *testing.T) {
	var a Axis
	a.include(7)
	a.layOut(0, 100)
	check.Near(t, "its position", a.pixel(7), 50, 1e-9)
}
