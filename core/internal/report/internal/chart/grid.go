package chart

// Grid is a heat map of a square matrix, whose rows and columns have the same names.
type Grid struct {
	Title string
	// RowLabel and ColumnLabel say what the rows and the columns are, such as "true" and "predicted".
	RowLabel, ColumnLabel string
	Names                 []string
	// Cells may leave out those that are empty.
	Cells []Cell
}

// Cell is one square of a [Grid].
type Cell struct {
	Row, Column int
	// Shade is from 0, the palest, to 1.
	Shade   float64
	Text    string
	Tooltip string
}

const (
	maxGridSize       = 330
	maxCellSize       = 44
	maxGridNameLength = 20
	// Smaller cells than these get no names beside them, or no texts in them. Their tooltips have both.
	minCellSizeForNames = 11
	minCellSizeForText  = 14
)

// gridLayout is where a grid's cells are drawn.
type gridLayout struct {
	left, top, cellSize float64
	// namesWidth is that of the longest name, or 0 if names are not shown.
	namesWidth float64
}

// SVG draws the grid.
func (g Grid) SVG() string {
	n := float64(len(g.Names))
	l := g.layOut()
	bottom := l.top + n*l.cellSize

	var c canvas
	c.shape("rect", "", "x", l.left, "y", l.top, "width", n*l.cellSize, "height", n*l.cellSize,
		"fill", "none", "stroke", gridColour)
	for _, cell := range g.Cells {
		l.drawCell(&c, cell)
	}
	namesHeight := l.drawNames(&c, g.Names, bottom)

	labelY := bottom + namesHeight + lineHeight
	c.verticalLabel(l.top+n*l.cellSize/2, mutedColour, g.RowLabel)
	c.text(l.left+n*l.cellSize/2, labelY, "middle", mutedColour, g.ColumnLabel)
	return c.svg(g.Title, l.left+n*l.cellSize+8, labelY+6)
}

func (g Grid) layOut() gridLayout {
	l := gridLayout{top: 4, cellSize: min(maxCellSize, maxGridSize/float64(len(g.Names)))}
	if l.cellSize >= minCellSizeForNames {
		for _, name := range g.Names {
			l.namesWidth = max(l.namesWidth, textWidth(Truncate(name, maxGridNameLength)))
		}
	}
	l.left = l.namesWidth + 30
	return l
}

func (l gridLayout) drawCell(c *canvas, cell Cell) {
	size := l.cellSize
	x := l.left + size*float64(cell.Column)
	y := l.top + size*float64(cell.Row)
	opacity := coordinate(8+92*cell.Shade) + "%"
	c.shape("rect", cell.Tooltip, "x", x, "y", y, "width", size, "height", size, "fill", Blue, "fill-opacity", opacity)

	if size < minCellSizeForText || textWidth(cell.Text) >= size-2 {
		return
	}
	colour := textColour
	if cell.Shade > 0.6 {
		colour = "#fff"
	}
	// The pointer must reach the square beneath, which has the tooltip.
	c.text(x+size/2, y+size/2+4, "middle", colour, cell.Text, "pointer-events", "none")
}

// drawNames writes the names left of the rows and below the columns. It returns the height that they take below.
func (l gridLayout) drawNames(c *canvas, names []string, bottom float64) float64 {
	if l.namesWidth == 0 {
		return lineHeight
	}
	slanted := l.namesWidth >= l.cellSize
	for i, name := range names {
		name = Truncate(name, maxGridNameLength)
		middle := l.cellSize * (float64(i) + 0.5)
		c.text(l.left-5, l.top+middle+4, "end", textColour, name)
		if slanted {
			transform := "translate(" + position(l.left+middle+3, bottom+10) + ")rotate(-45)"
			c.text(0, 0, "end", textColour, name, "transform", transform)
		} else {
			c.text(l.left+middle, bottom+lineHeight, "middle", textColour, name)
		}
	}
	if slanted {
		return 0.72*l.namesWidth + 10 // 0.72 is about sin 45°.
	}
	return lineHeight
}
